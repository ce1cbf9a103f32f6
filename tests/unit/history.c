/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>

#include "claim.h"
#include "puppet.h"

/* Each letter is 100 ms of one code, and each dot 100 ms of sleep. */
static void play(struct rig *rig, const char *script)
{
	for (; *script; script++) {
		if (*script == '.')
			rig_sleep(rig, 100 * PHD_MSEC);
		else
			puppet_run(rig, *script, 1, 100);
	}
}

static struct rig *played(const char *assignments, const char *script)
{
	struct rig *rig = puppet_rig_with_rates(assignments);

	rig_start(rig);
	play(rig, script);
	return rig;
}

static double total_share(const struct rig *rig)
{
	const struct phd_table *table = &phd_tracker_history(rig->tracker)->table;
	double sum = 0;

	for (unsigned int i = 0; i < table->count; i++)
		sum += puppet_summary(rig, table->phases[i]->id).share;
	return sum;
}

CLAIM(ids_recur_and_only_a_first_visit_is_marked)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "abbac");

	ck_assert_str_eq(rig_phases(rig), "1 2 1 3");
	for (size_t i = 0; i < 4; i++)
		ck_assert_int_eq(rig->transitions[i].first, i != 2);
	ck_assert_uint_eq(rig->transitions[2].last_length_nsec, 200 * PHD_MSEC);
}

CLAIM(a_summary_counts_each_phases_visits_time_and_samples)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "aaaaaaaaaaaabb..aaaa");
	struct phd_phase_summary phase = puppet_summary(rig, 1);

	ck_assert_uint_eq(phase.visits, 2);
	ck_assert_uint_eq(phase.time_nsec, 1600 * PHD_MSEC);
	ck_assert_double_eq_tol(phase.share, 0.8, 1e-12);
	ck_assert_double_eq_tol(puppet_rate(&phase.rates, "cpu_load"), 1, 1e-12);
	ck_assert_double_eq_tol(puppet_rate(&phase.rates, "page_faults_per_sec"), 1000, 1e-9);
	ck_assert_double_eq_tol(puppet_summary(rig, PHD_PHASE_IDLE).share, 0.1, 1e-12);
}

CLAIM(a_transition_names_the_cpus_in_use_and_no_unknown_one)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "");

	for (int i = 0; i < PHD_WAKE_SAMPLES; i++) {
		struct phd_record record = rig_sample(rig, &(struct job){ .base = 1 });

		record.sample.cpu = i % 2 ? 3 : PHD_CPU_UNKNOWN;
		rig_feed(rig, record);
	}
	ck_assert_int_eq(CPU_COUNT(&rig->transitions[0].cpus), 1);
	ck_assert(CPU_ISSET(3, &rig->transitions[0].cpus));
}

CLAIM(min_phase_hides_short_visits_and_short_sleeps)
{
	PHD_AUTO(rig_free) struct rig *rig = played("min-phase=250ms", "aaabbaa.aaccc");

	ck_assert_str_eq(rig_phases(rig), "1 2");
	ck_assert_uint_eq(puppet_summary(rig, 1).time_nsec, PHD_SEC);
	ck_assert_uint_eq(rig->transitions[1].onset_nsec, RIG_START_NSEC + PHD_SEC);
	ck_assert_uint_eq(rig->transitions[1].detected_nsec, RIG_START_NSEC + 1250 * PHD_MSEC);
}

CLAIM(min_phase_longer_than_the_ring_still_measures_the_whole_visit)
{
	PHD_AUTO(rig_free) struct rig *rig = played("min-phase=3s", "");

	puppet_run(rig, 1, 2, 4000);
	ck_assert_str_eq(rig_phases(rig), "1");
	ck_assert_double_eq_tol(puppet_rate(&rig->transitions[0].rates, "page_faults_per_sec"),
				2000, 1);
}

CLAIM(short_visits_that_never_return_do_not_leave_the_old_phase_standing)
{
	PHD_AUTO(rig_free) struct rig *rig = played("min-phase=220ms", "aaabcbcbcbcbcbc");

	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(short_turns_of_work_are_idle_only_if_the_pauses_are_longer)
{
	PHD_AUTO(rig_free) struct rig *busy = played("min-phase=350ms", "aaa.aaa.aaa.aaa.aaa.");
	PHD_AUTO(rig_free) struct rig *lazy = NULL;

	ck_assert_str_eq(rig_phases(busy), "1");
	lazy = played("min-phase=350ms", "a...a...a...a...a...");
	ck_assert_str_eq(rig_phases(lazy), "");
}

CLAIM(a_sleep_that_passes_min_phase_only_at_the_end_is_announced)
{
	PHD_AUTO(rig_free) struct rig *rig = played("min-phase=250ms", "aaa.");

	rig->now_nsec += PHD_SEC;
	rig_end(rig);
	ck_assert_str_eq(rig_phases(rig), "1 0");
}

CLAIM(a_merge_joins_two_phases_and_the_next_transition_leaves_the_one_kept)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "abc");

	puppet_merge('c', 'a');
	play(rig, "ab");
	ck_assert_uint_eq(rig->merge_count, 1);
	ck_assert_uint_eq(rig->merges[0].merge.gone, 3);
	ck_assert_uint_eq(rig->merges[0].merge.kept, 1);
	ck_assert_str_eq(rig_phases(rig), "1 2 3 2");
	ck_assert_uint_eq(rig->transitions[3].from, 1);
	ck_assert_uint_eq(puppet_summary(rig, 1).time_nsec, 300 * PHD_MSEC);
	play(rig, "d");
	ck_assert_uint_eq(rig->transitions[4].to, 4);
}

