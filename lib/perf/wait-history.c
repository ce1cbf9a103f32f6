/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel counts a thread's waits, but does not say what ended them. A read or an accept ends by
 * input, and a sleep or a lock by nothing from outside. A poll may end either way. There, a wake-up
 * is a request if it came before the timeout, or if there are more than a timer would give. */
#include "perf/wait-history.h"

#include <sys/param.h>

#include "base/units.h"

/* A poll's timer is taken to be no faster than this, unless its timeouts show that it is. */
#define TIMER_PERIOD_NSEC (100 * PHD_MSEC)
/* Where timeouts cannot be read, a poll that has lasted this long shows that there is no fast
 * timer. A shorter one may have been a timer that came late. */
#define LONG_POLL_NSEC (750 * PHD_MSEC)
#define LONGEST_POLL_NSEC (3 * PHD_SEC)

/* Requests can come just as a slow timer would. But they take more CPU time than a timer with
 * nothing to do, and less than a periodic job. */
#define SLOW_POLL_NSEC (200 * PHD_MSEC)
#define REQUEST_LEAST_NSEC (350 * PHD_USEC)
#define REQUEST_MOST_NSEC (5 * PHD_MSEC)

enum {
	/* The usual wait has been found this often, and this many times as often as the other. */
	USUAL_LEAST = 3,
	USUAL_FACTOR = 3,
	/* Within this many readings, requests at random will have left a long gap. */
	LEARNING_READINGS = 80,
};

/* How many of the wake-ups came too soon for a poll that was left alone. Where the timeout has
 * changed, only the first poll's is known. */
static uint64_t count_early(const struct phd_wait_history *history,
			    const struct phd_thread_state *state, uint64_t wakeups)
{
	uint64_t least_nsec = history->timeout_nsec ?: history->longest_poll_nsec / 4 * 3, timeouts;

	if (!least_nsec)
		return 0;

	timeouts = MIN((state->time_nsec - history->before_nsec) / least_nsec,
		       (state->time_nsec - history->last_nsec) / least_nsec + 1);
	if (timeouts && state->timeout_nsec != history->timeout_nsec)
		return 0;
	return wakeups - MIN(wakeups, timeouts);
}

static bool was_request_by_cost(const struct phd_wait_history *history, uint64_t wakeups,
				uint64_t cpu_nsec)
{
	return history->last_nsec - history->first_nsec >= SLOW_POLL_NSEC && wakeups <= 2 &&
	       cpu_nsec >= REQUEST_LEAST_NSEC && cpu_nsec <= REQUEST_MOST_NSEC;
}

/* Half a period is allowed for a timer that makes up for having been late. */
static uint64_t take_timer_wakeups(struct phd_wait_history *history, uint64_t wakeups,
				   uint64_t now_nsec)
{
	uint64_t period_nsec =
		MIN(history->longest_timeout_nsec ?: TIMER_PERIOD_NSEC, TIMER_PERIOD_NSEC);
	uint64_t from_nsec = MAX(history->timer_nsec, history->last_nsec - period_nsec * 3 / 2);
	uint64_t taken = MIN(wakeups, (now_nsec - from_nsec) / period_nsec);

	history->timer_nsec = from_nsec + taken * period_nsec;
	return taken;
}

static uint64_t count_requests(struct phd_wait_history *history,
			       const struct phd_thread_state *state, uint64_t cpu_nsec)
{
	uint64_t wakeups = state->waits - MIN(state->waits, history->waits);
	enum phd_wait before = history->wait ?: state->wait;

	if (phd_wait_is_suspension(state->wait))
		return 0;
	if (before == PHD_WAIT_POLL) {
		uint64_t surplus = wakeups - take_timer_wakeups(history, wakeups, state->time_nsec);

		history->poll_wakeups = wakeups;
		wakeups = MAX(surplus, count_early(history, state, wakeups))
				  ?: was_request_by_cost(history, wakeups, cpu_nsec);
	} else if (!phd_wait_is_for_input(before) && !phd_wait_is_for_transfer(before)) {
		return 0;
	}
	return state->wait == before ? wakeups : MIN(wakeups, 1);
}

