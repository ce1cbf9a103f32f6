/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU time of the programs that ran in a phase, in a fixed space. */
#pragma once

#include "phase/thread-names.h"

enum {
	PHD_PROGRAMS_MAX = 16
};

/* Zero it to start. */
struct phd_programs {
	bool by_process; /* each process counts apart from the others of its program */
	unsigned int count;
	struct phd_program_time {
		double cpu_nsec;     /* since it got its place */
		double earlier_nsec; /* the most that it can have had before */
		uint32_t pid;	     /* or 0 */
		char name[PHD_PROGRAM_SIZE];
	} items[PHD_PROGRAMS_MAX];
};

/* Adds these samples of the ring, as far as their programs are known. */
void phd_programs_add(struct phd_programs *programs, const struct phd_thread_names *names,
		      uint64_t first, uint64_t end);
void phd_programs_merge(struct phd_programs *programs, const struct phd_programs *other);

/* The largest, with their shares of `cpu_nsec` */
void phd_programs_rank(const struct phd_programs *programs, double cpu_nsec,
		       struct phd_shares *ret);
