/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "claim.h"
#include "rig.h"

static const struct job parse = { .base = 0x401000, .addresses = 60 };
static const struct job sort = { .base = 0x452000, .addresses = 12 };
static const struct job print = { .base = 0x7f0000003000, .addresses = 400 };
static const struct job collect = { .base = 0x7f0000900000, .addresses = 30 };

static struct rig *start(const char *assignments)
{
	struct rig *rig = rig_new(assignments);

	rig->settings.detector = PHD_METHOD_WORKING_SET;
	rig_start(rig);
	return rig;
}

static const struct phd_transition *latest(const struct rig *rig)
{
	return &rig->transitions[rig->transition_count - 1];
}

static void run_msec(struct rig *rig, const struct job *job, uint64_t msec)
{
	rig_run(rig, job, msec * PHD_MSEC / rig->period_nsec);
}

/* Each sample is of `other` with this chance. */
static void run_mix(struct rig *rig, const struct job *job, const struct job *other, double chance,
		    size_t samples)
{
	while (samples--)
		rig_run(rig, rig_uniform(rig) < chance ? other : job, 1);
}

/* A sample of one of `cpus` threads that run at once. */
static void run_thread(struct rig *rig, const struct job *job, uint32_t tid, unsigned int cpus)
{
	struct phd_record record = rig_sample(rig, job);

	rig->now_nsec -= rig->period_nsec - rig->period_nsec / cpus;
	record.sample.time_nsec = rig->now_nsec;
	record.sample.tid = tid;
	rig_feed(rig, record);
}

/* 64 threads, each in a function of its own, take turns of `turn` samples in random order. */
static void run_crowd(struct rig *rig, unsigned int set, unsigned int cpus, unsigned int turn,
		      uint64_t msec)
{
	for (uint64_t end_nsec = rig->now_nsec + msec * PHD_MSEC; rig->now_nsec < end_nsec;) {
		unsigned int thread = (unsigned int)(64 * rig_uniform(rig));
		struct job job = { .base = 0x400000 + (thread * 4 + set) * 512, .addresses = 12 };

		for (unsigned int i = 0; i < turn; i++)
			run_thread(rig, &job, 1000 + thread, cpus);
	}
}

CLAIM(a_source_without_addresses_is_refused)
{
	PHD_AUTO(rig_free) struct rig *rig = rig_new("detector=working-set");
	struct phd_error error;

	rig->source.addresses = false;
	ck_assert_int_eq(rig_try_start(rig, &error), -ENODATA);
	ck_assert_ptr_nonnull(strstr(error.message, "needs code addresses"));
}

CLAIM(ids_recur_with_the_code_at_any_rate)
{
	for (uint64_t usec = 50; usec <= 12800; usec *= 2) {
		PHD_AUTO(rig_free) struct rig *rig = start("");
		const struct job *order[] = { &parse, &sort, &print, &sort, &parse, &print };

		rig->period_nsec = usec * PHD_USEC;
		for (size_t i = 0; i < PHD_LENGTH(order); i++)
			run_msec(rig, order[i], 1000);
		ck_assert_str_eq(rig_phases(rig), "1 2 3 2 1 3");
	}
}

CLAIM(a_known_phase_is_named_within_ten_samples_and_dated_to_one)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 20; i++) {
		uint64_t onset_nsec = rig->now_nsec;

		rig_run(rig, i % 2 ? &sort : &parse, 300);
		ck_assert_uint_eq(rig->transition_count, i + 1);
		if (i < 4)
			continue;
		ck_assert_uint_le(latest(rig)->detected_nsec - onset_nsec, 10 * PHD_MSEC);
		ck_assert_uint_le(llabs((long long)(latest(rig)->onset_nsec - onset_nsec)),
				  PHD_MSEC);
	}
}

