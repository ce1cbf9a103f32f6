/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample waits for memory or does not, so the noise of these series is binomial. It is known in
 * advance, and it is too great for the few values in a bin to have a level. So they take a Haar
 * wavelet in place of the spline: the mean since an onset, less the signature's. Page's CUSUM picks
 * the onset, and so the scale, and the coefficient is judged by its binomial likelihood. The cost
 * is O(1) a sample. */
#include "detect/wavelet/memory-series.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/units.h"

enum {
	BLOCK_VALUES = 16,
	/* A level needs so many before it is tested, and follows drift as if it had seen so many.
	 */
	LEAST_WEIGHT = 64,
	MOST_WEIGHT = 512,
	/* A burst moves the level no more than this many values would. */
	BURST_WEIGHT = 32,
	/* An excursion this long that is no step is the level's own drift. */
	DRIFT_VALUES = 256,
	EDGE_VALUES = 16,
	/* At a segment's start, wide code may lag for longer than is left out. */
	START_EDGE_VALUES = 32,
	/* While the estimator learns new code, a step only shows that the first level was wrong. */
	LEARNING_SAMPLES = 100,
	/* What is compared with an excursion, code by code and thread by thread */
	EARLIER_SAMPLES = 256,
	STRATA = 256,
	STRATUM_SHIFT = 16,
	MATCHED_VALUES = 8,
};

/* The CUSUMs are tuned to the first. A smaller step than the second is none, and the evidence is
 * weighed against the third, by which a level wanders with the machine's load. */
#define TUNED_STEP 0.4F
#define LEAST_STEP 0.3F
#define WANDER 0.17F
/* No value is ever impossible. */
#define LEAST_CHANCE 0.005F
#define LEAST_TUNED_CHANCE 0.05F

#define SUSPECT_NATS 3.0F
#define EDGE_NATS 9.0F
/* With this limit, a CUSUM falls below the second within a few samples of a burst's end. */
#define MOST_NATS 16.0F
#define ONGOING_NATS 14.0F
/* Each suspicious sample makes the next suspicion harder, so they are at most 3% in the end. */
#define SUSPICION_COST_NATS 0.1F
#define SUSPICION_DECAY_NATS 0.003F

/* After a visit that proved short, the next edge must last twice as long, within these bounds. */
#define LEAST_HOLD_NSEC (48 * PHD_MSEC)
#define MOST_HOLD_NSEC (240 * PHD_MSEC)
/* A step that other code or other threads could explain counts if it lasts this long. */
#define UNMATCHED_NSEC PHD_SEC
#define MATCHED_SHARE 0.4F

/* From what fits any first-level cache to what fits only the last level */
#define LEAST_SIZE_LOG2 14.0F
#define MOST_SIZE_LOG2 24.0F

static const struct {
	/* The estimate lags a change, so a segment's first samples are left out. */
	unsigned int lag_samples;
	unsigned int holds;   /* an edge lasts this many times hold_nsec */
	float least_coverage; /* the share of its samples that have a value */
} kinds[PHD_MEMORY_KINDS] = {
	[PHD_MEMORY_SHARE] = { 24, 1, 0 },
	[PHD_MEMORY_SIZE] = { 48, 3, 0.25F },
};

static float clamp(float value, float least, float most)
{
	return value < least ? least : value > most ? most : value;
}

/* NAN is a gap. */
static float value_of(const struct phd_sample *sample, enum phd_memory_kind kind)
{
	const struct phd_memory_estimate *estimate = &sample->memory;

	if (!estimate->known)
		return NAN;
	if (kind == PHD_MEMORY_SHARE)
		return (float)estimate->percent / 100;
	if (!estimate->size_log2)
		return NAN;
	return clamp(((float)estimate->size_log2 - LEAST_SIZE_LOG2) /
			     (MOST_SIZE_LOG2 - LEAST_SIZE_LOG2),
		     0, 1);
}

static void add_to_mean(struct phd_mean *mean, float value, float weight)
{
	if (!weight)
		return;

	mean->weight += weight;
	mean->value += (value - mean->value) * weight / mean->weight;
}

static float standard_error(float chance, float samples)
{
	return sqrtf(fabsf(chance * (1 - chance)) / samples);
}

static float direction_of(int side)
{
	return side ? 1 : -1;
}

