/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Few real phases spend half of their time in one function, so the functions that match are summed
 * and compared with the busiest one that does not. That one is never the kernel's, whose work is
 * done for the program: the answer is then the same for a caller who may not see kernel names. */
#include "cli/events/function-glob.h"

#include <fnmatch.h>
#include <string.h>

#include "base/list.h"
#include "cli/common/message.h"
#include "cli/events/names.h"

/* What the matching functions need: of the CPU time, and of the time of the busiest other one */
#define SHARE_MIN 0.1
#define RATIO_MIN (2.0 / 3)

struct named_time {
	char *name;
	double cpu_nsec;
};

struct comparison {
	double total_nsec, matching_nsec, busiest_other_nsec;
	struct named_time busiest_match;
};

/* The length of a name without what a compiler adds to its copies and parts of a function. */
static size_t source_length(const char *name)
{
	static const char *const suffixes[] = { ".cold",  ".constprop.", ".isra.",
						".llvm.", ".lto_priv.",	 ".part." };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		for (size_t i = 0; i < PHD_LENGTH(suffixes); i++)
			if (strncmp(dot, suffixes[i], strlen(suffixes[i])) == 0)
				return dot - name;
	return strlen(name);
}

/* A name such as [kernel] or operator[] can be given as it is printed. */
static bool matches(const char *glob, const char *name)
{
	PHD_AUTO(free) char *source_name = need(strndup(name, source_length(name)));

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

char *function_glob_choose(const char *glob, const struct phd_reservoir *code,
			   struct phd_symbolizer *symbolizer, double *ret_share)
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
	return NULL;
}
