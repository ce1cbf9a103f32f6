/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/counter.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"

/* Spellings are in lower case, with '_' for any punctuation and a space on both sides. */
static const struct {
	const char *name;
	const char *spellings;
} roles[PHD_ROLE_COUNT] = {
	[PHD_ROLE_OTHER] = { NULL, "" },
	[PHD_ROLE_CYCLES] = { "cycles", " cycles cycle cpu_clk_unhalted_core cpu_cycles "
					"unhalted_core_cycles cpu_clk_unhalted "
					"cpu_clk_unhalted_thread cpu_clk_unhalted_thread_p "
					"cycles_not_in_halt ls_not_halted_cyc papi_tot_cyc acyc " },
	[PHD_ROLE_INSTRUCTIONS] = { "instructions",
				    " instructions instr instrs inst insts insn insns inst_retired "
				    "inst_retired_any "
				    "inst_retired_any_p "
				    "instructions_retired retired_instructions ex_ret_instr "
				    "papi_tot_ins " },
	[PHD_ROLE_L1_MISSES] = { "l1_misses", " l1_dcache_load_misses l1_misses l1_miss l1miss "
					      "l1d_miss l1_dcache_misses l1d_misses "
					      "l1d_replacement l1d_cache_refill "
					      "mem_load_retired_l1_miss papi_l1_dcm " },
	[PHD_ROLE_BRANCHES] = { "branches", " branches branch_instructions br_retired ex_ret_brn "
					    "br_inst_retired_all_branches "
					    "branch_instructions_retired "
					    "retired_branch_instructions papi_br_ins " },
	[PHD_ROLE_BRANCH_MISSES] = { "branch_misses",
				     " branch_misses branch_miss br_misses br_mis_pred "
				     "br_mis_pred_retired "
				     "br_misp_retired_all_branches mispredicted_branch_retired "
				     "ex_ret_brn_misp papi_br_msp " },
	[PHD_ROLE_LLC_MISSES] = { "llc_misses",
				  " llc_load_misses llc_misses llc_miss l3_miss l3miss l3_misses "
				  "longest_lat_cache_miss ll_cache_miss_rd "
				  "mem_load_retired_l3_miss "
				  "mem_load_uops_retired_l3_miss mem_load_uops_retired_dram_hit "
				  "ls_dmnd_fills_from_sys_dram_io_all papi_l3_tcm papi_l3_ldm " },
	[PHD_ROLE_STALLS] = { "stalls", " stalled_cycles_backend idle_cycles_backend stalls "
					"stall_cycles stall_backend cycle_activity_stalls_mem_any "
					"ex_no_retire_load_not_complete papi_res_stl " },
	[PHD_ROLE_MEMORY_STALLS] = { "memory_stalls",
				     " memory_stalls memory_stalls_mem "
				     "cycle_activity_stalls_l3_miss "
				     "memory_activity_stalls_l3_miss "
				     "mem_bound_stalls_load_dram_hit "
				     "mem_bound_stalls_load_llc_miss stall_backend_mem "
				     "papi_mem_scy " },
	[PHD_ROLE_CACHE_MISSES] = { "cache_misses", " cache_misses " },
	[PHD_ROLE_PAGE_FAULTS] = { "page_faults", " page_faults faults " },
	[PHD_ROLE_CONTEXT_SWITCHES] = { "context_switches", " context_switches cs " },
};

const char *phd_event_modifiers(const char *event)
{
	const char *end = event + strlen(event), *at = end;

	while (at > event && strchr("ukhpPDGHSIWe", at[-1]))
		at--;
	return at > event && strchr(":/", at[-1]) ? at : end;
}

/* Finds the event itself in pmu/event/, pmu::event and event:modifiers. */
static size_t bare_event(const char **event)
{
	const char *slash = strchr(*event, '/'), *colons = strstr(*event, "::");
	const char *modifiers = phd_event_modifiers(*event);

	/* Other slashes make a ratio, as in instructions/cycle and misses/instructions/core. */
	if (slash && strchr(slash + 1, '/') && strchr(":/", modifiers[-1])) {
		*event = slash + 1;
		return strcspn(*event, "/:,");
	}
	if (colons)
		*event = colons + 2;
	if (modifiers > *event && modifiers[-1] == ':')
		return modifiers - 1 - *event;
	return strlen(*event);
}

/* The ROLE of ROLE=EVENT, or PHD_ROLE_COUNT. */
static enum phd_role given_role(const char *name)
{
	enum phd_role role;

	for (role = 0; role < PHD_ROLE_COUNT; role++) {
		const char *word = roles[role].name ?: "other";

		if (strncmp(name, word, strlen(word)) == 0 && name[strlen(word)] == '=')
			break;
	}
	return role;
}

const char *phd_event_without_role(const char *name)
{
	return given_role(name) < PHD_ROLE_COUNT ? strchr(name, '=') + 1 : name;
}

enum phd_role phd_role_of(const char *event)
{
	char word[PHD_COUNTER_NAME_MAX + 3] = " ";
	enum phd_role given = given_role(event);
	size_t length = bare_event(&event);

	if (given < PHD_ROLE_COUNT)
		return given;
	if (length > PHD_COUNTER_NAME_MAX)
		return PHD_ROLE_OTHER;

	for (size_t i = 0; i < length; i++) {
		unsigned char letter = event[i];

		word[i + 1] = (char)(isalnum(letter) ? tolower(letter) : '_');
	}
	word[length + 1] = ' ';

	for (enum phd_role role = 0; role < PHD_ROLE_COUNT; role++)
		if (strstr(roles[role].spellings, word))
			return role;
	return PHD_ROLE_OTHER;
}

const char *phd_role_name(enum phd_role role)
{
	return roles[role].name;
}

bool phd_role_is_hardware(enum phd_role role)
{
	return role != PHD_ROLE_OTHER && role != PHD_ROLE_PAGE_FAULTS &&
	       role != PHD_ROLE_CONTEXT_SWITCHES;
}

bool phd_role_shows_memory(enum phd_role role)
{
	return role == PHD_ROLE_MEMORY_STALLS || role == PHD_ROLE_LLC_MISSES;
}

int phd_layout_add(struct phd_layout *layout, const char *event)
{
	enum phd_role role = phd_role_of(event);
	struct phd_counter *counter;

	if (layout->count == PHD_COUNTERS_MAX)
		return -E2BIG;

	counter = &layout->counters[layout->count];
	counter->role = phd_layout_find(layout, role) < 0 ? role : PHD_ROLE_OTHER;
	phd_text_escape(counter->name, sizeof(counter->name), event);
	return (int)layout->count++;
}

int phd_layout_find(const struct phd_layout *layout, enum phd_role role)
{
	for (unsigned int i = 0; i < layout->count; i++)
		if (layout->counters[i].role == role)
			return (int)i;
	return -1;
}
