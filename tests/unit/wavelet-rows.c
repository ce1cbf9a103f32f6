/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Both wavelet detectors on tables of counters, with one row a second. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "claim.h"
#include "detect/wavelet/signature.h"
#include "rig.h"

enum {
	SEEDS = 20
};

static struct rig *table_of(const char *assignments, const char *events, uint64_t seed)
{
	struct rig *rig = rig_new(assignments);

	rig->source = (struct phd_source){ .timed = true };
	rig->period_nsec = PHD_SEC;
	rig->seed = seed;
	rig_count(rig, events);
	return rig;
}

static struct rig *start(const char *assignments, const char *events, uint64_t seed)
{
	struct rig *rig = table_of(assignments, events, seed);

	rig_start(rig);
	return rig;
}

/* The first counter has this count, and the second a billion. */
static void rows(struct rig *rig, double count, double noise, size_t length)
{
	for (size_t i = 0; i < length; i++)
		rig_run(rig,
			&(struct job){ .counts = { count * exp(noise * rig_normal(rig)), 1e9 } },
			1);
}

static double onset_row(const struct rig *rig, size_t transition)
{
	return (double)(rig->transitions[transition].onset_nsec - RIG_START_NSEC) / PHD_SEC;
}

CLAIM(small_step_shows_after_a_large_one)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = start("", "instructions cycles", seed);

		rows(rig, 0.5e9, 0.01, 50);
		rows(rig, 2.5e9, 0.01, 20);
		rows(rig, 2e9, 0.01, 20);
		rows(rig, 0.5e9, 0.01, 20);
		ck_assert_str_eq(rig_phases(rig), "1 2 3 1");
		ck_assert_double_eq(onset_row(rig, 2), 70);
		ck_assert_uint_le(rig->transitions[2].detected_nsec, RIG_START_NSEC + 75 * PHD_SEC);
	}
}

CLAIM(clean_step_too_small_to_matter_is_not_a_transition)
{
	PHD_AUTO(rig_free) struct rig *rig = start("", "instructions cycles", 1);

	for (int i = 0; i < 6; i++)
		rows(rig, i % 2 ? 1.08e9 : 1e9, 0, 100);
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(clean_steps_in_l1_misses_are_phases)
{
	static const double misses[] = { 1, 2, 4, 20, 30, 40, 29, 1 };

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free)
		struct rig *rig = start("", "L1-dcache-load-misses instructions", seed);

		for (size_t i = 0; i < PHD_LENGTH(misses); i++)
			rows(rig, misses[i] * 1e6, 0.02, 200);
		ck_assert_str_eq(rig_phases(rig), "1 2 3 4 5 6 5 1");
	}
}

CLAIM(lasting_step_of_a_quarter_in_any_counter_is_a_phase_that_recurs)
{
	static const char *const events[] = {
		"L1-dcache-load-misses instructions",
		"LLC-load-misses instructions",
		"branch-misses instructions",
		"branches instructions",
		"stalled-cycles-backend instructions",
		"dTLB-load-misses instructions",
		"page-faults instructions",
		"cycles instructions",
	};
	static const double counts[] = { 1e6, 1e6, 1e6, 1e8, 2e8, 1e6, 1e4, 1e9 };

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		for (size_t i = 0; i < PHD_LENGTH(events); i++) {
			PHD_AUTO(rig_free) struct rig *rig = start("", events[i], seed);
			size_t length = 200 + seed;

			for (int turn = 0; turn < 5; turn++)
				rows(rig, counts[i] * pow(1.25, 2 - abs(turn - 2)), 0.02, length);
			ck_assert_str_eq(rig_phases(rig), "1 2 3 2 1");
			ck_assert_double_eq_tol(onset_row(rig, 1), (double)length, 1.5);
		}
	}
}

