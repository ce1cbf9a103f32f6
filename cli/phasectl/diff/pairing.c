/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Clusters that are each other's nearest become pairs. Any other joins the pair whose two sides it
 * makes more alike. That is repeated with those that are left, until nothing changes. */
#include "cli/phasectl/diff/pairing.h"

#include <math.h>

/* A phase is still this near to one in which it was merged with four others of its size. */
#define PAIR_DISTANCE_MAX 0.6

/* Of an unpaired cluster's time, the share that the other recording must lack */
#define OWN_CODE_SHARE 0.25

enum {
	MIXTURE_ROUNDS = 30
};

void pairs_release_at(struct pairs *pairs)
{
	for (size_t i = 0; i < pairs->count; i++)
		for (int side = 0; side < SIDES; side++)
			profile_release_at(&pairs->items[i].profiles[side]);
	free(pairs->items);
}

static uint32_t add_pair(struct pairs *pairs)
{
	need_ok(PHD_APPEND(pairs->items, pairs->count, .own_code = false));
	return pairs->count - 1;
}

static void join(struct pairs *pairs, uint32_t pair, enum side side, struct cluster *cluster)
{
	cluster->pair = pair;
	profile_add(&pairs->items[pair].profiles[side], &cluster->profile);
}

/* Of the unpaired ones; the largest, if several are as near. NULL if none is near. */
static struct cluster *find_nearest(const struct recording *among, const struct cluster *cluster)
{
	struct cluster *nearest = NULL;
	double least = PAIR_DISTANCE_MAX;

	for (size_t i = 0; i < among->clusters.count; i++) {
		struct cluster *other = &among->clusters.items[i];
		double distance;

		if (other->pair != PHD_NONE)
			continue;
		distance = fmax(cluster_distance(cluster, other), 0);
		if (distance < least ||
		    (nearest && distance == least && other->profile.nsec > nearest->profile.nsec)) {
			least = distance;
			nearest = other;
		}
	}
	return nearest;
}

static bool pair_nearest(struct pairs *pairs, struct recording recordings[SIDES])
{
	const struct recording *before = &recordings[BEFORE];
	PHD_AUTO(free)
	struct cluster **partners = need(calloc(before->clusters.count, sizeof(struct cluster *)));
	size_t count = pairs->count;

	for (size_t i = 0; i < before->clusters.count; i++) {
		const struct cluster *cluster = &before->clusters.items[i];
		struct cluster *nearest = cluster->pair == PHD_NONE
						  ? find_nearest(&recordings[AFTER], cluster)
						  : NULL;

		if (nearest && find_nearest(before, nearest) == cluster)
			partners[i] = nearest;
	}
	for (size_t i = 0; i < before->clusters.count; i++) {
		if (partners[i]) {
			join(pairs, add_pair(pairs), BEFORE, &before->clusters.items[i]);
			join(pairs, pairs->count - 1, AFTER, partners[i]);
		}
	}
	return pairs->count > count;
}

/* Above 0 if the cluster belongs to the pair */
static double gain_of_joining(const struct pair *pair, enum side side,
			      const struct cluster *cluster)
{
	const struct profile *other = &pair->profiles[!side];
	double alone = profile_distance(&cluster->profile, other);
	PHD_AUTO(profile_release) struct profile joined = { 0 };

	if (alone == 1)
		return 0;
	if (alone < SAME_WORK_DISTANCE)
		return 1 - alone;

	profile_add(&joined, &pair->profiles[side]);
	profile_add(&joined, &cluster->profile);
	return profile_distance(&pair->profiles[side], other) - profile_distance(&joined, other) -
	       SAME_WORK_DISTANCE * cluster->profile.nsec / joined.nsec;
}

static bool join_pairs(struct pairs *pairs, enum side side, struct recording *recording)
{
	bool joined = false;

	for (size_t i = 0; i < recording->clusters.count; i++) {
		struct cluster *cluster = &recording->clusters.items[i];
		uint32_t best = PHD_NONE;
		double most = 0;

		for (uint32_t k = 0; cluster->pair == PHD_NONE && k < pairs->count; k++) {
			double gain = gain_of_joining(&pairs->items[k], side, cluster);

			if (gain > most) {
				most = gain;
				best = k;
			}
		}
		if (best != PHD_NONE) {
			join(pairs, best, side, cluster);
			joined = true;
		}
	}
	return joined;
}

