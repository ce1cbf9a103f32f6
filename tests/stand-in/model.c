/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model.h"

#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <sys/param.h>

#include "scenario.h"

enum {
	TICK_HZ = 250,
	TICK_NSEC = 1000000000 / TICK_HZ,
	READ_MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16
};

/* Each generic event, and its number on an Arm PMU */
static const struct {
	uint32_t type, config, number;
} events[LOAD_STALLS] = {
	[CYCLES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0x11 },
	[INSTRUCTIONS] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0x08 },
	[STALLS] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 0x24 },
	[L1] = { PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D | READ_MISS, 0x03 },
	[LLC] = { PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | READ_MISS, 0x37 },
	[BRANCHES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0x21 },
	[BRANCH_MISSES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 0x10 },
	[CACHE_MISSES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 0x03 },
};

/* After tools/perf/pmu-events */
static const struct {
	enum vendor vendor;
	bool little;
	uint32_t event, umask, cmask;
	enum kind kind;
} codes[] = {
	{ INTEL, false, 0xa3, 0x06, 6, MEMORY_STALLS }, /* CYCLE_ACTIVITY.STALLS_L3_MISS */
	{ INTEL, false, 0x47, 0x09, 9, MEMORY_STALLS }, /* MEMORY_ACTIVITY.STALLS_L3_MISS */
	{ INTEL, false, 0x46, 0x08, 0, MEMORY_STALLS }, /* MEMORY_STALLS.MEM */
	{ INTEL, false, 0xd1, 0x20, 0, LLC },		/* MEM_LOAD_RETIRED.L3_MISS */
	{ INTEL, true, 0x34, 0x04, 0, MEMORY_STALLS },	/* MEM_BOUND_STALLS.LOAD_DRAM_HIT */
	{ INTEL, true, 0x34, 0x78, 0, MEMORY_STALLS },	/* MEM_BOUND_STALLS_LOAD.LLC_MISS */
	{ INTEL, true, 0xd1, 0x08, 0, L1 },		/* MEM_LOAD_UOPS_RETIRED.L1_MISS */
	{ INTEL, true, 0xd1, 0x40, 0, L1 },		/* the same, from Crestmont on */
	{ INTEL, true, 0xd1, 0x80, 0, LLC },		/* MEM_LOAD_UOPS_RETIRED.DRAM_HIT */
	{ AMD, false, 0x43, 0x48, 0, LLC },		/* ls_dmnd_fills_from_sys, near and far */
	{ AMD, false, 0xd6, 0xa2, 0, LOAD_STALLS },	/* ex_no_retire.load_not_complete */
	{ ARM, false, 0x4005, 0, 0, MEMORY_STALLS },	/* STALL_BACKEND_MEM */
};

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* perf_init_event(): an event that names no PMU goes to the first that takes it. 0 is none. */
static uint32_t pmu_of(const struct perf_event_attr *attr)
{
	uint32_t named = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;

	if (!named || attr->type == PERF_TYPE_RAW)
		return (uint32_t)scenario.big;
	if (is_generic(attr) && !scenario.extended)
		return 0;
	return named == scenario.big || named == scenario.little ? named : 0;
}

static enum kind kind_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE)
		return SOFTWARE;

	for (enum kind kind = CYCLES; kind < LOAD_STALLS; kind++)
		if (is_generic(attr) ? attr->type == events[kind].type &&
					       (uint32_t)attr->config == events[kind].config
				     : attr->config == events[kind].number)
			return kind;
	if (is_generic(attr))
		return UNKNOWN;

	for (size_t i = 0; i < sizeof(codes) / sizeof(*codes); i++)
		if (codes[i].vendor == scenario.vendor &&
		    codes[i].little == (pmu_of(attr) == scenario.little) &&
		    attr->config == (codes[i].event | codes[i].umask << 8 | codes[i].cmask << 24))
			return codes[i].kind;
	return RAW;
}

/* A little core is slower, has a smaller L1 cache and cannot count all stalls. A program that tries
 * its own counters misses every cache, so none that works stays near zero. */
static double per_cycle(const struct model *model, enum kind kind, uint32_t pmu)
{
	bool little = pmu == scenario.little;
	double ipc = scenario.ipc * (little ? 0.4 : 1);
	const double rates[] = {
		[CYCLES] = 1,
		[INSTRUCTIONS] = ipc,
		[STALLS] = little ? -1 : scenario.stalls * (scenario.junk_stalls ? 0.01 : 1),
		[L1] = ipc * scenario.l1 / 1000 * (little ? 4 : 1),
		[LLC] = ipc * scenario.llc / 1000,
		[BRANCHES] = ipc * scenario.branches / 1000,
		[BRANCH_MISSES] = ipc * scenario.branch_misses / 1000,
		[CACHE_MISSES] =
			ipc * (scenario.vendor == INTEL ? scenario.llc : scenario.l1) / 1000,
		[LOAD_STALLS] = scenario.load_stalls,
		[MEMORY_STALLS] = scenario.memory_stalls,
		[RAW] = ipc * scenario.raw / 1000,
		[UNKNOWN] = -1,
	};
	bool missing = kind == L1 || kind == LLC || kind == MEMORY_STALLS;

	return model->own && missing && rates[kind] > 0 ? fmax(rates[kind], 0.01) : rates[kind];
}

