/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much a measure of the visits differs between the two recordings, and how well that is known.
 */
#pragma once

#include "cli/phasectl/diff/comparison.h"

struct estimate {
	double effect; /* the logarithm of a ratio, or a difference of shares; NAN if unknown */

	/* The effect's variance is spread / visits + noise. */
	double spread,
		degrees; /* among the visits; `degrees` is 0 if they are too few to show it */
	double visits;
	double noise; /* between runs, which more visits do not lower */
};

struct estimate estimate_length(const struct comparison *comparison);
struct estimate estimate_cpu_time(const struct comparison *comparison);
struct estimate estimate_frequency(const struct comparison *comparison);
struct estimate estimate_memory_share(const struct comparison *comparison);

/* A few visits say little of their spread, so each is drawn towards the median of all. */
void estimates_moderate(struct estimate *estimates, size_t count);

/* The size that the effect exceeds with this chance, if nothing has changed */
double estimate_threshold(const struct estimate *estimate, double chance);
