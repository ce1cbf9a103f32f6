/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/threads.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <utlist.h>

#include "source/refusal.h"

/* A disabled group would not tell of forks, so an unwanted one gets a period that never ends. */
#define NEVER (UINT64_C(1) << 50)

enum {
	FEW_THREADS = 64,
	/* However many threads a process starts, the sampler must still be able to answer calls. */
	SPARE_DESCRIPTORS = 32
};

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare the variable */
#define FOR_EACH_THREAD(thread, threads) \
	for (struct phd_thread *thread = (threads)->list; (thread); (thread) = (thread)->next)
#define FOR_EACH_TAP(tap, thread)                                                                \
	for (struct phd_tap *tap = (thread)->taps; (tap) < (thread)->taps + (thread)->tap_count; \
	     (tap)++)

/* NOLINTEND(bugprone-macro-parentheses) */

static void thread_free(struct phd_thread *thread)
{
	FOR_EACH_TAP(tap, thread) {
		sd_event_source_disable_unref(tap->readable);
		phd_group_close(&tap->group);
	}
	free(thread);
}
PHD_DEFINE_AUTO(struct phd_thread *, thread_free)

static struct phd_thread *find(const struct phd_threads *threads, pid_t tid)
{
	struct phd_thread *thread;

	HASH_FIND(hh, threads->table, &tid, sizeof(tid), thread);
	return thread;
}

static int enter(struct phd_thread *thread, pid_t tid)
{
	thread->tid = tid;
	HASH_ADD(hh, thread->threads->table, tid, sizeof(tid), thread);
	thread->gone = !thread->hh.tbl;
	thread->threads->changed = true;
	return thread->gone ? -ENOMEM : 0;
}

void phd_threads_exit(struct phd_thread *thread)
{
	if (!thread->gone)
		HASH_DEL(thread->threads->table, thread);
	thread->gone = thread->threads->changed = true;
}

static void close_thread(struct phd_thread *thread)
{
	struct phd_threads *threads = thread->threads;

	phd_threads_exit(thread);
	DL_DELETE(threads->list, thread);
	if (threads->quota)
		threads->quota->used--;
	thread_free(thread);
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct phd_thread *thread = userdata;

	if (events & EPOLLHUP)
		phd_threads_exit(thread);
	thread->threads->wake(thread->threads->userdata);
	return 0;
}

static void choose(struct phd_thread *thread, const char *name)
{
	bool chosen = fnmatch(thread->threads->pattern, name, 0) == 0;

	if (chosen == thread->chosen)
		return;

	thread->chosen = chosen;
	FOR_EACH_TAP(tap, thread) {
		phd_group_set_period(&tap->group, chosen ? thread->threads->options.period : NEVER);
		tap->group.stale = true;
	}
}

static int open_taps(struct phd_thread *thread, int *failed)
{
	const struct phd_threads *threads = thread->threads;
	int r = 0;

	while (r >= 0 && thread->tap_count < threads->plan->core_count) {
		struct phd_tap *tap = &thread->taps[thread->tap_count];

		r = phd_group_open(&tap->group, threads->plan, thread->tap_count, thread->tid,
				   &threads->options, failed);
		if (r < 0)
			return r;

		tap->thread = thread;
		thread->tap_count++;
		if (tap->group.fds[tap->group.fd_count - 1] >= getdtablesize() - SPARE_DESCRIPTORS)
			return -EMFILE;
		r = sd_event_add_io(threads->loop, &tap->readable, tap->group.fds[0], EPOLLIN,
				    on_readable, thread);
		if (r >= 0)
			r = sd_event_source_set_enabled(tap->readable, SD_EVENT_OFF);
	}
	return r;
}

