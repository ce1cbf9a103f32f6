/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Trackers that start from one set of phases, as the daemon's do. */
#include "phase/phase-set.h"

#include <endian.h>

#include "base/hash.h"
#include "claim.h"
#include "phase/phase-set-file.h"
#include "rig.h"

enum {
	JOB_SAMPLES = 600,
	GIVE_SAMPLES = 200,
	JOB_BYTES = 0x10000,
	JOBS = 8,
	NAME = 77,
	CHECKSUM_OFFSET = PHD_SET_FILE_LIMIT_OFFSET + PHD_SET_FILE_LIMIT_SIZE,
	BODY_OFFSET = CHECKSUM_OFFSET + sizeof(uint64_t),
};

/* One run of the program */
struct run {
	struct rig *rig;
	struct phd_phase_set *set;
	uint64_t number, base;
	bool has_news;
};

static void run_free(struct run *run)
{
	rig_free(run->rig);
	free(run);
}
PHD_DEFINE_AUTO(struct run *, run_free)

static void set_free(struct phd_phase_set *set)
{
	phd_phase_set_release(set);
	free(set);
}
PHD_DEFINE_AUTO(struct phd_phase_set *, set_free)

static struct phd_phase_set *set_new(uint64_t name)
{
	struct phd_phase_set *set = malloc(sizeof(*set));

	ck_assert_ptr_nonnull(set);
	phd_phase_set_init(set, name);
	return set;
}

static uint8_t file[PHD_SET_FILE_BYTES_MAX];

/* What a later daemon has, if the file lets it give ids from `id_limit` on. */
static struct phd_phase_set *set_reload(const struct phd_phase_set *set, uint32_t id_limit)
{
	struct phd_phase_set *copy = set_new(set->changes + id_limit);

	ck_assert_int_eq(
		phd_phase_set_decode(file, phd_phase_set_encode(set, id_limit, file), copy), 0);
	copy->id_limit = UINT32_MAX;
	return copy;
}

static struct phd_phase_set *choose(void *userdata, uint64_t *number)
{
	*number = ((struct run *)userdata)->number;
	return ((struct run *)userdata)->set;
}

static void on_joined(void *userdata, struct phd_phase_set *set)
{
}

static void on_learnt(void *userdata)
{
	((struct run *)userdata)->has_news = true;
}

/* Each run has the program at another address, and counts page faults as a live one does. */
static struct run *run_new(struct phd_phase_set *set, uint64_t number)
{
	struct run *run = malloc(sizeof(*run));
	struct phd_set_source source = { &(struct phd_build){ "[kernel]" }, choose, on_joined,
					 on_learnt, run };

	ck_assert_ptr_nonnull(run);
	*run = (struct run){ rig_new(""), set, number, number << 32 | number << 12 };
	run->rig->seed = number;
	rig_count(run->rig, "page-faults");
	rig_start(run->rig);
	ck_assert_int_eq(phd_tracker_share(run->rig->tracker, &source), 0);
	rig_feed(run->rig, (struct phd_record){ PHD_RECORD_MAPPING,
						.mapping = { run->base, (uint64_t)JOBS * JOB_BYTES,
							     0, "/bin/server", "one", 3 } });
	return run;
}

static void give(struct run *run)
{
	if (run->has_news)
		ck_assert_int_eq(phd_tracker_give(run->rig->tracker), 0);
	run->has_news = false;
}

static uint32_t present_id(const struct run *run)
{
	return phd_tracker_history(run->rig->tracker)->phase->id;
}

static struct job job_of(const struct run *run, unsigned int number)
{
	return (struct job){ run->base + (uint64_t)number * JOB_BYTES, 40 };
}

/* Each letter is a job. Returns the id of the last. */
static uint32_t play(struct run *run, const char *letters)
{
	for (; *letters; letters++) {
		struct job job = job_of(run, *letters - 'a');

		for (unsigned int done = 0; done < JOB_SAMPLES; done += GIVE_SAMPLES) {
			rig_run(run->rig, &job, GIVE_SAMPLES);
			give(run);
		}
	}
	return present_id(run);
}