/* A side with no room for a step never gains. */
static void tune(struct phd_memory_watch *watch, enum phd_memory_kind kind)
{
	float level = watch->profile->means[kind].value;
	float from = clamp(level, LEAST_CHANCE, 1 - LEAST_CHANCE);

	for (int side = 0; side < 2; side++) {
		struct phd_memory_excursion *excursion = &watch->series[kind].sides[side];
		float to = clamp(level + direction_of(side) * TUNED_STEP / watch->sensitivity,
				 LEAST_TUNED_CHANCE, 1 - LEAST_TUNED_CHANCE);
		bool room = (side ? 1 - level : level) >= LEAST_STEP / watch->sensitivity;

		excursion->nats_at_0 = room ? logf((1 - to) / (1 - from)) : -MOST_NATS;
		excursion->nats_at_1 = room ? logf(to / from) : -MOST_NATS;
	}
}

static void learn(struct phd_memory_watch *watch, enum phd_memory_kind kind, float value,
		  float weight)
{
	struct phd_mean *level = &watch->profile->means[kind];

	add_to_mean(level, value, weight);
	level->weight = MIN(level->weight, MOST_WEIGHT);
	tune(watch, kind);
}

static void restart(struct phd_memory_watch *watch, enum phd_memory_kind kind)
{
	watch->series[kind] =
		(struct phd_memory_series){ .extra_nats = watch->series[kind].extra_nats };
	tune(watch, kind);
}

struct phd_memory_watch *phd_memory_watch_new(const struct phd_ring *ring,
					      const struct phd_source *source, float sensitivity)
{
	struct phd_memory_watch *watch = malloc(sizeof(*watch));

	if (!watch)
		return NULL;

	*watch = (struct phd_memory_watch){
		.ring = ring,
		.sensitivity = sensitivity,
		.instructions = phd_layout_find(&source->layout, PHD_ROLE_INSTRUCTIONS),
		.cycles = phd_layout_find(&source->layout, PHD_ROLE_CYCLES),
		.llc_misses = phd_layout_find(&source->layout, PHD_ROLE_LLC_MISSES),
		.estimates = source->memory,
		.hold_nsec = LEAST_HOLD_NSEC,
	};
	return watch;
}

void phd_memory_watch_begin(struct phd_memory_watch *watch, struct phd_memory_profile *profile,
			    uint64_t first)
{
	watch->profile = profile;
	watch->first = watch->next = first;
	for (int kind = 0; kind < PHD_MEMORY_KINDS; kind++)
		restart(watch, kind);
}

/* A change of data shows in exact counts of these, and sooner than in the estimate. */
static bool counters_decide(const struct phd_memory_watch *watch, const struct phd_sample *sample)
{
	return !sample->estimated && phd_sample_measured(sample, watch->instructions) &&
	       (phd_sample_measured(sample, watch->cycles) ||
		phd_sample_measured(sample, watch->llc_misses));
}

static void extend(struct phd_memory_watch *watch, struct phd_memory_excursion *excursion,
		   float value)
{
	const struct phd_sample *sample = phd_ring_at(watch->ring, watch->next);
	float nats =
		excursion->nats + value * excursion->nats_at_1 + (1 - value) * excursion->nats_at_0;

	if (nats > 0 && !excursion->nats) {
		excursion->first = watch->next;
		excursion->start_nsec = phd_sample_start_nsec(sample);
		excursion->cpu_nsec = excursion->values = excursion->counted = 0;
		excursion->sum = 0;
	}
	excursion->nats = clamp(nats, 0, MOST_NATS);
	excursion->cpu_nsec += sample->span_nsec;
	excursion->values++;
	excursion->counted += counters_decide(watch, sample);
	excursion->sum += value;
}

static float mean_of(const struct phd_memory_excursion *excursion)
{
	return excursion->sum / (float)excursion->values;
}

static bool is_left_to_counters(const struct phd_memory_excursion *excursion)
{
	return 2 * excursion->counted > excursion->values;
}

/* The Kullback-Leibler divergence of one chance from another */
static float divergence(float seen, float expected)
{
	seen = clamp(seen, LEAST_CHANCE, 1 - LEAST_CHANCE);
	expected = clamp(expected, LEAST_CHANCE, 1 - LEAST_CHANCE);
	return seen * logf(seen / expected) + (1 - seen) * logf((1 - seen) / (1 - expected));
}

/* The log-likelihood ratio of a step, against the farthest that the level could have wandered. */
static float evidence_nats(const struct phd_memory_watch *watch, const struct phd_mean *level,
			   const struct phd_memory_excursion *excursion)
{
	float mean = mean_of(excursion), step = mean - level->value;
	float margin = WANDER / watch->sensitivity + standard_error(level->value, level->weight);

	if (fabsf(step) <= margin)
		return 0;
	return (float)excursion->values * divergence(mean, level->value + copysignf(margin, step));
}

