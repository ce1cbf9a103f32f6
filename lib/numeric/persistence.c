/* SPDX-License-Identifier: GPL-2.0-or-later */
/* S. L. Heck, "Detecting Phases in Cache-miss Traces with Wavelets", CU-CS 1071-10, 2010, section
 * 4. A score costs O(p log p + t) for p peaks and t thresholds.
 *
 * The paper leaves two things open. Its "close to constant" is here a loss of at most a tenth of
 * the peaks. Thresholds that no peak passes make no run, since they would mark nothing. */
#include "numeric/persistence.h"

#include <stdbool.h>
#include <stdlib.h>

static bool is_peak(const double *values, size_t count, size_t neighbourhood, size_t at)
{
	for (size_t away = 1; away <= neighbourhood; away++)
		if ((away <= at && values[at - away] >= values[at]) ||
		    (at + away < count && values[at + away] > values[at]))
			return false;
	return true;
}

size_t phd_peak_next(const double *values, size_t count, size_t neighbourhood, size_t from)
{
	while (from < count && !is_peak(values, count, neighbourhood, from))
		from++;
	return from;
}

static int highest_first(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left < right) - (left > right);
}

/* How many of the first `count` sorted heights pass the threshold. */
static size_t passing(const double *heights, size_t count, double threshold)
{
	while (count && heights[count - 1] <= threshold)
		count--;
	return count;
}

struct phd_persistence phd_persistence_of(double *heights, size_t count, double top,
					  size_t iterations)
{
	struct phd_persistence best = { 0 };
	double increment = top / (double)iterations;
	size_t first = 1, at_first, at_last = count;

	qsort(heights, count, sizeof(*heights), highest_first);
	at_first = passing(heights, count, increment);

	for (size_t last = 1; last <= iterations; last++) {
		at_last = passing(heights, at_last, increment * (double)last);
		if (!at_last)
			break;
		while (10 * at_last < 9 * at_first)
			at_first = passing(heights, at_first, increment * (double)++first);
		if (last - first + 1 > best.score)
			best = (struct phd_persistence){ last - first + 1,
							 increment * (double)last };
	}
	return best;
}
