/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/thread-table.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#include "perf/open-error.h"
#include "proc/clock.h"

/* In a process that works on, a thread may wait this long for its next turn. */
#define QUIET_NSEC (2 * PHD_SEC)

#define BUSY_WINDOW_NSEC (250 * PHD_MSEC)

/* A thread can rename itself or map code millions of times a second, which would crowd its samples
 * out of the ring. It is then muted, for twice as long each time. */
#define MUTE_LEAST_NSEC PHD_SEC
#define MUTE_MOST_NSEC (64 * PHD_SEC)

enum {
	FEW_THREADS = 64,
	/* Within that window */
	SIDE_BAND_MAX = 256,
	/* Within that window. Reopening a thread costs about as much as this many wake-ups. */
	BUSY_SAMPLES = 16,
	/* In a quota, for the memory that PAPI keeps for each */
	PAPI_THREAD_WEIGHT = 8,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare the variable */
#define FOR_EACH_THREAD(thread, threads) \
	for (struct phd_thread *thread = (threads)->list; (thread); (thread) = (thread)->next)
#define FOR_EACH_ACTIVE(thread, threads)                              \
	for (struct phd_thread *thread = (threads)->active; (thread); \
	     (thread) = (thread)->next_active)
/* NOLINTEND(bugprone-macro-parentheses) */

struct phd_thread *phd_thread_table_find(const struct phd_thread_table *threads, pid_t tid)
{
	struct phd_thread *thread;

