/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function covers a phase if it is on most of its stacks, and sets it apart if it is rare on
 * those of every other. The outermost that does both is the step that the programmer wrote down,
 * such as compact() between main() and qsort(). Where none sets the phase apart, the innermost that
 * covers it says the most. A script's functions go before those of its interpreter, and a program's
 * before the C library's. The kernel works for them all, and never gives a name. */
#include "symbols/rank-callers.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>

#include "base/list.h"

/* A function covers a phase with this share of its stacks, and this part of the best share of any.
 */
#define SHARE_MIN 0.5
#define COVER_RATIO 0.7
/* The most that it may have of another phase, as a part of its own share */
#define CONTRAST_RATIO (1.0 / 3)

enum {
	STACKS_MIN = 4
};

/* From the least to the most wanted */
enum origin {
	ORIGIN_NONE,
	ORIGIN_RUNTIME,
	ORIGIN_PROGRAM,
	ORIGIN_SCRIPT
};

/* First a frame of a stack, and then all those of a function in a phase */
struct entry {
	struct phd_name name;
	unsigned int phase, stack;
	unsigned int height; /* above the innermost frame; the sum is larger for a caller */
	enum origin origin;
	double share, elsewhere;
};

static bool matches_any(const char *text, const char *const *globs)
{
	while (*globs && fnmatch(*globs, text, 0) != 0)
		globs++;
	return *globs;
}

bool phd_name_is_runtime(const struct phd_name *name)
{
	static const char *const files[] = {
		"ld-*",	     "libc[.-]*",	"libc++*",    "libgcc_s*", "libgomp*",
		"libm[.-]*", "libpthread[.-]*", "libstdc++*", "?vdso?",	   NULL,
	};
	/* As C++, Rust and Go link them in */
	static const char *const functions[] = {
		"_ZSt*",     "_ZNSt*",	   "_ZNKSt*",	"_ZN3std*",
		"_ZN4core*", "_ZN5alloc*", "runtime.*", NULL,
	};

	return matches_any(basename(name->file), files) || matches_any(name->function, functions);
}

static enum origin origin_of(const struct phd_name *name)
{
	/* What starts any program or thread, or only passes a call on */
	static const char *const entries[] = {
		"_start",
		"__libc_start*",
		"main",
		"*start_thread",
		"*thread_start*",
		"clone",
		"clone3",
		"__clone*",
		"__GI___clone*",
		"*_M_run*",
		"execute_native_thread_routine",
		"*lang_start*",
		"*__rust_begin_short_backtrace*",
		"*call_once*",
		"runtime.goexit*",
		"runtime.main",
		"main.main",
		"*@plt",
		"Builtins_*",
		NULL,
	};

	if (name->jit == PHD_JIT_SCRIPT)
		return ORIGIN_SCRIPT;
	if (name->jit == PHD_JIT_STUB || matches_any(name->function, entries))
		return ORIGIN_NONE;
	return phd_name_is_runtime(name) ? ORIGIN_RUNTIME : ORIGIN_PROGRAM;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return phd_name_compare(&a->name, &b->name)
		       ?: PHD_COMPARE(a->phase, b->phase)
		       ?: PHD_COMPARE(a->stack, b->stack)
		       ?: PHD_COMPARE(b->height, a->height);
}

static struct entry *list_frames(struct phd_symbolizer *symbolizer, const struct phd_stack_set *set,
				 unsigned int phase, struct entry *end)
{
	for (unsigned int i = 0; i < set->count && set->count >= STACKS_MIN; i++) {
		for (unsigned int height = 0; height < set->stacks[i].depth; height++) {
			struct phd_weighted_sample frame = phd_stack_set_frame(set, i, height);

			if (phd_weighted_sample_is_kernel(&frame))
				continue;
			*end = (struct entry){ phd_symbolizer_name(symbolizer, &frame), phase, i,
					       height + 1, .share = 1.0 / set->count };
			end += *end->name.function != '\0';
		}
	}
	return end;
}

/* Leaves one entry for each function and phase, and returns their end. */
static struct entry *sum_frames(struct entry *entries, const struct entry *end)
{
	struct entry *kept = entries;

