/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/event-set.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"

/* Some hypervisors offer counters that stay at zero, or nearly. A live one counts this much in
 * a sample, and in each millisecond of a longer one. */
enum {
	LEAST_WORKING_COUNT = 16
};

/* Returns the counter's index. */
static int add_event(struct phd_event_set *event_set, const char *name,
		     const struct phd_encoding *encoding, struct phd_error *error)
{
	int index;

	for (unsigned int i = 0; i < event_set->source.layout.count; i++)
		if (phd_encoding_equals(&event_set->events[i], encoding))
			return (int)i;

	index = phd_layout_add(&event_set->source.layout, name);
	if (index < 0)
		return phd_error_set(error, -EINVAL, "too many events; choose at most %d",
				     PHD_COUNTERS_MAX - 1);
	event_set->events[index] = *encoding;
	return index;
}

/* Takes EVENT or ROLE=EVENT. */
static int add_chosen(struct phd_event_set *event_set, const char *name, struct phd_error *error)
{
	const struct phd_cpu_family *family = event_set->family;
	const char *event = phd_event_without_role(name);
	const struct phd_named_event *known = phd_cpu_family_find(family, event);
	char corrected[PHD_COUNTER_NAME_MAX];
	struct phd_encoding encoding;
	int r = known ? 0 : phd_encoding_parse(event, &encoding, error);
	size_t word = strcspn(event, "=/:");

	if (r < 0 && event[word] == '=')
		return phd_error_set(error, r, "unknown role '%.*s'; phased.conf(5) names them",
				     (int)word, event);
	if (r < 0)
		return r;

	if (family->correction.event &&
	    strncasecmp(name, family->correction.event, strlen(family->correction.event)) == 0) {
		snprintf(corrected, sizeof(corrected), "%s=%s", family->correction.role, name);
		name = corrected;
	}
	return add_event(event_set, name, known ? &known->encoding : &encoding, error);
}

int phd_event_set_list(struct phd_event_set *event_set, const struct phd_settings *settings,
		       struct phd_error *error)
{
	char *list = strdupa(settings->events);
	const struct phd_named_event *const *events;
	int chosen = 0;

	event_set->family = phd_cpu_family();
	events = event_set->family->events;
	for (size_t i = 0; events[i] && (i == 0 || !*list); i++)
		if (i == 0 || event_set->hardware ||
		    !phd_encoding_is_hardware(&events[i]->encoding))
			add_event(event_set, events[i]->name, &events[i]->encoding, NULL);

	for (const char *name; (name = phd_encoding_next_name(&list));) {
		int r = add_chosen(event_set, name, error);

		if (r < 0)
			return r;
		chosen |= 1 << r;
	}
	return chosen;
}

/* The family's row for a counter, or NULL. */
static const struct phd_named_event *find_named(const struct phd_event_set *event_set,
						unsigned int counter)
{
	const struct phd_encoding *event = &event_set->events[counter];

	for (const struct phd_named_event *const *named = event_set->family->events; *named;
	     named++)
		if ((*named)->encoding.type == event->type &&
		    memcmp((*named)->encoding.config, event->config, sizeof(event->config)) == 0)
			return *named;
	return NULL;
}

/* Gives a core its own number for one of the family's events, if it has one. */
static bool renumber(struct phd_event_set *event_set, unsigned int core, unsigned int counter)
{
	const struct phd_named_event *named = find_named(event_set, counter);
	uint64_t *number = &event_set->cores[core].numbers[counter];
	uint32_t pmu = event_set->cores[core].pmu;

	if (named && named->atom_config && pmu != phd_pmu_type("cpu_core"))
		*number = named->atom_config;
	else if (!named || !named->arm_name || !phd_pmu_find_number(pmu, named->arm_name, number))
		return false;
	event_set->cores[core].renumbered |= 1U << counter;
	return true;
}

