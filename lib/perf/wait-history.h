/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the waits of one thread say: how many requests have woken it, as opposed to its own timers,
 * and where it usually waits for them. It does no I/O. */
#pragma once

#include "proc/thread-state.h"

enum {
	PHD_RECENT_WAITS = 16
};

/* Zero it to start. */
struct phd_wait_history {
	bool runnable;

	/* The wait in which it was last found */
	enum phd_wait wait;
	uint64_t waits, timeout_nsec;	/* as in its state */
	uint64_t before_nsec;		/* it began after this */
	uint64_t first_nsec, last_nsec; /* when it was found there */

	uint64_t readings;
	uint64_t poll_wakeups; /* between the last two readings, whatever their cause */
	uint64_t longest_poll_nsec, longest_timeout_nsec;
	uint64_t timer_nsec; /* the wake-ups that a timer could give up to here are used up */

	uint8_t recent[PHD_RECENT_WAITS]; /* a ring of the waits in which it was found */
	unsigned int found;
};

/* Takes a new reading that began at `now_nsec`, and the CPU time since the last one. Returns the
 * requests in between. */
uint64_t phd_wait_history_add(struct phd_wait_history *history,
			      const struct phd_thread_state *state, uint64_t cpu_nsec,
			      uint64_t now_nsec);

/* It was found in this wait between readings. */
void phd_wait_history_note(struct phd_wait_history *history, enum phd_wait wait);

/* Whether it must be read even if it has not run. */
bool phd_wait_history_needs_reading(const struct phd_wait_history *history);

/* It has not run since the last reading. */
void phd_wait_history_keep(struct phd_wait_history *history, uint64_t now_nsec);

/* Whether more readings may show that what wakes its poll is no timer. */
bool phd_wait_history_is_learning(const struct phd_wait_history *history);

/* Whether its wait is not one for more work. If the process `has_requests`, other threads may be
 * handing them to this one, through a lock. */
bool phd_wait_history_is_stall(const struct phd_wait_history *history, bool has_requests);
