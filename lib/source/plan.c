/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/plan.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "source/clock.h"
#include "source/probe.h"

/* Others take and free counters, so a plan does not stay the best for long. */
#define CACHE_NSEC (2 * PHD_SEC)

/* Some hypervisors offer counters that stay at zero, or nearly. */
enum {
	LEAST_LIVE_COUNT = 16
};

#define READ_MISSES(cache)                                                \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/* The leader, then the members in the order in which they get a counter. The generic cache-misses
 * is no use here: it means the last level on Intel, L2 on AMD and L1 on Arm. */
static const struct {
	const char *name;
	struct phd_encoding encoding;
} defaults[] = {
	{ "cycles", { .type = PERF_TYPE_HARDWARE, { PERF_COUNT_HW_CPU_CYCLES } } },
	{ "instructions", { .type = PERF_TYPE_HARDWARE, { PERF_COUNT_HW_INSTRUCTIONS } } },
	{ "L1-dcache-load-misses", { .type = PERF_TYPE_HW_CACHE, { READ_MISSES(L1D) } } },
	{ "branches", { .type = PERF_TYPE_HARDWARE, { PERF_COUNT_HW_BRANCH_INSTRUCTIONS } } },
	{ "branch-misses", { .type = PERF_TYPE_HARDWARE, { PERF_COUNT_HW_BRANCH_MISSES } } },
	{ "LLC-load-misses", { .type = PERF_TYPE_HW_CACHE, { READ_MISSES(LL) } } },
	{ "stalled-cycles-backend",
	  { .type = PERF_TYPE_HARDWARE, { PERF_COUNT_HW_STALLED_CYCLES_BACKEND } } },
	{ "page-faults", { .type = PERF_TYPE_SOFTWARE, { PERF_COUNT_SW_PAGE_FAULTS } } },
	{ "context-switches", { .type = PERF_TYPE_SOFTWARE, { PERF_COUNT_SW_CONTEXT_SWITCHES } } },
};

static int add_event(struct phd_plan *plan, const char *name, const struct phd_encoding *encoding,
		     struct phd_error *error)
{
	int index;

	for (unsigned int i = 0; i < plan->source.layout.count; i++) {
		const struct phd_encoding *known = &plan->events[i];

		if (known->type == encoding->type &&
		    known->exclude_user == encoding->exclude_user &&
		    known->exclude_kernel == encoding->exclude_kernel &&
		    memcmp(known->config, encoding->config, sizeof(known->config)) == 0)
			return 0;
	}

	index = phd_layout_add(&plan->source.layout, name);
	if (index < 0)
		return phd_error_set(error, -EINVAL, "too many events; choose at most %d",
				     PHD_COUNTERS_MAX - 1);
	plan->events[index] = *encoding;
	return 0;
}

static int list_events(struct phd_plan *plan, const struct phd_settings *settings,
		       struct phd_error *error)
{
	char *list = strdupa(settings->events);
	struct phd_encoding encoding;
	int r = 0;

	for (size_t i = 0; i < (*list ? 1 : PHD_LENGTH(defaults)); i++)
		if (plan->hardware || !phd_encoding_is_hardware(&defaults[i].encoding))
			add_event(plan, defaults[i].name, &defaults[i].encoding, NULL);

	for (const char *name; r >= 0 && (name = phd_encoding_next_name(&list));)
		r = phd_encoding_parse(name, &encoding, error)
			    ?: add_event(plan, name, &encoding, error);
	return r;
}

/* Keeps only the counters that are open somewhere, so that nothing else is ever named. */
static void drop_unused(struct phd_plan *plan)
{
	const struct phd_plan old = *plan;
	uint16_t used = phd_plan_opened(&old) | old.crowded_out;

	plan->source.layout.count = plan->crowded_out = plan->silent = 0;
	for (unsigned int core = 0; core < old.core_count; core++)
		plan->cores[core].events = 0;

	for (unsigned int from = 0; from < old.source.layout.count; from++) {
		unsigned int to = plan->source.layout.count;

		if (!(used >> from & 1))
			continue;
		add_event(plan, old.source.layout.counters[from].name, &old.events[from], NULL);
		plan->crowded_out |= (old.crowded_out >> from & 1) << to;
		plan->silent |= (old.silent >> from & 1) << to;
		for (unsigned int core = 0; core < old.core_count; core++)
			plan->cores[core].events |= (old.cores[core].events >> from & 1) << to;
	}
}

static void list_cores(struct phd_plan *plan)
{
	uint32_t types[PHD_CORE_TYPES_MAX];
	unsigned int count = plan->hardware ? phd_pmu_list(types) : 0;

	plan->core_count = count > 1 ? count : 1;
	for (unsigned int core = 0; core < plan->core_count; core++) {
		plan->cores[core].pmu = count > 1 ? types[core] : 0;
		plan->cores[core].events = (1U << plan->source.layout.count) - 1;
	}
}