static uint64_t code_stratum(const struct phd_sample *sample)
{
	return (sample->code >> STRATUM_SHIFT) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static uint64_t thread_stratum(const struct phd_sample *sample)
{
	return sample->tid;
}

/* Direct standardisation: the step within the strata that ran on both sides of the onset, each
 * weighed as on the higher side, where the samples pile up behind the loads. 0 if too few did. */
static float step_within(const struct phd_memory_watch *watch, enum phd_memory_kind kind, int side,
			 uint64_t (*stratum_of)(const struct phd_sample *sample))
{
	const struct phd_ring *ring = watch->ring;
	uint64_t onset = watch->series[kind].sides[side].first;
	uint64_t first =
		onset - MIN(onset - watch->first - kinds[kind].lag_samples, EARLIER_SAMPLES);
	struct phd_mean strata[STRATA][2] = { 0 }, step = { 0 };

	for (uint64_t i = MAX(first, ring->first); i <= watch->next; i++) {
		const struct phd_sample *sample = phd_ring_at(ring, i);
		float value = value_of(sample, kind);

		if (!isnan(value))
			add_to_mean(&strata[stratum_of(sample) % STRATA][(i >= onset) == side],
				    value, 1);
	}
	for (size_t i = 0; i < STRATA; i++)
		if (strata[i][0].weight)
			add_to_mean(&step, strata[i][1].value - strata[i][0].value,
				    strata[i][1].weight);
	return step.weight < MATCHED_VALUES ? 0 : step.value;
}

/* How long it has lasted, by the wall clock and in CPU time. */
static uint64_t length_nsec(const struct phd_memory_watch *watch,
			    const struct phd_memory_excursion *excursion)
{
	return MIN(excursion->cpu_nsec,
		   phd_ring_at(watch->ring, watch->next)->time_nsec - excursion->start_nsec);
}

static bool is_at_start(const struct phd_memory_watch *watch, enum phd_memory_kind kind,
			const struct phd_memory_excursion *excursion)
{
	return excursion->first < watch->first + kinds[kind].lag_samples + BLOCK_VALUES;
}

/* A collector that interrupts the program, or unlike threads that take turns, move the mean though
 * no code has met other data. */
static bool is_change_of_data(const struct phd_memory_watch *watch, enum phd_memory_kind kind,
			      int side, float step)
{
	const struct phd_memory_excursion *excursion = &watch->series[kind].sides[side];

	if (is_at_start(watch, kind, excursion) || length_nsec(watch, excursion) >= UNMATCHED_NSEC)
		return true;
	return excursion->values % 4 == 0 &&
	       step_within(watch, kind, side, code_stratum) >= MATCHED_SHARE * step &&
	       step_within(watch, kind, side, thread_stratum) >= MATCHED_SHARE * step;
}

/* Tests an excursion that is at its height. One that has proved to be no edge is learnt. */
static bool test_excursion(struct phd_memory_watch *watch, enum phd_memory_kind kind, int side,
			   struct phd_memory_edge *ret)
{
	const struct phd_memory_excursion *excursion = &watch->series[kind].sides[side];
	const struct phd_mean *level = &watch->profile->means[kind];
	float step = direction_of(side) * (mean_of(excursion) - level->value), nats;

	if (step < LEAST_STEP / watch->sensitivity || is_left_to_counters(excursion) ||
	    (float)excursion->values <
		    kinds[kind].least_coverage * (float)(watch->next + 1 - excursion->first)) {
		if (excursion->values >= DRIFT_VALUES) {
			learn(watch, kind, mean_of(excursion), DRIFT_VALUES);
			restart(watch, kind);
		}
		return false;
	}
	if (excursion->nats < ONGOING_NATS ||
	    excursion->values <
		    (is_at_start(watch, kind, excursion) ? START_EDGE_VALUES : EDGE_VALUES) ||
	    length_nsec(watch, excursion) < kinds[kind].holds * watch->hold_nsec)
		return false;

	nats = evidence_nats(watch, level, excursion);
	if (nats < EDGE_NATS || !is_change_of_data(watch, kind, side, step))
		return false;

	if (watch->series[kind].new_level && excursion->first < watch->first + LEARNING_SAMPLES) {
		watch->profile->means[kind] = (struct phd_mean){ 0 };
		restart(watch, kind);
		return false;
	}

	*ret = (struct phd_memory_edge){ .onset = is_at_start(watch, kind, excursion)
							  ? watch->first
							  : excursion->first,
					 .confidence = nats / (nats + EDGE_NATS) };
	return true;
}

static bool is_suspicious(const struct phd_memory_series *series)
{
	for (int side = 0; side < 2; side++)
		if (series->sides[side].nats >= SUSPECT_NATS + series->extra_nats &&
		    !is_left_to_counters(&series->sides[side]))
			return true;
	return false;
}

/* Values are learnt a block late, and not during an excursion, so that the next phase stays out. */
static void learn_late(struct phd_memory_watch *watch, enum phd_memory_kind kind, float value)
{
	struct phd_memory_series *series = &watch->series[kind];

	add_to_mean(&series->latest, value, 1);
	if (series->latest.weight < BLOCK_VALUES ||
	    MAX(series->sides[0].nats, series->sides[1].nats) >= SUSPECT_NATS)
		return;

	learn(watch, kind, series->earlier.value, MIN(series->earlier.weight, BURST_WEIGHT));
	series->earlier = series->latest;
	series->latest = (struct phd_mean){ 0 };
}

/* An edge that undoes the last one at once shows a loop, whose later turns are no phases. */
static void pass_edge(struct phd_memory_watch *watch, struct phd_memory_series *series, int side)
{
	uint64_t visit_nsec = series->sides[side].start_nsec - watch->edge_nsec;

	watch->hold_nsec = 2 * visit_nsec <= MOST_HOLD_NSEC ? MAX(2 * visit_nsec, watch->hold_nsec)
							    : LEAST_HOLD_NSEC;
	watch->edge_nsec = series->sides[side].start_nsec;
	series->extra_nats = 0;
}

static bool take_value(struct phd_memory_watch *watch, enum phd_memory_kind kind, float value,
		       struct phd_memory_edge *ret)
{
	struct phd_memory_series *series = &watch->series[kind];

	if (watch->profile->means[kind].weight < LEAST_WEIGHT) {
		learn(watch, kind, value, 1);
		series->new_level = true;
		return false;
	}

	for (int side = 0; side < 2; side++) {
		extend(watch, &series->sides[side], value);
		if (series->sides[side].nats && test_excursion(watch, kind, side, ret)) {
			pass_edge(watch, series, side);
			return true;
		}
	}
	series->extra_nats = is_suspicious(series)
				     ? series->extra_nats + SUSPICION_COST_NATS
				     : MAX(series->extra_nats - SUSPICION_DECAY_NATS, 0);
	learn_late(watch, kind, value);
	return false;
}

bool phd_memory_watch_take(struct phd_memory_watch *watch, uint64_t index,
			   struct phd_memory_edge *ret)
{
	if (!watch->estimates)
		return false;

	for (watch->next = MAX(watch->next, watch->ring->first); watch->next <= index;
	     watch->next++) {
		for (int kind = 0; kind < PHD_MEMORY_KINDS; kind++) {
			float value = value_of(phd_ring_at(watch->ring, watch->next), kind);

			if (!isnan(value) &&
			    watch->next >= watch->first + kinds[kind].lag_samples &&
			    take_value(watch, kind, value, ret))
				return true;
		}
	}
	return false;
}

bool phd_memory_watch_suspects(const struct phd_memory_watch *watch)
{
	return is_suspicious(&watch->series[PHD_MEMORY_SHARE]) ||
	       is_suspicious(&watch->series[PHD_MEMORY_SIZE]);
}

bool phd_memory_watch_is_early(const struct phd_memory_watch *watch)
{
	return watch->estimates &&
	       watch->next < watch->first + kinds[PHD_MEMORY_SHARE].lag_samples + BLOCK_VALUES;
}

void phd_memory_watch_latest(const struct phd_memory_watch *watch, uint64_t onset, uint64_t first,
			     struct phd_memory_profile *ret)
{
	const struct phd_ring *ring = watch->ring;

	*ret = (struct phd_memory_profile){ 0 };
	for (int kind = 0; watch->estimates && kind < PHD_MEMORY_KINDS; kind++) {
		struct phd_mean mean = { 0 };
		/* A share can be used at once, but a size settles too slowly. */
		uint64_t from = kind == PHD_MEMORY_SIZE
					? MAX(first, onset + kinds[kind].lag_samples)
					: first;

		for (uint64_t i = from; i < ring->end; i++) {
			const struct phd_sample *sample = phd_ring_at(ring, i);

			if (!isnan(value_of(sample, kind)) && !counters_decide(watch, sample))
				add_to_mean(&mean, value_of(sample, kind), 1);
		}
		if (mean.weight &&
		    mean.weight >= kinds[kind].least_coverage * (float)(ring->end - from))
			ret->means[kind] = mean;
	}
}

float phd_memory_distance(const struct phd_memory_profile *known,
			  const struct phd_memory_profile *seen, float least_weight,
			  float sensitivity)
{
	float gap = 0;

	for (int kind = 0; kind < PHD_MEMORY_KINDS; kind++) {
		const struct phd_mean *level = &known->means[kind], *mean = &seen->means[kind];
		float weight = MIN(level->weight, mean->weight);

		if (weight >= least_weight)
			gap = fmaxf(gap, fabsf(level->value - mean->value) -
						 standard_error(level->value, weight));
	}
	return gap * sensitivity / LEAST_STEP;
}
