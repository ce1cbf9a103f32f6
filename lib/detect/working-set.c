/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests after every sample whether the code being run has changed: one cumulative sum of
 * log-likelihood ratios (Page, "Continuous inspection schemes", 1954) for each known phase, and one
 * for a phase never seen before. Constant time a sample, and bounded memory. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "detect/census.h"
#include "detect/detector.h"

enum {
	FRESH = 1,
	FIRST_PHASE = 2,
	LAG_SAMPLES = 60,
	SETTLE_SAMPLES = 25,
	TAIL_SAMPLES = 8,
	FRESH_SAMPLES = 512,
};

#define CLIP_NATS 4.0F
#define DRIFT_NATS 0.05F
#define KNOWN_NATS 32
#define NOVEL_NATS 100

struct column {
	uint64_t label, entered, onset;
	float sum, usual_fit, recent_fit;
};

struct working_set {
	const struct phd_detector_context *context;
	struct phd_census census;
	struct column columns[PHD_CENSUS_COLUMNS];
	unsigned int current;
	uint64_t labels, learnt, woke;
	bool waking;
};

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
	set->current = FIRST_PHASE;
	set->columns[FIRST_PHASE].label = ++set->labels;
	*ret = set;
	return 0;
}

static void destroy(void *detector)
{
	struct working_set *set = detector;

	phd_census_release(&set->census);
	free(set);
}

static int find(struct working_set *set, uint64_t index, struct phd_path *ret)
{
	return phd_census_find(&set->census, phd_ring_at(set->context->ring, index)->address, ret);
}

static int restart_fresh(struct working_set *set, uint64_t end)
{
	struct column *fresh = &set->columns[FRESH];
	struct phd_path path;

	for (; fresh->onset < end && phd_census_total(&set->census, FRESH); fresh->onset++) {
		if (find(set, fresh->onset, &path) < 0)
			return -ENOMEM;
		phd_census_remove(&path, FRESH);
	}
	fresh->onset = end;
	fresh->sum = 0;
	return 0;
}

static int enter(struct working_set *set, unsigned int column, uint64_t onset, uint64_t end)
{
	const struct phd_findings *findings = &set->context->findings;
	struct phd_change change = { .onset = onset,
				     .label = set->columns[column].label,
				     .confidence = 1 };

	set->current = column;
	set->columns[column].entered = set->learnt = end;
	set->waking = false;
	findings->change(findings->userdata, &change);
	for (unsigned int i = FIRST_PHASE; i < PHD_CENSUS_COLUMNS; i++) {
		set->columns[i].sum = 0;
		set->columns[i].onset = end;
	}
	return restart_fresh(set, end);
}

static unsigned int found_phase(struct working_set *set)
{
	unsigned int stalest = set->current == FIRST_PHASE ? FIRST_PHASE + 1 : FIRST_PHASE;

	for (unsigned int i = FIRST_PHASE; i < PHD_CENSUS_COLUMNS; i++)
		if (i != set->current && set->columns[i].entered < set->columns[stalest].entered)
			stalest = i;
	phd_census_clear(&set->census, stalest);
	phd_census_move(&set->census, FRESH, stalest);
	set->columns[stalest] = (struct column){ .label = ++set->labels };
	return stalest;
}

static int decide(struct working_set *set, uint64_t end)
{
	const struct column *columns = set->columns, *fresh = &columns[FRESH];
	unsigned int best = set->current;
	float most = 0;

	for (unsigned int i = FIRST_PHASE; i < PHD_CENSUS_COLUMNS; i++) {
		if (!columns[i].label)
			continue;
		most = MAX(most, columns[i].sum);
		if (columns[i].recent_fit > columns[best].recent_fit)
			best = i;
	}
	if (most < KNOWN_NATS && fresh->sum < NOVEL_NATS) {
		if (set->waking && end >= set->woke + SETTLE_SAMPLES && fresh->sum < KNOWN_NATS)
			return enter(set, set->current, set->woke, end);
		return 0;
	}

	if (best != set->current && columns[best].usual_fit < 0 &&
	    columns[best].recent_fit > MAX(columns[best].usual_fit - 2, fresh->recent_fit - 2))
		return enter(set, best, set->waking ? set->woke : columns[best].onset, end);
	if (fresh->sum >= NOVEL_NATS)
		return enter(set, found_phase(set), set->waking ? set->woke : fresh->onset, end);
	return 0;
}

static int learn(struct working_set *set, uint64_t end)
{
	struct phd_path path;

	for (; set->learnt < end; set->learnt++) {
		if (find(set, set->learnt, &path) < 0)
			return -ENOMEM;
		phd_census_add(&set->census, &path, set->current);
	}
	return 0;
}

static int test(struct working_set *set, uint64_t index)
{
	struct column *current = &set->columns[set->current], *fresh = &set->columns[FRESH];
	float fits[PHD_CENSUS_COLUMNS];
	struct phd_path path;

	if (find(set, index, &path) < 0)
		return -ENOMEM;
	phd_census_fit(&path, fits);
	phd_census_add(&set->census, &path, PHD_CENSUS_PRIOR);
	if (phd_census_total(&set->census, set->current) < SETTLE_SAMPLES) {
		phd_census_add(&set->census, &path, set->current);
		return set->waking ? enter(set, set->current, set->woke, index + 1) : 0;
	}

	for (unsigned int i = FRESH; i < PHD_CENSUS_COLUMNS; i++) {
		struct column *column = &set->columns[i];
		float ratio = fits[i] - fits[set->current];

		if (column->sum <= 0)
			column->onset = index;
		column->sum += MAX(-CLIP_NATS, MIN(CLIP_NATS, ratio)) - DRIFT_NATS;
		column->sum = MAX(column->sum, 0);
		column->recent_fit += (fits[i] - column->recent_fit) * 2 / TAIL_SAMPLES;
	}
	phd_census_add(&set->census, &path, FRESH);
	if ((fresh->sum <= 0 || index >= fresh->onset + FRESH_SAMPLES) &&
	    restart_fresh(set, index + 1) < 0)
		return -ENOMEM;

	if (index >= set->learnt + LAG_SAMPLES && fresh->sum < 10)
		current->usual_fit += (fits[set->current] - current->usual_fit) *
				      (current->usual_fit < 0 ? 0.02F : 1);
	if (index >= LAG_SAMPLES && learn(set, index - LAG_SAMPLES) < 0)
		return -ENOMEM;
	return decide(set, index + 1);
}

static int observe(void *detector, uint64_t index, struct phd_error *error)
{
	return test(detector, index) < 0 ? phd_error_set(error, -ENOMEM, "%m") : 0;
}

static void resume(void *detector, uint64_t onset)
{
	struct working_set *set = detector;

	phd_census_clear(&set->census, FRESH);
	for (unsigned int i = FRESH; i < PHD_CENSUS_COLUMNS; i++)
		set->columns[i].sum = 0;
	set->learnt = set->woke = set->columns[FRESH].onset = onset;
	set->waking = true;
}

static bool doubts(const void *detector)
{
	const struct working_set *set = detector;

	return set->columns[FRESH].sum > 10;
}

const struct phd_detector_ops phd_working_set_ops = {
	.name = "working-set",
	.create = create,
	.destroy = destroy,
	.observe = observe,
	.resume = resume,
	.doubts = doubts,
};
