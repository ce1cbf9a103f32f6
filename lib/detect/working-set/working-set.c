/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests after every sample whether the code being run has changed, with Page's cumulative sum of
 * log-likelihood ratios ("Continuous inspection schemes", 1954). Page has one alternative, known in
 * advance, and independent observations. Here there is a sum for each known phase and one for a new
 * phase, all of them learnt from the same stream, whose samples come in bursts.
 *
 *	sample-weights.c	which samples are observed, and with what weight
 *	gc-pause-filter.c	which belong to a garbage collection that stops the world
 *	second-activity.c	which belong to work that has started beside the phase
 *	address-histogram.c	counts of addresses, for every phase
 *	likelihood.c		what one observation says
 *	cusum.c			the sums
 *	known-phases.c		the known phases, and their merging and splitting
 *	window-tests.c		the changes that the sums cannot find
 *	saved-phases.c		the same, kept for another run
 *	shared-phases.c		those, passed between detectors that go on learning
 *
 * This file decides. A sample takes time in proportion to the number of known phases, at most 28,
 * and a transition one pass over the histogram.
 */
#include "detect/working-set/working-set.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "detect/working-set/working-set-private.h"

/* The evidence at which a change is suspected, at which learning is held back, at which a known
 * phase is named, and at which a new one is created. */
#define SUSPECT_NATS 5.0F
#define HOLD_NATS 15.0F
#define KNOWN_NATS 25.0F
#define NEW_PHASE_NATS 45.0F

/* The misfit that a known phase may have: until it has recurred, after that, and when the only
 * other course is to create what may be its duplicate. */
#define UNPROVEN_MISFIT_NATS 0.0F
#define RECURRING_MISFIT_NATS 2.5F
#define DUPLICATE_MISFIT_NATS 8.0F

/* A new phase must last: the longer the process has been steady, the likelier a mere pause is.
 * The first is CPU time, and the others are by the wall clock. */
#define NEW_PHASE_LEAST_MSEC 25.0F
#define NEW_PHASE_MOST_MSEC 60.0F
#define NEW_PHASE_SHARE_OF_VISIT 0.02F

/* The kernel has bursts of its own on any job's behalf, as when it finds memory or writes a file
 * back. If it gave this share of the evidence, these replace the last two above, in CPU time. */
#define IN_KERNEL_SHARE 0.75F
#define IN_KERNEL_MOST_MSEC 100.0F
#define IN_KERNEL_SHARE_OF_VISIT 0.1F

/* A phase that has never lasted this long may be only a pause, such as a minor collection. */
#define PAUSE_MSEC 50.0F

/* The longest pause of a second activity that the sums do not take for its end */
#define ACTIVITY_PAUSE_MSEC 240.0F

/* Each false start in a row makes a phase wait this much longer to be named. */
#define FALSE_START_STEP_MSEC 10.0F
#define FALSE_START_MOST_MSEC 100.0F

/* Observations join their phase late, so that the start of the next phase does not. */
#define LAG_MSEC 100.0F
#define HELD_LAG_MSEC 130.0F
#define ONSET_BLUR_OBSERVATIONS 3

/* A new phase is only learnt, not tested, until it has this many observations and has met its
 * threads. A sleep ends that, since any other work may follow it. */
#define SETTLE_OBSERVATIONS 25
#define SETTLE_OBSERVATIONS_PER_THREAD 6

/* After an idle period the phase is taken to be the same unless a sum rises this fast. */
#define WAKE_LEAST_OBSERVATIONS 8
#define WAKE_MOST_OBSERVATIONS 128
#define WAKE_NATS_PER_OBSERVATION 0.5F

/* Of a change that the sums did not find */
#define UNTESTED_CONFIDENCE 0.5F

