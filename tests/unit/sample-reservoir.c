/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/sample-reservoir.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "claim.h"

static void add(struct phd_reservoir *reservoir, uint64_t address, uint64_t span_nsec)
{
	phd_reservoir_add(reservoir,
			  &(struct phd_sample){ .mapped_code = address, .span_nsec = span_nsec });
}

static double share_of(const struct phd_reservoir *reservoir, uint64_t start, uint64_t end)
{
	double cpu_nsec = 0;

	for (unsigned int i = 0; i < reservoir->count; i++)
		if (reservoir->samples[i].address >= start && reservoir->samples[i].address < end)
			cpu_nsec += reservoir->samples[i].cpu_nsec;
	return cpu_nsec / reservoir->cpu_nsec;
}

CLAIM(a_wide_function_keeps_its_share_beside_a_tight_loop)
{
	for (unsigned int seed = 1; seed <= 20; seed++) {
		PHD_AUTO(free) struct phd_reservoir *reservoir = phd_reservoir_new();
		unsigned int state = seed;

		for (unsigned int i = 0; i < 10000 * seed; i++) {
			uint64_t within = rand_r(&state) % 0x10000;

			add(reservoir,
			    i % 10 < 5	 ? 0x10000 + within
			    : i % 10 < 7 ? 0x20000
					 : 0x20001 + within,
			    PHD_MSEC);
		}
		ck_assert_double_eq_tol(share_of(reservoir, 0x10000, 0x20000), 0.5, 0.025);
		ck_assert_double_eq_tol(share_of(reservoir, 0x20000, 0x20001), 0.2, 0.025);
	}
}

CLAIM(a_slower_rate_of_sampling_does_not_shrink_a_share)
{
	PHD_AUTO(free) struct phd_reservoir *reservoir = phd_reservoir_new();

	for (unsigned int i = 0; i < 10000; i++)
		add(reservoir, 0x1000 + i, PHD_MSEC);
	for (unsigned int i = 0; i < 1000; i++)
		add(reservoir, 0x9000 + i, 10 * PHD_MSEC);
	ck_assert_double_eq_tol(share_of(reservoir, 0x9000, 0xa000), 0.5, 0.02);
}

CLAIM(merged_reservoirs_count_by_their_time)
{
	PHD_AUTO(free)
	struct phd_reservoir *kept = phd_reservoir_new(), *gone = phd_reservoir_new();

	for (unsigned int i = 0; i < 40000; i++)
		add(i % 4 ? kept : gone, (i % 4 ? 0x100000 : 0) + i, PHD_MSEC);
	phd_reservoir_merge(kept, gone);
	ck_assert_double_eq_tol(share_of(kept, 0, 0x100000), 0.25, 0.02);
	ck_assert_double_eq_tol(kept->cpu_nsec, 40e9, 0.1e9);
}

CLAIM(the_time_that_waits_for_memory_stays_with_its_code)
{
	PHD_AUTO(free) struct phd_reservoir *reservoir = phd_reservoir_new();
	const uint8_t percents[] = { 0, 100, 25 };
	unsigned int state = 1;

	for (unsigned int i = 0; i < 60000; i++) {
		uint64_t function = rand_r(&state) % 3;

		phd_reservoir_add(reservoir,
				  &(struct phd_sample){ .mapped_code = function << 16 |
								       rand_r(&state) % 0x10000,
							.span_nsec = PHD_MSEC,
							.memory = { true, percents[function] } });
	}
	phd_reservoir_keep_waits(reservoir);
	ck_assert_double_eq_tol(reservoir->cpu_nsec, 25e9, 1e9);
	ck_assert_double_eq_tol(share_of(reservoir, 0x10000, 0x20000), 0.8, 0.03);
	ck_assert_double_lt(share_of(reservoir, 0, 0x10000), 0.02);
}
