/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/probe.h"

#include <errno.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "source/clock.h"
#include "source/group.h"
#include "source/refusal.h"

enum {
	PROBE_PERIOD = 200000,
	PROBE_BUFFER_SIZE = 4096,
	/* Larger than any L1 cache */
	EXERCISE_BYTES = 512 * 1024,
	EXERCISE_STEPS = 20000,
};

/* Long enough for the kernel to rotate to our group, if it is only sharing the counters. */
#define PATIENCE_NSEC (10 * PHD_MSEC)

struct trial {
	struct phd_group groups[PHD_CORE_TYPES_MAX];
	unsigned int count;
};

static void trial_close_at(struct trial *trial)
{
	while (trial->count)
		phd_group_close(&trial->groups[--trial->count]);
}

bool phd_probe_needs_kernel(const struct phd_encoding *event)
{
	return event->exclude_user || (event->type == PERF_TYPE_SOFTWARE &&
				       (event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					event->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static void drop_kernel_events(struct phd_plan *plan)
{
	for (unsigned int i = 0; i < plan->source.layout.count; i++)
		for (unsigned int core = 0; core < plan->core_count; core++)
			if (phd_probe_needs_kernel(&plan->events[i]))
				plan->cores[core].events &= ~(1U << i);
}

static bool is_unsupported(int code)
{
	return code == -ENOENT || code == -EOPNOTSUPP || code == -ENODEV || code == -EINVAL;
}

/* Changes the plan so that a group that failed to open might. Returns false if nothing helps. */
static bool give_way(struct phd_plan *plan, unsigned int core, int code, int failed)
{
	if ((code == -EACCES || code == -EPERM) && plan->source.kernel &&
	    failed != PHD_GROUP_BUFFER) {
		plan->source.kernel = false;
		plan->kernel_refused = true;
	} else if (!is_unsupported(code) || failed < 0) {
		return false;
	} else if (failed == 0 && plan->hardware) {
		phd_plan_fall_back(plan, code == -ENOENT ? "this machine has no PMU"
							 : "the PMU cannot take samples");
	} else {
		plan->cores[core].events &= ~(1U << failed);
	}
	return true;
}

static int open_groups(struct trial *trial, struct phd_plan *plan, struct phd_error *error)
{
	const struct phd_group_options options = { PROBE_PERIOD, PROBE_BUFFER_SIZE };

	trial_close_at(trial);
	while (trial->count < plan->core_count) {
		int failed, r;

		if (!plan->source.kernel)
			drop_kernel_events(plan);
		r = phd_group_open(&trial->groups[trial->count], plan, trial->count, 0, &options,
				   &failed);
		if (r >= 0)
			trial->count++;
		else if (give_way(plan, trial->count, r, failed))
			trial_close_at(trial);
		else
			return phd_refusal_explain(r, failed, NULL, error);
	}
	return 0;
}

/* Misses the L1 cache and mispredicts branches, so that every working counter counts. */
static void exercise(volatile uint8_t *memory, uint32_t *state)
{
	for (int i = 0; i < EXERCISE_STEPS; i++) {
		*state = *state * 1664525 + 1013904223;
		if (*state >> 31)
			memory[(*state >> 8) % EXERCISE_BYTES]++;
	}
}

/* Returns the number of samples that the groups have taken, and what they counted in `ret`. */
static unsigned int listen_to(struct trial *trial, struct phd_plan *plan, struct phd_usage *ret)
{
	union phd_buffer_record record;
	struct phd_sample sample;
	unsigned int samples = 0;

	*ret = (struct phd_usage){ 0 };
	for (struct phd_group *group = trial->groups; group < trial->groups + trial->count;
	     group++) {
		phd_group_add_usage(group, ret);
		for (phd_buffer_refresh(&group->buffer); !phd_buffer_empty(&group->buffer);) {
			phd_buffer_take(&group->buffer, &record);
			if (record.header.type != PERF_RECORD_SAMPLE ||
			    !phd_group_decode(group, &record, &sample))
				continue;
			phd_plan_listen(plan, &sample);
			samples++;
		}
	}
	return samples;
}

/* Tells whether the groups were scheduled, and falls back if they were and still gave nothing. */
static bool run_groups(struct trial *trial, struct phd_plan *plan, uint8_t *memory)
{
	uint64_t deadline_nsec = phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) + PATIENCE_NSEC;
	uint64_t running_nsec = 0;
	unsigned int samples = 0;
	struct phd_usage usage;
	uint32_t state = 1;

	for (unsigned int i = 0; i < trial->count; i++)
		phd_group_enable(&trial->groups[i]);
	while (samples < 4 && phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) < deadline_nsec) {
		exercise(memory, &state);
		samples += listen_to(trial, plan, &usage);
		running_nsec += usage.running_nsec;
	}

	if (!running_nsec)
		return false;
	if (!samples && plan->hardware)
		phd_plan_fall_back(plan, "the PMU's counters open but do not count");
	else if (plan->hardware)
		plan->leader_per_nsec =
			MAX(1, samples * (double)PROBE_PERIOD / (double)running_nsec);
	return true;
}

int phd_probe(struct phd_plan *plan, struct phd_error *error)
{
	PHD_AUTO(trial_close) struct trial trial = { 0 };
	PHD_AUTO(free) uint8_t *memory = NULL;
	int r;

	do {
		r = open_groups(&trial, plan, error);
		if (r < 0 || !(plan->hardware || plan->silent & phd_plan_opened(plan)))
			return r;

		memory = memory ?: calloc(1, EXERCISE_BYTES);
		if (!memory)
			return phd_error_set(error, -ENOMEM, "%m");
	} while (!run_groups(&trial, plan, memory) && phd_plan_shrink(plan));
	return 0;
}