CLAIM(two_loops_in_one_function_differ)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 4; i++)
		rig_run(rig, &(struct job){ .base = 0x401000 + i % 2 * 32, .addresses = 4 }, 300);
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2");
}

CLAIM(a_small_loop_is_one_phase_whichever_of_its_instructions_gets_the_samples)
{
	/* Within a block of 64 bytes, and across the edges of blocks of every size */
	static const uint64_t bases[] = { 0x401220, 0x401230, 0x4011f0, 0x7ffff8 };

	for (size_t i = 0; i < PHD_LENGTH(bases); i++) {
		PHD_AUTO(rig_free) struct rig *rig = start("");
		struct job early = { bases[i], 2 }, late = { bases[i] + 16, 1 };

		rig_run(rig, &early, 500);
		rig_run(rig, &late, 1500);
		rig_run(rig, &early, 1500);
		rig_run(rig, &(struct job){ 0x500000, 2 }, 500);
		rig_run(rig, &(struct job){ bases[i] + 24, 1 }, 1500);
		ck_assert_str_eq(rig_phases(rig), "1 2 1");
	}
}

CLAIM(a_slight_change_has_less_confidence_than_a_clear_one)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	rig_run(rig, &parse, 500);
	run_mix(rig, &parse, &print, 0.5, 500);
	rig_run(rig, &sort, 500);
	ck_assert_str_eq(rig_phases(rig), "1 2 3");
	ck_assert_double_gt(rig->transitions[1].confidence, 0);
	ck_assert_double_lt(rig->transitions[1].confidence, rig->transitions[2].confidence);
	ck_assert_double_le(rig->transitions[2].confidence, 1);
}

CLAIM(steady_code_is_one_phase_however_wide)
{
	for (unsigned int addresses = 1; addresses <= 1 << 20; addresses *= 2) {
		PHD_AUTO(rig_free) struct rig *rig = start("");

		rig_run(rig, &(struct job){ .base = 0x400000, .addresses = addresses }, 30000);
		ck_assert_msg(rig->transition_count == 1, "%u: %s", addresses, rig_phases(rig));
	}
}

CLAIM(a_change_of_period_is_not_a_change_of_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 40; i++) {
		rig->period_nsec = (uint64_t)(250 + 9750 * rig_uniform(rig)) * PHD_USEC;
		run_mix(rig, &parse, &print, 0.5, 500);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(untimed_samples_count_alike_whatever_their_interval)
{
	for (uint64_t period_nsec = 10; period_nsec <= PHD_SEC; period_nsec *= 100) {
		PHD_AUTO(rig_free) struct rig *rig = rig_new("detector=working-set");

		rig->source.timed = rig->source.ticks = false;
		rig->period_nsec = period_nsec;
		rig_start(rig);
		for (unsigned int i = 0; i < 4; i++)
			rig_run(rig, i % 2 ? &sort : &parse, 100);
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2");
	}
}

CLAIM(a_warm_up_that_ran_every_job_does_not_catch_them)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");
	const struct job *jobs[] = { &parse, &sort, &print, &collect };

	for (unsigned int i = 0; i < 2000; i++)
		rig_run(rig, jobs[i % 4], 1);
	for (unsigned int i = 0; i < 8; i++)
		rig_run(rig, jobs[i % 4], 300);
	ck_assert_str_eq(rig_phases(rig), "1 2 3 4 5 2 3 4 5");
}

CLAIM(short_collections_belong_to_the_job_that_they_interrupt)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 60; i++) {
		rig_run(rig, i / 10 % 2 ? &sort : &parse, i / 10 % 2 ? 30 : 120);
		rig_run(rig, &collect, 5 + i % 10);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2");
}

CLAIM(a_recurring_pause_is_announced_only_once)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 30; i++) {
		rig_run(rig, &parse, 400);
		rig_run(rig, &collect, 35);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(a_cycle_of_short_stages_settles_in_one_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 100; i++)
		rig_run(rig, i % 2 ? &collect : &parse, 40);
	/* The third is the whole cycle. */
	ck_assert_str_eq(rig_phases(rig), "1 2 3");
}