static struct phd_phase_set *set_taught(const char *letters)
{
	struct phd_phase_set *set = set_new(NAME);
	PHD_AUTO(run_free) struct run *run = run_new(set, 1);

	play(run, letters);
	return set;
}

static void feed_work(struct run *run)
{
	run->rig->now_nsec += 100 * PHD_MSEC;
	rig_feed(run->rig, (struct phd_record){ PHD_RECORD_WORK, .time_nsec = run->rig->now_nsec,
						.cpu_nsec = PHD_USEC });
}

CLAIM(work_has_its_id_again_in_another_order_and_only_new_work_is_first)
{
	PHD_AUTO(set_free) struct phd_phase_set *taught = set_taught("abc");
	PHD_AUTO(set_free) struct phd_phase_set *set = set_reload(taught, taught->next_id);
	PHD_AUTO(run_free) struct run *run = run_new(set, 2);

	play(run, "cbda");
	ck_assert_str_eq(rig_phases(run->rig), "3 2 4 1");
	for (size_t i = 0; i < run->rig->transition_count; i++) {
		ck_assert_int_eq(run->rig->transitions[i].first, run->rig->transitions[i].to == 4);
		ck_assert_str_eq(run->rig->transitions[i].phase_set, "000000000000004d");
	}
}

CLAIM(processes_that_run_side_by_side_agree_on_their_ids)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_new(NAME);
	PHD_AUTO(run_free) struct run *one = run_new(set, 1), *two = run_new(set, 2);
	uint32_t a = play(one, "a"), b = play(two, "b");

	ck_assert_uint_ne(a, b);
	ck_assert_uint_eq(play(one, "b"), b);
	ck_assert_uint_eq(play(two, "a"), a);
	ck_assert(!one->rig->transitions[one->rig->transition_count - 1].first);
}

CLAIM(work_that_two_processes_find_at_once_ends_up_with_one_id)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("a");
	PHD_AUTO(run_free) struct run *one = run_new(set, 2), *two = run_new(set, 3);
	struct job first = job_of(one, 1), second = job_of(two, 1);

	rig_run(one->rig, &first, GIVE_SAMPLES);
	rig_run(two->rig, &second, GIVE_SAMPLES);
	ck_assert_uint_ne(present_id(one), present_id(two));
	for (int i = 0; i < 2; i++) {
		play(one, "b");
		play(two, "b");
	}
	ck_assert_uint_eq(present_id(one), 2);
	ck_assert_uint_eq(present_id(two), 2);
	ck_assert_uint_eq(phd_set_merges_resolve(&set->merged_ids, 3), 2);
}

CLAIM(a_load_that_is_seen_before_any_sample_counts_as_the_usual_phase)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("abb");
	PHD_AUTO(run_free) struct run *run = run_new(set, 2);

	feed_work(run);
	ck_assert_uint_eq(present_id(run), 2);
	ck_assert_uint_eq(play(run, "a"), 1);
	ck_assert_uint_eq(run->rig->merge_count, 0);
}

CLAIM(an_id_that_was_lost_in_a_crash_is_not_given_to_other_work)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("a");
	PHD_AUTO(set_free) struct phd_phase_set *saved = set_reload(set, set->next_id + 10);
	PHD_AUTO(run_free) struct run *before = run_new(set, 2), *after = run_new(saved, 3);

	ck_assert_uint_eq(play(before, "ab"), 2);
	ck_assert_uint_eq(play(after, "ac"), 12);
}

CLAIM(a_set_that_cannot_reserve_more_ids_takes_another_name)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("a");
	PHD_AUTO(run_free) struct run *run = run_new(set, 2);
	const struct phd_transition *transitions;

	set->id_limit = set->next_id + 1;
	play(run, "abc");
	transitions = run->rig->transitions;
	ck_assert_str_eq(rig_phases(run->rig), "1 2 3");
	ck_assert_str_eq(transitions[0].phase_set, transitions[1].phase_set);
	ck_assert_str_ne(transitions[1].phase_set, transitions[2].phase_set);
}

