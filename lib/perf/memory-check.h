/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries the memory estimate on a known loop, since where a sample lands depends on the CPU. */
#pragma once

#include "perf/event-set.h"

/* Runs for a few milliseconds in the calling thread. */
struct phd_memory_check phd_memory_check(const struct phd_event_set *event_set);