/* An event of one PMU means something else on another. On Intel, a raw one is the big cores'. */
static void place_on_core(struct phd_event_set *event_set, unsigned int core, unsigned int counter)
{
	const struct phd_encoding *event = &event_set->events[counter];
	const struct phd_named_event *named = find_named(event_set, counter);
	uint32_t pmu = event_set->cores[core].pmu;

	event_set->cores[core].events |= 1U << counter;
	if (!pmu || pmu == event->type || !phd_encoding_is_hardware(event))
		return;

	if (phd_encoding_is_generic(event)) {
		if (named && named->atom_config)
			renumber(event_set, core, counter);
	} else if (named) {
		if (!renumber(event_set, core, counter))
			phd_event_set_leave_out(event_set, core, counter, -ENOENT);
	} else if (event->type != PERF_TYPE_RAW || phd_pmu_type("cpu_core")) {
		event_set->cores[core].events &= ~(1U << counter);
	}
}

void phd_event_set_list_cores(struct phd_event_set *event_set, uint16_t chosen)
{
	uint32_t types[PHD_CORE_TYPES_MAX];
	bool counting = event_set->hardware || (chosen & phd_event_set_hardware_events(event_set));
	unsigned int count = counting ? phd_pmu_list(types) : 0;

	/* An event that names no PMU goes to Intel's big cores, even if they are all offline. */
	bool named = count > 1 || (count == 1 && types[0] == phd_pmu_type("cpu_atom"));

	event_set->core_count = MAX(count, 1);
	for (unsigned int core = 0; core < event_set->core_count; core++) {
		event_set->cores[core].pmu = named ? types[core] : 0;
		for (unsigned int i = 0; i < event_set->source.layout.count; i++)
			place_on_core(event_set, core, i);
	}
	if (!phd_event_set_needs_cycles(event_set) && !(chosen & 1))
		event_set->cores[0].events &= ~1U;
}

void phd_event_set_compact(struct phd_event_set *event_set)
{
	const struct phd_event_set old = *event_set;
	uint16_t used = phd_event_set_opened(&old) | old.held_by_others;

	event_set->source.layout.count = event_set->held_by_others = event_set->stuck = 0;
	for (unsigned int core = 0; core < old.core_count; core++)
		event_set->cores[core].events = event_set->cores[core].renumbered = 0;

	for (unsigned int from = 0; from < old.source.layout.count; from++) {
		unsigned int to = event_set->source.layout.count;

		if (!(used >> from & 1))
			continue;
		add_event(event_set, old.source.layout.counters[from].name, &old.events[from],
			  NULL);
		event_set->held_by_others |= (old.held_by_others >> from & 1) << to;
		event_set->stuck |= (old.stuck >> from & 1) << to;
		for (unsigned int core = 0; core < old.core_count; core++) {
			event_set->cores[core].events |= (old.cores[core].events >> from & 1) << to;
			event_set->cores[core].renumbered |=
				(old.cores[core].renumbered >> from & 1) << to;
			event_set->cores[core].numbers[to] = old.cores[core].numbers[from];
		}
	}
}

uint16_t phd_event_set_hardware_events(const struct phd_event_set *event_set)
{
	uint16_t mask = 0;

	for (unsigned int i = 0; i < event_set->source.layout.count; i++)
		mask |= phd_encoding_is_hardware(&event_set->events[i]) << i;
	return mask;
}

const char *phd_event_set_default_event(unsigned int index)
{
	const struct phd_named_event *event =
		phd_cpu_family()->events[MIN(index, PHD_FAMILY_EVENTS_MAX)];

	return event ? event->name : NULL;
}

uint16_t phd_event_set_opened(const struct phd_event_set *event_set)
{
	uint16_t opened = 0;

	for (unsigned int core = 0; core < event_set->core_count; core++)
		opened |= event_set->cores[core].events;
	return opened;
}

uint16_t phd_event_set_on_pmu(const struct phd_event_set *event_set)
{
	return phd_event_set_opened(event_set) & phd_event_set_hardware_events(event_set);
}

