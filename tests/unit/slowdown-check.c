/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/slowdown-check.h"

#include <stdlib.h>

#include "base/units.h"
#include "claim.h"

#define BUDGET 0.03
#define WINDOW_NSEC (300 * PHD_MSEC)

struct trial {
	struct slowdown_check check;
	uint64_t now_nsec;
	double noise; /* the share by which a window may be off, either way */
	unsigned short seed[3];
};

static const char *veto_of(const struct trial *trial)
{
	return slowdown_check_veto(&trial->check, trial->now_nsec) ?: "";
}

static void pass(struct trial *trial, int windows, bool lowered, double slowdown)
{
	while (windows--) {
		double rate =
			1e9 / (1 + slowdown) * (1 + trial->noise * (2 * erand48(trial->seed) - 1));

		trial->now_nsec += WINDOW_NSEC;
		slowdown_check_add(&trial->check, rate, lowered, BUDGET, trial->now_nsec);
	}
}

CLAIM(a_phase_is_measured_at_full_speed_first_and_again_after_half_a_minute)
{
	struct trial trial = { 0 };

	for (int round = 0; round < 2; round++) {
		pass(&trial, 1, false, 0);
		ck_assert_str_eq(veto_of(&trial), "measuring");
		pass(&trial, 1, false, 0);
		pass(&trial, 99, true, 0.02);
		ck_assert_str_eq(veto_of(&trial), "");
		pass(&trial, 1, true, 0.02);
		ck_assert_str_eq(veto_of(&trial), "measuring");
	}
}

CLAIM(a_large_loss_is_found_in_three_windows_and_remembered_for_ten_minutes)
{
	struct trial trial = { .noise = 0.02 };

	pass(&trial, 2, false, 0);
	pass(&trial, 3, true, 0.11);
	ck_assert_str_eq(veto_of(&trial), "budget");
	pass(&trial, 1999, false, 0);
	ck_assert_str_eq(veto_of(&trial), "budget");
	pass(&trial, 1, false, 0);
	ck_assert_str_eq(veto_of(&trial), "");
}

CLAIM(a_loss_that_comes_with_a_later_step_is_found)
{
	struct trial trial = { 0 };

	pass(&trial, 2, false, 0);
	pass(&trial, 20, true, 0.025);
	pass(&trial, 5, true, 0.035);
	ck_assert_str_eq(veto_of(&trial), "budget");
}

CLAIM(neither_noise_nor_a_stray_window_decides)
{
	for (unsigned short seed = 0; seed < 200; seed++) {
		struct trial trial = { .noise = 0.01, .seed = { 0, 0, seed } };
		bool exceeds = seed % 2;

		pass(&trial, 3, false, 0);
		pass(&trial, 1, true, exceeds ? -0.5 : 0.5);
		pass(&trial, 50, true, exceeds ? 0.05 : 0.01);
		ck_assert_str_eq(veto_of(&trial), exceeds ? "budget" : "");
	}
}

CLAIM(the_faster_work_that_follows_a_visit_is_not_its_usual_rate)
{
	struct trial trial = { 0 };

	for (int visit = 0; visit < 5; visit++) {
		pass(&trial, 1, false, 0);
		pass(&trial, 1, false, -0.5);
		slowdown_check_end_visit(&trial.check, trial.now_nsec - WINDOW_NSEC / 2);
	}
	pass(&trial, 20, true, 0.02);
	ck_assert_str_eq(veto_of(&trial), "");
}

CLAIM(a_phase_that_lost_too_much_passes_that_on_in_a_merge)
{
	struct trial gone = { 0 }, kept = { 0 };

	pass(&gone, 2, false, 0);
	pass(&gone, 3, true, 0.11);
	pass(&kept, 9, false, 0);
	slowdown_check_merge(&kept.check, &gone.check);
	ck_assert_str_eq(veto_of(&kept), "budget");
}