/* The time since the last reading does not count: if the whole machine was paused, the timer is
 * about to fire. */
static bool is_longest_poll(const struct phd_wait_history *history)
{
	return history->wait == PHD_WAIT_POLL && !history->timeout_nsec &&
	       history->longest_poll_nsec < LONGEST_POLL_NSEC &&
	       history->last_nsec - history->first_nsec >=
		       MAX(history->longest_poll_nsec, LONG_POLL_NSEC);
}

/* A thread that has not run may have been woken, and be waiting for a CPU. */
bool phd_wait_history_needs_reading(const struct phd_wait_history *history)
{
	return history->runnable || is_longest_poll(history);
}

uint64_t phd_wait_history_add(struct phd_wait_history *history,
			      const struct phd_thread_state *state, uint64_t cpu_nsec,
			      uint64_t now_nsec)
{
	bool first = !history->last_nsec;
	uint64_t requests;

	history->poll_wakeups = 0;
	/* For a moment after a thread has stopped running, the kernel does not name its wait. */
	history->runnable = state->wait == PHD_WAIT_NONE ||
			    (state->wait == PHD_WAIT_OTHER && history->wait != PHD_WAIT_OTHER &&
			     history->wait != PHD_WAIT_NONE && !history->runnable);
	if (history->runnable && !first)
		return 0;
	if (!first && state->waits == history->waits && state->wait == history->wait) {
		if (is_longest_poll(history))
			history->longest_poll_nsec = history->last_nsec - history->first_nsec;
		phd_wait_history_keep(history, now_nsec);
		return 0;
	}

	history->longest_timeout_nsec = MAX(history->longest_timeout_nsec, state->timeout_nsec);
	requests = first ? 0 : count_requests(history, state, cpu_nsec);

	history->readings++;
	history->wait = state->wait;
	history->waits = state->waits;
	history->timeout_nsec = state->timeout_nsec;
	history->before_nsec = history->last_nsec;
	history->first_nsec = history->last_nsec = now_nsec;
	if (state->wait)
		phd_wait_history_note(history, state->wait);
	return requests;
}

void phd_wait_history_note(struct phd_wait_history *history, enum phd_wait wait)
{
	history->recent[history->found++ % PHD_RECENT_WAITS] = wait;
}

void phd_wait_history_keep(struct phd_wait_history *history, uint64_t now_nsec)
{
	history->last_nsec = now_nsec;
	history->readings++;
}

bool phd_wait_history_is_learning(const struct phd_wait_history *history)
{
	return history->wait == PHD_WAIT_POLL && !history->timeout_nsec &&
	       !history->longest_poll_nsec && history->readings < LEARNING_READINGS;
}

static bool is_unusual(const struct phd_wait_history *history, bool has_requests)
{
	unsigned int counts[PHD_WAIT_COUNT] = { 0 }, usual = 0;

	for (size_t i = 0; i < PHD_RECENT_WAITS; i++)
		counts[history->recent[i]]++;
	for (unsigned int wait = 0; wait < PHD_WAIT_COUNT; wait++)
		if (phd_wait_is_for_input(wait) || (has_requests && wait == PHD_WAIT_LOCK))
			usual = MAX(usual, counts[wait]);

	return history->wait != PHD_WAIT_POLL && usual >= USUAL_LEAST &&
	       usual >= USUAL_FACTOR * counts[history->wait];
}

bool phd_wait_history_is_stall(const struct phd_wait_history *history, bool has_requests)
{
	return phd_wait_is_for_transfer(history->wait) || phd_wait_is_suspension(history->wait) ||
	       is_unusual(history, has_requests);
}
