/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/cpu-wide-cpus.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <utlist.h>

#include "base/units.h"
#include "proc/process.h"

/* A stall of 150 ms on a CPU that was unused gets five samples or more, the first within 26 ms. */
#define PROBE_PERIOD_NSEC (25 * PHD_MSEC)
#define REVIEW_NSEC (250 * PHD_MSEC)
#define SURVEY_NSEC (5 * PHD_SEC)

/* A CPU counts as used for this many reviews after a sample. */
enum {
	RECENT_REVIEWS = 8
};

int phd_cpu_wide_cpus_init(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_filter *filter)
{
	*cpus = (struct phd_cpu_wide_cpus){ .filter = filter,
					    .set_size = CPU_ALLOC_SIZE(filter->cpu_count) };
	cpus->clocks = PHD_ZEROS(cpus->clocks, filter->cpu_count);
	cpus->counters = PHD_ZEROS(cpus->counters, filter->cpu_count);
	cpus->allowed = calloc(1, cpus->set_size);
	cpus->affinity = calloc(1, cpus->set_size);
	if (!cpus->clocks || !cpus->counters || !cpus->allowed || !cpus->affinity)
		return -ENOMEM;

	for (unsigned int cpu = 0; cpu < filter->cpu_count; cpu++)
		cpus->clocks[cpu] = (struct phd_cpu_wide_clock){ filter, cpu };
	return 0;
}

void phd_cpu_wide_cpus_done(struct phd_cpu_wide_cpus *cpus)
{
	free(cpus->clocks);
	free(cpus->counters);
	free(cpus->allowed);
	free(cpus->affinity);
	*cpus = (struct phd_cpu_wide_cpus){ 0 };
}

static int set_clock(struct phd_cpu_wide_cpus *cpus, unsigned int cpu)
{
	uint64_t period_nsec = PROBE_PERIOD_NSEC;
	const struct phd_cpu_wide_demand *demand;
	bool counts = false;
	int r;

	DL_FOREACH(cpus->demands, demand) {
		if (demand->recency[cpu]) {
			period_nsec = MIN(period_nsec, demand->period_nsec ?: period_nsec);
			counts |= demand->counts;
		}
	}
	if (!CPU_ISSET_S(cpu, cpus->set_size, cpus->allowed))
		period_nsec = 0;

	r = phd_cpu_wide_clock_set(&cpus->clocks[cpu], period_nsec);
	phd_cpu_wide_counters_set(&cpus->counters[cpu], &cpus->clocks[cpu],
				  counts ? &cpus->events : NULL);
	return r == -ENODEV ? 0 : r;
}

/* The tracepoint costs every migration on the machine a little, so it is attached only while some
 * CPU has no clock. */
static int set_clocks(struct phd_cpu_wide_cpus *cpus)
{
	struct phd_cpu_wide_filter *filter = cpus->filter;
	bool all = true;
	int r = 0;

	for (unsigned int cpu = 0; cpu < filter->cpu_count; cpu++) {
		r = set_clock(cpus, cpu) ?: r;
		all &= cpus->clocks[cpu].period_nsec != 0;
	}
	r = filter->ops->hook(filter, PHD_CPU_WIDE_HOOK_MIGRATIONS, cpus->demands && !all) ?: r;
	cpus->failed = r < 0;
	return r;
}

static unsigned int count_allowed(const struct phd_cpu_wide_cpus *cpus)
{
	return CPU_COUNT_S(cpus->set_size, cpus->allowed);
}

/* Ends the walk once there is nothing more to allow. */
static int allow_thread(void *userdata, pid_t tid)
{
	struct phd_cpu_wide_cpus *cpus = userdata;

	if (sched_getaffinity(tid, cpus->set_size, cpus->affinity) == 0)
		CPU_OR_S(cpus->set_size, cpus->allowed, cpus->allowed, cpus->affinity);
	return count_allowed(cpus) >= cpus->online_count ? -EALREADY : 0;
}

static void allow_process(struct phd_cpu_wide_cpus *cpus, pid_t pid)
{
	char path[32];

	if (count_allowed(cpus) >= cpus->online_count || allow_thread(cpus, pid) < 0)
		return;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	phd_each_id(AT_FDCWD, path, allow_thread, cpus);
}

/* A process that the filter has taken in by itself is on no list, so where a client has lately run
 * stays allowed. */
