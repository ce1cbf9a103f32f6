/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the rings of threads in order of time, and acts on each of the kernel's
 * records. */
#pragma once

#include "perf/thread-table.h"

/* Each callback gets the userdata of the thread's table. */
struct phd_drain_listener {
	/* Takes SAMPLE, LOSS, EXEC and MAPPING records. `usage` is what a sample or a loss spanned.
	 * A loss has the time at which it began, and no count yet. */
	int (*record)(void *userdata, struct phd_record *record, const struct phd_usage *usage,
		      const struct phd_registers *registers, struct phd_error *error);
	/* `pid` is the process's own for a new thread. */
	int (*fork)(void *userdata, pid_t pid, pid_t tid, uint64_t time_nsec,
		    struct phd_error *error);
	void (*rename)(void *userdata, pid_t tid, const char *name);
	void (*throttle)(void *userdata);
};

/* Reads the groups that phd_thread_table_list_pending() has listed. Returns 0, -EAGAIN if the
 * deadline has left records unread, or what the listener failed with. */
int phd_drain(struct phd_event_group *pending, uint64_t deadline_nsec,
	      const struct phd_drain_listener *listener, struct phd_error *error);