	HASH_FIND(hh, threads->table, &tid, sizeof(tid), thread);
	return thread;
}

static void activate(struct phd_thread *thread)
{
	if (!thread->prev_active)
		DL_PREPEND2(thread->threads->active, thread, prev_active, next_active);
}

static void deactivate(struct phd_thread *thread)
{
	if (thread->prev_active)
		DL_DELETE2(thread->threads->active, thread, prev_active, next_active);
	thread->prev_active = NULL;
}

void phd_thread_table_exit(struct phd_thread *thread)
{
	if (!thread->gone)
		HASH_DEL(thread->threads->table, thread);
	thread->gone = thread->threads->changed = true;
	activate(thread);
}

/* A thread that finds no room counts as gone, and the next scan opens it again. */
static void enter(struct phd_thread *thread, pid_t tid)
{
	thread->tid = tid;
	HASH_ADD(hh, thread->threads->table, tid, sizeof(tid), thread);
	thread->gone = !thread->hh.tbl;
	thread->threads->changed = true;
	if (thread->gone)
		activate(thread);
}

static unsigned int weight(const struct phd_thread_table *threads)
{
	return threads->context.event_set->polled ? PAPI_THREAD_WEIGHT : 1;
}

static void admit(struct phd_thread_table *threads, struct phd_thread *thread)
{
	thread->threads = threads;
	DL_APPEND(threads->list, thread);
	if (threads->quota)
		threads->quota->used += weight(threads);
	enter(thread, thread->tid);
}

static void close_thread(struct phd_thread *thread)
{
	struct phd_thread_table *threads = thread->threads;

	phd_thread_table_exit(thread);
	deactivate(thread);
	DL_DELETE(threads->list, thread);
	if (threads->quota)
		threads->quota->used -= weight(threads);
	phd_thread_free(thread);
}

static void on_notify(struct phd_thread *thread, bool gone)
{
	if (gone)
		phd_thread_table_exit(thread);
	activate(thread);
	/* The kernel also wakes us for each half of a ring that it writes, however much was read.
	 */
	if (!thread->busy || gone || phd_thread_ring_is_filling(thread))
		thread->threads->wake(thread->threads->userdata);
}

static int open_thread(struct phd_thread_table *threads, pid_t tid, struct phd_error *error)
{
	struct phd_thread *thread;
	int r;

	if (threads->quota && threads->quota->used + weight(threads) > threads->quota->most)
		return phd_error_set(error, -EDQUOT,
				     "cannot sample PID %d: its user is at the limit of %" PRIu64
				     " threads; detach something, or raise %s",
				     threads->context.process->pid, threads->quota->most,
				     threads->quota->limit);

	while ((r = phd_thread_open(&threads->context, tid, false, 0, NULL, &thread, error)) ==
	       -ERESTART)
		threads->outdated = true;
	if (r >= 0)
		admit(threads, thread);
	return r;
}

void phd_thread_table_add(struct phd_thread_table *threads, pid_t tid)
{
	int r = phd_thread_table_find(threads, tid)
			? 0
			: open_thread(threads, tid, &threads->open_error);

	threads->changed |= r < 0;
	if (r == -ESRCH && tid != threads->context.process->pid)
		threads->churn_nsec = phd_now_nsec();
	if (tid == threads->context.process->pid)
		threads->leaderless = r == -ESRCH;
	if (r < 0 && r != -ESRCH) {
		threads->refused++;
		threads->open_error_code = r;
	}
}

/* A slice opens at least one thread, however long the listing has taken. */
static int visit_thread(void *userdata, pid_t tid)
{
	struct phd_thread_table *threads = userdata;
	unsigned int before = HASH_COUNT(threads->table);

	phd_thread_table_add(threads, tid);
	threads->incomplete = HASH_COUNT(threads->table) > before && threads->slice_nsec &&
			      phd_now_nsec() > threads->deadline_nsec;
	return threads->incomplete ? -EAGAIN : 0;
}

/* A thread that was opened during the scan may have started another before that, so the next update
 * counts them again. */
static void scan(struct phd_thread_table *threads)
{
	const struct phd_process *process = threads->context.process;
	int r;

	threads->context.notify = on_notify;
	threads->refused = 0;
	threads->incomplete = threads->unopened = false;
	threads->deadline_nsec = phd_now_nsec() + threads->slice_nsec;
	r = phd_process_each_thread(process, visit_thread, threads);
	if (r < 0 && r != -ESRCH && r != -EAGAIN) {
		threads->refused++;
		threads->open_error_code = phd_open_error_explain(r, PHD_EVENT_GROUP_CLOCK, process,
								  &threads->open_error);
	}
}

int phd_thread_table_open(struct phd_thread_table *threads, struct phd_error *error)
{
	scan(threads);
	if (!threads->refused)
		return 0;

	phd_thread_table_close(threads);
	return phd_error_set(error, threads->open_error_code, "%s", threads->open_error.message);
}

bool phd_thread_table_close_until(struct phd_thread_table *threads, uint64_t deadline_nsec)
{
	while (threads->list && (deadline_nsec == UINT64_MAX || phd_now_nsec() < deadline_nsec))
		close_thread(threads->list);
	threads->outdated = false;
	return !threads->list;
}

void phd_thread_table_close(struct phd_thread_table *threads)
{
	phd_thread_table_close_until(threads, UINT64_MAX);
}

void phd_thread_table_rename(struct phd_thread_table *threads, pid_t tid, const char *name)
{
	struct phd_thread *thread = phd_thread_table_find(threads, tid);

	if (thread)
		phd_thread_rename(thread, name);
}

void phd_thread_table_read_names(struct phd_thread_table *threads)
{
	struct phd_task task;

	if (strcmp(threads->context.pattern, "*") == 0)
		return;
	FOR_EACH_THREAD(thread, threads)
		if (!thread->gone &&
		    phd_process_task(threads->context.process, thread->tid, &task) == 0)
			phd_thread_rename(thread, task.name);
}

/* An exec ends the other threads, and gives the caller the id of the main one. */
void phd_thread_table_exec(struct phd_thread *thread, const char *name)
{
	struct phd_thread_table *threads = thread->threads;
	struct phd_thread *main_thread =
		phd_thread_table_find(threads, threads->context.process->pid);

	if (main_thread == thread || thread->replaced)
		return;
	if (main_thread)
		phd_thread_table_exit(main_thread);
	phd_thread_table_exit(thread);
	enter(thread, threads->context.process->pid);
	phd_thread_rename(thread, name);
	threads->leaderless = false;
}

bool phd_thread_table_update(struct phd_thread_table *threads)
{
	const struct phd_process *process = threads->context.process;
	struct phd_thread *thread, *next;
	bool emptied, unread = false;

	/* No record tells of the exit of a thread that was refused. */
	if (!threads->changed && !threads->incomplete && !threads->refused && threads->table)
		return false;

	DL_FOREACH_SAFE2(threads->active, thread, next, next_active) {
		if (thread->gone && phd_thread_has_records(thread))
			unread = true;
		else if (thread->gone)
			close_thread(thread);
	}

	/* A thread's last records may explain what became of the others, so they are read first. */
	threads->changed = unread;
	if (unread)
		return false;

	emptied = !threads->list && !threads->unopened;
	if (threads->incomplete || emptied ||
	    phd_process_thread_count(process) !=
		    HASH_COUNT(threads->table) + threads->leaderless + threads->refused)
		scan(threads);
	return emptied && phd_thread_table_find(threads, process->pid);
}

bool phd_thread_table_activate_pending(struct phd_thread_table *threads)
{
	bool found = false;

	FOR_EACH_THREAD(thread, threads) {
		if (!thread->prev_active && phd_thread_has_records(thread)) {
			activate(thread);
			found = true;
		}
	}
	return found;
}

static void reset_counts(struct phd_thread *thread)
{
	thread->samples = 0;
	memset(thread->side_band, 0, sizeof(thread->side_band));
}

static void note_read(struct phd_thread *thread, uint64_t now_nsec)
{
	if (thread->read_nsec / BUSY_WINDOW_NSEC != now_nsec / BUSY_WINDOW_NSEC)
		reset_counts(thread);
	thread->read_nsec = now_nsec;
}

void phd_thread_table_list_pending(struct phd_thread_table *threads, uint64_t now_nsec,
				   struct phd_event_group **pending)
{
	FOR_EACH_ACTIVE(thread, threads)
		FOR_EACH_GROUP(entry, thread)
			if (phd_event_group_refresh(&entry->group, pending))
				note_read(thread, now_nsec);
}

/* The new groups start before the old ones stop, so that no fork or exec falls between. */
static void reopen(struct phd_thread *old, bool busy, unsigned int muted)
{
	struct phd_thread *thread;
	int r;

	reset_counts(old);
	r = phd_thread_open(old->context, old->tid, busy, muted, old->papi, &thread, NULL);
	old->threads->outdated |= r == -ERESTART;
	if (r < 0)
		return;

	phd_thread_enable(old, false);
	old->replaced = true;
	phd_thread_table_exit(old);

	thread->sampled = old->sampled;
	thread->read_nsec = old->read_nsec;
	thread->mute_nsec = old->mute_nsec;
	thread->unmute_nsec = old->unmute_nsec;
	admit(old->threads, thread);
	if (busy)
		activate(thread);
}

/* Returns false if there is nothing to mute. */
static bool mute_floods(struct phd_thread *thread, uint64_t now_nsec)
{
	unsigned int floods = 0;

	for (unsigned int band = 0; band < PHD_SIDE_BANDS; band++)
		floods |= (thread->side_band[band] >= SIDE_BAND_MAX) << band;
	if (!floods)
		return false;

	thread->mute_nsec = MIN(MAX(2 * thread->mute_nsec, MUTE_LEAST_NSEC), MUTE_MOST_NSEC);
	thread->unmute_nsec = now_nsec + thread->mute_nsec;
	reopen(thread, true, thread->muted | floods);
	return true;
}

static void settle(struct phd_thread *thread, bool quiet, uint64_t now_nsec)
{
	thread->threads->muted |= thread->muted;
	phd_thread_apply_period(thread);
	if (mute_floods(thread, now_nsec))
		return;
	if (thread->busy ? quiet : thread->samples >= BUSY_SAMPLES)
		reopen(thread, !thread->busy, 0);
	else if (thread->groups[0].group.registers != thread->context->options.registers)
		reopen(thread, thread->busy, thread->muted);
	else if (thread->muted && now_nsec >= thread->unmute_nsec)
		reopen(thread, thread->busy, 0);
	else if ((quiet || thread->busy) && phd_thread_listen(thread))
		deactivate(thread);
}

bool phd_thread_table_settle(struct phd_thread_table *threads, uint64_t now_nsec, bool asleep)
{
	struct phd_thread *thread, *next;
	bool silent = true;

	FOR_EACH_ACTIVE(active, threads)
		silent &= !active->busy && active->read_nsec < now_nsec;

	DL_FOREACH_SAFE2(threads->active, thread, next, next_active)
		if (!thread->gone)
			settle(thread,
			       asleep || silent || now_nsec > thread->read_nsec + QUIET_NSEC,
			       now_nsec);
	return threads->table && !threads->active && !threads->changed && !threads->incomplete;
}

void phd_thread_table_set_period(struct phd_thread_table *threads, uint64_t period, bool at_once)
{
	if (period == threads->context.options.period)
		return;

	threads->context.options.period = period;
	if (at_once && HASH_COUNT(threads->table) <= FEW_THREADS)
		FOR_EACH_THREAD(thread, threads)
			phd_thread_apply_period(thread);
}

void phd_thread_table_read_usage(struct phd_thread_table *threads, bool all, struct phd_usage *most)
{
	all |= HASH_COUNT(threads->table) <= FEW_THREADS;
	FOR_EACH_THREAD(thread, threads) {
		struct phd_usage usage = { 0 };

		if (!thread->chosen || !(all || thread->sampled))
			continue;

		FOR_EACH_GROUP(entry, thread)
			phd_event_group_add_usage(&entry->group, &usage);
		if (usage.enabled_nsec > most->enabled_nsec)
			*most = usage;
		thread->sampled = usage.enabled_nsec;
	}
}

unsigned int phd_thread_table_count_chosen(const struct phd_thread_table *threads)
{
	unsigned int count = 0;

	FOR_EACH_THREAD(thread, threads)
		count += thread->chosen && !thread->gone;
	return count;
}
