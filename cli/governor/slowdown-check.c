/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The usual rate is a median, so that a stray window decides
 * nothing. A large loss shows after a few windows, which all exceed the budget, and a small one
 * after more, most of which do. A program that slows by itself is taken to have lost, which costs
 * only energy. */
#include "cli/governor/slowdown-check.h"

#include <string.h>
#include <sys/param.h>

#include "base/list.h"
#include "base/units.h"

/* A program's own rate drifts, and so does the clock that the CPU would run at. */
#define USUAL_LASTS_NSEC (30 * PHD_SEC)

/* To try again costs a second of slowdown, and mends a verdict that was due to noise. */
#define EXCEEDED_LASTS_NSEC (600 * PHD_SEC)

enum {
	LEAST_USUAL_WINDOWS = 2,
	LEAST_LOWERED_WINDOWS = 3
};

static void add_window(struct rate_windows *windows, double rate, uint64_t end_nsec)
{
	if (windows->count == SLOWDOWN_CHECK_WINDOWS)
		memmove(windows->items, windows->items + 1,
			--windows->count * sizeof(*windows->items));
	windows->items[windows->count++] = (struct rate_window){ rate, end_nsec };
}

static void drop_windows_after(struct rate_windows *windows, uint64_t end_nsec)
{
	while (windows->count && windows->items[windows->count - 1].end_nsec > end_nsec)
		windows->count--;
}

static int compare_rates(const void *a, const void *b)
{
	return PHD_COMPARE(((const struct rate_window *)a)->rate,
			   ((const struct rate_window *)b)->rate);
}

static double median_of(struct rate_windows windows)
{
	PHD_LIST_SORT(&windows, compare_rates);
	return (windows.items[(windows.count - 1) / 2].rate +
		windows.items[windows.count / 2].rate) /
	       2;
}

static bool exceeds(const struct slowdown_check *check, double budget)
{
	const struct rate_windows *lowered = &check->lowered;
	double least = median_of(check->usual) / (1 + budget);
	size_t slow = 0;

	for (size_t i = 0; i < lowered->count; i++)
		slow += lowered->items[i].rate < least;
	if (lowered->count == SLOWDOWN_CHECK_WINDOWS)
		return 2 * slow > lowered->count;
	return slow == lowered->count && slow >= LEAST_LOWERED_WINDOWS;
}

void slowdown_check_add(struct slowdown_check *check, double rate, bool lowered, double budget,
			uint64_t now_nsec)
{
	if (now_nsec >= check->usual_until_nsec)
		check->usual.count = check->lowered.count = 0;

	if (!lowered) {
		add_window(&check->usual, rate, now_nsec);
		check->usual_until_nsec = now_nsec + USUAL_LASTS_NSEC;
	} else if (!slowdown_check_veto(check, now_nsec)) {
		add_window(&check->lowered, rate, now_nsec);
		if (!exceeds(check, budget))
			return;
		check->exceeded_until_nsec = now_nsec + EXCEEDED_LASTS_NSEC;
		check->lowered.count = 0;
	}
}

void slowdown_check_end_visit(struct slowdown_check *check, uint64_t end_nsec)
{
	drop_windows_after(&check->usual, end_nsec);
	drop_windows_after(&check->lowered, end_nsec);
}

void slowdown_check_merge(struct slowdown_check *check, const struct slowdown_check *other)
{
	uint64_t exceeded_until_nsec = MAX(check->exceeded_until_nsec, other->exceeded_until_nsec);

	if (other->usual_until_nsec > check->usual_until_nsec)
		*check = *other;
	check->exceeded_until_nsec = exceeded_until_nsec;
}

const char *slowdown_check_veto(const struct slowdown_check *check, uint64_t now_nsec)
{
	if (now_nsec < check->exceeded_until_nsec)
		return "budget";
	if (now_nsec >= check->usual_until_nsec || check->usual.count < LEAST_USUAL_WINDOWS)
		return "measuring";
	return NULL;
}
