/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The default detectors on samples with memory estimates, at the rates that a live target gets. */
#include <math.h>

#include "claim.h"
#include "rig.h"

enum {
	SEEDS = 10,
	CODE_BYTES = 0x1000000,
	/* The estimate follows a change of data after so many samples. */
	LAG_SAMPLES = 2,
};

struct work {
	unsigned int code;
	double share; /* NAN: the samples have no estimate */
	uint8_t size_log2;
	unsigned int thread;
	double misses; /* in 1,000 instructions, where they are counted */
};

struct target {
	struct rig *rig;
	struct work estimated; /* what the estimator still takes the work for */
	unsigned int lag_samples, lagged;
	uint64_t read_nsec; /* when the rate is next set */
	size_t samples;
	bool overflows; /* the counts are marked as estimates */
};

static void target_release(struct target *target)
{
	rig_free(target->rig);
}
#define TARGET __attribute__((cleanup(target_release))) struct target

static struct target start_counting(const char *assignments, const char *events, uint64_t seed)
{
	struct rig *rig = rig_new(assignments);

	rig->seed = seed;
	rig->source.memory = true;
	rig_count(rig, events);
	rig_start(rig);
	return (struct target){ .rig = rig, .lag_samples = LAG_SAMPLES };
}

static struct target start(uint64_t seed)
{
	return start_counting("", "page-faults", seed);
}

/* As rate control does it: at each reading of the rings, by the age of the phase. */
static void set_rate(struct target *target)
{
	struct rig *rig = target->rig;
	uint64_t steady_nsec = phd_tracker_steady_nsec(rig->tracker);
	bool old = steady_nsec > 4 * PHD_SEC;

	if (rig->now_nsec < target->read_nsec)
		return;

	rig->period_nsec = steady_nsec < 20 * PHD_MSEC ? PHD_MSEC
			   : old		       ? 12 * PHD_MSEC
						       : 4 * PHD_MSEC;
	target->read_nsec = rig->now_nsec + (!steady_nsec ? 4 : old ? 64 : 16) * PHD_MSEC;
}

static void run(struct target *target, struct work work, double msec)
{
	struct rig *rig = target->rig;
	uint64_t end_nsec = rig->now_nsec + (uint64_t)(msec * PHD_MSEC);
	struct job job = { .base = CODE_BYTES * (work.code + 1), .addresses = 20, .noise = 0.1 };

	for (target->lagged = 0; rig->now_nsec < end_nsec; target->samples++) {
		double scale = (double)rig->period_nsec / PHD_MSEC;
		struct phd_record record;

		if (target->lagged++ >= target->lag_samples)
			target->estimated = work;
		job.counts[0] = 4e3 * work.misses * scale;
		job.counts[1] = job.counts[2] = 4e6 * scale;
		record = rig_sample(rig, &job);
		record.sample.tid += work.thread;
		record.sample.estimated = target->overflows;
		if (!isnan(target->estimated.share))
			record.sample.memory = (struct phd_memory_estimate){
				.known = true,
				.percent = rig_uniform(rig) < target->estimated.share ? 100 : 0,
				.size_log2 = target->estimated.size_log2,
			};
		rig_feed(rig, record);
		set_rate(target);
	}
}

static struct work waiting(double share)
{
	return (struct work){ .share = share };
}

/* Turns between two shares. Each must be one transition, and most of them within `delay_msec`. */
static void assert_turns(double low, double high, double least_msec, int turns, uint64_t delay_msec)
{
	int prompt = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);
		struct rig *rig = target.rig;

		for (int turn = 0; turn <= turns; turn++) {
			uint64_t onset_nsec = rig->now_nsec;
			const struct phd_transition *latest;

			run(&target, waiting((turn + seed) % 2 ? high : low),
			    least_msec + 900 * pow(rig_uniform(rig), 2));
			ck_assert_uint_eq(rig->transition_count, turn + 1);
			latest = &rig->transitions[turn];
			ck_assert_uint_eq(latest->to, 1 + turn % 2);
			prompt +=
				turn && latest->detected_nsec <= onset_nsec + delay_msec * PHD_MSEC;
		}
	}
	ck_assert_int_gt(2 * prompt, SEEDS * turns);
}

CLAIM(step_of_a_half_in_the_share_is_one_prompt_transition_and_ids_recur)
{
	assert_turns(0, 1, 300, 12, 80);
	assert_turns(0, 0.5, 300, 12, 100);
	assert_turns(0.45, 0.95, 300, 12, 100);
	assert_turns(0.25, 0.75, 300, 12, 100);
}

CLAIM(step_in_the_share_after_an_old_phase_brings_the_full_rate_back)
{
	assert_turns(0, 1, 6000, 4, 100);
	assert_turns(0, 0.5, 6000, 4, 150);
}

CLAIM(size_that_settles_after_the_share_gives_no_new_id)
{
	TARGET target = start(1);

	run(&target, (struct work){ .size_log2 = 14 }, 500);
	for (int i = 0; i < 3; i++) {
		run(&target, (struct work){ .share = 1, .size_log2 = 29 }, 500);
		run(&target, (struct work){ .size_log2 = 22 }, 45);
		run(&target, (struct work){ .size_log2 = 14 }, 500);
	}
	ck_assert_str_eq(rig_phases(target.rig), "1 2 1 2 1 2 1");
}

CLAIM(steady_share_is_one_phase_and_hardly_raises_the_rate)
{
	for (int tenths = 0; tenths <= 10; tenths++) {
		TARGET plain = start(1);
		TARGET target = start(1 + tenths);

		run(&plain, waiting(NAN), 120000);
		run(&target, waiting(tenths / 10.0), 120000);
		ck_assert_str_eq(rig_phases(target.rig), "1");
		ck_assert_uint_le(target.samples, plain.samples * 107 / 100);
	}
}

