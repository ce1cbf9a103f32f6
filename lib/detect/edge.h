/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which peaks of the wavelet transform are the edges of phases. */
#pragma once

#include "detect/bins.h"
#include "numeric/spectrum.h"

struct phd_edge {
	unsigned int channel;
	int64_t bin;	   /* the first after the edge */
	float from, to;	   /* the channel's value on each side */
	double confidence; /* from 0 to 1 */
};

/* Looks at the peaks that the latest bin completed, for an edge in the stretch that began at bin
 * `start`. Returns 1 with the most persistent one, 0 if there is none, or -ENOMEM. */
int phd_edge_find(const struct phd_bins *bins, int64_t start, struct phd_spectrum *spectrum,
		  struct phd_edge *ret);
