/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The codes are those of Linux's tools/perf/pmu-events and Intel's perfmon tables. They are given
 * here because Debian 12's libpfm4 knows neither hybrid Intel nor Zen 5, nor Zen 4's stalls. */
#include "perf/cpu-family.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>
#include <string.h>

#include "base/units.h"
#include "proc/kernel-file.h"

/* clang-format off */
#define SOFTWARE(event) { PERF_TYPE_SOFTWARE, { PERF_COUNT_SW_##event } }
#define HARDWARE(event) { PERF_TYPE_HARDWARE, { PERF_COUNT_HW_##event } }
#define READ_MISSES(cache)                                                                     \
	{ PERF_TYPE_HW_CACHE, { PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
				PERF_COUNT_HW_CACHE_RESULT_MISS << 16 } }
#define RAW(config) { PERF_TYPE_RAW, { config } }

static const struct phd_named_event
	cycles = { "cycles", HARDWARE(CPU_CYCLES), "cpu_cycles" },
	instructions = { "instructions", HARDWARE(INSTRUCTIONS), "inst_retired" },
	l1_misses = { "L1-dcache-load-misses", READ_MISSES(L1D), "l1d_cache_refill" },
	branches = { "branches", HARDWARE(BRANCH_INSTRUCTIONS), "br_retired" },
	branch_misses = { "branch-misses", HARDWARE(BRANCH_MISSES), "br_mis_pred" },
	llc_misses = { "LLC-load-misses", READ_MISSES(LL), "ll_cache_miss_rd" },
	page_faults = { "page-faults", SOFTWARE(PAGE_FAULTS) },
	context_switches = { "context-switches", SOFTWARE(CONTEXT_SWITCHES) },

	/* LLC-load-misses would need an offcore MSR, which hypervisors hide. */
	intel_misses = { "mem_load_retired.l3_miss", RAW(0x20d1) },
	alder_lake_misses = { "mem_load_retired.l3_miss", RAW(0x20d1), .atom_config = 0x80d1 },
	gracemont_misses = { "mem_load_uops_retired.dram_hit", RAW(0x80d1) },

	skylake_stalls = { "cycle_activity.stalls_l3_miss", RAW(0x60006a3) },
	alder_lake_stalls = { "memory_activity.stalls_l3_miss", RAW(0x9000947), .atom_config = 0x434 },
	meteor_lake_stalls = { "memory_activity.stalls_l3_miss", RAW(0x9000947), .atom_config = 0x7834 },
	lunar_lake_stalls = { "memory_stalls.mem", RAW(0x846), .atom_config = 0x7834 },
	panther_lake_stalls = { "memory_stalls.mem", RAW(0x846), .atom_config = 0x3834 },
	gracemont_stalls = { "mem_bound_stalls.load_dram_hit", RAW(0x434) },
	crestmont_stalls = { "mem_bound_stalls_load.llc_miss", RAW(0x7834) },

	/* The kernel has no generic event for these on efficient cores. The raw one is
	 * mem_load_uops_retired.l1_miss. */
	alder_lake_l1_misses = { "L1-dcache-load-misses", READ_MISSES(L1D), .atom_config = 0x8d1 },
	meteor_lake_l1_misses = { "L1-dcache-load-misses", READ_MISSES(L1D), .atom_config = 0x40d1 },
	gracemont_l1_misses = { "L1-dcache-load-misses", RAW(0x8d1) },
	crestmont_l1_misses = { "L1-dcache-load-misses", RAW(0x40d1) },

	zen_misses = { "ls_dmnd_fills_from_sys.dram_io_all", RAW(0x4843) },
	zen4_stalls = { "ex_no_retire.load_not_complete", RAW(0xa2d6) },

	/* Older kernels, 6.1 among them, take `branches` for an event that no Neoverse core has. */
	arm_branches = { "branches", RAW(0x21), "br_retired" },
	arm_memory_stalls = { "stall_backend_mem", RAW(0x4005), "stall_backend_mem" },
	arm_stalls = { "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "stall_backend" };

#define BRANCHES &branches, &branch_misses
#define RATES &l1_misses, BRANCHES
#define ARM_RATES &l1_misses, &arm_branches, &branch_misses
#define EVENTS(...) { &cycles, &instructions, __VA_ARGS__, &page_faults, &context_switches }
#define INTEL(...) { EVENTS(__VA_ARGS__), { "cache-misses", "llc_misses" } }
/* Before Linux 6.9, stalled-cycles-backend opens on Zen 2 and later, with an older CPU's code. */
#define ZEN(...) { EVENTS(__VA_ARGS__), { "stalled-cycles-backend", "other" } }

/* What decides the class comes first: stalls on memory, or else misses and all stalls together.
 * A row is known by an event in sysfs, by libpfm4's names for the PMU, or by x86 models. Those are
 * written as in the CPU's modalias, and may be cut short. */
static const struct row {
	const char *arm_event, *pmus, *models;
	struct phd_cpu_family family;
} rows[] = {
	{ "stall_backend_mem", .family = { EVENTS(&arm_memory_stalls, ARM_RATES, &llc_misses) } },
	{ "stall_backend", .family = { EVENTS(&llc_misses, &arm_stalls, ARM_RATES) } },
	{ .pmus = "skl skx clx icl icx",
	  .family = INTEL(&skylake_stalls, RATES, &intel_misses) },
	{ .pmus = "spr emr gnr",
	  .models = "0006mod00CF 0006mod00AD 0006mod00AE 0006mod0097 0006mod009A 0006mod00B7 "
		    "0006mod00BA 0006mod00BF",
	  .family = INTEL(&alder_lake_stalls, &alder_lake_l1_misses, BRANCHES, &alder_lake_misses) },
	{ .models = "0006mod00AA 0006mod00AC 0006mod00B5",
	  .family = INTEL(&meteor_lake_stalls, &meteor_lake_l1_misses, BRANCHES, &intel_misses) },
	{ .models = "0006mod00BD 0006mod00C5 0006mod00C6",
	  .family = INTEL(&lunar_lake_stalls, &meteor_lake_l1_misses, BRANCHES, &intel_misses) },
	{ .models = "0006mod00CC 0006mod00D5 0006mod00E5",
	  .family = INTEL(&panther_lake_stalls, &meteor_lake_l1_misses, BRANCHES, &intel_misses) },
	{ .models = "0006mod00BE",
	  .family = INTEL(&gracemont_stalls, &gracemont_l1_misses, BRANCHES, &gracemont_misses) },
	{ .models = "0006mod00AF 0006mod00B6",
	  .family = INTEL(&crestmont_stalls, &crestmont_l1_misses, BRANCHES) },
	{ .pmus = "amd64_fam17h_zen2 amd64_fam19h_zen3", .family = ZEN(&zen_misses, RATES) },
	{ .pmus = "amd64_fam19h_zen4 amd64_fam1ah_zen5",
	  .models = "0019mod001 0019mod006 0019mod007 0019mod00A 001A",
	  .family = ZEN(&zen_misses, &zen4_stalls, RATES) },
};

static const struct phd_cpu_family unknown = { EVENTS(&llc_misses, RATES) };
/* clang-format on */

static bool is_listed_in_sysfs(const struct row *row)
{
	uint32_t types[PHD_CORE_TYPES_MAX];

	for (unsigned int i = row->arm_event ? phd_pmu_list(types) : 0; i-- > 0;)
		if (phd_pmu_find_number(types[i], row->arm_event, &(uint64_t){ 0 }))
			return true;
	return false;
}

static bool has_prefix_of(const char *prefixes, const char *text)
{
	for (char *rest = strdupa(prefixes), *prefix; (prefix = strsep(&rest, " "));)
		if (strncmp(text, prefix, strlen(prefix)) == 0)
			return true;
	return false;
}

static bool is_found_by_libpfm(const struct row *row)
{
	if (!row->pmus || pfm_initialize() != PFM_SUCCESS)
		return false;

	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && info.is_present &&
		    info.type == PFM_PMU_TYPE_CORE && has_prefix_of(row->pmus, info.name))
			return true;
	}
	return false;
}

