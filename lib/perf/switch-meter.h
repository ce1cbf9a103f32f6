/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Estimates a target's context switches from the scheduler's counts for a few of its busy threads.
 * Reading those costs the threads nothing, and needs no events. */
#pragma once

#include "perf/rate-control.h"
#include "proc/process.h"

enum {
	PHD_SWITCH_METER_THREADS = 8
};

struct phd_metered_thread {
	const struct phd_process *process; /* NULL if the slot is free */
	pid_t tid;
	struct phd_schedstat counts, before; /* at the last reading, and at the one before */
	bool idle;			     /* between those */
};

/* Zero it to start. */
struct phd_switch_meter {
	struct phd_metered_thread threads[PHD_SWITCH_METER_THREADS];
	float samples, metered_samples; /* lately: all, and those of these threads */
};

/* Takes the thread of each sample. */
void phd_switch_meter_add(struct phd_switch_meter *meter, const struct phd_process *process,
			  pid_t tid);
void phd_switch_meter_forget(struct phd_switch_meter *meter, const struct phd_process *process);

/* What all threads have done since the last reading, which was `wall_nsec` ago. */
struct phd_rate_window phd_switch_meter_read(struct phd_switch_meter *meter, uint64_t wall_nsec);

/* For a process that has given no samples yet: adds its threads, but for those that are asleep and
 * have seldom switched in their lives. Returns false once no more are needed. */
bool phd_switch_meter_add_busy(struct phd_switch_meter *meter, const struct phd_process *process);

/* What the threads do in the next millisecond. Without any, it returns at once. */
struct phd_rate_window phd_switch_meter_measure(struct phd_switch_meter *meter);

/* The thread that ran most in the last window, or 0, and its CPU time from then until now. */
pid_t phd_switch_meter_busiest(const struct phd_switch_meter *meter, uint64_t *ret_cpu_nsec);
