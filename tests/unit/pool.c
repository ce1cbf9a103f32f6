/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/pool.h"

#include "base/units.h"
#include "claim.h"

enum {
	GROUP_COUNTER,
	POLLED_COUNTER
};

#define FRESH_POOL                              \
	{                                       \
		.counters = 1 << POLLED_COUNTER \
	}
#define GAP (-1)

static void poll_at(struct phd_pool *pool, int64_t cpu_usec, int64_t total)
{
	phd_pool_add(pool, &(struct phd_poll){ cpu_usec * (int64_t)PHD_USEC,
					       { [POLLED_COUNTER] = total } });
}

static int64_t share(struct phd_pool *pool, uint64_t span_usec)
{
	struct phd_sample sample = { .span_nsec = span_usec * PHD_USEC,
				     .measured = 1 << GROUP_COUNTER,
				     .counts[GROUP_COUNTER] = 7 };

	phd_pool_share(pool, &sample);
	ck_assert(phd_sample_measured(&sample, GROUP_COUNTER) && sample.counts[GROUP_COUNTER] == 7);
	return phd_sample_measured(&sample, POLLED_COUNTER) ? (int64_t)sample.counts[POLLED_COUNTER]
							    : GAP;
}

CLAIM(samples_share_a_poll_by_their_spans)
{
	struct phd_pool pool = FRESH_POOL;

	poll_at(&pool, 4000, 8000);
	ck_assert_int_eq(share(&pool, 1000), 2000);
	ck_assert_int_eq(share(&pool, 3000), 6000);
}

CLAIM(steady_rate_is_steady_however_the_polls_fall)
{
	struct phd_pool pool = FRESH_POOL;
	int64_t sampled_usec = 0;

	for (int64_t usec = 4321; usec < 200000; usec += 1700 + usec % 5000) {
		poll_at(&pool, usec, 3 * usec);
		for (; sampled_usec + 1000 <= usec; sampled_usec += 1000)
			ck_assert_int_eq(share(&pool, 1000), 3000);
	}
}

CLAIM(polled_clock_that_runs_fast_neither_loses_counts_nor_smears_a_change)
{
	struct phd_pool pool = FRESH_POOL;
	int64_t given = 0, total = 0, last = 0;

	for (int64_t pass = 1; pass <= 1004; pass++) {
		total += pass <= 1000 ? 5000 : 50000;
		poll_at(&pool, pass * 5500, total);
		for (int i = 0; i < 5; i++)
			given += last = share(&pool, 1000);
	}
	ck_assert_int_gt(last, 9900);
	ck_assert_int_lt(total - given, 2 * last);
}

CLAIM(time_that_was_not_counted_is_a_gap)
{
	struct phd_pool pool = FRESH_POOL;

	ck_assert_int_eq(share(&pool, 1000), GAP);
	poll_at(&pool, 1100, 1100);
	ck_assert_int_eq(share(&pool, 1000), 1000);
	ck_assert_int_eq(share(&pool, 1000), GAP);
}

CLAIM(failed_poll_is_a_gap_until_two_have_worked)
{
	struct phd_pool pool = FRESH_POOL;

	poll_at(&pool, 3000, 3000);
	phd_pool_add(&pool, NULL);
	ck_assert_int_eq(share(&pool, 1000), GAP);
	poll_at(&pool, 9000, 500000);
	ck_assert_int_eq(share(&pool, 1000), GAP);
	poll_at(&pool, 10000, 501000);
	ck_assert_int_eq(share(&pool, 1000), 1000);
}

CLAIM(total_that_goes_backwards_gives_no_negative_count)
{
	struct phd_pool pool = FRESH_POOL;

	poll_at(&pool, 1000, -40);
	ck_assert_int_eq(share(&pool, 1000), 0);
}
