/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "claim.h"
#include "rig.h"

static const struct job serve = { .base = 0x401000, .addresses = 4000 };
static const struct job vacuum = { .base = 0x480000, .addresses = 400 };
/* A part of what the workers run */
static const struct job prune = { .base = 0x401000, .addresses = 128 };

struct server {
	struct rig *rig;
	unsigned int workers;
	uint32_t first_tid, second_tid;
	bool exact;  /* a second thread has just its share of the samples, not by chance */
	double load; /* in CPUs */
	uint64_t calm_period_nsec; /* while no change is suspected */
};

/* A thread of its own runs `job` for this share of the samples. */
static void run(struct server *server, unsigned int msec, const struct job *job, double share)
{
	struct rig *rig = server->rig;
	double owed = 0;

	for (uint64_t end_nsec = rig->now_nsec + msec * PHD_MSEC; rig->now_nsec < end_nsec;) {
		bool beside = server->exact ? owed >= 1 : rig_uniform(rig) < share;
		bool calm = phd_tracker_steady_nsec(rig->tracker) > 2 * PHD_SEC;
		struct phd_record record;

		owed += share - beside;
		rig->period_nsec = calm ? server->calm_period_nsec : PHD_MSEC;
		rig->now_nsec += (uint64_t)((double)rig->period_nsec * (1 / server->load - 1));
		record = rig_sample(rig, beside ? job : &serve);
		record.sample.tid =
			beside ? server->second_tid
			       : server->first_tid + (uint32_t)(server->workers * rig_uniform(rig));
		rig_feed(rig, record);
	}
}

static struct rig *start(struct server *server)
{
	server->rig = rig_new("detector=working-set idle-after=10s");
	server->second_tid = 1;
	server->first_tid = 2;
	rig_start(server->rig);
	run(server, 12000, NULL, 0);
	return server->rig;
}

static const struct server servers[] = {
	{ .workers = 1, .load = 1, .calm_period_nsec = PHD_MSEC },
	{ .workers = 1, .load = 1, .calm_period_nsec = 12 * PHD_MSEC },
	{ .workers = 8, .load = 1, .calm_period_nsec = 12 * PHD_MSEC },
	{ .workers = 8, .load = 0.25, .calm_period_nsec = 3 * PHD_MSEC },
	{ .workers = 32, .load = 1, .calm_period_nsec = 4 * PHD_MSEC },
};

CLAIM(a_fifth_of_the_cpu_time_is_a_transition_within_a_second_and_its_end_a_return)
{
	for (size_t i = 0; i < PHD_LENGTH(servers); i++) {
		struct server server = servers[i];
		PHD_AUTO(rig_free) struct rig *rig = start(&server);

		for (unsigned int round = 0; round < 3; round++) {
			server.exact = true;
			run(&server, 900, &vacuum, 0.2);
			server.exact = false;
			ck_assert_msg(rig->transition_count == 2 + 2 * round, "%zu, round %u: %s",
				      i, round, rig_phases(rig));
			run(&server, 20000 >> 2 * round, &vacuum, 0.2);
			run(&server, 5000, NULL, 0);
		}
		ck_assert_msg(strcmp(rig_phases(rig), "1 2 1 2 1 2 1") == 0, "%zu: %s", i,
			      rig_phases(rig));
	}
}

CLAIM(it_may_be_code_that_the_phase_runs_now_and_then)
{
	struct server server = servers[3];
	PHD_AUTO(rig_free) struct rig *rig = start(&server);

	run(&server, 900, &prune, 0.25);
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(its_pauses_are_no_return)
{
	struct server server = servers[0];
	PHD_AUTO(rig_free) struct rig *rig = start(&server);

	for (unsigned int i = 0; i < 30; i++) {
		run(&server, 100, &vacuum, 0.5);
		run(&server, 150, NULL, 0);
	}
	ck_assert_str_eq(rig_phases(rig), "1 2");
}

CLAIM(it_ends_when_its_thread_turns_to_the_work_of_the_others)
{
	struct server server = servers[2];
	PHD_AUTO(rig_free) struct rig *rig = start(&server);

	run(&server, 3000, &vacuum, 0.3);
	run(&server, 1000, &serve, 0.3);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(a_brief_or_slight_one_is_no_transition)
{
	for (size_t i = 0; i < PHD_LENGTH(servers); i++) {
		struct server server = servers[i];
		PHD_AUTO(rig_free) struct rig *rig = start(&server);

		for (unsigned int round = 0; round < 3; round++) {
			run(&server, 500, &vacuum, 0.3);
			run(&server, 5000, NULL, 0);
		}
		run(&server, 10000, &vacuum, 0.03);
		ck_assert_msg(rig->transition_count == 1, "%zu: %s", i, rig_phases(rig));
	}
}

CLAIM(half_a_second_is_a_transition_in_a_main_thread_and_in_no_other)
{
	struct server server = servers[3];
	PHD_AUTO(rig_free) struct rig *rig = start(&server);

	run(&server, 500, &vacuum, 0.4);
	run(&server, 5000, NULL, 0);
	ck_assert_str_eq(rig_phases(rig), "1");

	server.second_tid = RIG_PID;
	run(&server, 500, &vacuum, 0.4);
	run(&server, 5000, NULL, 0);
	ck_assert_str_eq(rig_phases(rig), "1 2 1");
}

CLAIM(more_workers_or_other_workers_for_the_same_job_are_no_transition)
{
	for (size_t i = 0; i < PHD_LENGTH(servers); i++) {
		struct server server = servers[i];
		PHD_AUTO(rig_free) struct rig *rig = start(&server);

		run(&server, 3000, &serve, 0.3);
		for (unsigned int round = 0; round < 20; round++) {
			server.first_tid += round % 2 ? server.workers : 1;
			run(&server, 1500, NULL, 0);
		}
		ck_assert_msg(rig->transition_count == 1, "%zu: %s", i, rig_phases(rig));
	}
}