struct phd_encoding phd_event_set_encoding(const struct phd_event_set *event_set, unsigned int core,
					   unsigned int counter)
{
	struct phd_encoding event = event_set->events[counter];
	uint32_t pmu = event_set->cores[core].pmu;

	if (!pmu || !phd_encoding_is_hardware(&event))
		return event;

	if (event_set->cores[core].renumbered >> counter & 1) {
		event.config[0] = event_set->cores[core].numbers[counter];
	} else if (phd_encoding_is_generic(&event)) {
		event.config[0] |= (uint64_t)pmu << PERF_PMU_TYPE_SHIFT;
		return event;
	}
	event.type = pmu;
	return event;
}

void phd_event_set_use_numbers(struct phd_event_set *event_set)
{
	event_set->numbered = true;
	for (unsigned int core = 0; core < event_set->core_count; core++) {
		for (unsigned int i = 0; i < event_set->source.layout.count; i++)
			if (phd_encoding_is_generic(&event_set->events[i]) &&
			    !renumber(event_set, core, i))
				phd_event_set_leave_out(event_set, core, i, -ENOENT);
		if (!(event_set->cores[core].events & 1))
			phd_event_set_fall_back(event_set,
						"the kernel cannot count on every type of core");
	}
}

bool phd_event_set_needs_cycles(const struct phd_event_set *event_set)
{
	return event_set->hardware || event_set->core_count > 1;
}

void phd_event_set_lead_by_clock(struct phd_event_set *event_set, const char *why)
{
	event_set->hardware = false;
	event_set->leader_per_nsec = 1;
	event_set->fallback = why;
}

void phd_event_set_fall_back(struct phd_event_set *event_set, const char *why)
{
	phd_event_set_lead_by_clock(event_set, why);
	event_set->core_count = 1;
	event_set->cores[0].pmu = 0;
	event_set->switch_nsec = 0;
	event_set->cores[0].events &= ~phd_event_set_hardware_events(event_set);
	event_set->refusal_count = event_set->held_by_others = 0;
}

void phd_event_set_leave_out(struct phd_event_set *event_set, unsigned int core,
			     unsigned int counter, int code)
{
	event_set->cores[core].events &= ~(1U << counter);
	phd_event_set_add_refusal(event_set, event_set->source.layout.counters[counter].name, code);
}

bool phd_event_set_shrink(struct phd_event_set *event_set)
{
	unsigned int on_pmu = phd_event_set_on_pmu(event_set), last;

	if (!on_pmu)
		return false;

	last = 31 - __builtin_clz(on_pmu);
	event_set->held_by_others |= 1U << last;
	for (unsigned int core = 0; core < event_set->core_count; core++)
		event_set->cores[core].events &= ~(1U << last);
	if (last == 0 && phd_event_set_needs_cycles(event_set))
		phd_event_set_fall_back(event_set, "others hold all of the PMU's counters");
	return true;
}

void phd_event_set_mask_stuck(struct phd_event_set *event_set, struct phd_sample *sample)
{
	double least = LEAST_WORKING_COUNT * (double)MAX(sample->span_nsec, PHD_MSEC) / PHD_MSEC;

	for (unsigned int left = event_set->stuck & sample->measured; left; left &= left - 1)
		if (sample->counts[__builtin_ctz(left)] >= least)
			event_set->stuck &= ~(left & -left);
	sample->measured &= ~event_set->stuck;
}

const char *phd_event_set_backend_name(const struct phd_event_set *event_set)
{
	if (event_set->polled)
		return "papi";
	return event_set->hardware ? "hardware" : "software";
}

void phd_event_set_event_names(const struct phd_event_set *event_set,
			       const char *names[PHD_COUNTERS_MAX + 2])
{
	if (!event_set->hardware)
		*names++ = "task-clock";
	for (unsigned int left =
		     (phd_event_set_opened(event_set) | event_set->polled) & ~event_set->stuck;
	     left; left &= left - 1)
		*names++ = event_set->source.layout.counters[__builtin_ctz(left)].name;
	*names = NULL;
}
