/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which peaks of the wavelet transform are the edges of phases. */
#pragma once

#include "detect/wavelet/bins.h"

struct phd_edge {
	unsigned int channel;
	int64_t bin;	   /* the first after the edge */
	float from, to;	   /* the channel's value on each side */
	double confidence; /* from 0 to 1 */
};

/* The first test that a peak failed, in the order of the tests. */
enum phd_peak_status {
	PHD_PEAK_REPORTED,  /* it lies before the segment, whose start was reported as a change */
	PHD_PEAK_RAMP,	    /* it is missing at the next finer scale */
	PHD_PEAK_SPIKE,	    /* no level holds on each side */
	PHD_PEAK_NOISE,	    /* it does not clear the noise */
	PHD_PEAK_ORDINARY,  /* earlier peaks have all heights */
	PHD_PEAK_OUTSCORED, /* an edge at another scale or channel scores as well */
	PHD_PEAK_EXTERNAL,  /* the CPU's frequency or the scheduler explains it */
	PHD_PEAK_LOOP,	    /* a fast loop has peaks as high */
	PHD_PEAK_EDGE,	    /* none */
};

/* What became of a peak that was high enough to matter. */
struct phd_peak_result {
	unsigned int channel;
	int scale;
	int64_t bin;
	float height;
	enum phd_peak_status status;
	/* If it came to the test of noise: the part of its height that counted, and the least that
	 * would have passed. Otherwise NAN. */
	float counted, noise_threshold;
};

struct phd_peak_log {
	unsigned int count;
	struct phd_peak_result results[PHD_COUNTERS_MAX * PHD_SPLINE_SCALES];
};

/* Whether a step of `least_step` is left of the edge, against the `width` bins before it, once the
 * CPU's frequency and the scheduler's choice of threads are discounted. Its segment began at
 * `start`. */
bool phd_edge_is_caused_by_program(const struct phd_bins *bins, const struct phd_edge *edge,
				   int64_t start, int width, float least_step);

/* Looks at the peaks that the latest bin completed, for an edge in the segment that began at bin
 * `start`. Returns whether there is one, and gives the most persistent. Unless it is NULL,
 * the empty `peak_log` gets the result of each peak. */
bool phd_edge_find(const struct phd_bins *bins, int64_t start, struct phd_peak_log *peak_log,
		   struct phd_edge *ret);