	for (const struct entry *frame = entries; frame < end; frame++) {
		if (kept == entries || kept[-1].phase != frame->phase ||
		    phd_name_compare(&kept[-1].name, &frame->name)) {
			*kept++ = *frame;
		} else if (kept[-1].stack != frame->stack) {
			kept[-1].stack = frame->stack;
			kept[-1].height += frame->height;
			kept[-1].share += frame->share;
		}
	}
	return kept;
}

static double share_elsewhere(const struct entry *entries, const struct entry *end,
			      const struct entry *own, const bool *contrasts)
{
	const struct entry *other = own;
	double most = 0;

	while (other > entries && phd_name_compare(&other[-1].name, &own->name) == 0)
		other--;
	for (; other < end && phd_name_compare(&other->name, &own->name) == 0; other++)
		if (other != own && contrasts[other->phase])
			most = fmax(most, other->share);
	return most;
}

static struct phd_name choose(const struct entry *entries, const struct entry *end,
			      unsigned int phase, bool has_contrast)
{
	const struct entry *best = NULL, *innermost = NULL, *outermost = NULL;

	for (const struct entry *entry = entries; entry < end; entry++)
		if (entry->phase == phase && entry->origin &&
		    (!best || (PHD_COMPARE(entry->origin, best->origin)
				       ?: PHD_COMPARE(entry->share, best->share)) > 0))
			best = entry;

	for (const struct entry *entry = entries; best && entry < end; entry++) {
		if (entry->phase != phase || entry->origin != best->origin ||
		    entry->share < COVER_RATIO * best->share)
			continue;
		if (!innermost || entry->height < innermost->height)
			innermost = entry;
		/* A library's outermost function is the one that the program has called. */
		if ((entry->origin == ORIGIN_RUNTIME ||
		     (has_contrast && entry->elsewhere <= CONTRAST_RATIO * entry->share)) &&
		    (!outermost || entry->height > outermost->height))
			outermost = entry;
	}
	return innermost ? (outermost ?: innermost)->name : (struct phd_name){ "", "" };
}

/* Marks the phases that others can be set apart from, and returns their number. */
static size_t find_contrasts(const struct phd_reservoir *reservoirs,
			     const struct phd_stack_set *stacks, size_t count, bool *ret)
{
	double total_nsec = 0;
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		total_nsec += reservoirs[i].cpu_nsec;
	for (size_t i = 0; i < count; i++) {
		ret[i] = stacks[i].count >= STACKS_MIN && phd_stack_set_has_callers(&stacks[i]) &&
			 reservoirs[i].cpu_nsec >= PHD_CONTRAST_SHARE_MIN * total_nsec;
		found += ret[i];
	}
	return found;
}

int phd_rank_callers(struct phd_symbolizer *symbolizer, const struct phd_reservoir *reservoirs,
		     const struct phd_stack_set *stacks, size_t count, struct phd_name *ret)
{
	PHD_AUTO(free) bool *contrasts = calloc(count + 1, sizeof(*contrasts));
	PHD_AUTO(free) struct entry *entries = NULL;
	size_t frames = 1, contrast_count;
	struct entry *end;

	for (size_t i = 0; i < count; i++)
		frames += stacks[i].frame_count;
	end = entries = reallocarray(NULL, frames, sizeof(*entries));
	if (!entries || !contrasts)
		return -ENOMEM;

	for (size_t i = 0; i < count; i++)
		end = list_frames(symbolizer, &stacks[i], i, end);
	qsort(entries, end - entries, sizeof(*entries), compare_entries);
	end = sum_frames(entries, end);

	contrast_count = find_contrasts(reservoirs, stacks, count, contrasts);
	for (struct entry *entry = entries; entry < end; entry++) {
		if (entry->share < SHARE_MIN)
			continue;
		entry->origin = origin_of(&entry->name);
		entry->elsewhere = share_elsewhere(entries, end, entry, contrasts);
	}
	for (size_t i = 0; i < count; i++)
		ret[i] = choose(entries, end, i, contrast_count > contrasts[i]);
	return 0;
}
