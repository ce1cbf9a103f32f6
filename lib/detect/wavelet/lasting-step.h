/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds steps that are too low to be peaks of the transform, but are clean and last. */
#pragma once

#include "detect/wavelet/edge.h"

enum {
	PHD_BLOCKS_KEPT = 32
};

/* The levels of the latest blocks of bins. Start with zeros. */
struct phd_blocks {
	struct phd_level levels[PHD_COUNTERS_MAX][PHD_BLOCKS_KEPT];
};

/* Call it after each bin. Returns whether the segment that began at bin `start` holds a step. */
bool phd_lasting_step_find(struct phd_blocks *blocks, const struct phd_bins *bins, int64_t start,
			   struct phd_edge *ret);
