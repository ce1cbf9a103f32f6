/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel and a PMU would do with a group of events, after kernel/events/core.c,
 * arch/x86/events/core.c and drivers/perf/arm_pmu.c. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	MODEL_EVENTS_MAX = 16
};

enum kind {
	SOFTWARE,
	CYCLES,
	INSTRUCTIONS,
	STALLS,
	L1,
	LLC,
	BRANCHES,
	BRANCH_MISSES,
	CACHE_MISSES,
	LOAD_STALLS,
	MEMORY_STALLS,
	RAW,
	UNKNOWN
};

/* PERF_FORMAT_GROUP with both times */
struct reading {
	uint64_t count, enabled_nsec, running_nsec;
	uint64_t values[MODEL_EVENTS_MAX];
};

/* Zero it to start. */
struct model {
	bool own; /* it counts the program that opened it; set this first */
	unsigned int count;
	enum kind kinds[MODEL_EVENTS_MAX];
	uint32_t pmu; /* 0 while all of the events are software */
	uint64_t period;

	struct reading real, shown;
	uint32_t noise;

	uint64_t tick, interrupts; /* the scheduler's latest tick, and the samples in it */
	bool throttled;
};

/* Adds an event and returns 0, or returns the errno of perf_event_open() and spoils the model. */
int model_add(struct model *model, const struct perf_event_attr *attr);

/* The CPU time in which the leader counts one period. */
uint64_t model_period_nsec(const struct model *model);

/* Brings `shown` up to the real group's totals. Returns whether the group was on the PMU. */
bool model_advance(struct model *model, const struct reading *real);

/* Accounts for an overflow of the leader, and returns whether it gives a sample. `throttled` can
 * change. */
bool model_overflow(struct model *model, uint64_t time_nsec);
