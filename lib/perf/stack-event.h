/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A clock on one thread that takes its call stacks. It is apart from the events that give samples,
 * so those stay small, and it wakes nobody. */
#pragma once

#include "perf/perf-ring.h"
#include "record/stack-dump.h"

struct phd_stack_event {
	/* The caller's. Without an unwinder, the kernel follows frame pointers. */
	struct phd_unwinder *unwinder;
	bool kernel; /* it takes stacks while the thread is in the kernel too */

	pid_t pid, tid; /* 0 while it is closed */
	int fd;
	uint64_t period_nsec;
	struct phd_perf_ring ring;
};

/* Closes it first if it is open, and an exec closes it too. It takes nothing before it is started.
 * Returns 0 or a negative errno. */
int phd_stack_event_open(struct phd_stack_event *event, pid_t pid, pid_t tid, uint64_t period_nsec);
void phd_stack_event_start(struct phd_stack_event *event);
void phd_stack_event_close(struct phd_stack_event *event);

void phd_stack_event_set_period(struct phd_stack_event *event, uint64_t period_nsec);

/* Whether it has a stack from before this time, on the kernel's clock. */
bool phd_stack_event_has_stack(struct phd_stack_event *event, uint64_t until_nsec);

/* Takes that stack out, and returns its depth, which is 0 if it is of no use. */
unsigned int phd_stack_event_take(struct phd_stack_event *event, struct phd_code_locator code,
				  uint64_t ret[PHD_STACK_DEPTH_MAX]);

/* The same for a chain that the kernel has followed, without its markers. It starts at the user
 * code that was running, which is all that remains of a broken chain. */
unsigned int phd_frame_chain_check(uint64_t *chain, unsigned int length,
				   struct phd_code_locator code);