/* The modalias begins "cpu:type:x86,ven0000fam0006mod00CF". No other vendor has these models. */
static bool has_model(const struct row *row)
{
	char text[64];
	const char *family;

	if (!row->models || phd_kernel_file_read(AT_FDCWD, text, sizeof(text),
						 "/sys/devices/system/cpu/modalias") < 0)
		return false;
	family = strstr(text, "fam");
	return family && has_prefix_of(row->models, family + strlen("fam"));
}

const struct phd_cpu_family *phd_cpu_family(void)
{
	static bool (*const tests[])(const struct row *) = { is_listed_in_sysfs, is_found_by_libpfm,
							     has_model };
	uint32_t types[PHD_CORE_TYPES_MAX];

	if (!phd_pmu_list(types))
		return &unknown;

	for (size_t test = 0; test < PHD_LENGTH(tests); test++)
		for (size_t i = 0; i < PHD_LENGTH(rows); i++)
			if (tests[test](&rows[i]))
				return &rows[i].family;
	return &unknown;
}

const struct phd_named_event *phd_cpu_family_find(const struct phd_cpu_family *family,
						  const char *name)
{
	for (const struct phd_named_event *const *event = family->events; *event; event++)
		if (strcasecmp((*event)->name, name) == 0)
			return *event;
	return NULL;
}