CLAIM(a_long_steady_period_outlasts_a_pause_and_ends_within_65_ms)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	rig_run(rig, &parse, 10000);
	rig_run(rig, &collect, 45);
	rig_run(rig, &parse, 1000);
	ck_assert_str_eq(rig_phases(rig), "1");
	rig_run(rig, &sort, 65);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(known_phases_that_take_turns_in_a_fast_loop_fall_quiet)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 4; i++)
		rig_run(rig, i % 2 ? &sort : &parse, 300);
	for (unsigned int i = 0; i < 200; i++)
		rig_run(rig, i % 2 ? &sort : &parse, 15);
	ck_assert_uint_le(rig->transition_count, 4 + 4);
}

CLAIM(a_job_that_passed_for_a_similar_one_gets_an_id_of_its_own)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");
	uint32_t plain = 0, mixed = 0;

	for (unsigned int i = 0; i < 4; i++) {
		rig_run(rig, &parse, 400);
		plain = latest(rig)->to;
		rig_run(rig, &sort, 400);
		run_mix(rig, &parse, &(struct job){ .base = parse.base, .addresses = 20 }, 0.7,
			400);
		mixed = latest(rig)->to;
		rig_run(rig, &sort, 400);
	}
	ck_assert_uint_ne(plain, mixed);
}

CLAIM(code_that_drifts_slowly_stays_one_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (uint64_t i = 0; i < 1000; i++)
		rig_run(rig, &(struct job){ .base = 0x400000 + i * 32, .addresses = 400 }, 200);
	ck_assert_str_eq(rig_phases(rig), "1");
}

/* At a fifth of a CPU. Most samples are of `other`. */
static void run_lightly(struct rig *rig, const struct job *other, size_t samples)
{
	while (samples--) {
		rig->now_nsec += (uint64_t)(8 * rig_uniform(rig) * (double)rig->period_nsec);
		run_mix(rig, &print, other, 0.8, 1);
	}
}

CLAIM(a_light_load_shows_a_slighter_change)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	run_lightly(rig, &print, 20000);
	ck_assert_str_eq(rig_phases(rig), "1");
	run_lightly(rig, &(struct job){ .base = print.base, .addresses = 128 }, 400);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_change_too_slight_for_the_sums_is_found_by_review)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");
	const struct job part = { .base = parse.base, .addresses = 34 };

	rig_run(rig, &parse, 8000);
	rig_run(rig, &part, 500);
	ck_assert_str_eq(rig_phases(rig), "1");
	rig_run(rig, &part, 2000);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_change_is_seldom_suspected_in_vain_and_within_three_samples_at_a_low_rate)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");
	unsigned int suspected = 0;

	rig_run(rig, &print, 2000);
	rig->period_nsec = 5 * PHD_MSEC;
	for (unsigned int i = 0; i < 2000; i++) {
		rig_run(rig, &print, 1);
		suspected += !phd_tracker_steady_nsec(rig->tracker);
	}
	ck_assert_uint_le(suspected, 20);
	rig_run(rig, &sort, 3);
	ck_assert_uint_eq(phd_tracker_steady_nsec(rig->tracker), 0);
}

CLAIM(a_new_phase_is_not_steady_until_it_is_learnt_and_a_known_one_is_at_once)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	run_msec(rig, &print, 60);
	ck_assert_uint_eq(phd_tracker_steady_nsec(rig->tracker), 0);
	run_msec(rig, &print, 500);
	run_msec(rig, &sort, 500);
	run_msec(rig, &print, 60);
	ck_assert_uint_gt(phd_tracker_steady_nsec(rig->tracker), 50 * PHD_MSEC);
}

