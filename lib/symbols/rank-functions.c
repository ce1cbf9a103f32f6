/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function that takes the share p of a phase and q of all the others scores p * p / (p + q): its
 * share, times the probability that running it indicates this phase. So an interpreter's loop,
 * which is everywhere, counts half, and ranks below a function of over half its share that runs
 * nowhere else. */
#include "symbols/rank-functions.h"

#include <errno.h>
#include <string.h>

#include "base/list.h"

/* A smaller share is within the sampling error of a reservoir. */
#define SHARE_MIN 0.02

struct entry {
	struct phd_name name;
	size_t phase;
	double cpu_nsec;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return phd_name_compare(&a->name, &b->name) ?: PHD_COMPARE(a->phase, b->phase);
}

static void insert_ranked(struct phd_function_ranking *ranking,
			  const struct phd_ranked_function *function)
{
	unsigned int at = ranking->count;

	ranking->count += ranking->count < PHD_FUNCTION_RANKING_MAX;
	for (; at > 0 && ranking->functions[at - 1].score < function->score; at--)
		if (at < PHD_FUNCTION_RANKING_MAX)
			ranking->functions[at] = ranking->functions[at - 1];
	if (at < PHD_FUNCTION_RANKING_MAX)
		ranking->functions[at] = *function;
}

/* The entries from `first` to `end` are those of one function, in order of phase. */
static void score_function(const struct entry *first, const struct entry *end,
			   const struct phd_reservoir *reservoirs, double total_nsec,
			   struct phd_function_ranking *ret)
{
	double function_nsec = 0, here_nsec = 0;

	for (const struct entry *entry = first; entry < end; entry++)
		function_nsec += entry->cpu_nsec;

	for (const struct entry *entry = first; entry < end; entry++) {
		double phase_nsec = reservoirs[entry->phase].cpu_nsec, here, elsewhere = 0;

		here_nsec += entry->cpu_nsec;
		if (entry + 1 < end && entry[1].phase == entry->phase)
			continue;

		here = here_nsec / phase_nsec;
		if (total_nsec > phase_nsec && function_nsec > here_nsec)
			elsewhere = (function_nsec - here_nsec) / (total_nsec - phase_nsec);
		insert_ranked(&ret[entry->phase],
			      &(struct phd_ranked_function){ entry->name, here,
							     here * here / (here + elsewhere) });
		here_nsec = 0;
	}
}

/* The first is always kept, so that a phase with a flat profile has a name too. */
static void drop_small_shares(struct phd_function_ranking *ranking)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < ranking->count; i++)
		if (i == 0 || ranking->functions[i].share >= SHARE_MIN)
			ranking->functions[kept++] = ranking->functions[i];
	ranking->count = kept;
}

int phd_rank_functions(struct phd_symbolizer *symbolizer, const struct phd_reservoir *reservoirs,
		       size_t count, struct phd_function_ranking *ret)
{
	PHD_AUTO(free)
	struct entry *entries =
		reallocarray(NULL, count * PHD_RESERVOIR_SAMPLES + 1, sizeof(*entries));
	struct entry *end = entries;
	double total_nsec = 0;

	if (!entries)
		return -ENOMEM;

	for (size_t phase = 0; phase < count; phase++) {
		const struct phd_weighted_sample *samples = reservoirs[phase].samples;

		for (unsigned int i = 0; i < reservoirs[phase].count; i++)
			*end++ = (struct entry){ phd_symbolizer_name(symbolizer, &samples[i]),
						 phase, samples[i].cpu_nsec };
		total_nsec += reservoirs[phase].cpu_nsec;
		ret[phase].count = 0;
	}
	qsort(entries, end - entries, sizeof(*entries), compare_entries);

	for (struct entry *first = entries, *next = first; first < end; first = next) {
		while (next < end && phd_name_compare(&next->name, &first->name) == 0)
			next++;
		score_function(first, next, reservoirs, total_nsec, ret);
	}
	for (size_t phase = 0; phase < count; phase++)
		drop_small_shares(&ret[phase]);
	return 0;
}
