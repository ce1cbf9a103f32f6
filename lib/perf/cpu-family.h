/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The default events of each family of CPUs. phased.conf(5) has the same table. */
#pragma once

#include "perf/pmu.h"

struct phd_named_event {
	const char *name; /* as perf lists it, which also gives its role */
	struct phd_encoding encoding;
	const char *arm_name; /* among the events that an Arm PMU lists in sysfs */
	uint64_t atom_config; /* the raw event for it on a hybrid's efficient cores, or 0 */
};

enum {
	PHD_FAMILY_EVENTS_MAX = 9
};

struct phd_cpu_family {
	/* Cycles, then the others in the order in which they get a counter. NULL ends them. */
	const struct phd_named_event *events[PHD_FAMILY_EVENTS_MAX + 1];

	/* A generic event that means something else here than its name says elsewhere */
	struct {
		const char *event, *role;
	} correction;
};

/* This machine's. An unknown CPU has the generic events that mean the same everywhere. */
const struct phd_cpu_family *phd_cpu_family(void);

/* One of the family's events, or NULL. */
const struct phd_named_event *phd_cpu_family_find(const struct phd_cpu_family *family,
						  const char *name);