static int create(const struct phd_detector_context *context, void **ret, struct phd_error *error)
{
	struct working_set *set;

	if (!context->source->addresses)
		return phd_error_set(error, -ENODATA,
				     "detector working-set needs code addresses, and there are "
				     "none; use --detector wavelet");

	set = calloc(1, sizeof(*set));
	if (!set)
		return phd_error_set(error, -ENOMEM, "%m");

	set->context = context;
	*ret = set;
	return 0;
}

static void destroy(void *detector)
{
	struct working_set *set = detector;

	if (set->state)
		phd_histogram_release(&set->state->known.histogram);
	free(set->state);
	free(set);
}

static bool is_saved(const struct state *state, unsigned int column)
{
	return state->known.phases[column].label <= state->known.saved_labels;
}

static unsigned int strongest_alternative(const struct state *state)
{
	unsigned int strongest = PHD_COLUMN_NEW;

	for (unsigned int i = PHD_COLUMN_PHASES; i < state->known.end; i++)
		if (state->cusum.sums[i] > state->cusum.sums[strongest])
			strongest = i;
	return strongest;
}

static float greatest_sum(const struct state *state)
{
	return state->cusum.sums[strongest_alternative(state)];
}

static void learn_next(struct state *state)
{
	uint64_t number = state->learnt++;
	const struct phd_observation *observation = phd_cusum_at(&state->cusum, number);
	const struct phd_path *earlier[PHD_BURST_SAMPLES];

	phd_known_phases_learn(&state->known, &observation->path);
	/* A saved phase's bursts were measured when it was saved; see is_reached(). */
	if (!observation->tested || is_saved(state, state->known.current))
		return;

	for (unsigned int i = 0; i < PHD_BURST_SAMPLES; i++)
		earlier[i] = &phd_cusum_at(&state->cusum, number - 1 - i)->path;
	phd_likelihood_learn_bursts(&state->known.histogram, &observation->path,
				    &observation->probabilities, earlier);
}

static void learn_until(struct state *state, uint64_t end)
{
	while (state->learnt < end)
		learn_next(state);
}

/* A small phase cannot wait long: it would know less than the alternative of a new phase, and lose
 * to it. But even the smallest waits until the sums could show that this is other work. */
static void learn_what_is_safe(struct state *state, unsigned int alternative)
{
	struct phd_cusum *cusum = &state->cusum;
	uint64_t held =
		cusum->sums[alternative] < HOLD_NATS ? cusum->end : cusum->onsets[alternative];

	while (state->learnt < cusum->end) {
		unsigned int size =
			phd_histogram_total(&state->known.histogram, state->known.current);
		float age_msec = phd_cusum_since_msec(cusum, state->learnt);
		uint64_t waiting = cusum->end - state->learnt;
		bool due = age_msec > LAG_MSEC || waiting > MAX(size / 2, SETTLE_OBSERVATIONS);

		if (state->learnt >= held)
			due = age_msec > HELD_LAG_MSEC;
		if (!due && waiting < PHD_CUSUM_REACH)
			return;
		learn_next(state);
	}
}

static void announce(struct working_set *set, uint64_t first_sample, float confidence)
{
	const struct phd_findings *findings = &set->context->findings;
	struct phd_change change = { .onset = set->waking ? set->wake_sample
							  : MAX(first_sample, set->wake_sample),
				     .label = current_phase(set->state)->label,
				     .confidence = confidence };

	set->waking = false;
	findings->change(findings->userdata, &change);
}

/* Every change is decided at about the same sum, so what sets them apart is how fast it rose. This
 * is 0.96 if each observation gave all that it can, and 0.5 for a tenth of that. */
float phd_working_set_confidence(float nats, uint64_t observations)
{
	float odds = 1 + nats / (float)observations;

	return 1 - 1 / (odds * odds);
}

/* A visit is a false start if it was too short for a phase, if it soon gave way to a new one, or if
 * it was only a pause in the phase before. That is how a broad phase catches other work, and how
 * two phases come to take turns in one loop. The phase must then last longer to be named again,
 * unless it is a saved one, which has proved itself, or was only assumed at the start. */
