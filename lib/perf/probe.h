/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries an event set on the calling thread. An event that encodes may not open, a group that opens
 * may never be scheduled, and a counter that is scheduled may not count. */
#pragma once

#include <sys/types.h>

#include "perf/event-set.h"

/* Trims `event_set` to what works. Fails if nothing can be sampled. */
int phd_probe(struct phd_event_set *event_set, struct phd_error *error);

/* Takes what phd_event_group_open() or phd_papi_open() gave for a thread. If an event was at fault,
 * changes the event set so that it might open, and returns true. */
bool phd_probe_drop_failed(struct phd_event_set *event_set, unsigned int core, pid_t tid, int code,
			   int failed);

/* Runs some code that makes every working counter count. */
int phd_probe_exercise(void);

/* Whether the event reads zero unless kernel code is counted. */
bool phd_probe_needs_kernel(const struct phd_encoding *event);
