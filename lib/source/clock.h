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
