/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the rings of a process's threads in order of time, and acts on each of the kernel's
 * records. */
#pragma once

#include "source/threads.h"

struct phd_drain_listener {
	/* Takes SAMPLE, LOSS, EXEC and MAPPING records. `tap` is where it came from. */
	int (*record)(void *userdata, struct phd_record *record, const struct phd_tap *tap,
		      struct phd_error *error);
	/* `pid` is the process's own for a new thread. */
	void (*fork)(void *userdata, pid_t pid, uint64_t time_nsec);
	void (*rename)(void *userdata, const char *name);
	void (*throttle)(void *userdata);
};

/* Returns 0, or what record() failed with. */
int phd_drain(struct phd_threads *threads, uint64_t now_nsec,
	      const struct phd_drain_listener *listener, void *userdata, struct phd_error *error);