/* The time of each function in a whole recording. Free it. */
static double *time_by_function(const struct recording *recording, double *ret_nsec)
{
	PHD_AUTO(profile_release) struct profile all = recording_profile(recording);
	double *nsec = need(PHD_ZEROS(nsec, recording->functions->entries.count));

	for (size_t i = 0; i < all.entries.count; i++)
		nsec[all.entries.items[i].function] = all.entries.items[i].nsec;
	*ret_nsec = all.nsec;
	return nsec;
}

static void add_unpaired(struct pairs *pairs, enum side side, struct recording recordings[SIDES])
{
	double own_total, other_total;
	PHD_AUTO(free) double *own = time_by_function(&recordings[side], &own_total);
	PHD_AUTO(free) double *other = time_by_function(&recordings[!side], &other_total);

	for (size_t i = 0; i < recordings[side].clusters.count; i++) {
		struct cluster *cluster = &recordings[side].clusters.items[i];
		double excess_nsec = 0;

		if (cluster->pair != PHD_NONE)
			continue;
		for (size_t k = 0; k < cluster->profile.entries.count; k++) {
			const struct profile_entry *entry = &cluster->profile.entries.items[k];
			double expected = other[entry->function] * own_total / other_total;

			excess_nsec += entry->nsec * fmax(1 - expected / own[entry->function], 0);
		}
		join(pairs, add_pair(pairs), side, cluster);
		pairs->items[cluster->pair].own_code =
			excess_nsec > OWN_CODE_SHARE * cluster->profile.nsec;
	}
}

/* One step of expectation-maximisation, for a recording as a mixture of the pairs' profiles */
static void refine_mixture(struct pairs *pairs, enum side side, const struct profile *pooled,
			   const double *observed, size_t functions)
{
	PHD_AUTO(free) double *expected = need(PHD_ZEROS(expected, functions));

	for (size_t i = 0; i < pairs->count; i++)
		for (size_t k = 0; k < pooled[i].entries.count; k++)
			expected[pooled[i].entries.items[k].function] +=
				pairs->items[i].code_nsec[side] * pooled[i].entries.items[k].nsec /
				pooled[i].nsec;

	for (size_t i = 0; i < pairs->count; i++) {
		double factor = 0;

		for (size_t k = 0; k < pooled[i].entries.count; k++) {
			const struct profile_entry *entry = &pooled[i].entries.items[k];

			if (expected[entry->function] > 0)
				factor += entry->nsec / pooled[i].nsec * observed[entry->function] /
					  expected[entry->function];
		}
		pairs->items[i].code_nsec[side] *= factor;
	}
}

/* Shares each function's time out among the pairs. It starts from the phases' own times, and moves
 * from those only as far as the functions show. */
static void estimate_code_times(struct pairs *pairs, const struct recording recordings[SIDES])
{
	PHD_AUTO(free) struct profile *pooled = need(PHD_ZEROS(pooled, pairs->count));

	for (size_t i = 0; i < pairs->count; i++) {
		struct pair *pair = &pairs->items[i];
		bool paired = pair->profiles[BEFORE].nsec && pair->profiles[AFTER].nsec;

		for (int side = 0; side < SIDES && (paired || pair->own_code); side++) {
			profile_add(&pooled[i], &pair->profiles[side]);
			pair->code_nsec[side] = pair->profiles[side].nsec;
		}
	}
	for (int side = 0; side < SIDES; side++) {
		double total;
		PHD_AUTO(free) double *observed = time_by_function(&recordings[side], &total);

		for (int round = 0; round < MIXTURE_ROUNDS; round++)
			refine_mixture(pairs, side, pooled, observed,
				       recordings->functions->entries.count);
	}
	for (size_t i = 0; i < pairs->count; i++)
		profile_release_at(&pooled[i]);
}

struct pairs pairs_find(struct recording recordings[SIDES])
{
	struct pairs pairs = { 0 };

	while (pair_nearest(&pairs, recordings))
		for (int side = 0; side < SIDES; side++)
			while (join_pairs(&pairs, side, &recordings[side]))
				continue;

	for (int side = 0; side < SIDES; side++)
		add_unpaired(&pairs, side, recordings);
	estimate_code_times(&pairs, recordings);
	return pairs;
}