static void survey(struct phd_cpu_wide_cpus *cpus, uint64_t now_nsec)
{
	const struct phd_cpu_wide_demand *demand;

	cpus->survey_nsec = now_nsec + SURVEY_NSEC;
	cpus->online_count = get_nprocs();
	CPU_ZERO_S(cpus->set_size, cpus->allowed);
	DL_FOREACH(cpus->demands, demand)
		for (size_t i = 0; i < demand->pids.count; i++)
			allow_process(cpus, demand->pids.items[i]);

	for (unsigned int cpu = 0; cpu < cpus->filter->cpu_count; cpu++) {
		bool used = cpus->filter->cpus[cpu].entered;

		if (used)
			cpus->filter->cpus[cpu].entered = false;
		DL_FOREACH(cpus->demands, demand)
			used |= demand->recency[cpu] != 0;
		if (used)
			CPU_SET_S(cpu, cpus->set_size, cpus->allowed);
	}
}

int phd_cpu_wide_cpus_join(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand,
			   uint64_t now_nsec)
{
	*demand = (struct phd_cpu_wide_demand){ 0 };
	demand->recency = PHD_ZEROS(demand->recency, cpus->filter->cpu_count);
	if (!demand->recency)
		return -ENOMEM;

	if (!cpus->demands)
		survey(cpus, now_nsec);
	DL_APPEND(cpus->demands, demand);
	return 0;
}

void phd_cpu_wide_cpus_leave(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand)
{
	DL_DELETE(cpus->demands, demand);
	free(demand->recency);
	free(demand->pids.items);
	*demand = (struct phd_cpu_wide_demand){ 0 };

	if (!cpus->demands) {
		CPU_ZERO_S(cpus->set_size, cpus->allowed);
		cpus->events = (struct phd_cpu_wide_events){ 0 };
	}
	set_clocks(cpus);
}

int phd_cpu_wide_cpus_add(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand,
			  pid_t pid)
{
	unsigned int before = count_allowed(cpus);
	int r;

	phd_cpu_wide_cpus_remove(demand, pid);
	r = PHD_LIST_APPEND(&demand->pids, pid);
	if (r < 0)
		return r;

	allow_process(cpus, pid);
	return count_allowed(cpus) > before || cpus->failed ? set_clocks(cpus) : 0;
}

void phd_cpu_wide_cpus_remove(struct phd_cpu_wide_demand *demand, pid_t pid)
{
	for (size_t i = 0; i < demand->pids.count; i++) {
		if (demand->pids.items[i] == pid) {
			demand->pids.items[i] = demand->pids.items[--demand->pids.count];
			return;
		}
	}
}

void phd_cpu_wide_cpus_set_period(struct phd_cpu_wide_cpus *cpus,
				  struct phd_cpu_wide_demand *demand, uint64_t period_nsec)
{
	if (demand->period_nsec == period_nsec)
		return;

	demand->period_nsec = period_nsec;
	for (unsigned int cpu = 0; cpu < cpus->filter->cpu_count; cpu++)
		if (demand->recency[cpu])
			set_clock(cpus, cpu);
}

void phd_cpu_wide_cpus_see(struct phd_cpu_wide_cpus *cpus, struct phd_cpu_wide_demand *demand,
			   unsigned int cpu)
{
	bool arrived = !demand->recency[cpu];

	demand->recency[cpu] = RECENT_REVIEWS;
	if (arrived)
		set_clock(cpus, cpu);
}

bool phd_cpu_wide_cpus_review_due(const struct phd_cpu_wide_cpus *cpus, uint64_t now_nsec)
{
	return now_nsec >= cpus->review_nsec || cpus->filter->state->strayed;
}

/* Returns whether some CPU has fallen out of use. */
static bool age(struct phd_cpu_wide_cpus *cpus)
{
	struct phd_cpu_wide_demand *demand;
	bool changed = false;

	DL_FOREACH(cpus->demands, demand)
		for (unsigned int cpu = 0; cpu < cpus->filter->cpu_count; cpu++)
			changed |= demand->recency[cpu] && !--demand->recency[cpu];
	return changed;
}

/* Returns whether some CPU has been offline. */
static bool close_stopped(struct phd_cpu_wide_cpus *cpus, uint64_t now_nsec)
{
	bool found = false;

	for (unsigned int cpu = 0; cpu < cpus->filter->cpu_count; cpu++) {
		if (phd_cpu_wide_clock_check(&cpus->clocks[cpu], now_nsec)) {
			phd_cpu_wide_counters_set(&cpus->counters[cpu], &cpus->clocks[cpu], NULL);
			found = true;
		}
	}
	return found;
}

void phd_cpu_wide_cpus_review(struct phd_cpu_wide_cpus *cpus, uint64_t now_nsec)
{
	bool outdated = cpus->filter->state->strayed || now_nsec >= cpus->survey_nsec;
	bool changed = false;

	cpus->filter->state->strayed = false;
	if (now_nsec >= cpus->review_nsec) {
		cpus->review_nsec = now_nsec + REVIEW_NSEC;
		changed = age(cpus);
		outdated |= close_stopped(cpus, now_nsec);
	}
	if (outdated)
		survey(cpus, now_nsec);
	if (outdated || changed)
		set_clocks(cpus);
}