CLAIM(share_that_wanders_by_a_fifth_is_one_phase)
{
	for (int tenths = 0; tenths <= 8; tenths++) {
		TARGET target = start(1 + tenths);

		for (int i = 0; i < 40; i++)
			run(&target, waiting(tenths / 10.0 + i % 2 * 0.2),
			    200 + 5000 * rig_uniform(target.rig));
		ck_assert_str_eq(rig_phases(target.rig), "1");
	}
}

CLAIM(gaps_in_the_estimate_are_not_transitions)
{
	TARGET target = start(1);

	for (int i = 0; i < 40; i++)
		run(&target, waiting(i % 2 ? 0.9 : NAN), 10 + 20 * i);
	ck_assert_str_eq(rig_phases(target.rig), "1");
}

CLAIM(short_bursts_of_waiting_are_no_phases_and_do_not_hold_the_full_rate)
{
	TARGET target = start(1);

	target.lag_samples = 0;
	for (int i = 0; i < 1000; i++) {
		run(&target, waiting(0), 40 + i % 50);
		run(&target, waiting(1), 20);
	}
	ck_assert_str_eq(rig_phases(target.rig), "1");
	ck_assert_uint_le(target.samples, (target.rig->now_nsec - RIG_START_NSEC) / (8 * PHD_MSEC));
}

CLAIM(unlike_threads_that_take_turns_are_one_phase)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);

		target.lag_samples = 0;
		for (unsigned int i = 0; i < 400; i++)
			run(&target, (struct work){ .share = i % 2, .thread = i % 2 },
			    i < 40 ? 4 : 100 * rig_uniform(target.rig));
		ck_assert_str_eq(rig_phases(target.rig), "1");
	}
}

CLAIM(change_of_code_is_one_transition_though_the_share_differs_and_lags)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);

		target.lag_samples = 4 * (unsigned int)seed;
		for (unsigned int i = 0; i < 8; i++)
			run(&target, (struct work){ .code = i % 2, .share = i % 2 * 0.9 }, 500);
		ck_assert_str_eq(rig_phases(target.rig), "1 2 1 2 1 2 1 2");
	}
}

CLAIM(known_code_on_other_data_is_entered_by_one_transition)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);

		target.lag_samples = 0;
		for (unsigned int i = 0; i < 12; i++) {
			run(&target, (struct work){ .code = i % 2, .share = i % 4 == 2 }, 500);
			target.lag_samples = i < 3 ? 0 : 2 * (unsigned int)seed;
		}
		ck_assert_str_eq(rig_phases(target.rig), "1 2 3 2 1 2 3 2 1 2 3 2");
	}
}

CLAIM(visit_that_waits_for_the_estimate_is_announced_before_a_sleep)
{
	TARGET target = start(1);

	run(&target, waiting(0), 500);
	run(&target, waiting(1), 500);
	run(&target, (struct work){ .code = 1 }, 500);
	run(&target, waiting(0), 40);
	rig_sleep(target.rig, PHD_SEC);
	ck_assert_str_eq(rig_phases(target.rig), "1 2 3 1 0");
}

CLAIM(data_that_moves_between_cache_levels_is_a_phase_but_twice_the_data_is_not)
{
	static const uint8_t sizes_log2[] = { 13, 14, 19, 20, 24, 13, 19 };

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);

		for (size_t i = 0; i < PHD_LENGTH(sizes_log2); i++)
			run(&target, (struct work){ .size_log2 = sizes_log2[i] }, 800);
		ck_assert_str_eq(rig_phases(target.rig), "1 2 3 1 2");
	}
}

CLAIM(change_of_share_and_size_together_is_one_transition)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);

		for (int i = 0; i < 6; i++)
			run(&target, (struct work){ .share = i % 2, .size_log2 = i % 2 ? 29 : 14 },
			    600);
		ck_assert_str_eq(rig_phases(target.rig), "1 2 1 2 1 2");
	}
}

CLAIM(exact_counters_decide_and_the_estimate_fills_in_for_overflows)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target =
			start_counting("", "L1-dcache-load-misses instructions cycles", seed);

		for (int i = 0; i < 3; i++)
			run(&target, (struct work){ .share = i % 2, .misses = 5 }, 1500);
		ck_assert_str_eq(rig_phases(target.rig), "1");

		for (int i = 1; i <= 8; i++) {
			target.overflows = i > 4;
			run(&target, (struct work){ .share = i % 2, .misses = i % 2 ? 40 : 5 },
			    1500);
		}
		ck_assert_str_eq(rig_phases(target.rig), "1 2 1 2 1 2 1 2 1");
	}
}

CLAIM(estimate_needs_no_counter_and_obeys_the_sensitivity)
{
	for (int low = 0; low < 2; low++) {
		TARGET target = start_counting(low ? "sensitivity=0.4" : "", "", 1);

		for (int i = 0; i < 3; i++)
			run(&target, waiting(i % 2 * 0.5), 800);
		ck_assert_str_eq(rig_phases(target.rig), low ? "1" : "1 2 1");
	}
}

CLAIM(a_second_activity_that_waits_for_memory_is_one_transition)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		TARGET target = start(seed);

		target.lag_samples = 0;
		run(&target, waiting(0), 3000);
		for (int turn = 0; turn < 200; turn++) {
			run(&target, (struct work){ .code = 1, .share = 0.9, .thread = 1 }, 4);
			run(&target, waiting(0), 1);
		}
		ck_assert_str_eq(rig_phases(target.rig), "1 2");
		ck_assert_str_eq(target.rig->transitions[1].detectors[0], "working-set");
	}
}
