/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <time.h>

#include "base/units.h"

static inline uint64_t phd_clock_nsec(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * PHD_SEC + now.tv_nsec;
}

/* The clock of samples, records and signals. */
static inline uint64_t phd_now_nsec(void)
{
	return phd_clock_nsec(CLOCK_MONOTONIC);
}

/* What the wall clock, as it is set now, showed at that time of phd_now_nsec(). */
static inline int64_t phd_wall_nsec(uint64_t time_nsec)
{
	return (int64_t)(phd_clock_nsec(CLOCK_REALTIME) - phd_now_nsec() + time_nsec);
}

/* How far our time namespace sets CLOCK_MONOTONIC or CLOCK_BOOTTIME ahead of the kernel's own.
 * perf_event's times are always the kernel's own. */
int64_t phd_clock_offset_nsec(clockid_t clock);
