/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/forecast.h"

#include <string.h>

#include "claim.h"
#include "rig.h"

/* Enters a phase for each letter, `rounds` times over. The visit before it lasted as long as the
 * digit that follows it says. Returns the last prediction. */
static struct phd_prediction enter(struct phd_forecast *forecast, const char *visits, int rounds)
{
	struct phd_prediction prediction = { 0 };
	size_t length = strlen(visits);

	for (size_t i = 0; i < rounds * length; i += 2)
		prediction = phd_forecast_enter(forecast, visits[i % length],
						visits[(i + length - 1) % length] - '0');
	return prediction;
}

CLAIM(nothing_is_foretold_on_a_first_visit)
{
	struct phd_forecast forecast = { 0 };
	struct phd_prediction second;

	ck_assert(!phd_forecast_enter(&forecast, 1, 0).known);
	ck_assert(!phd_forecast_enter(&forecast, 2, 70).known);
	second = phd_forecast_enter(&forecast, 1, 30);
	ck_assert(second.known);
	ck_assert_uint_eq(second.next, 2);
	ck_assert_uint_eq(second.length_nsec, 70);
	ck_assert_uint_eq(forecast.score.predictions, 0);
}

CLAIM(the_cycle_a_b_a_c_is_learnt_where_same_as_last_time_is_half_wrong)
{
	struct phd_forecast forecast = { 0 };
	const struct phd_forecast_score *score = &forecast.score;

	enter(&forecast, "a1b5a9c5", 200);
	ck_assert_uint_eq(score->predictions, 796);
	ck_assert_uint_ge(score->forecast.next_hits, 794);
	ck_assert_uint_le(score->forecast.length_error_nsec, 16);
	ck_assert_uint_eq(score->same_as_last.next_hits, 397);
	ck_assert_uint_eq(score->same_as_last.length_error_nsec, 399 * 8);
}

CLAIM(one_odd_visit_does_not_upset_the_forecast)
{
	struct phd_forecast forecast = { 0 };
	struct phd_prediction prediction;

	enter(&forecast, "a2b2", 20);
	enter(&forecast, "a9c2b2", 1);
	prediction = enter(&forecast, "a2", 1);
	ck_assert_uint_eq(prediction.next, 'b');
	ck_assert_uint_eq(prediction.length_nsec, 2);
}

CLAIM(a_new_habit_replaces_an_old_one_within_a_few_rounds)
{
	struct phd_forecast forecast = { 0 };
	struct phd_prediction prediction;

	enter(&forecast, "a2b2", 100);
	enter(&forecast, "a7c2", 3);
	prediction = enter(&forecast, "a2", 1);
	ck_assert_uint_eq(prediction.next, 'c');
	ck_assert_uint_eq(prediction.length_nsec, 7);
}

CLAIM(noisy_lengths_are_foretold_better_than_by_the_last_one)
{
	PHD_AUTO(rig_free) struct rig *dice = rig_new("");
	struct phd_forecast forecast = { 0 };

	for (uint32_t i = 0; i < 1000; i++)
		phd_forecast_enter(&forecast, i % 3, (uint64_t)(1000 + 100 * rig_normal(dice)));
	ck_assert_double_lt(forecast.score.forecast.length_error_nsec,
			    0.85 * forecast.score.same_as_last.length_error_nsec);
}

CLAIM(a_merged_phase_is_never_foretold_and_no_phase_follows_itself)
{
	struct phd_forecast forecast = { 0 };

	enter(&forecast, "a1b1c1d1", 5);
	phd_forecast_rename(&forecast, 'b', 'c');
	ck_assert_uint_eq(enter(&forecast, "a1", 1).next, 'c');
	ck_assert_uint_eq(enter(&forecast, "c1", 1).next, 'd');
}

CLAIM(visits_that_a_merge_joins_count_as_one_long_one)
{
	struct phd_forecast forecast = { 0 };

	enter(&forecast, "a1b2c3d1", 5);
	phd_forecast_rename(&forecast, 'b', 'c');
	ck_assert_uint_eq(enter(&forecast, "a1c1", 1).length_nsec, 5);
}
