/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a phase spends its CPU time: a few hundred of its samples, weighted to stand for all. */
#pragma once

#include "record/record.h"

enum {
	PHD_RESERVOIR_SAMPLES = 320
};

struct phd_weighted_sample {
	uint64_t address;   /* a code address; the top bit is set for kernel code */
	uint64_t time_nsec; /* when it ran */
	double cpu_nsec;
	double wait_nsec; /* the part of that which waited for memory, by the register estimate */
};

struct phd_reservoir {
	double cpu_nsec;	      /* the sum over the samples */
	double passed_nsec, due_nsec; /* since the last sample, and until the next */
	uint64_t random;
	unsigned int count;
	struct phd_weighted_sample samples[PHD_RESERVOIR_SAMPLES];
};

static inline bool phd_weighted_sample_is_kernel(const struct phd_weighted_sample *sample)
{
	return sample->address >> 63;
}

/* NULL when out of memory. Release it with free(). */
struct phd_reservoir *phd_reservoir_new(void);

void phd_reservoir_add(struct phd_reservoir *reservoir, const struct phd_sample *sample);
void phd_reservoir_put(struct phd_reservoir *reservoir, const struct phd_weighted_sample *sample);

/* Leaves only the CPU time that waited for memory. */
void phd_reservoir_keep_waits(struct phd_reservoir *reservoir);

/* Does nothing if either is NULL. */
void phd_reservoir_merge(struct phd_reservoir *reservoir, const struct phd_reservoir *other);
