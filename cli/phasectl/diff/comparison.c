/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two runs of one program are never cut into quite the same visits. Most of that is undone here:
 * fragments are left out, and visits that then follow one another in one pair are joined. */
#include "cli/phasectl/diff/comparison.h"

#include <math.h>
#include <sys/param.h>

/* A fragment is shorter than this share of the visits in which its pair spends its time. */
#define FRAGMENT_SHARE 0.1

enum {
	/* With fewer, a visit that was cut in two cannot be told from a shorter one. */
	VISITS_LEAST = 3,
	CUTS_MAX = 2,
};

void comparisons_release_at(struct comparisons *comparisons)
{
	for (size_t i = 0; i < comparisons->count; i++)
		for (int side = 0; side < SIDES; side++)
			free(comparisons->items[i].series[side].visits.items);
	free(comparisons->items);
}

static void extend_visit(struct recorded_visit *visit, const struct recorded_visit *more)
{
	double cpu_nsec = visit->cpu_nsec + more->cpu_nsec;

	if (isnan(visit->memory_share))
		visit->memory_share = more->memory_share;
	else if (!isnan(more->memory_share) && cpu_nsec > 0)
		visit->memory_share += (float)((more->memory_share - visit->memory_share) *
					       more->cpu_nsec / cpu_nsec);
	visit->length_nsec += more->length_nsec;
	visit->cpu_nsec = cpu_nsec;
	visit->resolution_nsec = fmax(visit->resolution_nsec, more->resolution_nsec);
}

static uint32_t pair_of(const struct recording *recording, const struct recorded_visit *visit)
{
	return visit->cluster == PHD_NONE ? PHD_NONE
					  : recording->clusters.items[visit->cluster].pair;
}

/* For each pair, the mean length of its visits, with each weighted by its length. Free it. */
static double *usual_lengths(const struct recording *recording, size_t pair_count)
{
	PHD_AUTO(free) double *sums = need(PHD_ZEROS(sums, pair_count));
	double *usual = need(PHD_ZEROS(usual, pair_count));

	for (size_t i = 0; i < recording->visits.count; i++) {
		const struct recorded_visit *visit = &recording->visits.items[i];
		uint32_t pair = pair_of(recording, visit);

		if (pair != PHD_NONE) {
			sums[pair] += visit->length_nsec;
			usual[pair] += (visit->length_nsec - usual[pair]) * visit->length_nsec /
				       sums[pair];
		}
	}
	return usual;
}

/* Work that one recording lacks, and a short wait, must not cut a visit that is whole in the other.
 */
static bool is_interruption(const struct pairs *pairs, uint32_t pair,
			    const struct recorded_visit *visit, const struct recorded_visit *last)
{
	if (pair == PHD_NONE)
		return visit->length_nsec < FRAGMENT_SHARE * last->length_nsec;
	return !pairs->items[pair].profiles[BEFORE].nsec ||
	       !pairs->items[pair].profiles[AFTER].nsec;
}

static void collect(struct comparison *by_pair, const struct pairs *pairs, enum side side,
		    const struct recording *recording)
{
	PHD_AUTO(free) double *usual = usual_lengths(recording, pairs->count);
	const struct recorded_visit *last = NULL;

	for (size_t i = 0; i < recording->visits.count; i++) {
		const struct recorded_visit *visit = &recording->visits.items[i];
		uint32_t pair = pair_of(recording, visit);
		struct recorded_visit copy = *visit;

		if (last && last->target != visit->target)
			last = NULL;
		copy.continues = last && pair_of(recording, last) == pair;
		if (pair != PHD_NONE && !copy.continues &&
		    visit->length_nsec < FRAGMENT_SHARE * usual[pair])
			continue;

		if (pair != PHD_NONE)
			need_ok(PHD_LIST_APPEND(&by_pair[pair].series[side].visits, copy));
		if (!last || !is_interruption(pairs, pair, visit, last))
			last = visit;
	}
}

static void join_visits(struct series *series, bool all)
{
	struct recorded_visit *visits = series->visits.items;
	size_t kept = 0;

	for (size_t i = 0; i < series->visits.count; i++) {
		if (kept && (all || visits[i].continues))
			extend_visit(&visits[kept - 1], &visits[i]);
		else
			visits[kept++] = visits[i];
	}
	series->visits.count = kept;
}

static void add_up(struct series *series)
{
	struct recorded_visit all = { .memory_share = NAN };

	for (size_t i = 0; i < series->visits.count; i++)
		extend_visit(&all, &series->visits.items[i]);
	series->length_nsec = all.length_nsec;
	series->cpu_nsec = all.cpu_nsec;
	series->memory_share = all.memory_share;
}

static void finish(struct comparison *comparison)
{
	struct series *series = comparison->series;
	size_t least, most;

	for (int side = 0; side < SIDES; side++)
		join_visits(&series[side], false);

	least = MIN(series[BEFORE].visits.count, series[AFTER].visits.count);
	most = MAX(series[BEFORE].visits.count, series[AFTER].visits.count);
	for (int side = 0; side < SIDES; side++) {
		if (least && least < VISITS_LEAST && most > least && most <= least + CUTS_MAX)
			join_visits(&series[side], true);
		add_up(&series[side]);
	}
}

/* Phases of both recordings that have come at the same places in the order of a pair's visits */
struct matching {
	size_t count;
	struct match {
		uint32_t phases[SIDES];
		size_t visits;
	} items[PHD_PHASES_MAX];
};

