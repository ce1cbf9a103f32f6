/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Time by function. Every function here exits when memory runs out. */
#pragma once

#include "base/list.h"

/* Zero it to start. */
struct profile {
	PHD_LIST(struct profile_entry {
		uint64_t function; /* as in function-table.h */
		double nsec;
	})
	entries;
	double nsec;
	double samples; /* that it rests on; 0 if it is exact */
};

void profile_release_at(struct profile *profile);

/* Call profile_sort() after a series of these, and after changing entries' functions. */
void profile_put(struct profile *profile, uint32_t function, double nsec);
void profile_sort(struct profile *profile);

void profile_add(struct profile *profile, const struct profile *other);

/* From 0 for equal shares to 1 for no function in common */
double profile_distance(const struct profile *a, const struct profile *b);
