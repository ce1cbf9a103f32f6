/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The randomised filter of Chiu, Marlin and Moss, "Real-time program-specific phase change
 * detection for Java programs" (2016), section 3.1: take features in random order, pass over each
 * that is correlated with one already taken, swap each for the cheapest that is correlated with it,
 * fit a mixture, and keep the best of 30 such tries.
 *
 * Their features are branches, and cost as often as they are taken. Here a region of code costs
 * nothing, since it is sampled anyway, and a counter costs most if it needs a place in the PMU.
 * They judge a try by its Shifted Weighted F against a full trace of calls and loops; here it is
 * against the working set's changes, and the agreement of the ids is added. Else a cluster for the
 * page faults that come with a change would beat one for the work. A try costs a dozen passes over
 * a few thousand intervals. */
#include "train/selection.h"

#include <limits.h>
#include <math.h>
#include <sys/param.h>

#include "score/identity.h"
#include "score/intervals.h"

enum {
	TRIES = 30,
	TRY_STEPS = 12,
	DELTA = 5,
	LEAST_INTERVALS = 20,
	CANDIDATES = PHD_INTERVAL_FEATURES_MAX,
};

#define CORRELATED 0.8

struct selection {
	const struct phd_dataset *dataset;
	PHD_LIST(const float *) points;
	struct phd_timeline changes; /* the working set's, with an interval as the unit of time */
	bool varies[CANDIDATES], correlated[CANDIDATES][CANDIDATES];
	unsigned short random[3];
	float *projected; /* the points, with only the features of one try */
};

struct attempt {
	unsigned int chosen[PHD_MIXTURE_DIMENSIONS_MAX];
	struct phd_mixture mixture;
	double score;
};

static void selection_release_at(struct selection *selection)
{
	free(selection->points.items);
	free(selection->projected);
	phd_timeline_release(&selection->changes);
}

static double total_share(const struct phd_saved_phases *profiles, const struct phd_block *block)
{
	double sum = 0;

	for (unsigned int i = PHD_COLUMN_PHASES; i <= phd_saved_column(profiles->count); i++)
		sum += block->counts[i] / (double)MAX(profiles->blocks->counts[i], 1);
	return sum;
}

unsigned int phd_selection_candidates(const struct phd_trained_model *model, unsigned int roles,
				      uint64_t features[PHD_INTERVAL_FEATURES_MAX])
{
	/* A region with under three samples in an interval of ten tells more of chance than of the
	 * work. Such are taken only to make up the number. */
	const double least = 0.3;
	const struct phd_saved_phases *profiles = &model->profiles;
	bool taken[PHD_MODEL_CELLS_MAX] = { 0 };
	unsigned int count = 0;

	for (enum phd_role role = PHD_ROLE_INSTRUCTIONS; role < PHD_ROLE_COUNT; role++)
		if (role != PHD_ROLE_CONTEXT_SWITCHES && roles >> role & 1)
			features[count++] = phd_feature_of_counter(role);

	for (unsigned int regions = 0; count < CANDIDATES; regions++) {
		unsigned int best = 0;
		double most = regions < PHD_MIXTURE_DIMENSIONS_MAX ? 0 : least;

		for (unsigned int i = 1; i < profiles->block_count; i++) {
			if (taken[i] || !phd_feature_is_region(profiles->blocks[i].key) ||
			    total_share(profiles, &profiles->blocks[i]) <= most)
				continue;
			most = total_share(profiles, &profiles->blocks[i]);
			best = i;
		}
		if (!best)
			break;
		taken[best] = true;
		features[count++] = profiles->blocks[best].key;
	}
	return count;
}

static int gather(struct selection *selection, const struct phd_training_run *run,
		  const struct phd_timeline *profiles)
{
	struct phd_cursor cursor = { profiles };
	int r = 0;

	for (size_t i = 0; i < run->intervals.count && profiles->marks.count && !r; i++) {
		uint32_t profile = phd_cursor_advance(&cursor, run->intervals.items[i].time_nsec);
		const struct phd_mark *last = PHD_LIST_LAST(&selection->changes.marks);

		if (profile != PHD_UNNAMED && (!last || last->phase != profile))
			r = phd_timeline_add(&selection->changes, selection->points.count, profile);
		r = r ?: PHD_LIST_APPEND(&selection->points, run->intervals.items[i].point);
	}
	return r;
}

/* Pearson's, over the intervals that measured both; NAN if either is constant. */
static double correlation(const struct selection *selection, unsigned int a, unsigned int b)
{
	double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;

	for (size_t i = 0; i < selection->points.count; i++) {
		double p = selection->points.items[i][a], q = selection->points.items[i][b];

		if (isnan(p + q))
			continue;
		n++;
		x += p;
		y += q;
		xx += p * p;
		yy += q * q;
		xy += p * q;
	}
	return (n * xy - x * y) / sqrt((n * xx - x * x) * (n * yy - y * y));
}

static void correlate(struct selection *selection)
{
	for (unsigned int a = 0; a < selection->dataset->feature_count; a++) {
		selection->varies[a] = isfinite(correlation(selection, a, a));
		for (unsigned int b = 0; b < a; b++)
			selection->correlated[a][b] = selection->correlated[b][a] =
				fabs(correlation(selection, a, b)) > CORRELATED;
	}
}