static struct match *find_match(struct matching *matching, enum side side, uint32_t phase)
{
	for (size_t i = 0; i < matching->count; i++)
		if (matching->items[i].phases[side] == phase)
			return &matching->items[i];
	return NULL;
}

/* Whether the pair has several phases, which come again and again in the same order in both. They
 * are then different work in the same functions, such as on small and on large data. */
static bool match_by_order(const struct series series[SIDES], struct matching *matching)
{
	size_t count = MIN(series[BEFORE].visits.count, series[AFTER].visits.count);

	for (size_t i = 0; i < count; i++) {
		uint32_t before = series[BEFORE].visits.items[i].phase;
		uint32_t after = series[AFTER].visits.items[i].phase;
		struct match *match = find_match(matching, BEFORE, before);

		if (match != find_match(matching, AFTER, after) ||
		    (!match && matching->count == PHD_PHASES_MAX))
			return false;
		if (!match) {
			match = &matching->items[matching->count++];
			*match = (struct match){ { before, after } };
		}
		match->visits++;
	}

	for (int side = 0; side < SIDES; side++)
		for (size_t i = count; i < series[side].visits.count; i++)
			if (!find_match(matching, side, series[side].visits.items[i].phase))
				return false;
	for (size_t i = 0; i < matching->count; i++)
		if (matching->items[i].visits < VISITS_LEAST)
			return false;
	return matching->count > 1;
}

/* The part of a pair that is one of its phases, or all of it for no `match` */
static struct comparison take_part(const struct comparison *whole, const struct match *match)
{
	struct comparison part = { whole->cluster, .own_code = whole->own_code };

	for (int side = 0; side < SIDES; side++) {
		const struct series *all = &whole->series[side];
		struct series *series = &part.series[side];
		double part_nsec = 0, all_nsec = 0;

		for (size_t i = 0; i < all->visits.count; i++) {
			struct recorded_visit visit = all->visits.items[i];

			all_nsec += visit.length_nsec;
			if (match && visit.phase != match->phases[side])
				continue;
			if (match && i && all->visits.items[i - 1].phase != visit.phase)
				visit.continues = false;
			part_nsec += visit.length_nsec;
			need_ok(PHD_LIST_APPEND(&series->visits, visit));
		}
		series->code_nsec = all_nsec ? all->code_nsec * part_nsec / all_nsec : 0;
		series->extent = all->extent;
	}
	finish(&part);
	return part;
}

/* Other processes stretch the visits to running phases, but not their CPU time. */
static double duration_nsec(const struct recording *recording)
{
	double running_nsec = 0, cpu_nsec = 0;

	for (size_t i = 0; i < recording->visits.count; i++) {
		cpu_nsec += recording->visits.items[i].cpu_nsec;
		if (recording->visits.items[i].resolution_nsec)
			running_nsec += recording->visits.items[i].length_nsec;
	}
	return fmax(recording->last_nsec - recording->first_nsec - running_nsec, 0) + cpu_nsec;
}

static void describe_side(struct comparison *by_pair, const struct pairs *pairs, enum side side,
			  const struct recording *recording, bool whole)
{
	double extent = whole ? 1 : duration_nsec(recording);

	for (size_t i = 0; i < pairs->count; i++) {
		by_pair[i].own_code = pairs->items[i].own_code;
		by_pair[i].series[side].code_nsec = pairs->items[i].code_nsec[side];
		by_pair[i].series[side].extent = extent;
		if (pairs->items[i].profiles[side].nsec)
			by_pair[i].cluster = NULL;
	}
	for (size_t i = 0; i < recording->clusters.count; i++) {
		const struct cluster *cluster = &recording->clusters.items[i];
		const struct cluster **largest = &by_pair[cluster->pair].cluster;

		if (!*largest || cluster->profile.nsec > (*largest)->profile.nsec)
			*largest = cluster;
	}
	collect(by_pair, pairs, side, recording);
}

static struct times times_of(const struct recording *recording)
{
	struct times times = { .wall_nsec = recording->last_nsec - recording->first_nsec,
			       .idle_nsec = recording_idle_nsec(recording) };

	for (size_t i = 0; i < recording->visits.count; i++)
		times.cpu_nsec += recording->visits.items[i].cpu_nsec;
	return times;
}

struct comparisons comparisons_make(const struct recording recordings[SIDES],
				    const struct pairs *pairs)
{
	PHD_AUTO(comparisons_release)
	struct comparisons by_pair = { need(PHD_ZEROS(by_pair.items, pairs->count)), pairs->count };
	struct comparisons all = { .total.whole =
					   recordings[BEFORE].whole && recordings[AFTER].whole };

	for (int side = 0; side < SIDES; side++) {
		describe_side(by_pair.items, pairs, side, &recordings[side], all.total.whole);
		all.total.times[side] = times_of(&recordings[side]);
	}

	for (size_t i = 0; i < by_pair.count; i++) {
		const struct comparison *whole = &by_pair.items[i];
		struct matching matching = { 0 };

		if (!match_by_order(whole->series, &matching))
			need_ok(PHD_PUSH(all.items, all.count, take_part(whole, NULL)));
		else
			for (size_t k = 0; k < matching.count; k++)
				need_ok(PHD_PUSH(all.items, all.count,
						 take_part(whole, &matching.items[k])));
	}
	return all;
}
