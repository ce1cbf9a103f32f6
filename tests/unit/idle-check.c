/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated server, which is surveyed as the idle check asks. What that decides
 * goes to a tracker. */
#include "perf/idle-check.h"

#include <math.h>
#include <sys/param.h>

#include "claim.h"
#include "perf/wait-history.h"
#include "puppet.h"

#define STEP_NSEC PHD_MSEC
#define WAKEUP_NSEC (80 * PHD_USEC)

enum {
	OTHER_WORKERS = 7
};

struct server {
	uint64_t timer_nsec; /* its period, or 0 */
	bool hides_timeouts;
	uint64_t read_nsec; /* the rings are read only this often */

	struct rig *rig;
	struct phd_idle_check check;
	struct phd_wait_history history;
	struct phd_thread_state state;
	uint64_t due_nsec, cpu_nsec, sampled_nsec, surveyed_nsec;
	unsigned int surveys, requests;

	/* A pool's other workers, which only poll */
	struct phd_wait_history other_histories[OTHER_WORKERS];
	struct phd_thread_state other_states[OTHER_WORKERS];
};

struct load {
	double per_sec;
	bool random;
	enum phd_wait wait; /* in place of the poll */
	bool computes;
	uint64_t pool_nsec; /* each request takes this long, and goes to one of the other workers */
};

static void server_release_at(struct server *server)
{
	rig_free(server->rig);
}

static void wake(struct server *server, enum phd_wait wait)
{
	uint64_t timeout_nsec =
		server->timer_nsec ? server->due_nsec - server->rig->now_nsec : PHD_NO_TIMEOUT;

	server->cpu_nsec += WAKEUP_NSEC;
	server->state.waits++;
	server->state.wait = wait;
	server->state.timeout_nsec =
		wait == PHD_WAIT_POLL && !server->hides_timeouts ? timeout_nsec : 0;
}

static void start(struct server *server)
{
	server->rig = puppet_rig("");
	rig_start(server->rig);
	server->check.settings = &server->rig->settings;
	phd_idle_check_reset(&server->check, server->rig->now_nsec);
	server->due_nsec = server->rig->now_nsec + server->timer_nsec;
	wake(server, PHD_WAIT_POLL);
}

static void survey(struct server *server, uint64_t now_nsec)
{
	struct phd_survey found = phd_idle_check_begin(&server->check, now_nsec);
	struct phd_wait_history *history = &server->history;
	struct phd_record record;

	found.cpu_nsec = server->cpu_nsec - server->surveyed_nsec;
	server->surveyed_nsec = server->cpu_nsec;
	server->state.time_nsec = now_nsec;
	server->surveys++;

	found.requests = phd_wait_history_add(history, &server->state, found.cpu_nsec, now_nsec);
	found.poll_wakeups = history->poll_wakeups;
	for (size_t i = 0; i < OTHER_WORKERS; i++) {
		server->other_states[i].time_nsec = now_nsec;
		server->other_states[i].wait = PHD_WAIT_POLL;
		found.requests += phd_wait_history_add(&server->other_histories[i],
						       &server->other_states[i], 0, now_nsec);
		found.poll_wakeups += server->other_histories[i].poll_wakeups;
	}
	found.runnable = history->runnable;
	found.listening = phd_wait_is_for_input(history->wait);
	found.learning = phd_wait_history_is_learning(history);
	if (!history->runnable && phd_wait_history_is_stall(history, found.has_requests)) {
		found.wait = history->wait;
		found.wait_nsec = history->first_nsec;
	}
	if (phd_idle_check_finish(&server->check, &found, server->rig->period_nsec, &record))
		rig_feed(server->rig, record);
}

static void observe(struct server *server)
{
	struct rig *rig = server->rig;
	struct phd_idle_check *check = &server->check;
	bool flowing = server->read_nsec && check->new_samples && !check->wait;
	bool woken = false;

	for (; server->cpu_nsec >= server->sampled_nsec + rig->period_nsec; woken = true) {
		struct phd_record record = { .kind = PHD_RECORD_SAMPLE };

		record.sample = (struct phd_sample){ rig->now_nsec, rig->period_nsec, 1, RIG_PID };
		server->sampled_nsec += rig->period_nsec;
		phd_idle_check_add_sample(check, &record.sample);
		rig_feed(rig, record);
	}
	if (flowing && rig->now_nsec % server->read_nsec)
		return;
	if (!woken && rig->now_nsec >= phd_idle_check_next_nsec(check, rig->period_nsec, false,
								&(uint64_t){ 0 }))
		survey(server, rig->now_nsec);
}