static unsigned int cost(const struct selection *selection, unsigned int candidate)
{
	uint64_t feature = selection->dataset->features[candidate];

	if (phd_key_grain(feature) != PHD_FEATURE_COUNTER)
		return 0;
	return feature == phd_feature_of_counter(PHD_ROLE_PAGE_FAULTS) ? 1 : 2;
}

static bool is_redundant(const struct selection *selection, const struct attempt *attempt,
			 unsigned int candidate)
{
	for (unsigned int d = 0; d < attempt->mixture.dimensions; d++)
		if (attempt->chosen[d] == candidate ||
		    selection->correlated[attempt->chosen[d]][candidate])
			return true;
	return !selection->varies[candidate];
}

static void choose(struct selection *selection, unsigned int wanted, struct attempt *attempt)
{
	unsigned int count = selection->dataset->feature_count, order[CANDIDATES] = { 0 };

	for (unsigned int i = 0; i < count; i++) {
		unsigned int other = nrand48(selection->random) % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (unsigned int i = 0; i < count && attempt->mixture.dimensions < wanted; i++) {
		unsigned int cheapest = order[i];

		if (is_redundant(selection, attempt, order[i]))
			continue;
		for (unsigned int proxy = 0; proxy < count; proxy++)
			if (selection->correlated[order[i]][proxy] &&
			    cost(selection, proxy) < cost(selection, cheapest) &&
			    !is_redundant(selection, attempt, proxy))
				cheapest = proxy;
		attempt->chosen[attempt->mixture.dimensions++] = cheapest;
	}
	/* A program that sits in one loop varies in nothing, and any feature will do. */
	attempt->mixture.dimensions = MAX(attempt->mixture.dimensions, 1);
}

static void project(struct selection *selection, const struct attempt *attempt)
{
	float *next = selection->projected;

	for (size_t i = 0; i < selection->points.count; i++)
		for (unsigned int d = 0; d < attempt->mixture.dimensions; d++)
			*next++ = selection->points.items[i][attempt->chosen[d]];
}

static int score_attempt(const struct selection *selection, struct attempt *attempt)
{
	struct phd_grid grid = phd_grid_within((struct phd_range){ 0, selection->points.count }, 1);
	PHD_AUTO(phd_transition_runs_release)
	struct phd_transition_runs truth = { 0 }, found = { 0 };
	PHD_AUTO(phd_timeline_release) struct phd_timeline clusters = { 0 };
	unsigned int last = UINT_MAX;
	double identity = 0;
	int r = 0;

	for (size_t i = 0; i < selection->points.count && !r; i++) {
		unsigned int cluster = phd_mixture_classify(
			&attempt->mixture, selection->projected + i * attempt->mixture.dimensions);

		r = cluster == last ? 0 : phd_timeline_add(&clusters, i, cluster);
		last = cluster;
	}
	r = r ?: phd_transition_runs_fill(&truth, &selection->changes, &grid);
	r = r ?: phd_transition_runs_fill(&found, &clusters, &grid);
	r = r ?: phd_identity_score(&selection->changes, &clusters, grid.intervals, 1, &identity);
	if (r < 0)
		return r;

	/* Where there is nothing to find, the quietest is best. */
	attempt->score =
		fmax(phd_swf(&truth, &found, DELTA).f, 0) ?: -phd_transition_runs_share(&found);
	attempt->score += fmax(identity, 0);
	return 0;
}

static int find_best(struct selection *selection, const struct phd_selection_parameters *parameters,
		     struct attempt *best)
{
	for (unsigned int try = 0; try < TRIES; try++) {
		struct attempt attempt = { .mixture.clusters = parameters->clusters };

		choose(selection, parameters->features, &attempt);
		project(selection, &attempt);
		phd_mixture_seed(&attempt.mixture, selection->projected, selection->points.count,
				 selection->random);
		for (unsigned int step = 0; step < TRY_STEPS; step++)
			phd_mixture_improve(&attempt.mixture, selection->projected,
					    selection->points.count);
		if (score_attempt(selection, &attempt) < 0)
			return -ENOMEM;
		if (attempt.score > best->score)
			*best = attempt;
	}
	return 0;
}

int phd_selection_make(const struct phd_selection_parameters *parameters,
		       const struct phd_dataset *intervals, const struct phd_dataset *samples,
		       const struct phd_visits *visits, struct phd_trained_model *model)
{
	PHD_AUTO(selection_release)
	struct selection selection = { intervals, .random = { parameters->seed,
							      parameters->seed >> 16, 0x330e } };
	struct attempt best = { .score = -INFINITY };
	int r = 0;

	for (size_t i = 0; i < intervals->runs.count && !r; i++) {
		PHD_AUTO(phd_timeline_release) struct phd_timeline profiles = { 0 };

		r = phd_visits_timeline(visits, &samples->runs.items[i], &profiles)
			    ?: gather(&selection, &intervals->runs.items[i], &profiles);
	}
	if (r < 0 || selection.points.count < LEAST_INTERVALS)
		return r ?: -ENODATA;

	correlate(&selection);
	selection.projected = calloc(selection.points.count, parameters->features * sizeof(float));
	model->classifier = calloc(1, sizeof(*model->classifier));
	if (!selection.projected || !model->classifier ||
	    find_best(&selection, parameters, &best) < 0)
		return -ENOMEM;

	model->classifier->interval_nsec = intervals->interval_nsec;
	model->classifier->mixture = best.mixture;
	for (unsigned int d = 0; d < best.mixture.dimensions; d++)
		model->classifier->features[d] = intervals->features[best.chosen[d]];
	return 0;
}
