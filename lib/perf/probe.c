/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/probe.h"

#include <errno.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "perf/event-group.h"
#include "perf/open-error.h"
#include "proc/clock.h"

enum {
	PROBE_PERIOD = 200000,
	PROBE_RING_SIZE = 4096,
	/* Larger than any L1 cache */
	EXERCISE_BYTES = 512 * 1024,
	EXERCISE_STEPS = 20000,
	ENOUGH_SAMPLES = 4,
};

/* Long enough for the kernel to rotate to our group, if it is only sharing the counters. */
#define TIMEOUT_NSEC (10 * PHD_MSEC)

/* A group that ran for this long has had time for a sample, even on a slow CPU. */
#define FAIR_RUN_NSEC (2 * PHD_MSEC)

#define NO_SAMPLES "the PMU cannot take samples"

static const struct phd_event_group_options options = { PROBE_PERIOD, PROBE_RING_SIZE };

/* What the groups gave. The totals are over their samples. */
struct outcome {
	uint64_t running_nsec;
	unsigned int samples;
	uint16_t measured;
	double span_nsec, cycles;
};

struct probe {
	struct phd_event_group groups[PHD_CORE_TYPES_MAX];
	unsigned int count;
};

static void probe_close_at(struct probe *probe)
{
	while (probe->count)
		phd_event_group_close(&probe->groups[--probe->count]);
}