CLAIM(a_merge_into_code_that_was_never_announced_goes_unsaid)
{
	PHD_AUTO(rig_free) struct rig *rig = played("min-phase=150ms", "abbcc");

	puppet_merge('b', 'a');
	play(rig, "aa");
	ck_assert_uint_eq(rig->merge_count, 0);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(a_waiting_visit_that_proves_to_be_the_announced_phase_is_dropped)
{
	PHD_AUTO(rig_free) struct rig *rig = played("min-phase=150ms", "aab");

	puppet_merge('b', 'a');
	play(rig, "aaa");
	ck_assert_str_eq(rig_phases(rig), "1");
}

CLAIM(a_merge_of_code_keeps_phases_with_different_rates_apart)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "a");

	puppet_run(rig, 'b', 2, 100);
	puppet_merge('b', 'a');
	play(rig, "a");
	puppet_run(rig, 'a', 2, 100);
	ck_assert_uint_eq(rig->merge_count, 0);
	ck_assert_str_eq(rig_phases(rig), "1 2 1 2");
}

CLAIM(a_full_table_forgets_the_stalest_phase_and_never_reuses_its_id)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "ab");

	for (uint64_t i = 0; i < 1000; i++) {
		puppet_run(rig, 1000 + i, 1, 2);
		puppet_run(rig, 'b', 1, 2);
	}
	ck_assert_uint_eq(phd_tracker_history(rig->tracker)->table.count, PHD_PHASES_MAX);
	ck_assert_uint_eq(puppet_summary(rig, 2).visits, 1001);

	play(rig, "a.");
	ck_assert_uint_eq(rig->transitions[rig->transition_count - 2].to, 1003);
	ck_assert_uint_eq(rig->transitions[rig->transition_count - 1].to, PHD_PHASE_IDLE);
}

/* What a subscriber believes, from events alone. */
struct subscriber {
	size_t transitions, merges;
	uint32_t phase;
	uint64_t onset_nsec;
};

static void catch_up(struct subscriber *subscriber, const struct rig *rig)
{
	for (; subscriber->merges < rig->merge_count; subscriber->merges++)
		if (subscriber->phase == rig->merges[subscriber->merges].merge.gone)
			subscriber->phase = rig->merges[subscriber->merges].merge.kept;

	while (subscriber->transitions < rig->transition_count) {
		const struct phd_transition *next = &rig->transitions[subscriber->transitions++];

		ck_assert_uint_eq(next->sequence, subscriber->transitions);
		ck_assert_uint_eq(next->from, subscriber->phase);
		ck_assert_uint_ne(next->from, next->to);
		ck_assert_uint_eq(next->onset_nsec,
				  subscriber->onset_nsec + next->last_length_nsec);
		ck_assert_uint_le(next->onset_nsec, next->detected_nsec);
		ck_assert(next->sequence == 1 ||
			  next->last_length_nsec >= rig->settings.min_phase_nsec);
		subscriber->phase = next->to;
		subscriber->onset_nsec = next->onset_nsec;
	}
}

static void check_random_life(const char *assignments, uint64_t seed)
{
	PHD_AUTO(rig_free) struct rig *rig = played(assignments, "");
	struct subscriber subscriber = { .onset_nsec = RIG_START_NSEC };
	uint64_t codes[] = { 1, 2, 3, 4 }, unused = 5;

	rig->seed = seed;
	for (int step = 0; step < 150; step++) {
		size_t which = (size_t)(4 * rig_uniform(rig)),
		       length = (size_t)(150 * rig_uniform(rig));
		double chance = rig_uniform(rig);

		if (chance < 0.15) {
			rig_sleep(rig, 2 * length * PHD_MSEC);
		} else if (chance < 0.3) {
			puppet_merge(codes[which], codes[(which + 1) % 4]);
			codes[which] = unused++;
		} else {
			puppet_run(rig, codes[which], chance < 0.8 ? 1 : 2, length);
		}
		catch_up(&subscriber, rig);
	}
	ck_assert_uint_gt(rig->transition_count, 10);
	ck_assert_double_eq_tol(total_share(rig), 1, 1e-9);
}

CLAIM(in_random_lives_transitions_form_one_chain_and_shares_sum_to_1)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		check_random_life("min-phase=0s", seed);
		check_random_life("min-phase=80ms", seed);
	}
}

CLAIM(a_pause_that_is_merged_back_leaves_the_phase_its_class)
{
	PHD_AUTO(rig_free) struct rig *rig = played("", "a");

	rig_run(rig, &(struct job){ .base = 'b', .kernel_share = 1, .counts = { 1 } }, 30);
	ck_assert_int_eq(rig->transitions[1].class, PHD_CLASS_KERNEL);
	puppet_merge('b', 'a');
	ck_assert_int_eq(puppet_summary(rig, 1).class, PHD_CLASS_UNKNOWN);
	ck_assert_uint_eq(rig->class_count, 1);
	ck_assert_int_eq(rig->classes[0].class.class, PHD_CLASS_UNKNOWN);
}
