/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/eventfd.h>
#include <utlist.h>

enum {
	/* Of entries that wait for the disk, the oldest beyond this are dropped. */
	BACKLOG_BYTES = 768 << 10,
	STOP_TIMEOUT_SEC = 10,
};

struct history_worker {
	pthread_t thread;
	int wake_main; /* an eventfd */
	sd_event_source *source;
	history_fault_handler *on_fault;
	void *userdata;
	struct history_database database; /* the thread's alone */
	struct phd_error thinning_fault;  /* likewise; empty if there is none */

	/* The lock is never held during I/O. */
	pthread_mutex_t lock;
	pthread_cond_t wake_thread;
	bool due, stopping;
	struct history_limits limits;
	struct history_entry *entries;
	struct history_query *asked, *answered;
	struct phd_error fault; /* empty if there is none */
	bool fault_is_new;
};

static void bound_backlog(struct history_entry **entries)
{
	size_t bytes = 0;

	for (const struct history_entry *entry = *entries; entry; entry = entry->next)
		bytes += entry->bytes;
	while (*entries && bytes > BACKLOG_BYTES) {
		struct history_entry *oldest = *entries;

		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list is well formed */
		DL_DELETE(*entries, oldest);
		bytes -= oldest->bytes;
		oldest->next = NULL;
		history_entries_free(oldest);
	}
}

/* The query is answered before the commit, so it sees what a full disk has no room for. */
static int transact(struct history_database *database, const struct history_entry *entries,
		    struct history_query *query, struct phd_error *error)
{
	int r = history_database_open(database, error) ?: history_database_begin(database, error);

	r = r ?: history_insert(database, entries, error);
	if (query && r >= 0)
		r = query->code = history_select(database, query, error);
	return history_database_finish(database, r, error);
}

/* Returns whether the entries are stored. */
static bool work(struct history_database *database, const struct history_entry *entries,
		 struct history_query *query, struct phd_error *fault)
{
	int r;

	if (query)
		query->code = -EAGAIN;
	r = transact(database, entries, query, fault);
	if (r == -EBADMSG && history_salvage(database, fault) == 0)
		r = transact(database, entries, query && query->code < 0 ? query : NULL, fault);

	/* What was stored earlier may yet be read. */
	if (query && query->code < 0)
		query->code = history_database_open(database, &query->error)
				      ?: history_select(database, query, &query->error);
	return r >= 0;
}

static void publish(struct history_worker *worker, struct history_query *query,
		    const struct phd_error *fault)
{
	/* A fault that has passed must still reach the log. */
	if (strcmp(fault->message, worker->fault.message) != 0 &&
	    (*fault->message || !worker->fault_is_new)) {
		worker->fault = *fault;
		worker->fault_is_new = true;
	}
	if (query)
		DL_APPEND(worker->answered, query);
	if (query || worker->fault_is_new)
		eventfd_write(worker->wake_main, 1);
}

/* Is called with the lock, and gives it up while it works. Returns whether it could write. */
static bool take_turn(struct history_worker *worker)
{
	struct history_entry *entries = PHD_TAKE(worker->entries);
	struct history_query *query = worker->asked;
	struct phd_error fault = { "" };
	bool stored;

	if (query)
		DL_DELETE(worker->asked, query);
	worker->due = worker->asked;
	worker->database.limits = worker->limits;

	pthread_mutex_unlock(&worker->lock);
	stored = work(&worker->database, entries, query, &fault);
	if (stored)
		history_entries_free(PHD_TAKE(entries));
	pthread_mutex_lock(&worker->lock);

	DL_CONCAT(entries, worker->entries);
	worker->entries = entries;
	publish(worker, query, *fault.message ? &fault : &worker->thinning_fault);
	return stored;
}

static bool interrupt_thinning(void *userdata)
{
	struct history_worker *worker = userdata;
	bool going;

	pthread_mutex_lock(&worker->lock);
	going = (!worker->due || take_turn(worker)) && !worker->stopping;
	pthread_mutex_unlock(&worker->lock);
	return going;
}

