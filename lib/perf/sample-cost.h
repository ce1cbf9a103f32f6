/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "perf/event-set.h"

/* Measures, on the calling thread and in about a millisecond, how long one sample interrupts a
 * thread. That differs tenfold between bare metal and a nested guest. */
double phd_sample_cost_nsec(const struct phd_event_set *event_set);

/* Measures how long it takes to put a group on the PMU and to take it off again. Each context
 * switch does that, whatever the period, and in a guest each register's write traps. */
double phd_switch_cost_nsec(const struct phd_event_set *event_set);

/* The same for a group that is open on the calling thread. It is left disabled. */
double phd_group_switch_cost_nsec(int leader_fd);