CLAIM(waking_names_the_code_that_runs_then)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");
	const struct job *order[] = { &parse, &parse, &sort, &parse, &print, &sort };

	for (size_t i = 0; i < PHD_LENGTH(order); i++) {
		uint64_t onset_nsec = rig->now_nsec;

		rig_run(rig, order[i], 200);
		ck_assert_uint_eq(latest(rig)->onset_nsec, onset_nsec);
		ck_assert_uint_le(latest(rig)->detected_nsec - onset_nsec, 30 * PHD_MSEC);
		rig_sleep(rig, PHD_SEC);
	}
	ck_assert_str_eq(rig_phases(rig), "1 0 1 0 2 0 1 0 3 0 2 0");
}

CLAIM(a_short_first_visit_does_not_take_in_the_work_after_a_sleep)
{
	const struct job *jobs[] = { &parse, &sort, &print };

	for (size_t samples = PHD_WAKE_SAMPLES; samples <= 40; samples++) {
		for (size_t i = 0; i < PHD_LENGTH(jobs) * PHD_LENGTH(jobs); i++) {
			PHD_AUTO(rig_free) struct rig *rig = start("");
			const struct job *first = jobs[i / PHD_LENGTH(jobs)];
			const struct job *second = jobs[i % PHD_LENGTH(jobs)];

			rig_run(rig, first, samples);
			rig_sleep(rig, PHD_SEC);
			rig_run(rig, second, 100);
			ck_assert_str_eq(rig_phases(rig), first == second ? "1 0 1" : "1 0 2");
		}
	}
}

CLAIM(periods_too_short_to_name_add_up)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	rig_run(rig, &parse, 200);
	for (unsigned int i = 0; i < 20; i++) {
		rig_sleep(rig, PHD_SEC);
		rig_run(rig, &sort, 12);
	}
	ck_assert_uint_eq(latest(rig)->to, 2);
}

CLAIM(min_phase_hides_the_shorter_phases)
{
	PHD_AUTO(rig_free) struct rig *rig = start("min-phase=500ms");

	for (unsigned int i = 0; i < 3; i++) {
		rig_run(rig, &parse, 1000);
		rig_run(rig, &sort, 200);
	}
	rig_run(rig, &parse, 1000);
	rig_run(rig, &print, 1000);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_crowd_is_one_phase_and_changes_once)
{
	static const struct {
		unsigned int cpus, turn;
	} machines[] = { { 1, 4 }, { 2, 4 }, { 2, 12 }, { 8, 3 }, { 64, 1 } };

	for (size_t i = 0; i < PHD_LENGTH(machines); i++) {
		PHD_AUTO(rig_free) struct rig *rig = start("");

		for (unsigned int set = 0; set < 4; set++)
			run_crowd(rig, set % 3, machines[i].cpus, machines[i].turn, 4000);
		ck_assert_msg(strcmp(rig_phases(rig), "1 2 3 1") == 0, "%zu: %s", i,
			      rig_phases(rig));
	}
}

CLAIM(the_thread_that_outlives_a_crowd_is_followed)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	run_crowd(rig, 0, 2, 4, 4000);
	rig_run(rig, &parse, 150);
	rig_run(rig, &print, 100);
	ck_assert_str_eq(rig_phases(rig), "1 2 3");
}

static void run_pair(struct rig *rig, const struct job *first, const struct job *second,
		     size_t msec)
{
	while (msec--) {
		run_thread(rig, first, 1, 2);
		run_thread(rig, second, 2, 2);
	}
}

CLAIM(a_concurrent_collection_is_not_a_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 10; i++) {
		for (unsigned int j = 0; j < 2000; j++)
			run_thread(rig, &parse, 1, 1);
		run_pair(rig, &parse, &collect, 400);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(one_thread_can_change_beside_a_steady_one)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (unsigned int i = 0; i < 4; i++)
		run_pair(rig, &print, i % 2 ? &sort : &parse, 400);
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2");
}

