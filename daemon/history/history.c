/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history/history.h"

#include <sys/random.h>
#include <utlist.h>

#include "daemon/history/recorder.h"
#include "daemon/history/worker.h"

/* What a crash can lose. The slack lets the timer share a wake-up with the samplers. */
#define FLUSH_USEC (3 * PHD_SEC / PHD_USEC)
#define FLUSH_SLACK_USEC (250 * PHD_MSEC / PHD_USEC)

enum {
	/* A flood of visits is written before the timer is due. */
	FLUSH_BYTES = 192 << 10
};

static bool is_on(const struct history *history)
{
	return history->manager->config->history_days &&
	       history->manager->config->history_megabytes;
}

/* A fault that lasts is logged once. NULL means that writing works. */
static void on_fault(void *userdata, const struct phd_error *fault)
{
	struct history *history = userdata;

	if (fault && strcmp(fault->message, history->fault.message) != 0)
		log_event(LOG_WARNING, "history", "%s", fault->message);
	history->fault = fault ? *fault : (struct phd_error){ "" };
}

static int start_worker(struct history *history, struct phd_error *error)
{
	if (state_folder_open(history->folder, error) < 0)
		return phd_error_set(error, -ENOSPC, "there is no history: %s", error->message);
	if (history->worker)
		return 0;
	return history_worker_new(history->manager->loop, history->folder->path, on_fault, history,
				  &history->worker, error);
}

static void schedule(struct history *history)
{
	if (sd_event_source_get_enabled(history->timer, NULL) <= 0) {
		sd_event_source_set_time_relative(history->timer, FLUSH_USEC);
		sd_event_source_set_enabled(history->timer, SD_EVENT_ONESHOT);
	}
	if (history->bytes > FLUSH_BYTES)
		sd_event_source_set_time(history->timer, 1);
}

/* Every write also tells the database that the visits in progress go on. So the timer runs while a
 * target is busy, and stops on an idle host. */
static int flush(struct history *history, struct history_query *query, struct phd_error *error)
{
	const struct config *config = history->manager->config;
	struct history_limits limits = { config->history_days * 24 * 3600 * 1000,
					 config->history_megabytes * 1000 * 1000 };
	struct history_entry *entries = PHD_TAKE(history->ended);
	bool exact = query && !query->after.target, busy = false;
	int r = start_worker(history, error);

	for (struct target *target = history->manager->by_serial; target;
	     target = target->by_serial.next) {
		struct history_entry *entry =
			target->recorder ? recorder_collect(target, exact) : NULL;

		if (entry)
			DL_APPEND(entries, entry);
		busy |= target->recorder && recorder_is_busy(target);
	}
	history->bytes = 0;
	sd_event_source_set_enabled(history->timer, SD_EVENT_OFF);
	if (busy)
		schedule(history);

	if (r >= 0) {
		history_worker_submit(history->worker, entries, query, limits);
		return 0;
	}
	history_entries_free(entries);
	on_fault(history, error);
	return r;
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	flush(userdata, NULL, &(struct phd_error){ "" });
	return 0;
}

static void make_timer(struct history *history)
{
	sd_id128_get_boot(&history->boot);
	if (getrandom(&history->run, sizeof(history->run), GRND_INSECURE) < 0 ||
	    sd_event_add_time(history->manager->loop, &history->timer, CLOCK_MONOTONIC, UINT64_MAX,
			      FLUSH_SLACK_USEC, on_timer, history) < 0)
		log_event(LOG_WARNING, "history", "there is no history: out of memory");
}

void history_configure(struct history *history)
{
	if (is_on(history) && !history->timer)
		make_timer(history);

	for (struct target *target = history->manager->by_serial; target && history->timer;
	     target = target->by_serial.next) {
		if (is_on(history) && !target->recorder)
			recorder_start(target, history->boot, history->run);
		else if (!is_on(history) && target->recorder)
			recorder_stop(target);
	}

	if (is_on(history) && history->timer)
		on_timer(NULL, 0, history);
	else
		history_release(history);
}

void history_release(struct history *history)
{
	if (history->timer && is_on(history))
		on_timer(NULL, 0, history);
	if (history->worker)
		history_worker_free(PHD_TAKE(history->worker));
	history_entries_free(PHD_TAKE(history->ended));
	history->timer = sd_event_source_disable_unref(history->timer);
}

void history_on_target_event(void *userdata, struct target *target,
			     const struct target_event *event)
{
	struct history *history = userdata;
	struct history_entry *last;
	size_t before;

	if (event->kind == TARGET_ADDED && history->timer && !target->recorder)
		recorder_start(target, history->boot, history->run);
	if (!target->recorder)
		return;

	before = recorder_bytes(target);
	last = recorder_take_event(target, event);
	history->bytes += recorder_bytes(target) + (last ? last->bytes : 0) - before;
	if (last)
		DL_APPEND(history->ended, last);
	if (event->kind == TARGET_ENDED)
		recorder_stop(target);
	if (last || (event->kind != TARGET_ENDED && event->kind != TARGET_JOINED))
		schedule(history);
}

int history_ask(struct history *history, struct history_query *query, struct phd_error *error)
{
	if (!history->timer)
		return phd_error_set(error, -EOPNOTSUPP,
				     "history is turned off; see history-days in phased.conf(5)");
	return flush(history, query, error);
}
