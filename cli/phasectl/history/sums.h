/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up visits by phase. Every function exits when memory runs out. */
#pragma once

#include "cli/phasectl/history/code.h"

/* Equal ids mean the same work only within one set. Zero it before filling it. */
struct sum_key {
	char name[PHD_NAME_MAX], phase_set[PHD_SET_NAME_SIZE];
	uint32_t phase;
};

struct phase_sum {
	struct sum_key key;
	uint64_t visits, length_usec;
	int64_t last_usec; /* the end of the last visit */
	bool first;	   /* one of the visits was the first ever */
	uint64_t class_usec[PHD_CLASS_COUNT];
	struct phd_rates rates; /* each times the time for which it was measured */
	double rate_usec[PHD_LENGTH((struct phd_rates){ 0 }.items)];

	/* The code is that of one target, since each numbers its files in its own way. */
	struct past_target *target;
	struct phd_reservoir *code; /* or NULL */
	char program[PHD_NAME_MAX]; /* that did most in the last visit with code, or "" */
	UT_hash_handle hh;
};

/* `sums` starts as NULL. */
struct phase_sum *sums_add(struct phase_sum **sums, const struct sum_key *key,
			   const struct past_visit *visit);
void sums_free_at(struct phase_sum **sums);

/* But for the share and the programs. The class is the one that it had for longest. */
struct phd_phase_summary sum_summarise(const struct phase_sum *sum);

static inline struct past_phase sum_phase(const struct phase_sum *sum)
{
	return (struct past_phase){ sum->target, sum->key.phase_set, sum->key.phase, sum->program };
}