CLAIM(a_set_is_of_no_use_to_another_build_of_a_file_that_its_phases_run)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("a");

	ck_assert(!phd_phase_set_conflicts(set, &(struct phd_build){ "server", "one", 3 }));
	ck_assert(phd_phase_set_conflicts(set, &(struct phd_build){ "server", "two", 3 }));
	ck_assert(!phd_phase_set_conflicts(set, &(struct phd_build){ "[kernel]", "two", 3 }));
}

CLAIM(what_may_be_another_users_work_stays_out_of_the_set)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("a"), *other = set_new(NAME + 1);
	PHD_AUTO(run_free) struct run *run = run_new(set, 2);
	struct job job = job_of(run, 1);

	play(run, "a");
	rig_run(run->rig, &job, GIVE_SAMPLES);
	run->set = other;
	phd_tracker_choose_again(run->rig->tracker, true);
	ck_assert(!phd_tracker_has_news(run->rig->tracker));
	play(run, "b");
	ck_assert_uint_eq(set->code.saved.count, 1);
	ck_assert_uint_eq(set->phase_count, 1);
	ck_assert_uint_eq(other->phase_count, 1);
}

/* A job whose code lies where a JIT compiler has put it in this run. Returns its id. */
static uint32_t play_generated(struct run *run, unsigned int slot, unsigned int addresses)
{
	struct job job = { run->base + (uint64_t)(JOBS + slot) * JOB_BYTES, addresses };

	for (int i = 0; i < 10; i++) {
		rig_run(run->rig, &job, GIVE_SAMPLES);
		give(run);
	}
	return present_id(run);
}

CLAIM(generated_code_gets_its_id_back_unless_it_is_spread_differently)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_new(NAME);
	PHD_AUTO(run_free) struct run *one = run_new(set, 1), *two = run_new(set, 2);
	uint32_t narrow = play_generated(one, 0, 10), wide = play_generated(one, 1, 1000);

	ck_assert_uint_gt(play_generated(two, 0, 100), wide);
	ck_assert_uint_eq(play_generated(two, 1, 1000), wide);
	ck_assert_uint_eq(play_generated(two, 2, 10), narrow);
}

/* The same, with most of its time in the runtime's file */
static uint32_t play_partly_generated(struct run *run, unsigned int addresses)
{
	struct job generated = { run->base + (uint64_t)JOBS * JOB_BYTES, addresses };
	struct job runtime = { run->base, 200 };

	for (int i = 0; i < 20; i++) {
		for (int k = 0; k < GIVE_SAMPLES; k++)
			rig_run(run->rig, rig_uniform(run->rig) < 0.4 ? &generated : &runtime, 1);
		give(run);
	}
	return present_id(run);
}

CLAIM(code_that_runs_mostly_in_files_gets_its_id_back_with_a_wider_spread)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_new(NAME);
	PHD_AUTO(run_free) struct run *one = run_new(set, 1), *two = run_new(set, 2);
	uint32_t id = play_partly_generated(one, 1000);

	play_generated(one, 1, 10);
	play_generated(two, 1, 10);
	ck_assert_uint_eq(play_partly_generated(two, 2100), id);
}

CLAIM(generated_code_that_could_be_either_of_two_phases_gets_a_new_id)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_new(NAME);
	PHD_AUTO(run_free) struct run *one = run_new(set, 1), *two = run_new(set, 2);
	uint32_t first = play_generated(one, 0, 100), second = play_generated(one, 1, 100);

	ck_assert_uint_ne(first, second);
	ck_assert_uint_gt(play_generated(two, 0, 100), second);
}

CLAIM(a_steady_phase_soon_has_no_news)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_new(NAME);
	PHD_AUTO(run_free) struct run *run = run_new(set, 1);
	uint64_t changes;

	for (int i = 0; i < 40; i++)
		play(run, "a");
	changes = set->changes;
	for (int i = 0; i < 100; i++)
		play(run, "a");
	ck_assert_uint_eq(set->changes, changes);
}