static void note_visit(struct state *state, float visit_msec, unsigned int next)
{
	struct phd_known_phase *phase = current_phase(state);
	bool gave_way = !phd_histogram_total(&state->known.histogram, next);
	bool pause = state->known.phases[next].label == state->last_label &&
		     phase->longest_visit_msec < PAUSE_MSEC;
	bool assumed = !state->last_label && phase->label == state->known.first_label;

	state->last_label = phase->label;
	phase->longest_visit_msec = MAX(phase->longest_visit_msec, visit_msec);
	if (is_saved(state, state->known.current) || assumed ||
	    visit_msec >= (gave_way || pause ? PAUSE_MSEC : NEW_PHASE_LEAST_MSEC)) {
		phase->min_duration_msec = 0;
		return;
	}
	visit_msec = MAX(visit_msec, MAX(phase->min_duration_msec, NEW_PHASE_LEAST_MSEC));
	phase->min_duration_msec = MIN(visit_msec + FALSE_START_STEP_MSEC, FALSE_START_MOST_MSEC);
	phase->recurs = false;
}

/* The visit is to the phase `next` from the observation `onset` on, which may be yet to come. */
static void begin_visit(struct state *state, unsigned int next, uint64_t onset)
{
	struct phd_known_phases *known = &state->known;
	struct phd_cusum *cusum = &state->cusum;
	double end_msec = phd_cusum_at(cusum, MIN(onset, cusum->end - 1))->time_msec;

	note_visit(state, (float)(end_msec - state->visit_start_msec), next);
	state->visit_start_msec = end_msec;
	state->visit_start_wall_msec = state->weights.wall_msec;
	state->slept = false;

	learn_until(state, onset - MIN(onset, ONSET_BLUR_OBSERVATIONS));
	phd_known_phases_touch(known, next);
	phd_known_phases_review(known, next);

	phd_known_phases_enter(known, next);
	current_phase(state)->gc_pause = state->weights.gc_filter.latest >= PHD_GC_PAUSE_LONG;
	phd_sample_weights_reset_count(&state->weights);
	phd_cusum_restart(cusum, &known->histogram);
	for (uint64_t i = onset; i < cusum->end; i++)
		phd_cusum_at(cusum, i)->tested = false;
}

/* The alternative has won, from the observation `onset` on. */
static void change_phase(struct working_set *set, unsigned int alternative, uint64_t onset)
{
	struct state *state = set->state;
	struct phd_cusum *cusum = &state->cusum;
	bool is_new = alternative == PHD_COLUMN_NEW;
	unsigned int next = is_new ? phd_known_phases_create(&state->known) : alternative;
	float confidence = phd_working_set_confidence(cusum->sums[alternative], cusum->end - onset);

	begin_visit(state, next, onset);
	phd_second_activity_reset(&state->activity, next == state->base);
	state->learnt = MIN(MAX(state->learnt, onset + ONSET_BLUR_OBSERVATIONS), cusum->end);
	if (is_new) {
		state->learnt = MIN(onset + ONSET_BLUR_OBSERVATIONS, cusum->end - 1);
		learn_until(state, cusum->end);
	}

	state->unreviewed_sample = phd_cusum_at(cusum, onset)->first_sample;
	announce(set, state->unreviewed_sample, confidence);
}

void phd_working_set_enter(struct working_set *set, unsigned int next, uint64_t first)
{
	struct state *state = set->state;
	struct phd_cusum *cusum = &state->cusum;
	uint64_t onset = cusum->end;

	while (onset && cusum->end - onset < PHD_CUSUM_REACH &&
	       phd_cusum_at(cusum, onset - 1)->first_sample >= first)
		onset--;
	begin_visit(state, next, onset);
	state->learnt = cusum->end;
	state->unreviewed_sample = first;
	announce(set, first, UNTESTED_CONFIDENCE);
}

void phd_working_set_release_paths(struct state *state, unsigned int kept)
{
	phd_cusum_restart(&state->cusum, &state->known.histogram);
	learn_until(state, state->cusum.end - MIN(state->cusum.end, kept));
}

