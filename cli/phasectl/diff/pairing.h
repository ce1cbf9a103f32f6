/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds which clusters of two recordings are the same work. Where the detector has split that work
 * in one recording, or merged it with other work, a pair has several clusters on a side. */
#pragma once

#include "cli/phasectl/diff/recording.h"

struct pair {
	struct profile profiles[SIDES]; /* one is empty if only the other recording has the work */

	/* The time that its functions took in each recording, whichever phases they ran in */
	double code_nsec[SIDES];

	/* Of work that only one recording has: its functions are not just other phases' too. */
	bool own_code;
};

struct pairs {
	struct pair *items;
	size_t count;
};

/* Sets each cluster's `pair` to an index of the result. */
struct pairs pairs_find(struct recording recordings[SIDES]);
void pairs_release_at(struct pairs *pairs);
