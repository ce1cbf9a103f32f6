/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What working-set.c shares with window-tests.c and shared-phases.c. */
#pragma once

#include "detect/working-set/cusum.h"
#include "detect/working-set/known-phases.h"
#include "detect/working-set/sample-weights.h"
#include "detect/working-set/second-activity.h"

/* What a process needs only once it runs. */
struct state {
	struct phd_sample_weights weights;
	struct phd_cusum cusum;
	struct phd_known_phases known;
	uint64_t learnt; /* observations before this one have joined a phase, or never will */

	uint64_t unreviewed_sample; /* the first of the visit, or since its last review */
	double visit_start_msec, visit_start_wall_msec;
	uint64_t last_label; /* of the visit before */
	bool slept;	     /* since the present phase was entered */

	struct phd_second_activity activity;
	unsigned int base; /* the phase that it started beside, or that a collection interrupted */
	bool collecting;   /* the present visit is a collection, which will return to that phase */
};

struct working_set {
	const struct phd_detector_context *context;
	const struct phd_saved_phases *saved; /* or NULL */
	uint64_t first_saved_address;
	struct state *state;
	uint64_t next_sample; /* the first sample since the last observation */

	bool waking; /* and the code has yet to be named */
	uint64_t wake_sample;
	unsigned int wake_observations;
};

static inline struct phd_known_phase *current_phase(struct state *state)
{
	return &state->known.phases[state->known.current];
}

/* Makes the state. Returns 0 or -ENOMEM. */
int phd_working_set_start(struct working_set *set);

/* Enters and announces a phase without the sums, from the sample `first` on. */
void phd_working_set_enter(struct working_set *set, unsigned int next, uint64_t first);

/* Resets the sums, and learns all but the last `kept` observations, so that the others' blocks may
 * be evicted. */
void phd_working_set_release_paths(struct state *state, unsigned int kept);

/* Takes each sample after it is weighed, and sets `*weight` to 0 if the sums must not see it.
 * Returns 0 or -ENOMEM. */
int phd_working_set_test_windows(struct working_set *set, uint64_t index, float *weight);