static uint64_t gap_nsec(struct rig *rig, const struct load *load)
{
	return (uint64_t)(PHD_SEC / load->per_sec *
			  (load->random ? -log(1 - rig_uniform(rig)) : 1));
}

static void serve(struct server *server, const struct load *load, enum phd_wait wait)
{
	if (!load->pool_nsec) {
		wake(server, wait);
		return;
	}
	server->other_states[server->requests++ % OTHER_WORKERS].waits++;
	server->cpu_nsec += load->pool_nsec;
}

static void run(struct server *server, struct load load, uint64_t msec)
{
	struct rig *rig = server->rig;
	uint64_t end_nsec = rig->now_nsec + msec * PHD_MSEC;
	uint64_t request_nsec = load.per_sec ? rig->now_nsec + gap_nsec(rig, &load) : UINT64_MAX;
	enum phd_wait wait = load.computes ? PHD_WAIT_NONE : load.wait ?: PHD_WAIT_POLL;

	if (wait != server->state.wait) {
		server->due_nsec = rig->now_nsec + server->timer_nsec;
		wake(server, wait);
	}
	while (rig->now_nsec < end_nsec) {
		rig->now_nsec += STEP_NSEC;
		server->cpu_nsec += load.computes ? STEP_NSEC : 0;
		if (wait == PHD_WAIT_POLL && server->timer_nsec &&
		    rig->now_nsec >= server->due_nsec) {
			server->due_nsec += server->timer_nsec;
			wake(server, wait);
		}
		for (; request_nsec <= rig->now_nsec; request_nsec += gap_nsec(rig, &load))
			serve(server, &load, wait);
		observe(server);
	}
}

static const struct load quiet, heavy = { .per_sec = 10000 }, job = { .computes = true };

static const struct phd_transition *last(const struct server *server)
{
	return &server->rig->transitions[server->rig->transition_count - 1];
}

CLAIM(a_light_load_is_one_phase_for_five_minutes_and_the_timers_after_it_are_idle)
{
	static const uint64_t timers_msec[] = { 0, 100, 1000 };
	static const double rates[] = { 2, 20, 200 };

	for (unsigned int i = 0; i < 36; i++) {
		PHD_AUTO(server_release)
		struct server server = { timers_msec[i % 3] * PHD_MSEC, i / 3 % 2 };
		struct load load = { rates[i / 6 % 3], i / 18 };
		uint64_t end_nsec;

		start(&server);
		/* The manual's limit: without timeouts, these are just a faster timer. */
		if (server.hides_timeouts && server.timer_nsec == PHD_SEC && load.per_sec == 2)
			continue;

		run(&server, quiet, 5000);
		run(&server, load, 300000);
		ck_assert_msg(strcmp(rig_phases(server.rig), "1") == 0, "case %u: %s", i,
			      rig_phases(server.rig));

		end_nsec = server.rig->now_nsec;
		run(&server, quiet, 60000);
		ck_assert_str_eq(rig_phases(server.rig), "1 0");
		ck_assert_double_le((double)(last(&server)->detected_nsec - end_nsec) / PHD_SEC,
				    0.4 + 30 / load.per_sec);
	}
}

CLAIM(a_load_that_was_there_before_the_attach_is_found_without_timeouts_too)
{
	PHD_AUTO(server_release) struct server server = { .hides_timeouts = true };

	start(&server);
	run(&server, (struct load){ 2, true }, 60000);
	ck_assert_str_eq(rig_phases(server.rig), "1");
}

CLAIM(slow_requests_that_many_workers_share_are_not_their_timers)
{
	PHD_AUTO(server_release) struct server server = { 100 * PHD_MSEC, true };

	start(&server);
	run(&server, heavy, 2000);
	run(&server, (struct load){ 50, true, .pool_nsec = 4 * PHD_MSEC }, 300000);
	ck_assert_str_eq(rig_phases(server.rig), "1");
	run(&server, quiet, 1500);
	ck_assert_str_eq(rig_phases(server.rig), "1 0");
}

