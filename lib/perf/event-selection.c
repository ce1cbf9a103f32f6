/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/event-selection.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "perf/memory-check.h"
#include "perf/papi.h"
#include "perf/probe.h"
#include "perf/sample-cost.h"
#include "proc/clock.h"

/* Others take and free counters, so an event set does not stay the best for long. */
#define CACHE_NSEC (2 * PHD_SEC)

/* The user's own choice of events is not trimmed silently. */
static int check_chosen(const struct phd_event_set *event_set, uint16_t chosen,
			struct phd_error *error)
{
	for (unsigned int left = chosen; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);
		const char *name = event_set->source.layout.counters[i].name;
		const struct phd_event_refusal *refusal =
			phd_event_set_find_refusal(event_set, name);

		if (refusal && refusal->code == -ENOSPC)
			return phd_error_set(
				error, -EINVAL,
				"the PMU has too few counters to add event '%s'; choose fewer",
				name);
		if (phd_event_set_opened(event_set) >> i & 1)
			continue;
		if (event_set->held_by_others >> i & 1)
			return phd_error_set(error, -EINVAL,
					     "no counter is free for event '%s'; choose fewer, or "
					     "stop the NMI watchdog or profiler that holds one",
					     name);
		if (!event_set->source.kernel && phd_probe_needs_kernel(&event_set->events[i]))
			return phd_error_set(
				error, -EINVAL,
				"event '%s' counts in the kernel, which is not sampled", name);
		return phd_error_set(error, -EINVAL, "cannot count event '%s': %s", name,
				     refusal ? phd_event_refusal_text(refusal)
					     : event_set->fallback ?: "no core that is online offers it");
	}
	return 0;
}

static int select_perf_events(const struct phd_settings *settings, struct phd_event_set *ret,
			      struct phd_error *error)
{
	struct phd_event_set event_set = {
		.source = { .addresses = true,
			    .kernel = settings->kernel,
			    .timed = true,
			    .ticks = true },
		.hardware = settings->backend != PHD_BACKEND_SOFTWARE,
		.leader_per_nsec = 1,
	};
	int chosen = phd_event_set_list(&event_set, settings, error), r;

	if (chosen < 0)
		return chosen;

	phd_event_set_list_cores(&event_set, chosen);
	for (unsigned int i = 0; i < event_set.source.layout.count; i++)
		if (phd_encoding_is_hardware(&event_set.events[i]) &&
		    event_set.source.layout.counters[i].role)
			event_set.stuck |= 1U << i;

	r = phd_probe(&event_set, error) ?: check_chosen(&event_set, chosen, error);
	if (r < 0)
		return r;
	if (settings->backend == PHD_BACKEND_HARDWARE && !event_set.hardware)
		return phd_error_set(error, -EOPNOTSUPP,
				     "cannot sample on cycles: %s; use backend=auto",
				     event_set.fallback);

	phd_event_set_compact(&event_set);
	if (phd_event_set_on_pmu(&event_set)) {
		event_set.sample_nsec = phd_sample_cost_nsec(&event_set);
		event_set.switch_nsec = phd_switch_cost_nsec(&event_set);
	}
	event_set.clock_offset_nsec = phd_clock_offset_nsec(CLOCK_MONOTONIC);
	*ret = event_set;
	return 0;
}

static int select_counters(const struct phd_settings *settings, struct phd_event_set *ret,
			   struct phd_error *error)
{
	struct phd_settings clocked = *settings;
	struct phd_event_set event_set;
	int r;

	if (settings->backend != PHD_BACKEND_PAPI && phd_papi_names_presets(settings->events))
		return phd_error_set(error, -EINVAL, "events '%s' are PAPI's; use backend=papi",
				     settings->events);
	if (settings->backend != PHD_BACKEND_PAPI)
		return select_perf_events(settings, ret, error);

	/* PAPI pins its events, so a group of ours that needed a counter could starve. */
	clocked.backend = PHD_BACKEND_SOFTWARE;
	*clocked.events = '\0';
	r = select_perf_events(&clocked, &event_set, error)
		    ?: phd_papi_extend_event_set(&event_set, settings->events, error);
	if (r >= 0)
		*ret = event_set;
	return r;
}

/* A check that has passed holds for as long as the same kind of event drives sampling. */
static int select_after(const struct phd_event_set *earlier, const struct phd_settings *settings,
			struct phd_event_set *ret, struct phd_error *error)
{
	struct phd_event_set event_set;
	int r = select_counters(settings, &event_set, error);

	if (r < 0)
		return r;

	if (!settings->memory_estimate)
		event_set.memory_check = (struct phd_memory_check){ NAN, NAN };
	else if (earlier && earlier->source.memory && earlier->hardware == event_set.hardware)
		event_set.memory_check = earlier->memory_check;
	else
		event_set.memory_check = phd_memory_check(&event_set);
	event_set.source.memory = settings->memory_estimate && !event_set.memory_check.failure;
	*ret = event_set;
	return 0;
}

int phd_select_events(const struct phd_settings *settings, struct phd_event_set *ret,
		      struct phd_error *error)
{
	return select_after(NULL, settings, ret, error);
}

int phd_check_events(const struct phd_settings *settings, struct phd_error *error)
{
	int r;

	/* A configuration may name the events before the back end. */
	if (settings->backend == PHD_BACKEND_PAPI || phd_papi_names_presets(settings->events))
		return phd_papi_check_events(settings->events, error);

	r = phd_event_set_list(&(struct phd_event_set){ .hardware = true }, settings, error);
	return r < 0 ? r : 0;
}

/* Trying an event turns the scheduler's hooks on for a second, which slows every context switch on
 * the machine. So it is done again only if the outcome could differ. */
static bool may_change(const struct phd_event_set *event_set)
{
	uint32_t types[PHD_CORE_TYPES_MAX];

	return event_set->kernel_refused || event_set->memory_check.failure ||
	       event_set->held_by_others || phd_event_set_on_pmu(event_set) || event_set->polled ||
	       phd_pmu_list(types);
}

int phd_select_events_cached(struct phd_event_set_cache *cache, const struct phd_settings *settings,
			     const struct phd_event_set **ret, struct phd_error *error)
{
	const struct phd_settings *last = &cache->settings;

	if (phd_now_nsec() >= cache->expiry_nsec || last->backend != settings->backend ||
	    last->kernel != settings->kernel ||
	    last->memory_estimate != settings->memory_estimate ||
	    strcmp(last->events, settings->events) != 0) {
		int r = select_after(&cache->event_set, settings, &cache->event_set, error);

		if (r < 0)
			return r;
		cache->settings = *settings;
		if (!phd_event_set_on_pmu(&cache->event_set))
			cache->event_set.sample_nsec = phd_sample_cost_nsec(&cache->event_set);
		cache->expiry_nsec =
			may_change(&cache->event_set) ? phd_now_nsec() + CACHE_NSEC : UINT64_MAX;
	}
	*ret = &cache->event_set;
	return 0;
}