/* Whether the group fits on its PMU, beside the watchdog and as many others. */
static bool fits(const struct model *model, double watchdog, double others)
{
	double cycles = watchdog, instructions = 0;

	for (unsigned int i = 0; i < model->count; i++) {
		cycles += model->kinds[i] == CYCLES;
		instructions += model->kinds[i] == INSTRUCTIONS;
		others += model->kinds[i] > INSTRUCTIONS;
	}
	return others + fmax(cycles - (scenario.fixed >= 1), 0) +
		       fmax(instructions - (scenario.fixed >= 2), 0) <=
	       (model->pmu == scenario.little ? scenario.little_counters : scenario.counters);
}

static double refusal_of(const struct model *model, const struct perf_event_attr *attr)
{
	enum kind kind = kind_of(attr);

	if (scenario.spares_self && model->own)
		return 0;
	if (scenario.refusing || !is_generic(attr))
		return scenario.refusing;

	switch (kind) {
	case LLC:
		return scenario.llc_errno;
	case STALLS:
		return scenario.stalls_errno;
	case BRANCHES:
		return scenario.branches_errno;
	case L1: /* glp_hw_cache_event_ids */
		return scenario.vendor == INTEL && pmu_of(attr) == scenario.little ? ENOENT : 0;
	default:
		return 0;
	}
}

static int check_hardware(const struct model *model, const struct perf_event_attr *attr)
{
	uint32_t pmu = pmu_of(attr);

	if (!pmu)
		return ENOENT;
	if (refusal_of(model, attr))
		return (int)refusal_of(model, attr);
	if (per_cycle(model, kind_of(attr), pmu) < 0)
		return (int)scenario.lacking;
	if (attr->sample_period && !scenario.interrupts)
		return EOPNOTSUPP;
	if (model->pmu && model->pmu != pmu)
		return EINVAL;

	/* allocate_fake_cpuc() */
	return pmu == scenario.offline ? ENOMEM : 0;
}

int model_add(struct model *model, const struct perf_event_attr *attr)
{
	enum kind kind = kind_of(attr);

	/* Levels above 2 come from Debian's patch. */
	if (scenario.paranoid > 2 || (scenario.paranoid > 1 && !attr->exclude_kernel))
		return EACCES;
	if (model->count == MODEL_EVENTS_MAX)
		return E2BIG;

	if (kind != SOFTWARE) {
		int code = check_hardware(model, attr);

		if (code)
			return code;
		model->pmu = pmu_of(attr);
	}
	if (!model->count)
		model->period = attr->sample_period;
	model->kinds[model->count++] = kind;

	/* validate_group() tries the group on an empty PMU, and so knows nothing of pinned events.
	 */
	return !model->pmu || fits(model, 0, 0) ? 0 : EINVAL;
}

uint64_t model_period_nsec(const struct model *model)
{
	if (model->kinds[0] == SOFTWARE)
		return model->period;
	return llround((double)model->period / scenario.ghz);
}

/* A group is on the PMU whole or not at all, with its software events. Groups that do not fit
 * together take turns, a tick each. Only whole samples are modelled, so no turn is shorter. */
static bool is_scheduled(const struct model *model)
{
	uint64_t turn = model->real.enabled_nsec / MAX(TICK_NSEC, model_period_nsec(model)) %
			(uint64_t)scenario.turns;

	if (!model->pmu)
		return true;
	return model->pmu == (scenario.on_little ? scenario.little : scenario.big) &&
	       fits(model, scenario.watchdog, scenario.pinned) && turn == 0;
}

/* A factor around 1 */
static double noise(struct model *model)
{
	model->noise = model->noise * 1664525 + 1013904223;
	return 1 + scenario.noise * (2.0 * model->noise / UINT32_MAX - 1);
}

static uint64_t count(struct model *model, enum kind kind, uint64_t span_nsec)
{
	double exact = (double)span_nsec * scenario.ghz * per_cycle(model, kind, model->pmu);

	if (scenario.dead)
		return noise(model) > 1;
	return llround(kind == CYCLES ? exact : exact * noise(model));
}

bool model_advance(struct model *model, const struct reading *real)
{
	uint64_t span_nsec = real->enabled_nsec - MIN(model->real.enabled_nsec, real->enabled_nsec);
	bool scheduled = is_scheduled(model);

	model->shown.count = model->count;
	model->shown.enabled_nsec += span_nsec;
	model->real.enabled_nsec += span_nsec;
	if (scheduled && !scenario.frozen)
		model->shown.running_nsec += span_nsec;

	for (unsigned int i = 0; i < model->count; i++) {
		uint64_t grown = real->values[i] - MIN(model->real.values[i], real->values[i]);

		model->real.values[i] += grown;
		if (model->kinds[i] != SOFTWARE)
			grown = count(model, model->kinds[i], span_nsec);

		/* Throttling stops the leader, while its members and its times go on. */
		if (scheduled && !(i == 0 && model->throttled))
			model->shown.values[i] += grown;
	}
	return scheduled;
}

/* __perf_event_account_interrupt(): the sample that reaches a tick's share of the cap is the
 * tick's last. The next tick starts the leader on a new period. */
bool model_overflow(struct model *model, uint64_t time_nsec)
{
	bool was_throttled = model->throttled;

	if (model->tick != time_nsec / TICK_NSEC) {
		model->tick = time_nsec / TICK_NSEC;
		model->interrupts = 0;
		model->throttled = false;
	}
	if (was_throttled || (scenario.dead && model->kinds[0] != SOFTWARE))
		return false;

	model->throttled =
		(double)++model->interrupts >= MAX(2, scenario.max_sample_rate / TICK_HZ);
	return true;
}
