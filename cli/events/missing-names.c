/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/missing-names.h"

#include "base/list.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "symbols/debuginfod.h"

#define SHARE_MIN 0.1

enum {
	TEXT_MAX = 1024,
	STACKS_MIN = 4,
};

/* The CPU time that lacks names for one reason, in one file */
struct gap {
	enum phd_name_lack lack;
	const char *file;
	double cpu_nsec;
};

static const struct runtime {
	const char *file, *advice; /* the first is how the name of one of its files begins */
} runtimes[] = {
	{ "libjvm.so",
	  "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or use "
	  "`jcmd PID Compiler.perfmap`" },
	{ "libnode.so", "run node with --perf-basic-prof" },
	{ "node", "run node with --perf-basic-prof" },
	{ "libcoreclr.so", "set DOTNET_PerfMapEnabled=1" },
	{ "beam.smp", "run erl with +JPperf true" },
};

static const char *advise_on_jit(const struct phd_symbolizer *symbolizer)
{
	for (size_t i = 0; i < PHD_LENGTH(runtimes); i++)
		if (phd_symbolizer_has_file(symbolizer, runtimes[i].file))
			return runtimes[i].advice;
	return "have its runtime list them in /tmp/perf-PID.map";
}

static void explain_stripped(char text[TEXT_MAX], struct phd_symbolizer *symbolizer,
			     const char *file)
{
	static const char *const servers[] = {
		[PHD_DEBUGINFOD_UNSET] = ", or set DEBUGINFOD_URLS",
		[PHD_DEBUGINFOD_READY] = " (DEBUGINFOD_URLS has none)",
		[PHD_DEBUGINFOD_NO_LIBRARY] = ", or libdebuginfod for DEBUGINFOD_URLS",
		[PHD_DEBUGINFOD_FAILED] = " (DEBUGINFOD_URLS did not answer)",
	};
	const char *package = phd_symbolizer_debug_package(symbolizer, file);

	snprintf(text, TEXT_MAX, "%s is stripped; for names, %s%s%s.", basename(file),
		 package ? "install " : "build it without -s, or install its debug file",
		 package ?: "", servers[phd_debuginfod_state()]);
}

static void explain(char text[TEXT_MAX], struct phd_symbolizer *symbolizer, const struct gap *gap)
{
	static const char *const sentences[] = {
		[PHD_LACKS_KERNEL] =
			"The kernel's functions have no names; run phasectl as root, on "
			"the kernel that was sampled.",
		[PHD_LACKS_MAPPING] = "Some code has no names, as its process ended before its "
				      "mappings were read; give --set cpu-wide=no.",
		[PHD_LACKS_IMPORTED] = "Some code has no names in perf's text; give the perf.data "
				       "itself.",
		[PHD_LACKS_SCRIPT] =
			"Python's own functions have no names; run Python 3.12 or later "
			"with -X perf.",
	};

	if (gap->lack == PHD_LACKS_SYMBOLS)
		explain_stripped(text, symbolizer, gap->file);
	else if (gap->lack == PHD_LACKS_FILE)
		snprintf(text, TEXT_MAX,
			 "%s is gone, unreadable or another build; for names, put it back.",
			 gap->file);
	else if (gap->lack == PHD_LACKS_PERF_MAP)
		snprintf(text, TEXT_MAX, "Generated code has no names; %s.",
			 advise_on_jit(symbolizer));
	else
		snprintf(text, TEXT_MAX, "%s", sentences[gap->lack]);
}

struct gaps {
	struct gap *items;
	size_t count;
};

static void add_gap(struct gaps *gaps, const struct phd_name *name, double cpu_nsec)
{
	for (struct gap *gap = gaps->items; gap < gaps->items + gaps->count; gap++) {
		if (gap->lack == name->lack && strcmp(gap->file, name->file) == 0) {
			gap->cpu_nsec += cpu_nsec;
			return;
		}
	}
	need_ok(PHD_APPEND(gaps->items, gaps->count, name->lack, name->file, cpu_nsec));
}

/* A script's functions say more than those of its interpreter would. */
static double weight_of(const struct gap *gap)
{
	return gap->cpu_nsec / (gap->lack == PHD_LACKS_SCRIPT ? SHARE_MIN : 1);
}

/* Whether most stacks end at once, in code that the unwinder would have got through. */
static bool has_broken_chains(const struct phd_stack_set *set, struct phd_symbolizer *symbolizer)
{
	unsigned int broken = 0;

	if (set->count < STACKS_MIN || phd_stack_set_has_callers(set))
		return false;

	for (unsigned int i = 0; i < set->count; i++) {
		unsigned int depth = set->stacks[i].depth;
		struct phd_weighted_sample last = phd_stack_set_frame(set, i, depth - 1);
		struct phd_weighted_sample first = phd_stack_set_frame(set, i, 0);
		struct phd_name name;

		if (depth != 1U + phd_weighted_sample_is_kernel(&first))
			continue;
		name = phd_symbolizer_name(symbolizer, &last);
		broken += *name.file == '/' && !name.jit && name.lack != PHD_LACKS_FILE;
	}
	return 2 * broken > set->count;
}

static char *explain_callers(const struct phd_reservoir *phases, const struct phd_stack_set *stacks,
			     size_t count, struct phd_symbolizer *symbolizer, double least_nsec)
{
	double broken_nsec = 0;

	for (size_t i = 0; i < count; i++)
		if (has_broken_chains(&stacks[i], symbolizer))
			broken_nsec += phases[i].cpu_nsec;
	if (broken_nsec <= least_nsec)
		return NULL;
	return need(strdup("Some phases have no callers, as their code lacks frame pointers; use "
			   "`phasectl record --pid PID`, or `perf record --call-graph dwarf`."));
}

char *missing_names_explain(const struct phd_reservoir *phases, const struct phd_stack_set *stacks,
			    size_t count, struct phd_symbolizer *symbolizer)
{
	char raw[TEXT_MAX], printable[PHD_ESCAPED_SIZE(TEXT_MAX)];
	struct gap largest = { 0 };
	struct gaps gaps = { 0 };
	double total_nsec = 0;

	for (const struct phd_reservoir *code = phases; code < phases + count; code++) {
		total_nsec += code->cpu_nsec;
		for (unsigned int i = 0; i < code->count; i++) {
			struct phd_name name = phd_symbolizer_name(symbolizer, &code->samples[i]);

			if (name.lack)
				add_gap(&gaps, &name, code->samples[i].cpu_nsec);
		}
	}
	for (size_t i = 0; i < gaps.count; i++)
		if (weight_of(&gaps.items[i]) > weight_of(&largest))
			largest = gaps.items[i];
	free(gaps.items);
	if (weight_of(&largest) <= SHARE_MIN * total_nsec)
		return explain_callers(phases, stacks, count, symbolizer, SHARE_MIN * total_nsec);

	explain(raw, symbolizer, &largest);
	return need(strdup(phd_text_escape(printable, sizeof(printable), raw)));
}
