/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sampler's latest samples have referred to, at any instruction. */
#pragma once

#include "perf/memory-scatter.h"
#include "record/record.h"

enum {
	PHD_ACCESS_THREADS = 8,
	PHD_ACCESS_LINES = 2048,
	PHD_ACCESS_BLOCKS = 256,
};

/* A sweep that a thread makes in whichever register, as when a runtime allocates. */
struct phd_thread_sweep {
	uint64_t cpu_nsec; /* when it was at `line` */
	uint32_t line;
	float pace; /* in bytes a nanosecond */
	int8_t confidence;
};

/* Threads whose ids agree in their low bits take turns in an entry. */
struct phd_thread_accesses {
	uint32_t tid;
	float stays; /* how often a sample has lately had the address of the one before */
	uint64_t address, cpu_nsec;
	uint32_t lines[PHD_REGISTERS];
	uint64_t times_nsec[PHD_REGISTERS]; /* on that clock; 0 if it has had no line */
	struct phd_thread_sweep sweep;
};

/* Zero it to start. */
struct phd_accesses {
	struct phd_thread_accesses threads[PHD_ACCESS_THREADS];
	uint16_t lines[PHD_ACCESS_LINES], blocks[PHD_ACCESS_BLOCKS]; /* hash tables of digests */
};

/* Describes each operand that refers to data, and then remembers them all. Returns the thread's
 * `stays`. */
float phd_accesses_take(struct phd_accesses *accesses, const struct phd_sample *sample,
			const struct phd_operands *operands, struct phd_access ret[PHD_REGISTERS]);