/* Whether a sum has reached `least_nats`. To end a visit to a saved phase, it must also exceed what
 * the bursts within that phase are known to give. */
static bool is_reached(const struct working_set *set, unsigned int alternative, float least_nats)
{
	const struct state *state = set->state;
	uint64_t from = state->known.phases[state->known.current].label;
	uint64_t to = is_saved(state, alternative) ? state->known.phases[alternative].label : 0;

	if (is_saved(state, state->known.current) && !set->waking)
		least_nats = MAX(least_nats, (float)set->saved->burst_nats[from][to]);
	return state->cusum.sums[alternative] >= least_nats;
}

/* The known phase that explains the observations best, if its sum is high enough; or else 0. */
static unsigned int best_known(const struct working_set *set)
{
	const struct state *state = set->state;
	const struct phd_cusum *cusum = &state->cusum;
	unsigned int best = 0;

	for (unsigned int i = PHD_COLUMN_PHASES; i < state->known.end; i++)
		if (cusum->raw_sums[i] > cusum->raw_sums[best])
			best = i;
	return is_reached(set, best, KNOWN_NATS) ? best : 0;
}

/* The first observation's span counts, since sampling may have resumed well into the change. */
static bool has_lasted(struct working_set *set, uint64_t onset)
{
	struct state *state = set->state;
	const struct phd_observation *first = phd_cusum_at(&state->cusum, onset);
	const struct phd_observation *last = phd_cusum_at(&state->cusum, state->cusum.end - 1);
	float work_msec = phd_cusum_since_msec(&state->cusum, onset) + first->span_msec;
	float wall_msec = (float)(last->wall_msec - first->wall_msec) + first->span_msec;
	float visit_msec =
		set->waking ? 0 : (float)(state->weights.wall_msec - state->visit_start_wall_msec);

	if (work_msec <= NEW_PHASE_LEAST_MSEC)
		return false;
	/* A burst that has ended must not pass by waiting. */
	if (NEW_PHASE_SHARE_OF_VISIT * visit_msec > NEW_PHASE_LEAST_MSEC &&
	    !phd_cusum_keeps_rising(&state->cusum, onset))
		return false;
	if (phd_cusum_kernel_share(&state->cusum, onset) >= IN_KERNEL_SHARE)
		return work_msec > MIN(IN_KERNEL_SHARE_OF_VISIT * visit_msec, IN_KERNEL_MOST_MSEC);
	return wall_msec > MIN(NEW_PHASE_SHARE_OF_VISIT * visit_msec, NEW_PHASE_MOST_MSEC);
}

/* A short stop of the main thread is not the phase that a long one was, and a pause in a second
 * activity is not its end. But it has ended if its threads have turned to the others' work. */
static bool may_enter(struct state *state, unsigned int column)
{
	const struct phd_known_phase *phase = &state->known.phases[column];
	float needed_msec = MAX(phase->min_duration_msec, phase->gc_pause ? PAUSE_MSEC : 0);

	if (state->activity.confirmed && column == state->base)
		needed_msec = ACTIVITY_PAUSE_MSEC;
	return phd_cusum_since_msec(&state->cusum, state->cusum.onsets[column]) >= needed_msec;
}

static void create_unless_same_loop(struct working_set *set, uint64_t onset)
{
	struct state *state = set->state;
	struct phd_known_phases *known = &state->known;
	unsigned int loop = phd_cusum_find_loop(&state->cusum, &known->histogram,
						onset + ONSET_BLUR_OBSERVATIONS, known->current);

	if (loop != known->current) {
		change_phase(set, loop ?: PHD_COLUMN_NEW, onset);
		return;
	}
	learn_until(state, state->cusum.end);
	phd_cusum_restart(&state->cusum, &known->histogram);
}

