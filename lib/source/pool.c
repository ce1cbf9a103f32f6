/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/pool.h"

#include <math.h>

/* A sample's counts are a gap unless at least this much of its time was counted. */
static const double least_coverage = 0.5;

void phd_pool_add(struct phd_pool *pool, const struct phd_poll *poll)
{
	if (!poll || pool->broken) {
		*pool = (struct phd_pool){ pool->counters, poll ? *poll : pool->last, !poll };
		return;
	}

	/* The polled clock and the samples' drift apart with every context switch. A backlog of
	 * time would hold counts back, and smear each change over ever more samples. */
	pool->cpu_nsec = fmin(pool->cpu_nsec, (double)pool->span_nsec) +
			 (double)(poll->cpu_nsec - pool->last.cpu_nsec);

	/* A preset that is the difference of two events can go backwards. */
	for (unsigned int left = pool->counters; left; left &= left - 1) {
		int i = __builtin_ctz(left);

		pool->counts[i] += fmax(0, (double)(poll->counts[i] - pool->last.counts[i]));
	}
	pool->last = *poll;
}

void phd_pool_share(struct phd_pool *pool, struct phd_sample *sample)
{
	double span_nsec = (double)sample->span_nsec, share;

	pool->span_nsec = sample->span_nsec;
	if (pool->cpu_nsec <= least_coverage * span_nsec)
		return;

	share = fmin(1, span_nsec / pool->cpu_nsec);
	pool->cpu_nsec -= share * pool->cpu_nsec;
	sample->measured |= pool->counters;
	for (unsigned int left = pool->counters; left; left &= left - 1) {
		int i = __builtin_ctz(left);

		sample->counts[i] = rint(share * pool->counts[i]);
		pool->counts[i] -= sample->counts[i];
	}
}