CLAIM(requests_that_come_in_bursts_are_one_load)
{
	PHD_AUTO(server_release) struct server server = { 0 };
	size_t settled = 0;

	start(&server);
	for (int i = 0; i < 100; i++) {
		run(&server, (struct load){ 2000 }, 20);
		run(&server, quiet, 1000);
		settled = i == 10 ? server.rig->transition_count : settled;
	}
	ck_assert_uint_eq(server.rig->transition_count, settled);
	ck_assert_uint_eq(last(&server)->to, 1);
}

CLAIM(after_a_heavy_load_a_server_is_idle_in_about_idle_after)
{
	PHD_AUTO(server_release) struct server server = { 100 * PHD_MSEC };
	uint64_t end_nsec;

	start(&server);
	run(&server, (struct load){ 2 }, 20000);
	run(&server, heavy, 2000);
	end_nsec = server.rig->now_nsec;
	run(&server, quiet, 5000);
	ck_assert_str_eq(rig_phases(server.rig), "1 0");
	ck_assert_uint_le(last(&server)->detected_nsec, end_nsec + 150 * PHD_MSEC);
}

CLAIM(one_slow_request_does_not_end_a_light_load)
{
	PHD_AUTO(server_release) struct server server = { 0 };

	start(&server);
	run(&server, (struct load){ 2 }, 20000);
	run(&server, job, 500);
	run(&server, (struct load){ 2 }, 20000);
	ck_assert_str_eq(rig_phases(server.rig), "1");
}

CLAIM(a_sleeping_server_is_soon_surveyed_no_more)
{
	PHD_AUTO(server_release) struct server server = { 0 };

	start(&server);
	run(&server, quiet, 2000);
	server.surveys = 0;
	run(&server, quiet, 100000);
	ck_assert_uint_eq(server.surveys, 0);
	ck_assert_str_eq(rig_phases(server.rig), "");
}

CLAIM(a_program_that_computes_and_sleeps_is_idle_in_between)
{
	PHD_AUTO(server_release) struct server server = { 0 };

	start(&server);
	for (int i = 0; i < 4; i++) {
		run(&server, job, 30);
		run(&server, (struct load){ .wait = PHD_WAIT_SLEEP }, 300);
	}
	ck_assert_str_eq(rig_phases(server.rig), "1 0 1 0 1 0 1 0");
}

CLAIM(short_turns_of_work_between_sleeps_do_not_flap)
{
	for (uint64_t gap_msec = 20; gap_msec <= 1000; gap_msec += 10) {
		for (uint64_t usec = 200; usec <= 6400; usec *= 2) {
			PHD_AUTO(server_release) struct server server = { 0 };

			start(&server);
			for (int i = 0; i < 200; i++) {
				server.cpu_nsec += usec * PHD_USEC;
				run(&server, (struct load){ .wait = PHD_WAIT_SLEEP }, gap_msec);
			}
			ck_assert_msg(server.rig->transition_count <= 1, "%d us every %d ms: %.30s",
				      (int)usec, (int)gap_msec, rig_phases(server.rig));
		}
	}
}

CLAIM(every_stall_of_150_ms_is_found_at_the_lowest_rate)
{
	static const enum phd_wait waits[] = { PHD_WAIT_SLEEP, PHD_WAIT_DISK, PHD_WAIT_STOPPED };
	PHD_AUTO(server_release) struct server server = { .read_nsec = 80 * PHD_MSEC };

	start(&server);
	server.rig->period_nsec = 12500 * PHD_USEC;
	for (unsigned int i = 0; i < 240; i++) {
		uint64_t onset_nsec;

		/* As the sampler does while samples flow */
		for (int look = 0; look < 8; look++)
			phd_wait_history_note(&server.history, PHD_WAIT_POLL);
		run(&server, heavy, 1001);
		onset_nsec = server.rig->now_nsec;
		run(&server, (struct load){ .wait = waits[i % 3] }, 150);

		ck_assert_uint_eq(server.rig->transition_count, 2 * i + 2);
		ck_assert_pstr_eq(last(&server)->wait, phd_wait_name(waits[i % 3]));
		ck_assert_uint_le(onset_nsec - last(&server)->onset_nsec, 20 * PHD_MSEC);
	}
}