CLAIM(work_handed_to_a_new_thread_is_followed)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");
	uint64_t onset_nsec = 0;

	for (unsigned int i = 0; i < 4; i++) {
		onset_nsec = rig->now_nsec;
		for (unsigned int j = 0; j < 1000; j++)
			run_thread(rig, i % 2 ? &sort : &parse, 1 + i, 1);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2");
	ck_assert_uint_le(latest(rig)->detected_nsec - onset_nsec, 30 * PHD_MSEC);
	ck_assert_uint_le(llabs((long long)(latest(rig)->onset_nsec - onset_nsec)), 2 * PHD_MSEC);
}

CLAIM(the_least_recently_used_phase_is_forgotten_and_its_id_is_not_reused)
{
	PHD_AUTO(rig_free) struct rig *rig = start("");

	for (uint64_t i = 0; i < 50; i++) {
		rig_run(rig, &parse, 200);
		ck_assert_uint_eq(latest(rig)->to, 1);
		rig_run(rig, &(struct job){ .base = 0x500000 + i % 40 * 0x1000, .addresses = 9 },
			200);
		ck_assert_uint_eq(latest(rig)->to, i + 2);
	}
}

static size_t allocated_bytes(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

/* A server that works for a third of a second each minute, and strays all over a large heap of
 * generated code. */
CLAIM(over_a_day_memory_and_the_phase_table_stop_growing)
{
	static const struct job stray = { .base = 0x7e0000000000, .addresses = 1 << 24 };
	const struct job *jobs[] = { &parse, &sort, &print, &collect };
	PHD_AUTO(rig_free) struct rig *rig = rig_new("detector=working-set");
	size_t before = allocated_bytes();

	rig_start(rig);
	ck_assert_uint_le(allocated_bytes(), before + (24 << 10));
	for (unsigned int minute = 0; minute < 24 * 60; minute++) {
		run_mix(rig, jobs[(size_t)(4 * rig_uniform(rig))], &stray, 0.05, 333);
		rig_sleep(rig, 60 * PHD_SEC);
		rig->transition_count = 0;
	}
	ck_assert_uint_eq(phd_tracker_history(rig->tracker)->table.count, 1 + PHD_LENGTH(jobs));
	ck_assert_uint_le(allocated_bytes(),
			  before + PHD_RING_SAMPLES * sizeof(struct phd_sample) + (640 << 10) +
				  PHD_LENGTH(jobs) * sizeof(struct phd_reservoir));
}

CLAIM(any_samples_give_ordered_transitions_and_the_same_twice)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		PHD_AUTO(free) char *first = NULL;

		for (unsigned int pass = 0; pass < 2; pass++) {
			PHD_AUTO(rig_free) struct rig *rig = start("");

			rig->seed = seed;
			for (unsigned int i = 0; i < 200; i++) {
				struct job job = { .base = (uint64_t)(40 * rig_uniform(rig)) << 58,
						   .addresses = 1 << (int)(24 * rig_uniform(rig)) };
				uint32_t tid = (uint32_t)(seed * seed * rig_uniform(rig));

				rig->period_nsec = UINT64_C(1) << (int)(10 + 20 * rig_uniform(rig));
				for (int n = (int)(200 * rig_uniform(rig)); n > 0; n--)
					run_thread(rig, &job, tid, 1);
				if (rig_uniform(rig) < 0.1)
					rig_sleep(rig, PHD_SEC);
			}
			for (size_t i = 0; i < rig->transition_count; i++) {
				const struct phd_transition *transition = &rig->transitions[i];

				ck_assert(transition->from != transition->to);
				ck_assert(transition->onset_nsec <= transition->detected_nsec);
				ck_assert(transition->confidence >= 0 &&
					  transition->confidence <= 1);
			}
			first = first ?: strdup(rig_phases(rig));
			ck_assert_str_eq(rig_phases(rig), first);
		}
	}
}
