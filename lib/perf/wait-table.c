/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/wait-table.h"

#include <fnmatch.h>
#include <sys/param.h>

#include "base/units.h"
#include "proc/privilege.h"

/* A thread that has run this lately is read first, and its wait may be what holds the work up. */
#define RECENT_NSEC PHD_SEC
#define SOCKET_RECHECK_NSEC (10 * PHD_SEC)

enum {
	THREADS_MAX = 64,
	/* In one survey. The processes that this leaves out are read in the next. */
	READS_MAX = 128,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define FOR_EACH_WAITING(thread, table)                                  \
	for (struct phd_waiting_thread *thread = (table)->threads.items; \
	     (thread) && (thread) < (table)->threads.items + (table)->threads.count; (thread)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void phd_wait_table_release(struct phd_wait_table *table)
{
	free(table->threads.items);
	*table = (struct phd_wait_table){ 0 };
}

/* A new thread takes the place of one that is gone or, if there is no room, of the least active.
 * NULL if memory has run out. */
static struct phd_waiting_thread *get_thread(struct phd_wait_table *table, pid_t tid)
{
	const struct phd_waiting_thread added = { .tid = tid, .active_nsec = 1 };
	struct phd_waiting_thread *least = NULL;

	FOR_EACH_WAITING(thread, table) {
		if (thread->tid == tid)
			return thread;
		if (!least || thread->active_nsec < least->active_nsec)
			least = thread;
	}
	if (least && (!least->tid || table->threads.count == THREADS_MAX)) {
		*least = added;
		return least;
	}
	return PHD_LIST_APPEND(&table->threads, added) < 0 ? NULL : PHD_LIST_LAST(&table->threads);
}

static bool is_full(const struct phd_wait_table *table)
{
	FOR_EACH_WAITING(thread, table)
		if (!thread->tid)
			return false;
	return table->threads.count == THREADS_MAX;
}

static int add_listed(void *table, pid_t tid)
{
	return !is_full(table) && get_thread(table, tid) ? 0 : -ENOSPC;
}

static void find_threads(struct phd_wait_table *table, const struct phd_process *process)
{
	unsigned int count = phd_process_thread_count(process);

	if (count != table->listed && !is_full(table) && (count <= THREADS_MAX || !table->listed))
		phd_process_each_thread(process, add_listed, table);
	table->listed = count;
}

static void take_samples(struct phd_wait_table *table)
{
	for (unsigned int i = 0; i < MIN(table->sample_count, PHD_WAIT_TABLE_SAMPLES); i++) {
		struct phd_waiting_thread *thread = get_thread(table, table->samples[i]);

		if (thread) {
			thread->sampled = true;
			thread->active_nsec = table->sample_nsec;
		}
	}
	table->sample_count = 0;
}

void phd_wait_table_learn(struct phd_wait_table *table, const struct phd_process *process)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_INSPECT);
	pid_t tid = table->samples[(table->sample_count - 1) % PHD_WAIT_TABLE_SAMPLES];
	enum phd_wait wait = phd_thread_wait(process, tid);
	struct phd_waiting_thread *thread = wait == PHD_WAIT_OTHER ? NULL : get_thread(table, tid);

	if (thread) {
		thread->active_nsec = table->sample_nsec;
		phd_wait_history_note(&thread->history, wait);
	}
}

static int watches_socket(struct phd_wait_table *table, const struct phd_process *process,
			  uint64_t now_nsec)
{
	if (table->watches_socket <= 0 && now_nsec >= table->socket_nsec) {
		table->watches_socket = phd_process_watches_socket(process);
		table->socket_nsec = now_nsec + SOCKET_RECHECK_NSEC;
	}
	return table->watches_socket;
}

static void read_state(struct phd_wait_table *table, struct phd_waiting_thread *thread,
		       const struct phd_process *process, uint64_t cpu_nsec,
		       struct phd_survey *survey)
{
	struct phd_wait_history *history = &thread->history;
	uint64_t now_nsec = survey->now_nsec, requests;
	struct phd_thread_state state;

	if (phd_thread_state_read(process, thread->tid, &state) < 0) {
		*thread = (struct phd_waiting_thread){ 0 };
		table->listed = UINT_MAX;
		return;
	}
	if (state.wait == PHD_WAIT_POLL)
		state.timeout_nsec = phd_thread_timeout_nsec(process, thread->tid);

	/* In a process that follows itself, the one that asks runs only because it is asking. */
	thread->chosen = thread->tid != gettid() && fnmatch(survey->pattern, state.name, 0) == 0;
	requests = phd_wait_history_add(history, &state, cpu_nsec, now_nsec);
	if (history->first_nsec == now_nsec && state.wait) {
		thread->was_active = thread->active_nsec + RECENT_NSEC > now_nsec;
		thread->was_sampled = thread->sampled && thread->was_active;
		thread->sampled = false;
	}