static void decide(struct working_set *set)
{
	struct state *state = set->state;
	struct phd_cusum *cusum = &state->cusum;
	unsigned int best = best_known(set);
	uint64_t new_onset = 0;
	bool is_new = is_reached(set, PHD_COLUMN_NEW, NEW_PHASE_NATS);

	if (is_new) {
		new_onset = phd_cusum_new_onset(cusum);
		is_new = has_lasted(set, new_onset);
	}
	/* A phase that adds a second activity to this one can win merely by knowing its code
	 * better. */
	if (best &&
	    (is_new || state->known.phases[best].base_label != current_phase(state)->label)) {
		const struct phd_known_phase *phase = &state->known.phases[best];
		float allowed_nats = phase->recurs ? RECURRING_MISFIT_NATS : UNPROVEN_MISFIT_NATS;

		if (phd_cusum_misfit(cusum, &state->known.histogram, best) <
		    (is_new ? DUPLICATE_MISFIT_NATS : allowed_nats)) {
			if (may_enter(state, best))
				change_phase(set, best, cusum->onsets[best]);
			return;
		}
	}
	if (is_new)
		create_unless_same_loop(set, new_onset);
}

/* A long visit is not left with a wrong name, nor with one that its code has grown out of. */
static void review(struct working_set *set)
{
	struct state *state = set->state;
	struct phd_known_phases *known = &state->known;
	unsigned int before = known->current, owner = phd_known_phases_review(known, 0);

	if (owner != known->current) {
		phd_known_phases_enter(known, owner);
		announce(set, state->unreviewed_sample, UNTESTED_CONFIDENCE);
	}
	if (known->current != before) {
		phd_cusum_restart(&state->cusum, &known->histogram);
		phd_second_activity_reset(&state->activity, known->current == state->base);
	}
	state->unreviewed_sample = phd_cusum_at(&state->cusum, state->learnt - 1)->first_sample;
}

static bool is_settling(struct state *state)
{
	return !current_phase(state)->recurs && !state->slept &&
	       (float)phd_histogram_total(&state->known.histogram, state->known.current) <
		       SETTLE_OBSERVATIONS +
			       SETTLE_OBSERVATIONS_PER_THREAD *
				       (phd_sample_weights_thread_count(&state->weights) - 1);
}

static void name_if_unchanged(struct working_set *set)
{
	float nats = greatest_sum(set->state);
	bool first = set->state->cusum.end == 1 && !current_phase(set->state)->recurs;

	set->wake_observations++;
	if (first || set->wake_observations >= WAKE_MOST_OBSERVATIONS ||
	    (set->wake_observations >= WAKE_LEAST_OBSERVATIONS &&
	     nats < WAKE_NATS_PER_OBSERVATION * (float)set->wake_observations))
		announce(set, set->wake_sample, KNOWN_NATS / (KNOWN_NATS + nats));
}

static void take_observation(struct working_set *set, const struct phd_observation *observation)
{
	struct state *state = set->state;
	struct phd_known_phases *known = &state->known;
	struct phd_cusum *cusum = &state->cusum;
	unsigned int alternative;

	if (!known->current)
		phd_known_phases_begin(known);
	cusum->waiting_share = phd_sample_weights_waiting_share(&state->weights);
	phd_cusum_add(cusum, &known->histogram, observation, known->current, known->end);
	/* The stages of a collection are not phases of their own. */
	if (is_settling(state) || state->collecting) {
		phd_cusum_at(cusum, cusum->end - 1)->tested = false;
		learn_until(state, cusum->end);
		phd_cusum_restart(cusum, &known->histogram);
	}

	alternative = strongest_alternative(state);
	learn_what_is_safe(state, alternative);
	if (cusum->sums[alternative] >= KNOWN_NATS &&
	    state->weights.gc_filter.latest != PHD_GC_PAUSE_POSSIBLE)
		decide(set);
	else if (cusum->sums[alternative] < HOLD_NATS && phd_known_phases_review_due(known))
		review(set);

	if (set->waking)
		name_if_unchanged(set);
}

