/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/sample-cost.h"

#include <math.h>
#include <sys/ioctl.h>

#include "perf/event-group.h"
#include "proc/clock.h"

#define PERIOD_NSEC (100 * PHD_USEC)
#define TIMEOUT_NSEC (3 * PHD_MSEC)
/* Reading the clock takes less than the first. What takes over the second is another task's turn:
 * even a virtual PMU's interrupt takes only a few hundred microseconds. */
#define GAP_LEAST_NSEC (PHD_USEC / 2)
#define GAP_MOST_NSEC PHD_MSEC

/* Stands in where too few samples come, as under a low kernel.perf_event_max_sample_rate. */
#define USUAL_NSEC (4 * PHD_USEC)

enum {
	GAPS = 9
};

/* The array has `count` values, and room for another. */
static void insert(uint64_t *sorted, unsigned int count, uint64_t value)
{
	for (; count && sorted[count - 1] > value; count--)
		sorted[count] = sorted[count - 1];
	sorted[count] = value;
}

/* Nearly every gap in a loop that reads the clock is then one of our own samples. */
static unsigned int find_gaps(uint64_t sorted_nsec[GAPS])
{
	uint64_t last_nsec = phd_now_nsec(), end_nsec = last_nsec + TIMEOUT_NSEC;
	unsigned int count = 0;

	while (count < GAPS && last_nsec < end_nsec) {
		uint64_t gap_nsec = phd_now_nsec() - last_nsec;

		last_nsec += gap_nsec;
		if (gap_nsec < GAP_LEAST_NSEC || gap_nsec > GAP_MOST_NSEC)
			continue;
		insert(sorted_nsec, count++, gap_nsec);
		end_nsec += gap_nsec;
	}
	return count;
}

double phd_sample_cost_nsec(const struct phd_event_set *event_set)
{
	const struct phd_event_group_options options = { (uint64_t)(PERIOD_NSEC *
								    event_set->leader_per_nsec) };
	struct phd_event_group groups[PHD_CORE_TYPES_MAX];
	unsigned int opened = 0, middle;
	uint64_t gaps_nsec[GAPS];
	int failed;

	while (opened < event_set->core_count &&
	       phd_event_group_open(&groups[opened], event_set, opened, 0, &options, &failed) >= 0)
		phd_event_group_enable(&groups[opened++]);

	middle = find_gaps(gaps_nsec) / 2;
	while (opened)
		phd_event_group_close(&groups[--opened]);
	return middle >= GAPS / 4 ? (double)gaps_nsec[middle] : USUAL_NSEC;
}

/* Enabling and disabling a group makes its driver do what it does at a context switch. */
double phd_group_switch_cost_nsec(int leader_fd)
{
	const unsigned int middle = GAPS / 2;
	uint64_t times_nsec[GAPS];

	for (unsigned int i = 0; i < GAPS; i++) {
		uint64_t start_nsec = phd_now_nsec();

		ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(leader_fd, PERF_EVENT_IOC_DISABLE, 0);
		insert(times_nsec, i, phd_now_nsec() - start_nsec);
	}
	return (double)times_nsec[middle];
}

double phd_switch_cost_nsec(const struct phd_event_set *event_set)
{
	const struct phd_event_group_options options = { PHD_SEC };
	double most_nsec = 0;

	/* Only the group of this thread's type of core reaches a PMU. */
	for (unsigned int core = 0; core < event_set->core_count; core++) {
		struct phd_event_group group;
		int failed;

		if (phd_event_group_open(&group, event_set, core, 0, &options, &failed) < 0)
			continue;
		most_nsec = fmax(most_nsec, phd_group_switch_cost_nsec(group.fds[0]));
		phd_event_group_close(&group);
	}
	return most_nsec;
}