CLAIM(step_of_a_quarter_that_does_not_last_is_not_a_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("", "L1-dcache-load-misses instructions", 1);

	for (size_t i = 0; i < 20; i++) {
		rows(rig, 20e6, 0.02, 200);
		rows(rig, 25e6, 0.02, i);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(sensitivity_sets_the_least_step)
{
	static const char *const cases[][2] = { { "sensitivity=2", "1 2 1 3" },
						{ "", "1 2" },
						{ "sensitivity=0.25", "1" } };

	for (size_t i = 0; i < PHD_LENGTH(cases); i++) {
		PHD_AUTO(rig_free)
		struct rig *rig = start(cases[i][0], "L1-dcache-load-misses instructions", 1);

		rows(rig, 20e6, 0.02, 200);
		rows(rig, 22.5e6, 0.02, 200);
		rows(rig, 20e6, 0.02, 200);
		rows(rig, 35e6, 0.02, 200);
		ck_assert_str_eq(rig_phases(rig), cases[i][1]);
	}
}

CLAIM(noise_of_any_size_is_one_phase)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = start("", "instructions cycles", seed);

		rows(rig, 1e9, 0.02 * (double)seed, 2000);
		ck_assert_str_eq(rig_phases(rig), "1");
	}
}

CLAIM(step_shows_through_a_loop_that_swings_as_far)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = start("", "instructions cycles", seed);

		for (int turn = 0; turn < 60; turn++) {
			double level = turn / 20 == 1 ? 1.5e9 : 1e9;

			rows(rig, level, 0.02, 2 + seed % 3);
			rows(rig, 1.5 * level, 0.02, 1);
		}
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
		ck_assert_double_eq_tol(onset_row(rig, 1), 20 * (3 + seed % 3), 3);
	}
}

CLAIM(spike_with_a_shoulder_is_not_a_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("", "cache-misses instructions", 1);

	for (int i = 0; i < 20; i++) {
		rows(rig, 1e6, 0.01, 22);
		rows(rig, 3e6, 0.01, 1);
		rows(rig, 6e6, 0.01, 2);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(two_spikes_with_a_usual_row_between_them_are_not_a_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("", "cache-misses instructions", 1);

	rows(rig, 12e6, 0.01, 50);
	rows(rig, 74e6, 0.01, 1);
	rows(rig, 47e6, 0.01, 1);
	rows(rig, 11e6, 0.01, 1);
	rows(rig, 35e6, 0.01, 1);
	rows(rig, 12e6, 0.01, 50);
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(phase_recurs_though_its_first_row_is_mixed_and_a_gap_follows)
{
	for (size_t before_gap = 0; before_gap < 4; before_gap++) {
		PHD_AUTO(rig_free) struct rig *rig = start("", "cache-misses instructions", 1);

		rows(rig, 0.6e6, 0.01, 50);
		rows(rig, 40e6, 0.01, 50);
		rows(rig, 6e6, 0.01, 1);
		rows(rig, 0.6e6, 0.01, before_gap);
		rows(rig, NAN, 0, 1);
		rows(rig, 0.6e6, 0.01, 50);
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
	}
}

CLAIM(rare_events_are_not_evidence)
{
	PHD_AUTO(rig_free) struct rig *rig = start("", "iTLB-load-misses instructions", 1);

	for (int i = 0; i < 6; i++)
		rows(rig, i % 2 ? 5000 : 10, 0.01, 50);
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(lone_column_of_any_size_is_enough)
{
	for (int power = -6; power <= 12; power += 3) {
		PHD_AUTO(rig_free) struct rig *rig = start("", "widgets", 1);

		for (int i = 0; i < 3; i++)
			rows(rig, pow(10, power) * (i % 2 ? 3 : 1), 0.02, 30);
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
	}
}

CLAIM(counter_that_starts_late_is_not_a_step_but_shows_later_ones)
{
	PHD_AUTO(rig_free) struct rig *rig = start("", "cache-misses instructions", 1);

	rows(rig, NAN, 0, 300);
	rows(rig, 1e7, 0.02, 30);
	rows(rig, 5e7, 0.02, 30);
	ck_assert_str_eq(rig_phases(rig), "1 2");
	ck_assert_double_eq(onset_row(rig, 1), 330);
}

CLAIM(onsets_rise_whatever_the_counts)
{
	static const double counts[] = { 0, 1e-300, 1, 1e6, 3e6, 1e7, 1e8, 1e19, 1e300, NAN };

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free)
		struct rig *rig =
			start(seed % 4 ? "" : "detector=heck", "cache-misses instructions", seed);

		for (int i = 0; i < 300; i++) {
			double count = counts[(size_t)(rig_uniform(rig) * 10)];
			double noise = pow(rig_uniform(rig), 3);

			rows(rig, count, noise, (size_t)pow(100, rig_uniform(rig)));
		}
		rig_end(rig);
		ck_assert_uint_ge(rig->transition_count, 1);
		for (size_t i = 1; i < rig->transition_count; i++)
			ck_assert_double_gt(onset_row(rig, i), onset_row(rig, i - 1));
	}
}

CLAIM(full_table_forgets_the_stalest_signature_and_reuses_no_label)
{
	PHD_AUTO(free) struct phd_signatures *signatures = calloc(1, sizeof(*signatures));
	const struct phd_channels channels = { 0 };

	ck_assert_uint_eq(phd_signatures_add(signatures, 1, 0)->label, 1);
	ck_assert_uint_eq(phd_signatures_add(signatures, 2, 0)->label, 1);
	for (uint64_t label = 1; label <= 2 * PHD_SIGNATURES_MAX; label++) {
		ck_assert_uint_eq(phd_signatures_add(signatures, 3, 0)->label, label);
		phd_signatures_use(signatures, 2, 1, 0);
	}
	for (uint64_t code = 1; code <= 2; code++)
		ck_assert_int_eq(phd_signatures_nearest(signatures, &channels,
							&(struct phd_signature){ .code = code },
							NULL) != NULL,
				 code == 2);
}

CLAIM(heck_marks_steps_in_both_directions_and_only_at_the_end)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		PHD_AUTO(rig_free) struct rig *rig = start("detector=heck", "L1-misses", seed);

		for (int i = 0; i < 6; i++)
			rows(rig, i % 2 ? 4e4 : 5e3, 0.05, 40);
		ck_assert_uint_eq(rig->transition_count, 0);

		rig_end(rig);
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2");
		for (size_t i = 0; i < 6; i++)
			ck_assert_double_eq(onset_row(rig, i), 40.0 * (double)i);
	}
}

