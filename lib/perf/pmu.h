/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU's own PMUs, as sysfs describes them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* An event, as perf_event_open() takes it. */
struct phd_encoding {
	uint32_t type;
	uint64_t config[3];
	bool exclude_user, exclude_kernel;
};

enum {
	PHD_CORE_TYPES_MAX = 4
};

/* Writes the perf_event type of each kind of core that is online, in rising order, and returns
 * their number. */
unsigned int phd_pmu_list(uint32_t types[PHD_CORE_TYPES_MAX]);

/* The type of the core PMU of this name, online or not, or 0. */
uint32_t phd_pmu_type(const char *pmu);

/* Encodes perf's PMU/TERM=VALUE,.../ and PMU/EVENT/. `terms` is what stands between the slashes. */
int phd_pmu_encode(const char *pmu, const char *terms, struct phd_encoding *ret,
		   struct phd_error *error);

/* The number of an event that the Arm PMU of this type lists, if it does. */
bool phd_pmu_find_number(uint32_t type, const char *event, uint64_t *ret);
