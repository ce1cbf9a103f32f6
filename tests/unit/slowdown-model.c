/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/slowdown-model.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "claim.h"

#define BUDGET 0.03
#define START (100 * PHD_SEC)
#define LATER (START + 3600 * PHD_SEC)

static struct phase_update memory_at(uint64_t time_nsec, double share, uint64_t expected_nsec)
{
	return (struct phase_update){ true, time_nsec, time_nsec - 10 * PHD_MSEC, expected_nsec,
				      share };
}

static double speed_after(struct phase_update update, uint64_t now_nsec)
{
	struct slowdown_model model = { 0 };

	slowdown_model_update(&model, &update);
	return slowdown_model_speed(&model, BUDGET, now_nsec);
}

CLAIM(only_the_class_memory_is_ever_lowered)
{
	struct phase_update update = memory_at(START, 0.9, 60 * PHD_SEC);

	ck_assert_double_lt(speed_after(update, LATER), 1);
	update.memory = false;
	ck_assert_double_eq(speed_after(update, LATER), 1);
}

CLAIM(a_long_phase_takes_nine_tenths_of_the_budget)
{
	ck_assert_double_eq_tol(speed_after(memory_at(START, 0.95, 0), LATER), 1 / 1.135, 1e-9);
	ck_assert_double_eq_tol(speed_after(memory_at(START, 0.65, 0), LATER), 1 / 1.054, 1e-9);
	ck_assert_double_eq_tol(slowdown_at(1 / 1.135, 0.8), 0.027, 1e-9);
}

CLAIM(a_phase_that_is_forecast_long_is_lowered_at_once_and_a_short_one_is_not)
{
	ck_assert_double_lt(speed_after(memory_at(START, 0.95, PHD_SEC), START), 1);
	ck_assert_double_eq(
		speed_after(memory_at(START, 0.95, 300 * PHD_MSEC), START + 300 * PHD_MSEC), 1);
}

CLAIM(a_phase_that_outlasts_its_forecast_or_has_none_is_lowered_once_it_has_paid)
{
	for (uint64_t expected = 0; expected <= 300 * PHD_MSEC; expected += 300 * PHD_MSEC) {
		struct phase_update update = memory_at(START, 0.95, expected);

		ck_assert_double_eq(speed_after(update, START + 560 * PHD_MSEC), 1);
		ck_assert_double_lt(speed_after(update, START + 570 * PHD_MSEC), 1);
	}
}

CLAIM(late_detection_makes_a_phase_take_longer_to_pay_back)
{
	struct phase_update update = memory_at(START, 0.95, 0);

	update.onset_nsec = START - PHD_SEC;
	ck_assert_double_eq(speed_after(update, START + 5 * PHD_SEC), 1);
	ck_assert_double_lt(speed_after(update, START + 6 * PHD_SEC), 1);
}

CLAIM(a_share_that_is_slight_or_unknown_lowers_nothing_and_an_absurd_one_is_cut_off)
{
	ck_assert_double_eq(speed_after(memory_at(START, 0.2, 0), LATER), 1);
	ck_assert_double_eq(speed_after(phase_update_of_class(true, START), LATER), 1);
	ck_assert_double_eq_tol(speed_after(memory_at(START, 1.7, 0), LATER), 1 / 1.18, 1e-9);
}

CLAIM(a_share_from_more_samples_replaces_the_first_unless_it_is_much_the_same)
{
	struct phase_update update = phase_update_of_class(true, START);
	struct slowdown_model model = { 0 };

	slowdown_model_update(&model, &update);
	ck_assert(slowdown_model_revise(&model, 0.95));
	ck_assert(!slowdown_model_revise(&model, 0.94));
	ck_assert(!slowdown_model_revise(&model, NAN));
	ck_assert_double_eq_tol(slowdown_model_speed(&model, BUDGET, LATER), 1 / 1.135, 1e-9);
	ck_assert(slowdown_model_revise(&model, 0.65));
	ck_assert_double_eq_tol(slowdown_model_speed(&model, BUDGET, LATER), 1 / 1.054, 1e-9);
}

CLAIM(short_memory_phases_in_a_row_pay_back_together_at_the_lesser_share)
{
	struct slowdown_model model = { 0 };
	uint64_t now = START;

	for (int i = 0; i < 100; i++, now += 200 * PHD_MSEC) {
		struct phase_update update = memory_at(now, i % 2 ? 0.95 : 0.65, 200 * PHD_MSEC);

		slowdown_model_update(&model, &update);
	}
	ck_assert_double_eq_tol(slowdown_model_speed(&model, BUDGET, now), 1 / 1.054, 1e-9);
}

/* The worst case: the share was given as 0.15 too high, and work that waits for nothing follows and
 * runs slowly until that is detected. */
CLAIM(whenever_a_phase_ends_it_has_kept_to_the_budget_unless_its_forecast_was_too_long)
{
	unsigned short seed[3] = { 6 };
	int lowered = 0;

	for (int i = 0; i < 5000; i++) {
		double budget = 0.001 + 0.2 * erand48(seed), share = 0.1 + 0.75 * erand48(seed);
		uint64_t length = (uint64_t)(exp(8 * erand48(seed)) * 10 * PHD_MSEC);
		struct phase_update update =
			memory_at(START, share + 0.15,
				  i % 2 ? (uint64_t)(erand48(seed) * (double)length) : 0);
		struct slowdown_model model = { 0 };
		double lost = 0, speed = 1;

		slowdown_model_update(&model, &update);
		for (uint64_t now = START, next; now < START + length; now = next) {
			ck_assert_double_le(slowdown_model_speed(&model, budget, now), speed);
			speed = slowdown_model_speed(&model, budget, now);
			next = slowdown_model_next_step_nsec(&model, budget, now);
			next = next < START + length ? next : START + length;
			ck_assert_double_eq(slowdown_model_speed(&model, budget, next - 1), speed);
			lost += (double)(next - now) * slowdown_at(speed, share);
		}
		if (speed < 1)
			lost += 100 * PHD_MSEC * slowdown_at(speed, 0) + PHD_MSEC;
		lowered += speed < 1;
		ck_assert_double_le(lost, budget * (double)length);
	}
	ck_assert_int_gt(lowered, 2000);
}