CLAIM(heck_finds_one_phase_in_a_level_series_of_any_length_with_gaps)
{
	for (size_t length = 1; length < 40; length++) {
		PHD_AUTO(rig_free) struct rig *rig = start("detector=heck", "L1-misses", 1);

		rows(rig, NAN, 0, length / 2);
		rows(rig, 1000, 0, length);
		rig->period_nsec *= 3;
		rows(rig, NAN, 0, length / 3);
		rows(rig, 3000, 0, length - 1);
		rig_end(rig);
		ck_assert_str_eq(rig_phases(rig), "1");
	}
}

CLAIM(heck_reads_the_counter_that_is_named)
{
	static const char *const assignments[] = { "detector=heck", "detector=heck counter=Cycles",
						   "detector=heck counter=cpu-cycles:u" };

	for (size_t i = 0; i < PHD_LENGTH(assignments); i++) {
		PHD_AUTO(rig_free)
		struct rig *rig = start(assignments[i], "cpu-cycles:u L1-misses", 1);

		rows(rig, 1e9, 0, 50);
		rows(rig, 3e9, 0, 50);
		rig_end(rig);
		ck_assert_str_eq(rig_phases(rig), i ? "1 2" : "1");
	}
}

CLAIM(heck_names_the_counter_that_it_misses)
{
	PHD_AUTO(rig_free)
	struct rig *rig = table_of("detector=heck counter=widgets", "gadgets", 1);
	struct phd_error error;

	ck_assert_int_eq(rig_try_start(rig, &error), -ENODATA);
	ck_assert_ptr_nonnull(strstr(error.message, "'widgets'"));
}
