/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <sys/param.h>

#include "perf/sampler-private.h"
#include "proc/clock.h"

/* How often /proc is read for what no record reports: of a muted thread, and in turn of each
 * process that is sampled CPU-wide. */
#define MUTED_POLL_NSEC (250 * PHD_MSEC)
#define CPU_WIDE_POLL_NSEC PHD_SEC

/* A process can start threads faster than they can be opened. On a shared loop, beyond this much
 * for each sample, its sampler gets 1 / LIMIT_PARTS of a CPU, averaged over the window. */
#define LIMIT_SAMPLE_NSEC (10 * PHD_USEC)
#define LIMIT_PARTS 25
#define LIMIT_WINDOW_NSEC (4 * PHD_SEC)

/* Those that were born while none was followed are found by a scan. */
static void follow_descendants(struct phd_sampler *sampler)
{
	FOR_EACH_MEMBER(member, sampler->status.members)
		phd_member_follow_descendants(member, NULL);
	phd_sampler_need_scan(sampler, 0);
}

int phd_sampler_reopen(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error)
{
	int r = phd_sampler_open(sampler, now_nsec, error);

	r = r ?: phd_sampler_resynchronise(sampler, now_nsec, error);
	if (r < 0)
		return r;

	follow_descendants(sampler);
	return phd_sampler_end_gap(sampler, now_nsec, error);
}

int phd_sampler_reopen_whole(struct phd_sampler *sampler, struct phd_error *error)
{
	sampler->event_set = sampler->whole_event_set;
	sampler->retry_nsec = 0;
	return phd_sampler_reopen(sampler, phd_now_nsec(), error);
}

/* A setuid exec closes every event without a record, and may take the process out of our reach. */
static int update_threads(struct phd_member *member, uint64_t now_nsec, struct phd_error *error)
{
	struct phd_sampler *sampler = member->sampler;
	struct phd_sampler_listener *listener = &sampler->listener;
	struct phd_thread_table *threads = &member->threads;
	bool replaced = phd_thread_table_update(threads);

	if (threads->refused && (!threads->list || sampler->status.opening))
		return phd_member_fail(member, threads->open_error_code, &threads->open_error,
				       error);
	if (threads->refused && listener->left_out)
		PHD_TAKE(listener->left_out)(listener->records.userdata, &threads->open_error);
	if (!replaced)
		return 0;

	phd_sampler_need_scan(sampler, 0);
	return phd_member_take_exec(member, NULL, now_nsec, error);
}

/* Finds what no record reported, because it came before the attach, was lost or was muted. */
static int read_proc(struct phd_member *member, uint64_t now_nsec, struct phd_error *error)
{
	const struct phd_sampler *sampler = member->sampler;
	struct phd_thread_table *threads = &member->threads;
	pid_t pid = member->process->pid;
	struct phd_task task;

	if (threads->muted && (now_nsec >= member->muted_poll_nsec || !threads->active)) {
		member->muted_poll_nsec = now_nsec + MUTED_POLL_NSEC;
		member->mappings.outdated = true;
		threads->muted = false;
		phd_thread_table_read_names(threads);
		if (phd_process_task(member->process, pid, &task) == 0)
			phd_member_take_name(member, pid, task.name);
	} else if (sampler->mode == PHD_RATE_MODE_CPU_WIDE && now_nsec >= member->muted_poll_nsec) {
		member->mappings.outdated |= member->muted_poll_nsec;
		member->mappings.lazy |= member->muted_poll_nsec;
		member->muted_poll_nsec =
			now_nsec + CPU_WIDE_POLL_NSEC * HASH_COUNT(sampler->by_pid);
	}
	return phd_member_deliver_mappings(member, now_nsec, error);
}

static int end_gathering(struct phd_sampler *sampler, struct phd_error *error)
{
	int r;

	sampler->gathering = false;
	if (HASH_COUNT(sampler->by_pid) < 2)
		return 0;

	phd_sampler_review_first(sampler);
	r = phd_sampler_update_rate(sampler, phd_now_nsec(), error);
	follow_descendants(sampler);
	return r;
}

static int update_members(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error)
{
	bool opening = !phd_sampler_scan_children(sampler), outdated = false;
	int r = sampler->gathering && !opening ? end_gathering(sampler, error) : 0;
	uint64_t deadline_nsec = phd_sampler_deadline_nsec(sampler);

	FOR_EACH_MEMBER(member, sampler->status.members) {
		if (r >= 0 && !member->exited && phd_sampler_has_threads(sampler) &&
		    (!member->threads.incomplete ||
		     (!sampler->gathering && phd_now_nsec() < deadline_nsec)))
			r = update_threads(member, now_nsec, error);
		if (r >= 0 && !member->exited)
			r = read_proc(member, now_nsec, error);
		opening |= member->threads.incomplete && phd_sampler_has_threads(sampler);
		outdated |= member->threads.outdated;
	}
	if (r < 0)
		return r;

	phd_sampler_reap(sampler);
	if (sampler->status.opening && !opening) {
		sampler->status.opening = false;
		sampler->listener.opened(sampler->listener.records.userdata);
	}
	return outdated ? phd_sampler_reopen(sampler, now_nsec, error) : 0;
}