static void take_random_step(struct run *run, unsigned int *seed)
{
	switch (rand_r(seed) % 6) {
	case 0:
		feed_work(run);
		break;
	case 1:
		rig_sleep(run->rig, PHD_SEC);
		break;
	case 2:
		rig_feed(run->rig,
			 (struct phd_record){ PHD_RECORD_BLOCKED, .time_nsec = run->rig->now_nsec,
					      .blocked = { PHD_WAIT_DISK } });
		break;
	case 3:
		run->number++;
		phd_tracker_choose_again(run->rig->tracker, false);
		break;
	default:
		give(run);
	}
}

CLAIM(no_id_gets_a_second_job_through_restarts_and_crashes)
{
	for (unsigned int trial = 1; trial <= 10; trial++) {
		PHD_AUTO(set_free) struct phd_phase_set *set = set_new(NAME);
		unsigned int seed = trial;
		char jobs[1024] = { 0 };

		for (uint64_t boot = 0; boot < 4; boot++) {
			struct phd_phase_set *saved = set_reload(set, set->next_id + 100);
			struct run *runs[] = { run_new(set, 1 + boot * 200),
					       run_new(set, 101 + boot * 200) };

			for (int step = 0; step < 12; step++) {
				struct run *run = runs[rand_r(&seed) % 2];
				char letter[] = { (char)('a' + rand_r(&seed) % JOBS), 0 };
				uint32_t id;

				take_random_step(run, &seed);
				take_random_step(run, &seed);
				id = play(run, letter);
				jobs[id] = (char)(jobs[id] ?: *letter);
				ck_assert_msg(jobs[id] == *letter, "trial %u, id %u", trial, id);
				if (step == 6) {
					set_free(saved);
					saved = set_reload(set, set->next_id + 100);
				}
			}
			run_free(runs[0]);
			run_free(runs[1]);
			set_free(set);
			set = saved;
		}
	}
}

static int decode(size_t size)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_new(1);

	return phd_phase_set_decode(file, size, set);
}

CLAIM(a_file_that_is_cut_short_or_has_any_byte_changed_is_refused)
{
	PHD_AUTO(set_free) struct phd_phase_set *set = set_taught("ab");
	size_t size = phd_phase_set_encode(set, set->next_id, file), refused = 0;

	for (size_t at = 0; at < size; at++) {
		refused += decode(at) == -EBADMSG;
		file[at] ^= 1 << at % 8;
		refused += decode(size) == -EBADMSG;
		file[at] ^= 1 << at % 8;
	}
	ck_assert_uint_eq(refused, 2 * size);
	ck_assert_int_eq(decode(size + 1), -EBADMSG);
	ck_assert_int_eq(decode(size), 0);
}

CLAIM(damage_behind_a_good_checksum_is_refused_or_does_no_harm)
{
	PHD_AUTO(set_free) struct phd_phase_set *taught = set_taught("ab");
	unsigned int seed = 1, used = 0;

	for (int trial = 0; trial < 400; trial++) {
		PHD_AUTO(set_free) struct phd_phase_set *set = set_new(1);
		size_t size = phd_phase_set_encode(taught, taught->next_id, file);
		PHD_AUTO(run_free) struct run *run = run_new(set, 2);
		uint64_t checksum;

		file[BODY_OFFSET + rand_r(&seed) % (size - BODY_OFFSET)] = rand_r(&seed);
		checksum = htole64(phd_hash_bytes(file + BODY_OFFSET, size - BODY_OFFSET));
		memcpy(file + CHECKSUM_OFFSET, &checksum, sizeof(checksum));
		if (phd_phase_set_decode(file, size, set) == 0)
			used += play(run, "bc") != PHD_PHASE_IDLE;
	}
	ck_assert_uint_gt(used, 20);
}
