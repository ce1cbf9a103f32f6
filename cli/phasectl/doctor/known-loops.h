/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops whose bottleneck is known, and can be measured with a clock alone. Each runs by turns with
 * a baseline: the same code on small data, or with branches that can be predicted. */
#pragma once

#include "phase/class.h"

enum {
	KNOWN_LOOP_COUNT = 3,
	KNOWN_LOOP_ROUNDS = 4,
};

struct loop_state;

struct known_loop {
	const char *name;
	enum phd_class class;
	double dram_misses, branch_misses; /* in a step, by construction */
	void (*run)(struct loop_state *state, unsigned int steps);
};

extern const struct known_loop known_loops[KNOWN_LOOP_COUNT];

/* Zero it to start. Another process may read `turns` while they are written. */
struct loop_timing {
	struct loop_work {
		uint64_t steps, cpu_nsec;
	} baseline, measured;
	struct loop_turn {
		_Atomic uint64_t start_nsec, end_nsec;
	} turns[KNOWN_LOOP_ROUNDS]; /* of the loop itself, not of its baseline */
};

/* Takes a little over 2 s. Returns 0 or -ENOMEM. */
int known_loops_run(struct loop_timing timings[KNOWN_LOOP_COUNT]);

/* Whether all of the sample lies in one of the turns. */
bool loop_timing_covers(const struct loop_timing *timing, const struct phd_sample *sample);

double loop_work_step_nsec(const struct loop_work *work);

/* The share of the loop's time that its baseline does without. */
double loop_timing_lost_share(const struct loop_timing *timing);
