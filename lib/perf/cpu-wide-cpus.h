/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which CPUs have a clock, and how fast each runs:
 *
 *	a client has lately run there	the shortest period of those clients, and counters
 *	a client may run there		just often enough to see a stall that starts there
 *	neither				no clock; a tracepoint tells if a client comes after all
 */
#pragma once

#include <sched.h>

#include "base/list.h"
#include "perf/cpu-wide-counters.h"

/* Where one client runs. */
struct phd_cpu_wide_demand {
	uint64_t period_nsec;
	bool counts; /* it has a use for the counters */
	PHD_LIST(pid_t) pids;
	uint8_t *recency; /* for each CPU, in how many reviews it will count as unused again */
	struct phd_cpu_wide_demand *prev, *next;
};

struct phd_cpu_wide_cpus {
	struct phd_cpu_wide_filter *filter;
	struct phd_cpu_wide_clock *clocks;
	struct phd_cpu_wide_counters *counters;
	struct phd_cpu_wide_events events;
	struct phd_cpu_wide_demand *demands;
	cpu_set_t *allowed, *affinity; /* of all clients, and room for that of one thread */
	size_t set_size;
	unsigned int online_count;
	bool failed;			   /* some clock could not be opened */
	uint64_t review_nsec, survey_nsec; /* when each is due */
};

/* Those that can fail return 0 or a negative errno. */
int phd_cpu_wide_cpus_init(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_filter *filter);
void phd_cpu_wide_cpus_done(struct phd_cpu_wide_cpus *cpus);

/* When the last has left, no clock is open. */
int phd_cpu_wide_cpus_join(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand,
			   uint64_t now_nsec);
void phd_cpu_wide_cpus_leave(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand);

/* Opens the clocks of the CPUs on which the process may run. */
int phd_cpu_wide_cpus_add(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand,
			  pid_t pid);
void phd_cpu_wide_cpus_remove(struct phd_cpu_wide_demand *demand, pid_t pid);

void phd_cpu_wide_cpus_set_period(struct phd_cpu_wide_cpus *cpus,
				  struct phd_cpu_wide_demand *demand, uint64_t period_nsec);

/* The client has been sampled on this CPU. */
void phd_cpu_wide_cpus_see(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand,
			   unsigned int cpu);

/* Follows clients that have moved, and CPUs that have come or gone. It makes a system call only
 * then, for each fast clock, and every few seconds to see whether an affinity has shrunk. */
bool phd_cpu_wide_cpus_review_due(const struct phd_cpu_wide_cpus *cpus, uint64_t now_nsec);
void phd_cpu_wide_cpus_review(struct phd_cpu_wide_cpus *cpus, uint64_t now_nsec);