int phd_working_set_start(struct working_set *set)
{
	struct phd_known_phases *known;

	set->state = calloc(1, sizeof(*set->state));
	if (!set->state)
		return -ENOMEM;

	known = &set->state->known;
	known->findings = &set->context->findings;
	return set->saved ? phd_known_phases_load(known, set->saved, set->first_saved_address) : 0;
}

void phd_working_set_load(void *detector, const struct phd_saved_phases *saved,
			  uint64_t first_address)
{
	struct working_set *set = detector;

	set->saved = saved;
	set->first_saved_address = first_address;
}

int phd_working_set_save(const void *detector, struct phd_saved_phases *saved)
{
	const struct working_set *set = detector;

	if (!set->state || !set->state->known.current)
		return -ENODATA;
	return phd_known_phases_save(&set->state->known, saved);
}

int phd_working_set_weigh(void *detector, uint64_t index, float *ret)
{
	struct working_set *set = detector;

	if (!set->state && phd_working_set_start(set) < 0)
		return -ENOMEM;

	set->state->weights.all_threads_count = set->state->activity.confirmed;
	*ret = phd_sample_weights_add(&set->state->weights, phd_ring_at(set->context->ring, index),
				      set->context->source->timed);

	/* The start of a short pause has been observed, and is no evidence of a change either. */
	if (set->state->weights.gc_filter.latest == PHD_GC_PAUSE_SHORT)
		phd_cusum_restart(&set->state->cusum, &set->state->known.histogram);
	return 0;
}

int phd_working_set_add(void *detector, uint64_t index, float weight, uint64_t address)
{
	struct working_set *set = detector;
	const struct phd_sample_weights *weights = &set->state->weights;
	struct phd_observation observation = {
		.first_sample = set->next_sample,
		.time_msec = phd_sample_weights_work_msec(weights),
		.wall_msec = (uint32_t)(uint64_t)weights->wall_msec,
		.span_msec = weights->span_msec,
		.kernel = phd_ring_at(set->context->ring, index)->kernel,
		.weight = weight
	};

	if (phd_histogram_find(&set->state->known.histogram, address, &observation.path) < 0)
		return -ENOMEM;

	set->next_sample = index + 1;
	take_observation(set, &observation);
	return 0;
}

static int observe(void *detector, uint64_t index, struct phd_error *error)
{
	struct working_set *set = detector;
	float weight;
	int r = phd_working_set_weigh(detector, index, &weight);

	if (r >= 0 && set->state->known.current)
		r = phd_working_set_test_windows(set, index, &weight);
	if (r >= 0 && weight > 0)
		r = phd_working_set_add(detector, index, weight,
					phd_ring_at(set->context->ring, index)->code);
	return r < 0 ? phd_error_set(error, r, "%m") : 0;
}

static void resume(void *detector, uint64_t onset)
{
	struct working_set *set = detector;

	/* Periods of work that are too short to be named add up, until one is. */
	if (set->state && !set->waking) {
		phd_cusum_restart(&set->state->cusum, &set->state->known.histogram);
		set->wake_observations = 0;
		set->state->slept = set->state->known.current;
	}
	set->next_sample = set->wake_sample = onset;
	set->waking = true;
}

static bool suspects_change(const void *detector)
{
	const struct working_set *set = detector;

	return set->state && (greatest_sum(set->state) >= SUSPECT_NATS ||
			      set->state->weights.gc_filter.latest == PHD_GC_PAUSE_SHORT ||
			      phd_second_activity_suspected(&set->state->activity));
}

static bool is_undecided(const void *detector)
{
	const struct working_set *set = detector;

	return set->state && phd_second_activity_pending(&set->state->activity);
}

const struct phd_detector_ops phd_working_set_ops = {
	.name = "working-set",
	.create = create,
	.destroy = destroy,
	.observe = observe,
	.resume = resume,
	.suspects_change = suspects_change,
	.is_undecided = is_undecided,
};