void phd_sampler_set_timer(struct phd_sampler *sampler, uint64_t time_nsec, uint64_t slack_nsec)
{
	uint64_t ready_nsec = phd_token_bucket_ready_nsec(&sampler->cpu_limit, LIMIT_WINDOW_NSEC);

	/* The loop runs the earliest timer first, and a queued D-Bus call is a timer at 0. */
	time_nsec = MAX(MAX(time_nsec, ready_nsec), phd_now_nsec());
	sd_event_source_set_time(sampler->timer, time_nsec / PHD_USEC);
	sd_event_source_set_time_accuracy(sampler->timer, slack_nsec / PHD_USEC);
	sd_event_source_set_enabled(sampler->timer,
				    time_nsec == UINT64_MAX ? SD_EVENT_OFF : SD_EVENT_ONESHOT);
}

/* When to poll again. Quiet threads are left to wake the loop. */
static uint64_t choose_next(struct phd_sampler *sampler, uint64_t now_nsec, uint64_t *slack_nsec)
{
	bool unfinished = sampler->status.opening;
	uint64_t check_nsec;

	sampler->polling = sampler->mode != PHD_RATE_MODE_THREADS || sampler->scan_is_due;
	if (!phd_sampler_has_threads(sampler))
		unfinished |= !phd_sampler_close_threads(sampler, false);
	FOR_EACH_MEMBER(member, phd_sampler_has_threads(sampler) ? sampler->status.members : NULL) {
		sampler->polling |= !phd_thread_table_settle(&member->threads, now_nsec,
							     sampler->idle_check.asleep);
		unfinished |= member->threads.incomplete || member->exited;
	}

	if (unfinished)
		return 0;
	check_nsec = phd_sampler_next_check_nsec(sampler, slack_nsec);
	if (!sampler->polling)
		return check_nsec;

	*slack_nsec = PHD_USEC;
	return MIN(check_nsec, phd_rate_next_read_nsec(&sampler->rate, now_nsec));
}

static int poll_once(struct phd_sampler *sampler, uint64_t *next_nsec, uint64_t *slack_nsec,
		     struct phd_error *error)
{
	uint64_t now_nsec = phd_now_nsec();
	int r = phd_sampler_drain(sampler, now_nsec, phd_sampler_deadline_nsec(sampler), error);

	/* The loop's other work comes before the rest. Only a lower rate, or muting, may let
	 * us catch up. */
	if (r == -EAGAIN) {
		r = phd_sampler_update_rate(sampler, now_nsec, error);
		choose_next(sampler, now_nsec, &(uint64_t){ 0 });
		*next_nsec = 0;
		return r;
	}

	phd_sampler_count_missed_threads(sampler, now_nsec);
	r = r ?: update_members(sampler, now_nsec, error);
	r = r ?: phd_sampler_check_idle(sampler, now_nsec, error);
	r = r ?: phd_sampler_update_rate(sampler, now_nsec, error);
	if (r < 0)
		return r;

	phd_sampler_update_stacks(sampler, now_nsec);
	*next_nsec = choose_next(sampler, now_nsec, slack_nsec);
	return r;
}

static void charge(struct phd_sampler *sampler, uint64_t cpu_nsec, uint64_t samples)
{
	cpu_nsec -= MIN(cpu_nsec, samples * LIMIT_SAMPLE_NSEC);
	phd_token_bucket_take(&sampler->cpu_limit, phd_now_nsec(), LIMIT_PARTS * cpu_nsec);
}

static int poll_within_limit(struct phd_sampler *sampler, struct phd_error *error)
{
	bool limited = sampler->options.shares_loop && !sampler->status.opening;
	/* Seldom polls are short, and reading the CPU's time would be a good part of them. */
	clockid_t clock =
		phd_rate_reads_seldom(&sampler->rate) ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
	uint64_t cpu_nsec = limited ? phd_clock_nsec(clock) : 0;
	uint64_t samples = sampler->status.samples, next_nsec = UINT64_MAX, slack_nsec = PHD_USEC;
	int r = poll_once(sampler, &next_nsec, &slack_nsec, error);

	if (limited)
		charge(sampler, phd_clock_nsec(clock) - cpu_nsec,
		       sampler->status.samples - samples);
	if (sampler->status.members)
		sampler->status.lost_forks |=
			phd_descendants_lost_any(&sampler->status.members->ancestor);
	phd_sampler_set_timer(sampler, next_nsec, slack_nsec);
	return r;
}

static void end(struct phd_sampler *sampler, int code, struct phd_error *error)
{
	if (code < 0)
		phd_sampler_mark(sampler, PHD_RECORD_END, phd_now_nsec(), NULL);
	else
		code = phd_sampler_stop(sampler, error);
	sampler->listener.ended(sampler->listener.records.userdata, code, error);
}

void phd_sampler_poll(struct phd_sampler *sampler)
{
	struct phd_error error;
	int r = 0;

	if (sampler->status.paused)
		phd_sampler_reap(sampler);
	else
		r = poll_within_limit(sampler, &error);
	if (r < 0 || (!sampler->status.members && !sampler->options.outlives_members))
		end(sampler, r, &error);
}

/* The last records of a group's member may tell of another. */
void phd_member_exit(struct phd_member *member)
{
	struct phd_error error;

	if (!member->sampler->settings.group) {
		end(member->sampler, 0, &error);
		return;
	}
	member->exited = true;
	member->exit = sd_event_source_disable_unref(member->exit);
	phd_thread_table_activate_pending(&member->threads);
	phd_sampler_set_timer(member->sampler, 0, PHD_USEC);
}