CLAIM(a_long_stall_outlasts_stray_samples_and_ends_in_idleness_if_no_work_follows)
{
	PHD_AUTO(server_release) struct server server = { 0 };

	start(&server);
	run(&server, job, 500);
	for (int i = 0; i < 200; i++) {
		run(&server, (struct load){ .wait = PHD_WAIT_DISK }, 500);
		server.cpu_nsec += PHD_MSEC;
	}
	ck_assert_str_eq(rig_phases(server.rig), "1 2");
	run(&server, (struct load){ .wait = PHD_WAIT_SLEEP }, 40000);
	ck_assert_str_eq(rig_phases(server.rig), "1 2 0");
}

CLAIM(a_server_that_is_stopped_while_idle_stays_idle)
{
	PHD_AUTO(server_release) struct server server = { 0 };

	start(&server);
	run(&server, quiet, 500);
	run(&server, (struct load){ .wait = PHD_WAIT_STOPPED }, 5000);
	ck_assert_str_eq(rig_phases(server.rig), "");
}

CLAIM(a_wait_that_the_kernel_has_yet_to_name_is_read_again)
{
	struct phd_thread_state state = { .time_nsec = PHD_SEC, .wait = PHD_WAIT_SOCKET };
	struct phd_wait_history history = { 0 };

	phd_wait_history_add(&history, &state, 0, state.time_nsec);
	state = (struct phd_thread_state){ 2 * PHD_SEC, .wait = PHD_WAIT_OTHER, .waits = 5 };
	ck_assert_uint_eq(phd_wait_history_add(&history, &state, 0, state.time_nsec), 0);
	ck_assert(phd_wait_history_needs_reading(&history));

	state.wait = PHD_WAIT_SOCKET;
	ck_assert_uint_eq(phd_wait_history_add(&history, &state, 0, state.time_nsec), 5);
}

CLAIM(waits_are_known_by_their_functions_in_old_and_new_kernels)
{
	static const struct {
		char state;
		const char *function, *wait;
	} rows[] = {
		{ 'S', "ep_poll", "poll" },
		{ 'S', "poll_schedule_timeout.constprop.0", "poll" },
		{ 'S', "futex_wait_queue_me", "lock" },
		{ 'S', "__futex_wait", "lock" },
		{ 'S', "hrtimer_nanosleep", "sleep" },
		{ 'S', "anon_pipe_read", "pipe" },
		{ 'S', "pipe_write", "write" },
		{ 'S', "inet_csk_accept", "socket" },
		{ 'S', "do_wait", "child" },
		{ 'S', "do_wait_intr_irq", "other" },
		{ 'S', "do_freezer_trap", "frozen" },
		{ 'S', "0", "other" },
		{ 'D', "__refrigerator", "frozen" },
		{ 'D', "hrtimer_nanosleep", "frozen" },
		{ 'D', "kernel_clone", "child" },
		{ 'D', "folio_wait_bit_common", "disk" },
		{ 'D', "0", "disk" },
		{ 'T', "do_signal_stop", "stopped" },
		{ 'R', "0", NULL },
	};

	for (size_t i = 0; i < PHD_LENGTH(rows); i++)
		ck_assert_pstr_eq(phd_wait_name(phd_wait_of(rows[i].state, rows[i].function)),
				  rows[i].wait);
}

/* Surveys a server that has had 1,400 requests a second since the last survey, or none. */
static bool is_asleep_at(struct phd_idle_check *check, uint64_t now_nsec, bool served)
{
	struct phd_survey found = phd_idle_check_begin(check, now_nsec);
	uint64_t window_nsec = served ? now_nsec - check->surveyed_nsec : 0;

	found.requests = window_nsec * 1400 / PHD_SEC;
	found.cpu_nsec = window_nsec / 20;
	phd_idle_check_finish(check, &found, 4 * PHD_MSEC, &(struct phd_record){ 0 });
	return check->asleep;
}

CLAIM(requests_that_gave_only_an_early_sample_are_not_taken_to_have_ended_there)
{
	struct phd_settings settings;
	struct phd_idle_check check = { &settings };

	phd_settings_init(&settings);
	phd_idle_check_add_work(&check, 950 * PHD_MSEC);
	ck_assert(!is_asleep_at(&check, PHD_SEC, true));

	phd_idle_check_add_sample(&check, &(struct phd_sample){ 1010 * PHD_MSEC, 4 * PHD_MSEC });
	ck_assert(!is_asleep_at(&check, 1160 * PHD_MSEC, true));
	ck_assert(!is_asleep_at(&check, 1175 * PHD_MSEC, true));
	ck_assert(is_asleep_at(&check, 2 * PHD_SEC, false));
}