/* Is called with the lock, like take_turn(). */
static void thin(struct history_worker *worker)
{
	struct phd_error fault = { "" };

	pthread_mutex_unlock(&worker->lock);
	if (history_thin(&worker->database, interrupt_thinning, worker, &fault) == -EBADMSG)
		history_salvage(&worker->database, &fault);
	pthread_mutex_lock(&worker->lock);

	worker->thinning_fault = fault;
	if (*fault.message)
		publish(worker, NULL, &fault);
}

static void *run(void *userdata)
{
	struct history_worker *worker = userdata;
	cap_t none = cap_init();

	pthread_setname_np(pthread_self(), "history");

	/* Capabilities belong to a thread. */
	if (!none || cap_set_proc(none) < 0)
		abort();
	cap_free(none);

	pthread_mutex_lock(&worker->lock);
	while (worker->due || !worker->stopping) {
		if (!worker->due)
			pthread_cond_wait(&worker->wake_thread, &worker->lock);
		else if (take_turn(worker))
			thin(worker);
	}
	pthread_mutex_unlock(&worker->lock);
	history_database_close(&worker->database);
	return NULL;
}

static int on_wake(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct history_worker *worker = userdata;
	struct history_query *answered, *query, *next;
	struct phd_error fault;
	bool fault_is_new;

	eventfd_read(fd, &(eventfd_t){ 0 });
	pthread_mutex_lock(&worker->lock);
	answered = PHD_TAKE(worker->answered);
	fault = worker->fault;
	fault_is_new = worker->fault_is_new;
	worker->fault_is_new = false;
	pthread_mutex_unlock(&worker->lock);

	if (fault_is_new)
		worker->on_fault(worker->userdata, *fault.message ? &fault : NULL);
	DL_FOREACH_SAFE(answered, query, next)
		query->done(query);
	return 0;
}

/* Signals are for the main thread's loop. */
static int start_thread(struct history_worker *worker)
{
	pthread_attr_t attributes;
	sigset_t all;
	int r;

	/* malloc_trim() does not shorten a thread's own arena, in which answers would be built. */
	mallopt(M_ARENA_MAX, 1);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	r = pthread_attr_setsigmask_np(&attributes, &all)
		    ?: pthread_create(&worker->thread, &attributes, run, worker);
	pthread_attr_destroy(&attributes);
	return -r;
}

int history_worker_new(sd_event *loop, const char *folder, history_fault_handler *on_fault,
		       void *userdata, struct history_worker **ret, struct phd_error *error)
{
	PHD_AUTO(free) struct history_worker *worker = malloc(sizeof(*worker));
	PHD_AUTO(close) int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int r;

	if (!worker || fd < 0)
		return phd_error_set(error, -errno, "there is no history: %m");

	*worker = (struct history_worker){ .wake_main = fd,
					   .on_fault = on_fault,
					   .userdata = userdata,
					   .lock = PTHREAD_MUTEX_INITIALIZER,
					   .wake_thread = PTHREAD_COND_INITIALIZER };
	history_database_init(&worker->database, folder);
	r = sd_event_add_io(loop, &worker->source, fd, EPOLLIN, on_wake, worker);
	r = r < 0 ? r : start_thread(worker);
	if (r < 0) {
		sd_event_source_disable_unref(worker->source);
		return phd_error_set(error, r, "there is no history: %m");
	}
	PHD_TAKE_FD(fd);
	*ret = PHD_TAKE(worker);
	return 0;
}

void history_worker_free(struct history_worker *worker)
{
	struct timespec deadline;

	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->wake_thread);
	sd_event_source_disable_unref(worker->source);

	/* A thread that hangs on the disk keeps its memory. */
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += STOP_TIMEOUT_SEC;
	if (pthread_clockjoin_np(worker->thread, NULL, CLOCK_MONOTONIC, &deadline) != 0)
		return;

	on_wake(NULL, worker->wake_main, 0, worker);
	history_entries_free(worker->entries);
	close(worker->wake_main);
	free(worker);
}

void history_worker_submit(struct history_worker *worker, struct history_entry *entries,
			   struct history_query *query, struct history_limits limits)
{
	pthread_mutex_lock(&worker->lock);
	bound_backlog(&worker->entries);
	DL_CONCAT(worker->entries, entries);
	if (query)
		DL_APPEND(worker->asked, query);
	worker->limits = limits;
	worker->due = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->wake_thread);
}
