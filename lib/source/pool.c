/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/pool.h"

#include <math.h>

/* A sample's counts are a gap unless at least this much of its time was counted. */
static const double least_coverage = 0.5;

/* The next sample can claim no more of the last poll than the time between the two. The rest was
 * left by samples that were dropped, or by the drift between their clock and the polled one. Kept,
 * it would smear each change over ever more samples. */
static double claimable_share(const struct phd_pool *pool)
{
	double most_nsec = fmax(0, (double)pool->last.time_nsec - (double)pool->sampled_nsec);

	return pool->cpu_nsec > most_nsec ? most_nsec / pool->cpu_nsec : 1;
}

void phd_pool_add(struct phd_pool *pool, const struct phd_poll *poll)
{
	double kept = claimable_share(pool);

	if (!poll || pool->broken) {
		*pool = (struct phd_pool){ pool->counters, poll ? *poll : pool->last, !poll };
		return;
	}

	pool->cpu_nsec = kept * pool->cpu_nsec + (double)(poll->cpu_nsec - pool->last.cpu_nsec);
	for (unsigned int left = pool->counters; left; left &= left - 1) {
		int i = __builtin_ctz(left);

		/* A preset that is the difference of two events can go backwards. */
		pool->counts[i] = fmax(0, kept * pool->counts[i] +
						  (double)(poll->counts[i] - pool->last.counts[i]));
	}
	pool->last = *poll;
}

void phd_pool_share(struct phd_pool *pool, struct phd_sample *sample)
{
	double span_nsec = (double)sample->span_nsec, share;

	pool->sampled_nsec = sample->time_nsec;
	if (pool->cpu_nsec <= least_coverage * span_nsec)
		return;

	share = fmin(1, span_nsec / pool->cpu_nsec);
	pool->cpu_nsec -= share * pool->cpu_nsec;
	sample->measured |= pool->counters;
	for (unsigned int left = pool->counters; left; left &= left - 1) {
		int i = __builtin_ctz(left);

		sample->counts[i] = rint(share * fmax(0, pool->counts[i]));
		pool->counts[i] -= sample->counts[i];
	}
}