bool phd_probe_needs_kernel(const struct phd_encoding *event)
{
	return event->exclude_user || (event->type == PERF_TYPE_SOFTWARE &&
				       (event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					event->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static void drop_kernel_events(struct phd_event_set *event_set)
{
	for (unsigned int i = 0; i < event_set->source.layout.count; i++)
		for (unsigned int core = 0; core < event_set->core_count; core++)
			if (phd_probe_needs_kernel(&event_set->events[i]))
				event_set->cores[core].events &= ~(1U << i);
}

static bool is_unsupported(int code)
{
	return code == -ENOENT || code == -EOPNOTSUPP || code == -ENODEV || code == -EINVAL ||
	       code == -EBUSY;
}

/* Whether these counters open under the software clock. */
static bool opens(const struct phd_event_set *event_set, unsigned int core, pid_t tid,
		  uint16_t events)
{
	struct phd_event_set alone = *event_set;
	struct phd_event_group group;
	int failed;

	alone.hardware = false;
	alone.cores[core].events = events;
	if (phd_event_group_open(&group, &alone, core, tid, &options, &failed) < 0)
		return false;
	phd_event_group_close(&group);
	return true;
}

static const char *why_no_cycles(int code)
{
	switch (-code) {
	case ENOENT:
		return "this machine has no PMU";
	case EBUSY:
		return "another driver holds the PMU";
	case EACCES:
	case EPERM:
		return "a security policy forbids hardware events";
	default:
		return is_unsupported(code) ? NO_SAMPLES : "the kernel refuses to count cycles";
	}
}

static void do_without_cycles(struct phd_event_set *event_set, int code)
{
	if (code == -ENOENT && event_set->core_count > 1 && !event_set->numbered)
		phd_event_set_use_numbers(event_set);
	else if (code == -EOPNOTSUPP && event_set->hardware)
		phd_event_set_lead_by_clock(event_set, NO_SAMPLES);
	else
		phd_event_set_fall_back(event_set, why_no_cycles(code));
}

/* Any errno can come from a PMU's driver. It is about the event if the clock alone still opens. */
static bool is_events_fault(const struct phd_event_set *event_set, unsigned int core, pid_t tid,
			    int code, int failed)
{
	if (failed == PHD_EVENT_GROUP_CLOCK || failed == PHD_EVENT_GROUP_RING || code == -EMFILE ||
	    code == -ENFILE || code == -ESRCH)
		return false;
	return is_unsupported(code) || opens(event_set, core, tid, 0);
}

bool phd_probe_drop_failed(struct phd_event_set *event_set, unsigned int core, pid_t tid, int code,
			   int failed)
{
	if (!is_events_fault(event_set, core, tid, code, failed))
		return false;

	if (failed == PHD_EVENT_GROUP_PAPI) {
		unsigned int last = 31 - __builtin_clz(event_set->polled);

		event_set->polled &= ~(1U << last);
		phd_event_set_leave_out(event_set, core, last, code);
	} else if (failed == 0 && (phd_event_set_needs_cycles(event_set) || event_set->fallback)) {
		do_without_cycles(event_set, code);
	} else {
		/* EINVAL stands both for an event that the CPU lacks and for one too many. */
		bool surplus = code == -EINVAL && opens(event_set, core, tid, 1U << failed);

		phd_event_set_leave_out(event_set, core, failed, surplus ? -ENOSPC : code);
	}
	return true;
}

static bool do_without_kernel(struct phd_event_set *event_set, int code, int failed)
{
	if ((code != -EACCES && code != -EPERM) || !event_set->source.kernel ||
	    failed == PHD_EVENT_GROUP_RING)
		return false;

	event_set->source.kernel = false;
	event_set->kernel_refused = true;
	return true;
}

static int open_groups(struct probe *probe, struct phd_event_set *event_set,
		       struct phd_error *error)
{
	probe_close_at(probe);
	while (probe->count < event_set->core_count) {
		int failed, r;

		if (!event_set->source.kernel)
			drop_kernel_events(event_set);
		r = phd_event_group_open(&probe->groups[probe->count], event_set, probe->count, 0,
					 &options, &failed);
		if (r >= 0)
			probe->count++;
		else if (phd_probe_drop_failed(event_set, probe->count, 0, r, failed) ||
			 do_without_kernel(event_set, r, failed))
			probe_close_at(probe);
		else
			return phd_open_error_explain(r, failed, NULL, error);
	}
	return 0;
}

static void evict(const volatile void *address)
{
#if defined(__x86_64__)
	__asm__ volatile("clflush (%0)" : : "r"(address) : "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dc civac, %0" : : "r"(address) : "memory");
#endif
}

/* Misses every cache and mispredicts branches, so that every working counter counts. */
static void exercise(volatile uint8_t *memory, uint32_t *state)
{
	for (int i = 0; i < EXERCISE_STEPS; i++) {
		volatile uint8_t *byte = &memory[(*state >> 8) % EXERCISE_BYTES];

		*state = *state * 1664525 + 1013904223;
		if (*state >> 31)
			++*byte;
		if (i % 8 == 0)
			evict(byte);
	}
}

int phd_probe_exercise(void)
{
	PHD_AUTO(free) uint8_t *memory = calloc(1, EXERCISE_BYTES);

	if (!memory)
		return -ENOMEM;

	exercise(memory, &(uint32_t){ 1 });
	return 0;
}

static void read_samples(struct phd_event_group *group, struct phd_event_set *event_set,
			 struct outcome *outcome)
{
	union phd_perf_ring_record record;
	struct phd_usage usage = { 0 };
	struct phd_sample sample;

	phd_event_group_add_usage(group, &usage);
	outcome->running_nsec += usage.running_nsec;

	for (phd_perf_ring_refresh(&group->ring); !phd_perf_ring_empty(&group->ring);) {
		phd_perf_ring_take(&group->ring, &record);
		if (record.header.type != PERF_RECORD_SAMPLE ||
		    !phd_event_group_decode(group, &record, &sample))
			continue;

		outcome->samples++;
		outcome->measured |= sample.measured;
		outcome->span_nsec += (double)sample.span_nsec;
		outcome->cycles += sample.counts[0];
		phd_event_set_mask_stuck(event_set, &sample);
	}
}

static struct outcome run_groups(struct probe *probe, struct phd_event_set *event_set,
				 uint8_t *memory)
{
	struct outcome outcome = { 0 };
	uint64_t deadline_nsec;
	uint32_t state = 1;

	/* The first pass is all page faults. */
	exercise(memory, &state);
	for (unsigned int i = 0; i < probe->count; i++)
		phd_event_group_enable(&probe->groups[i]);

	deadline_nsec = phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) + TIMEOUT_NSEC;
	while (outcome.samples < ENOUGH_SAMPLES &&
	       phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) < deadline_nsec) {
		exercise(memory, &state);
		for (unsigned int i = 0; i < probe->count; i++)
			read_samples(&probe->groups[i], event_set, &outcome);
	}
	return outcome;
}

/* Nothing is known of a counter that only another type of core has, and it is taken
 * to work. */
static void conclude(struct phd_event_set *event_set, const struct outcome *outcome)
{
	event_set->stuck &= outcome->measured;
	if (event_set->hardware && outcome->span_nsec > 0)
		event_set->leader_per_nsec = MAX(1, outcome->cycles / outcome->span_nsec);
	else if (event_set->fallback && !(phd_event_set_on_pmu(event_set) & ~event_set->stuck))
		phd_event_set_fall_back(event_set, "the PMU's counters open but do not count");
}

int phd_probe(struct phd_event_set *event_set, struct phd_error *error)
{
	PHD_AUTO(probe_close) struct probe probe = { 0 };
	PHD_AUTO(free) uint8_t *memory = NULL;

	for (;;) {
		int r = open_groups(&probe, event_set, error);
		struct outcome outcome;

		if (r < 0 || !phd_event_set_on_pmu(event_set))
			return r;

		memory = memory ?: calloc(1, EXERCISE_BYTES);
		if (!memory)
			return phd_error_set(error, -ENOMEM, "%m");

		outcome = run_groups(&probe, event_set, memory);
		if (!outcome.samples && outcome.running_nsec < FAIR_RUN_NSEC) {
			phd_event_set_shrink(event_set);
		} else if (!outcome.samples && event_set->hardware) {
			phd_event_set_lead_by_clock(event_set, NO_SAMPLES);
		} else {
			conclude(event_set, &outcome);
			return 0;
		}
	}
}