/* Returns -ESRCH, with no message, for a thread that is not or no longer there. */
static int open_thread(struct phd_threads *threads, pid_t tid, struct phd_error *error)
{
	PHD_AUTO(thread_free)
	struct phd_thread *thread =
		calloc(1, sizeof(*thread) + threads->plan->core_count * sizeof(*thread->taps));
	const struct phd_process *process = threads->process;
	int failed = PHD_GROUP_CLOCK, r, found;
	struct phd_task task;
	bool allowed;

	if (!thread)
		return phd_error_set(error, -ENOMEM, "%m");
	if (threads->quota && threads->quota->used >= threads->quota->most)
		return phd_error_set(error, -EDQUOT,
				     "cannot sample PID %d: its user is at the limit of %" PRIu64
				     " threads; detach something, or raise user-threads",
				     process->pid, threads->quota->most);

	*thread = (struct phd_thread){
		.threads = threads, .tid = tid, .chosen = true, .listed = true
	};
	r = open_taps(thread, &failed);

	/* Checked after the open, when neither a reused id nor a setuid exec can slip between: the
	 * kernel closes our events on the latter. */
	allowed = threads->owner == PHD_ANYONE || phd_process_belongs(process, tid, threads->owner);
	if (r >= 0 && allowed)
		FOR_EACH_TAP(tap, thread)
			phd_group_enable(&tap->group);

	/* From here on a new name comes as a record. */
	found = phd_process_task(process, tid, &task);
	if (r == -ESRCH || found == -ESRCH || (found == 0 && task.exiting))
		return -ESRCH;
	if (r < 0 || found < 0)
		return phd_refusal_explain(r ?: found, failed, process, error);
	if (!allowed)
		return phd_refusal_explain(-EACCES, PHD_GROUP_CLOCK, process, error);

	choose(thread, task.name);
	if (enter(thread, tid) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	DL_APPEND(threads->list, thread);
	if (threads->quota)
		threads->quota->used++;
	PHD_TAKE(thread);
	return 0;
}

static int visit_thread(void *userdata, pid_t tid)
{
	struct phd_threads *threads = userdata;
	struct phd_thread *thread = find(threads, tid);
	int r = thread ? 0 : open_thread(threads, tid, &threads->refusal);

	if (thread)
		thread->listed = true;
	if (tid == threads->process->pid)
		threads->leaderless = r == -ESRCH;
	if (r < 0 && r != -ESRCH) {
		threads->refused++;
		threads->refusal_code = r;
	}
	return 0;
}

/* A thread that was opened during the scan may have started another before that, so the next tidy
 * counts them again. */
static void scan(struct phd_threads *threads)
{
	int r;

	threads->refused = 0;
	threads->unsure = false;
	FOR_EACH_THREAD(thread, threads)
		thread->listed = false;

	r = phd_process_each_thread(threads->process, visit_thread, threads);
	if (r < 0 && r != -ESRCH) {
		threads->refused++;
		threads->refusal_code = phd_refusal_explain(r, PHD_GROUP_CLOCK, threads->process,
							    &threads->refusal);
	}

	/* A listing can skip threads while others exit. Only a hang-up is proof. */
	FOR_EACH_THREAD(thread, threads)
		if (!thread->listed && !thread->gone)
			sd_event_source_set_enabled(thread->taps[0].readable, SD_EVENT_ONESHOT);
}

int phd_threads_open(struct phd_threads *threads, struct phd_error *error)
{
	scan(threads);
	if (!threads->refused)
		return 0;

	phd_threads_close(threads);
	return phd_error_set(error, threads->refusal_code, "%s", threads->refusal.message);
}

void phd_threads_close(struct phd_threads *threads)
{
	while (threads->list)
		close_thread(threads->list);
}

void phd_threads_add(struct phd_threads *threads, pid_t tid)
{
	threads->changed = true;
	visit_thread(threads, tid);
}

void phd_threads_rename(struct phd_threads *threads, pid_t tid, const char *name)
{
	struct phd_thread *thread = find(threads, tid);

	if (thread)
		choose(thread, name);
}

/* An exec ends the other threads, and gives the caller the id of the main one. */
void phd_threads_exec(struct phd_thread *thread, const char *name)
{
	struct phd_threads *threads = thread->threads;
	struct phd_thread *main_thread = find(threads, threads->process->pid);

	if (main_thread == thread)
		return;
	if (main_thread)
		phd_threads_exit(main_thread);
	phd_threads_exit(thread);
	enter(thread, threads->process->pid);
	choose(thread, name);
	threads->leaderless = false;
}

static bool has_records(struct phd_thread *thread)
{
	FOR_EACH_TAP(tap, thread)
		if (phd_buffer_refresh(&tap->group.buffer))
			return true;
	return false;
}

bool phd_threads_tidy(struct phd_threads *threads)
{
	struct phd_thread *thread, *next;
	bool emptied;

	if (!threads->changed && !threads->unsure && threads->table)
		return false;

	DL_FOREACH_SAFE(threads->list, thread, next)
		if (thread->gone && !has_records(thread))
			close_thread(thread);

	/* What a thread wrote last may explain the others, so that comes first. */
	threads->changed = false;
	FOR_EACH_THREAD(unread, threads)
		threads->changed |= unread->gone;
	if (threads->changed)
		return false;

	emptied = !threads->list;
	if (threads->unsure || emptied ||
	    phd_process_thread_count(threads->process) !=
		    HASH_COUNT(threads->table) + threads->leaderless + threads->refused)
		scan(threads);
	return emptied && find(threads, threads->process->pid);
}

struct phd_tap *phd_threads_pending(struct phd_threads *threads)
{
	struct phd_tap *first = NULL;

	FOR_EACH_THREAD(thread, threads) {
		FOR_EACH_TAP(tap, thread) {
			if (phd_buffer_refresh(&tap->group.buffer)) {
				tap->next_pending = first;
				first = tap;
			}
		}
	}
	return first;
}

bool phd_threads_listen(struct phd_threads *threads)
{
	bool listening = threads->table && !threads->changed;

	FOR_EACH_THREAD(thread, threads)
		FOR_EACH_TAP(tap, thread)
			listening &=
				sd_event_source_set_enabled(tap->readable, SD_EVENT_ONESHOT) >= 0;

	/* Adding a perf descriptor to epoll polls it, and that uses up its readiness. */
	return listening && !phd_threads_pending(threads);
}

void phd_threads_set_period(struct phd_threads *threads, uint64_t period)
{
	threads->options.period = period;
	FOR_EACH_THREAD(thread, threads)
		FOR_EACH_TAP(tap, thread)
			if (thread->chosen)
				phd_group_set_period(&tap->group, period);
}

struct phd_survey phd_threads_survey(struct phd_threads *threads, bool thorough)
{
	struct phd_survey survey = { 0 };

	thorough |= HASH_COUNT(threads->table) <= FEW_THREADS;
	FOR_EACH_THREAD(thread, threads) {
		struct phd_usage usage = { 0 };
		struct phd_task task;

		if (!thread->chosen || !(thorough || thread->sampled))
			continue;

		FOR_EACH_TAP(tap, thread)
			phd_group_add_usage(&tap->group, &usage);
		if (usage.enabled_nsec > survey.most.enabled_nsec)
			survey.most = usage;

		/* One that waits for a CPU stays in the survey until it stops waiting. */
		thread->sampled = (thread->sampled || usage.enabled_nsec) &&
				  phd_process_task(threads->process, thread->tid, &task) == 0 &&
				  task.runnable;
		survey.runnable |= thread->sampled;
	}
	return survey;
}

unsigned int phd_threads_count_chosen(const struct phd_threads *threads)
{
	unsigned int count = 0;

	FOR_EACH_THREAD(thread, threads)
		count += thread->chosen && !thread->gone;
	return count;
}