	/* A server's helpers have timers that vary, but no clients. */
	if (requests && state.epoll && !state.timeout_nsec &&
	    !watches_socket(table, process, now_nsec))
		requests = 0;
	if (!thread->chosen)
		return;
	survey->requests += requests;
	survey->poll_wakeups += history->poll_wakeups;
}

static void read_thread(struct phd_wait_table *table, struct phd_waiting_thread *thread,
			const struct phd_process *process, struct phd_survey *survey)
{
	struct phd_schedstat counts;
	uint64_t used_nsec;

	phd_process_schedstat(process, thread->tid, &counts);
	used_nsec = counts.cpu_nsec - MIN(counts.cpu_nsec, thread->cpu_nsec);
	if (used_nsec && thread->read_nsec) {
		table->unexplained_nsec -= (int64_t)used_nsec;
		survey->chosen_cpu_nsec += thread->chosen ? used_nsec : 0;
		thread->active_nsec = MAX(thread->active_nsec, thread->history.last_nsec);
	}
	thread->cpu_nsec = counts.cpu_nsec;
	thread->read_nsec = survey->now_nsec;
	survey->reads++;

	if (used_nsec || !counts.cpu_nsec || phd_wait_history_needs_reading(&thread->history))
		read_state(table, thread, process, used_nsec, survey);
	else
		phd_wait_history_keep(&thread->history, survey->now_nsec);
}

/* Once the threads that were read account for the process's CPU time, no other has run. */
static void read_threads(struct phd_wait_table *table, const struct phd_process *process,
			 struct phd_survey *survey)
{
	FOR_EACH_WAITING(thread, table) {
		bool recent = thread->active_nsec + RECENT_NSEC > survey->now_nsec;

		if (thread->tid &&
		    (!thread->read_nsec || phd_wait_history_needs_reading(&thread->history) ||
		     (recent && table->unexplained_nsec > 0)))
			read_thread(table, thread, process, survey);
	}
	FOR_EACH_WAITING(thread, table) {
		if (!thread->tid || thread->read_nsec == survey->now_nsec)
			continue;
		if (table->unexplained_nsec > 0)
			read_thread(table, thread, process, survey);
		else
			phd_wait_history_keep(&thread->history, survey->now_nsec);
	}
	table->unexplained_nsec = 0;
}

/* A saturated server is never found between requests. But if it has an event loop, and no thread
 * is there, its clients are being kept waiting. */
static bool has_left_event_loop(struct phd_wait_table *table, const struct phd_process *process,
				uint64_t now_nsec)
{
	FOR_EACH_WAITING(thread, table)
		if (thread->history.wait == PHD_WAIT_POLL)
			return false;
	return table->listed <= THREADS_MAX && watches_socket(table, process, now_nsec) > 0;
}

static bool is_blocked(struct phd_wait_table *table, const struct phd_waiting_thread *thread,
		       const struct phd_process *process, const struct phd_survey *survey)
{
	const struct phd_wait_history *history = &thread->history;

	if (!thread->was_active || history->runnable || history->first_nsec < survey->since_nsec ||
	    history->wait == PHD_WAIT_OTHER)
		return false;
	return phd_wait_history_is_stall(history, survey->has_requests) ||
	       (thread->was_sampled && has_left_event_loop(table, process, survey->now_nsec));
}

/* The others have probably been waiting for the first, or for one that does not wait for a lock. */
static bool explains_more(const struct phd_wait_history *history, const struct phd_survey *survey)
{
	if (!survey->wait || history->first_nsec != survey->wait_nsec)
		return !survey->wait || history->first_nsec < survey->wait_nsec;
	return history->wait < survey->wait;
}

void phd_wait_table_read(struct phd_wait_table *table, const struct phd_process *process,
			 uint64_t cpu_nsec, struct phd_survey *survey)
{
	uint64_t used_nsec = cpu_nsec - MIN(cpu_nsec, table->cpu_nsec);
	bool sampled = table->sample_count && table->sample_nsec + RECENT_NSEC > survey->now_nsec;

	table->cpu_nsec += used_nsec;
	table->unexplained_nsec += (int64_t)used_nsec;
	if (survey->reads >= READS_MAX && !sampled)
		return;

	if (table->unexplained_nsec > 0 || !table->listed)
		find_threads(table, process);
	take_samples(table);
	read_threads(table, process, survey);

	FOR_EACH_WAITING(thread, table) {
		if (!thread->chosen)
			continue;
		survey->runnable |= thread->history.runnable;
		survey->listening |= phd_wait_is_for_input(thread->history.wait);
		survey->learning |= phd_wait_history_is_learning(&thread->history);
		if (is_blocked(table, thread, process, survey) &&
		    explains_more(&thread->history, survey)) {
			survey->wait = thread->history.wait;
			survey->wait_nsec = thread->history.first_nsec;
		}
	}
}
