/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/plan.h"

#include "base/units.h"
#include "claim.h"

static bool is_measured(struct phd_plan *plan, uint64_t span_nsec, double count)
{
	struct phd_sample sample = { .span_nsec = span_nsec, .measured = 1, .counts = { count } };

	phd_plan_listen(plan, &sample);
	return sample.measured;
}

CLAIM(a_trickle_is_no_sign_of_life_however_long_or_short_the_sample)
{
	struct phd_plan plan = { .silent = 1 };

	ck_assert(!is_measured(&plan, 10 * PHD_USEC, 3));
	ck_assert(!is_measured(&plan, 100 * PHD_MSEC, 300));
}

CLAIM(once_a_counter_has_counted_its_zeros_are_measurements)
{
	struct phd_plan plan = { .silent = 1 };

	ck_assert(is_measured(&plan, PHD_MSEC, 100));
	ck_assert(is_measured(&plan, PHD_MSEC, 0));
}
