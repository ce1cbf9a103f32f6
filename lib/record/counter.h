/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	PHD_COUNTERS_MAX = 12,
	PHD_COUNTER_NAME_MAX = 64
};

/* What a counter means, whatever its event is called. The values are stored in native traces. */
enum phd_role {
	PHD_ROLE_OTHER,
	PHD_ROLE_CYCLES,
	PHD_ROLE_INSTRUCTIONS,
	PHD_ROLE_L1_MISSES,
	PHD_ROLE_BRANCHES,
	PHD_ROLE_BRANCH_MISSES,
	PHD_ROLE_LLC_MISSES,
	PHD_ROLE_STALLS, /* for memory, but also for the caches or for long arithmetic */
	PHD_ROLE_PAGE_FAULTS,
	PHD_ROLE_CONTEXT_SWITCHES, /* the scheduler's doing, so never evidence of a phase */
	PHD_ROLE_MEMORY_STALLS,
	PHD_ROLE_CACHE_MISSES, /* in the last level on Intel, L2 on AMD and L1 on Arm */
	PHD_ROLE_COUNT,
};

struct phd_counter {
	char name[PHD_COUNTER_NAME_MAX]; /* the event, as printable text */
	enum phd_role role;
};

/* The counters of a source, in the order of each sample's counts. Only PHD_ROLE_OTHER repeats. */
struct phd_layout {
	unsigned int count;
	struct phd_counter counters[PHD_COUNTERS_MAX];
};

/* The role of a perf, libpfm4, PAPI or vendor event name, in any letter case and with or without a
 * PMU and modifiers; or that which ROLE=EVENT gives. */
enum phd_role phd_role_of(const char *event);

/* The EVENT of ROLE=EVENT, where ROLE is "other" or a role's name; otherwise all of `name`. */
const char *phd_event_without_role(const char *name);

/* Whether the role's counter is one of the PMU's. */
bool phd_role_is_hardware(enum phd_role role);

/* Whether its counter can show that a program waits for memory. */
bool phd_role_shows_memory(enum phd_role role);

/* The "up" of cycles:up or cpu/cycles/up; the end of the name if it has no modifiers. */
const char *phd_event_modifiers(const char *event);

/* The stem of the role's keys among a phase's rates; NULL for PHD_ROLE_OTHER. */
const char *phd_role_name(enum phd_role role);

/* Appends a counter and returns its index, or -E2BIG. A role that is taken becomes OTHER. */
int phd_layout_add(struct phd_layout *layout, const char *event);

/* The index of the counter with this role, or -1. */
int phd_layout_find(const struct phd_layout *layout, enum phd_role role);
