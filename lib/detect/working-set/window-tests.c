/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the changes whose evidence is kept from the sums, because only their length tells them from
 * what a phase does now and then: a long stop for a collector, a long burst of a collector in the
 * program's own thread, and a second activity. Once one has lasted, the window of its samples is
 * compared with every phase. That takes one pass over the histogram. */
#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "detect/working-set/working-set-private.h"

/* A burst is tested when it has had this much CPU time and so many observations. It is a phase if
 * it differs by this much, as phd_histogram_compare() gives it. */
#define BURST_MSEC 140.0F
#define BURST_OBSERVATIONS 48
#define BURST_DIFFERENCE 0.5F

/* And a stop of the main thread by this much, or the others have only gone on without it. */
#define PAUSE_DIFFERENCE 0.25F

enum {
	/* The most in a window. Their look-ups must leave the latest observations' paths valid. */
	WINDOW_SAMPLES = PHD_HISTOGRAM_PINNED / 2
};

/* The samples from `first` to `last` are another phase, unless they differ from the current one by
 * less than `least_difference`. */
static int name_window(struct working_set *set, uint64_t first, uint64_t last,
		       float least_difference)
{
	const struct phd_ring *ring = set->context->ring;
	struct phd_known_phases *known = &set->state->known;
	struct phd_histogram *histogram = &known->histogram;
	unsigned int count = MIN(last + 1 - MAX(first, ring->first), WINDOW_SAMPLES), next;
	struct phd_path paths[WINDOW_SAMPLES];
	float difference;

	phd_working_set_release_paths(set->state, WINDOW_SAMPLES / 2);
	for (unsigned int i = 0; i < count; i++)
		if (phd_histogram_find(histogram, phd_ring_at(ring, last - i)->code, &paths[i]) < 0)
			return -ENOMEM;

	for (unsigned int i = 0; i < count; i++)
		phd_histogram_count(histogram, &paths[i], PHD_COLUMN_SCRATCH, 1);
	next = phd_known_phases_match(known, &difference);
	for (unsigned int i = 0; i < count; i++)
		phd_histogram_count(histogram, &paths[i], PHD_COLUMN_SCRATCH, -1);
	if (difference < least_difference)
		return 0;

	phd_working_set_enter(set, next ?: phd_known_phases_create(known), first);
	for (unsigned int i = 0; i < count; i++)
		phd_known_phases_learn(known, &paths[i]);
	return 0;
}

/* The first stage of a collection would not be enough like the whole of an earlier one. */
static int name_gc_pause(struct working_set *set, uint64_t index)
{
	const struct phd_known_phases *known = &set->state->known;
	const struct phd_gc_pause_filter *filter = &set->state->weights.gc_filter;
	uint64_t first = index + 1 - filter->absence.samples;

	for (unsigned int i = PHD_COLUMN_PHASES; i < known->end; i++) {
		if (known->phases[i].gc_pause && phd_gc_pause_filter_collects(filter)) {
			phd_working_set_enter(set, i, first);
			return 0;
		}
	}
	return name_window(set, first, index, PAUSE_DIFFERENCE);
}

static int enter_gc_pause(struct working_set *set, uint64_t index)
{
	struct state *state = set->state;
	int r;

	state->base = state->known.current;
	phd_second_activity_reset(&state->activity, true);
	r = name_gc_pause(set, index);
	state->collecting = state->known.current != state->base &&
			    phd_gc_pause_filter_collects(&state->weights.gc_filter);
	return r;
}

static int test_gc_pause(struct working_set *set, uint64_t index)
{
	struct state *state = set->state;
	const struct phd_gc_pause_filter *filter = &state->weights.gc_filter;

	if (filter->latest == PHD_GC_PAUSE_LONG && !state->activity.confirmed &&
	    !current_phase(state)->gc_pause)
		return enter_gc_pause(set, index);

	if (state->collecting && !phd_gc_pause_filter_collects(filter)) {
		/* The filter starts again if the main thread does not come back. */
		state->collecting = false;
		if (!filter->absence.samples && filter->minor_pauses &&
		    state->known.phases[state->base].label && state->base != state->known.current)
			phd_working_set_enter(set, state->base, index);
	}
	return 0;
}

/* In a pool every long request is a burst. */
static int test_burst(struct working_set *set, uint64_t index)
{
	struct state *state = set->state;
	struct phd_cusum *cusum = &state->cusum;

	if (cusum->burst_sum <= 0 || cusum->end - cusum->burst_onset < BURST_OBSERVATIONS ||
	    phd_cusum_since_msec(cusum, cusum->burst_onset) < BURST_MSEC ||
	    state->activity.confirmed || phd_sample_weights_is_pool(&state->weights))
		return 0;
	return name_window(set, phd_cusum_at(cusum, cusum->burst_onset)->first_sample, index,
			   BURST_DIFFERENCE);
}

static int enter_second_activity(struct working_set *set, uint64_t index)
{
	struct state *state = set->state;
	uint64_t base_label = current_phase(state)->label;
	int r;

	state->base = state->known.current;
	r = name_window(set, state->activity.first_sample, index, -INFINITY);
	current_phase(state)->base_label = base_label;
	return r;
}

static int test_second_activity(struct working_set *set, uint64_t index, float *weight)
{
	struct state *state = set->state;
	const struct phd_sample *sampled = phd_ring_at(set->context->ring, index);
	uint64_t base_label = current_phase(state)->base_label;
	struct phd_activity_sample sample = {
		.tid = sampled->tid,
		.main_thread = sampled->tid == sampled->pid,
		.index = index,
		.time_msec = state->weights.wall_msec,
		.span_msec = state->weights.span_msec,
		.busy_threads = phd_sample_weights_busy_threads(&state->weights),
		.code = sampled->code,
		.histogram = &state->known.histogram,
		.phase = state->known.current,
	};

	switch (phd_second_activity_add(&state->activity, &sample)) {
	case PHD_ACTIVITY_OTHER:
		break;
	case PHD_ACTIVITY_PENDING:
		*weight = 0;
		break;
	case PHD_ACTIVITY_BEGUN:
		return enter_second_activity(set, index);
	case PHD_ACTIVITY_ENDED:
		/* If the work beside it has changed meanwhile, the sums name what is left. */
		if (base_label && base_label == state->known.phases[state->base].label)
			phd_working_set_enter(set, state->base, state->activity.last_sample + 1);
		break;
	}
	return 0;
}

int phd_working_set_test_windows(struct working_set *set, uint64_t index, float *weight)
{
	return test_gc_pause(set, index) ?: test_burst(set, index) ?: test_second_activity(set, index, weight);
}
