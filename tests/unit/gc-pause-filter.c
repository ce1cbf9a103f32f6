/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "claim.h"
#include "rig.h"

enum {
	WORKER = 1,
	COLLECTOR,
	CHILD = 5000
};

static const struct job post = { .base = 0x7f0000003000, .addresses = 60 };
static const struct job report = { .base = 0x7f0000052000, .addresses = 60 };
static const struct job compact = { .base = 0x7f0010900000, .addresses = 30 };

static void run(struct rig *rig, uint32_t tid, const struct job *job, unsigned int msec)
{
	for (uint64_t end_nsec = rig->now_nsec + msec * PHD_MSEC; rig->now_nsec < end_nsec;) {
		struct phd_record record = rig_sample(rig, job);

		record.sample.tid = tid;
		rig_feed(rig, record);
	}
}

static struct rig *start_worker(void)
{
	struct rig *rig = rig_new("detector=working-set");

	rig_start(rig);
	run(rig, WORKER, &post, 1000);
	return rig;
}

CLAIM(short_stops_for_a_collector_are_no_phase_at_any_rate)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 0; i < 40; i++) {
		rig->period_nsec = (1 + i % 5) * PHD_MSEC;
		run(rig, COLLECTOR, &compact, 20 + 3 * i);
		run(rig, WORKER, &post, 500);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(a_child_process_is_not_taken_for_a_collector)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	rig_feed(rig, (struct phd_record){ PHD_RECORD_THREAD, .time_nsec = rig->now_nsec,
					   .thread = { CHILD, CHILD, "save", "app" } });
	run(rig, CHILD, &compact, 100);
	run(rig, WORKER, &post, 500);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(a_job_that_follows_a_stop_is_found)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	run(rig, COLLECTOR, &compact, 130);
	run(rig, WORKER, &report, 40);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(every_stop_of_150_ms_is_a_phase_from_the_first_and_no_shorter_one_after_it)
{
	for (uint64_t msec = 1; msec <= 5; msec++) {
		PHD_AUTO(rig_free) struct rig *rig = start_worker();

		rig->period_nsec = msec * PHD_MSEC;
		for (unsigned int i = 0; i < 3; i++) {
			uint64_t onset_nsec = rig->now_nsec;

			run(rig, COLLECTOR, &compact, 150 + 600 * i);
			ck_assert_uint_eq(rig->transition_count, 2 + 2 * i);
			ck_assert_uint_eq(rig->transitions[1 + 2 * i].onset_nsec, onset_nsec);
			for (unsigned int j = 1; j <= 13; j++) {
				run(rig, WORKER, &post, 500);
				run(rig, COLLECTOR, &compact, 10 * j);
			}
			run(rig, WORKER, &post, 500);
		}
		ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2 1");
	}
}

CLAIM(a_stop_brings_back_the_full_rate)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	rig->period_nsec = 12 * PHD_MSEC;
	run(rig, COLLECTOR, &compact, 40);
	ck_assert_uint_eq(phd_tracker_steady_nsec(rig->tracker), 0);
}

CLAIM(a_collector_that_waits_for_a_cpu_stops_the_world_for_that_long_too)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 0; i < 20; i++) {
		run(rig, COLLECTOR, &compact, 6);
		rig->now_nsec += 2 * PHD_MSEC;
	}
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_job_of_nothing_but_short_collections_is_a_phase)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 0; i < 15; i++) {
		run(rig, COLLECTOR, &compact, 50);
		run(rig, WORKER, &post, 1);
	}
	run(rig, WORKER, &post, 1000);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(a_thread_that_takes_over_and_also_calls_a_new_library_is_followed)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 0; i < 25; i++) {
		run(rig, WORKER + 1, &post, 1);
		run(rig, WORKER + 1, &compact, 2);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_thread_that_takes_over_the_same_program_is_followed)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	run(rig, WORKER + 1, &report, 40);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_long_collection_is_one_phase_whatever_its_stages_and_the_job_goes_on_after_it)
{
	static const struct job mark = { .base = 0x7f0010980000, .addresses = 30 };
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 1; i <= 15; i++) {
		run(rig, COLLECTOR, &mark, i % 5 ? 30 : 20 * i);
		run(rig, COLLECTOR, &compact, i % 5 ? 0 : 200);
		run(rig, WORKER, &post, 500);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2 1 2 1");
}

CLAIM(a_long_collection_in_the_programs_own_thread_is_found_after_many_short_ones)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 0; i < 100; i++) {
		run(rig, WORKER, &compact, 12);
		run(rig, WORKER, &post, 100);
	}
	ck_assert_str_eq(rig_phases(rig), "1");
	run(rig, WORKER, &compact, 150);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(a_collection_of_several_seconds_is_not_taken_to_have_ended)
{
	PHD_AUTO(rig_free) struct rig *rig = start_worker();

	for (unsigned int i = 0; i < 5; i++) {
		run(rig, COLLECTOR, &compact, 30);
		run(rig, WORKER, &post, 500);
	}
	run(rig, COLLECTOR, &compact, 5000);
	run(rig, WORKER, &post, 500);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}
