/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Few real phases spend half of their time in one function, so the functions that match are summed
 * and compared with the busiest one that does not. That one is never the kernel's, whose work is
 * done for the program: the answer is then the same for a caller who may not see kernel names. */
#include "cli/events/function-glob.h"

#include <fnmatch.h>
#include <string.h>

#include "base/list.h"
#include "cli/common/message.h"
#include "cli/events/phase-name.h"

/* What the matching functions need: of the CPU time, and of the time of the busiest other one */
#define SHARE_MIN 0.1
#define RATIO_MIN (2.0 / 3)

/* Or of the stacks, as callers. Of very few, half may be chance. */
#define STACKS_SHARE_MIN 0.5

enum {
	STACKS_MIN = 6
};

struct named_time {
	char *name;
	double cpu_nsec;
};

struct comparison {
	double total_nsec, matching_nsec, busiest_other_nsec;
	struct named_time busiest_match;
};

/* A name such as [kernel] or operator[] can be given as it is printed. */
static bool matches(const char *glob, const char *name)
{
	PHD_AUTO(free) char *source_name = need(strndup(name, source_name_length(name)));

	return strcmp(glob, name) == 0 || fnmatch(glob, name, FNM_NOESCAPE) == 0 ||
	       fnmatch(glob, source_name, FNM_NOESCAPE) == 0;
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct named_time *)left)->name,
		      ((const struct named_time *)right)->name);
}

static void add_function(struct comparison *comparison, const char *glob,
			 struct named_time function, bool kernel)
{
	if (matches(glob, function.name)) {
		comparison->matching_nsec += function.cpu_nsec;
		if (function.cpu_nsec > comparison->busiest_match.cpu_nsec) {
			free(comparison->busiest_match.name);
			comparison->busiest_match = function;
			return;
		}
	} else if (!kernel && function.cpu_nsec > comparison->busiest_other_nsec) {
		comparison->busiest_other_nsec = function.cpu_nsec;
	}
	free(function.name);
}

/* Adds either the kernel's functions or the others, and returns their CPU time. */
static double add_functions(struct comparison *comparison, const char *glob,
			    const struct phd_reservoir *code, struct phd_symbolizer *symbolizer,
			    bool kernel)
{
	struct named_time samples[PHD_RESERVOIR_SAMPLES];
	double cpu_nsec = 0;
	size_t count = 0;

	for (unsigned int i = 0; i < code->count; i++) {
		const struct phd_weighted_sample *sample = &code->samples[i];
		struct phd_name name;

		if (phd_weighted_sample_is_kernel(sample) != kernel)
			continue;
		name = phd_symbolizer_name(symbolizer, sample);
		samples[count++] = (struct named_time){ names_spell(&name), sample->cpu_nsec };
		cpu_nsec += sample->cpu_nsec;
	}

	qsort(samples, count, sizeof(*samples), by_name);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && by_name(&samples[i], &samples[i + 1]) == 0) {
			samples[i + 1].cpu_nsec += samples[i].cpu_nsec;
			free(samples[i].name);
		} else {
			add_function(comparison, glob, samples[i], kernel);
		}
	}
	return cpu_nsec;
}

static bool is_enough(const struct comparison *comparison, double cpu_nsec)
{
	return cpu_nsec >= SHARE_MIN * comparison->total_nsec &&
	       cpu_nsec >= RATIO_MIN * comparison->busiest_other_nsec;
}

/* The outermost frame of user code that matches, or NULL. Free it. */
static char *find_caller(const char *glob, const struct phd_stack_set *stacks, unsigned int index,
			 struct phd_symbolizer *symbolizer)
{
	for (unsigned int i = stacks->stacks[index].depth; i-- > 0;) {
		struct phd_weighted_sample frame = phd_stack_set_frame(stacks, index, i);
		struct phd_name name;
		char *text;

		if (phd_weighted_sample_is_kernel(&frame))
			continue;
		name = phd_symbolizer_name(symbolizer, &frame);
		text = names_spell(&name);
		if (matches(glob, text))
			return text;
		free(text);
	}
	return NULL;
}

static char *choose_caller(const char *glob, const struct phd_stack_set *stacks,
			   struct phd_symbolizer *symbolizer, double *ret_share)
{
	PHD_AUTO(free) char *first = NULL;
	unsigned int count = 0;

	if (stacks->count < STACKS_MIN)
		return NULL;

	for (unsigned int i = 0; i < stacks->count; i++) {
		PHD_AUTO(free) char *caller = find_caller(glob, stacks, i, symbolizer);

		count += caller != NULL;
		if (!first)
			first = PHD_TAKE(caller);
	}
	if (count < STACKS_SHARE_MIN * stacks->count)
		return NULL;
	if (ret_share)
		*ret_share = (double)count / stacks->count;
	return PHD_TAKE(first);
}

char *function_glob_choose(const char *glob, const struct phd_reservoir *code,
			   const struct phd_stack_set *stacks, struct phd_symbolizer *symbolizer,
			   double *ret_share)
{
	struct comparison comparison = { code->cpu_nsec };
	double kernel_nsec =
		code->cpu_nsec - add_functions(&comparison, glob, code, symbolizer, false);

	/* The kernel's symbols are slow to read, so they are left unless they can decide. */
	if (!is_enough(&comparison, comparison.matching_nsec) &&
	    is_enough(&comparison, comparison.matching_nsec + kernel_nsec))
		add_functions(&comparison, glob, code, symbolizer, true);

	if (ret_share)
		*ret_share = code->count ? comparison.matching_nsec / code->cpu_nsec : 0;
	if (is_enough(&comparison, comparison.matching_nsec))
		return comparison.busiest_match.name;
	free(comparison.busiest_match.name);
	return choose_caller(glob, stacks, symbolizer, ret_share);
}