/* The user's own choice of events is not trimmed in silence. */
static int check_chosen(const struct phd_plan *plan, unsigned int first, struct phd_error *error)
{
	for (unsigned int i = first; i < plan->source.layout.count; i++) {
		const char *name = plan->source.layout.counters[i].name;

		if (phd_plan_opened(plan) >> i & 1)
			continue;
		if (plan->crowded_out >> i & 1)
			return phd_error_set(error, -EINVAL,
					     "no counter is free for event '%s'; choose fewer",
					     name);
		if (!plan->source.kernel && phd_probe_needs_kernel(&plan->events[i]))
			return phd_error_set(
				error, -EINVAL,
				"event '%s' counts in the kernel, which is not sampled", name);
		return phd_error_set(error, -EINVAL, "cannot count event '%s': %s", name,
				     plan->fallback ?: "this CPU does not offer it");
	}
	return 0;
}

int phd_plan_make(const struct phd_settings *settings, struct phd_plan *ret,
		  struct phd_error *error)
{
	struct phd_plan plan = {
		.source = { .addresses = true,
			    .kernel = settings->kernel,
			    .timed = true,
			    .ticks = true },
		.hardware = settings->backend != PHD_BACKEND_SOFTWARE,
		.leader_per_nsec = 1,
	};
	unsigned int first_chosen = plan.hardware;
	int r = list_events(&plan, settings, error);

	if (r < 0)
		return r;

	list_cores(&plan);
	for (unsigned int i = 0; i < plan.source.layout.count; i++)
		if (phd_encoding_is_hardware(&plan.events[i]) &&
		    plan.source.layout.counters[i].role)
			plan.silent |= 1U << i;

	r = phd_probe(&plan, error);
	if (r >= 0 && *settings->events)
		r = check_chosen(&plan, first_chosen, error);
	if (r < 0)
		return r;
	if (settings->backend == PHD_BACKEND_HARDWARE && !plan.hardware)
		return phd_error_set(error, -EOPNOTSUPP,
				     "cannot sample on cycles: %s; use backend=auto",
				     plan.fallback);

	drop_unused(&plan);
	*ret = plan;
	return 0;
}

int phd_plan_check_events(const struct phd_settings *settings, struct phd_error *error)
{
	return list_events(&(struct phd_plan){ .hardware = true }, settings, error);
}

int phd_plan_cached(struct phd_plan_cache *cache, const struct phd_settings *settings,
		    const struct phd_plan **ret, struct phd_error *error)
{
	const struct phd_settings *last = &cache->settings;

	if (phd_now_nsec() >= cache->expiry_nsec || last->backend != settings->backend ||
	    last->kernel != settings->kernel || strcmp(last->events, settings->events) != 0) {
		int r = phd_plan_make(settings, &cache->plan, error);

		if (r < 0)
			return r;
		cache->settings = *settings;
		cache->expiry_nsec = phd_now_nsec() + CACHE_NSEC;
	}
	*ret = &cache->plan;
	return 0;
}

uint16_t phd_plan_opened(const struct phd_plan *plan)
{
	uint16_t opened = 0;

	for (unsigned int core = 0; core < plan->core_count; core++)
		opened |= plan->cores[core].events;
	return opened;
}

void phd_plan_fall_back(struct phd_plan *plan, const char *why)
{
	for (unsigned int i = 0; i < plan->source.layout.count; i++)
		if (phd_encoding_is_hardware(&plan->events[i]))
			plan->cores[0].events &= ~(1U << i);

	plan->hardware = false;
	plan->leader_per_nsec = 1;
	plan->core_count = 1;
	plan->cores[0].pmu = 0;
	plan->crowded_out = 0;
	plan->fallback = why;
}

bool phd_plan_shrink(struct phd_plan *plan)
{
	uint16_t opened = phd_plan_opened(plan);
	int last = (int)plan->source.layout.count - 1;

	while (last >= 0 && !(opened >> last & 1 && phd_encoding_is_hardware(&plan->events[last])))
		last--;
	if (last < 0)
		return false;

	plan->crowded_out |= 1U << last;
	for (unsigned int core = 0; core < plan->core_count; core++)
		plan->cores[core].events &= ~(1U << last);
	if (last == 0 && plan->hardware)
		phd_plan_fall_back(plan, "others hold all of the PMU's counters");
	return true;
}

void phd_plan_listen(struct phd_plan *plan, struct phd_sample *sample)
{
	for (unsigned int left = plan->silent & sample->measured; left; left &= left - 1)
		if (sample->counts[__builtin_ctz(left)] >= LEAST_LIVE_COUNT)
			plan->silent &= ~(left & -left);
	sample->measured &= ~plan->silent;
}
