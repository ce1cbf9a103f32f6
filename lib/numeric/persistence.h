/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Peaks, and how well they persist as a threshold rises. */
#pragma once

#include <stddef.h>

struct phd_persistence {
	size_t score;	  /* thresholds in the longest run that keeps about the same peaks */
	double threshold; /* the highest of that run */
};

/* The first peak at or after `from`, or `count`. A peak is the largest value within
 * `neighbourhood` on each side; of equal ones, the first. */
size_t phd_peak_next(const double *values, size_t count, size_t neighbourhood, size_t from);

/* Tries `iterations` evenly spaced thresholds, up to `top`, on the heights of some peaks, which it
 * sorts. The score is 0 if no peak passes any. */
struct phd_persistence phd_persistence_of(double *heights, size_t count, double top,
					  size_t iterations);
