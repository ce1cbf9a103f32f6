/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The undecimated wavelet transform with the quadratic spline wavelet. Scale j, from 1, looks at
 * about 2^j values on each side of a point. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	PHD_SPLINE_SCALES = 5,
	PHD_SPLINE_HISTORY = 256, /* coefficients kept at each scale */
	PHD_SPLINE_TAIL = 2 << PHD_SPLINE_SCALES,
};

/* The transform of a series that grows by one value at a time. Start with zeros. */
struct phd_spline {
	int64_t count;
	float smooth[PHD_SPLINE_SCALES][PHD_SPLINE_TAIL];
	float coefficients[PHD_SPLINE_SCALES][PHD_SPLINE_HISTORY];
};

/* The series is taken to have been level before its first value. */
void phd_spline_push(struct phd_spline *spline, float value);

/* The coefficient at a position needs this many later values, and one more earlier ones. */
static inline int phd_spline_delay(int scale)
{
	return (1 << scale) - 2;
}

/* The height of the step between the values at `position` - 1 and `position`, as this scale sees
 * it. The latest known position is count - 1 - delay. */
static inline float phd_spline_at(const struct phd_spline *spline, int scale, int64_t position)
{
	return spline->coefficients[scale - 1][(position + phd_spline_delay(scale)) &
					       (PHD_SPLINE_HISTORY - 1)];
}

/* Multi-resolution analysis of a whole series, mirrored at its ends: writes the part of it that
 * lies at one scale. The details of scales 1 to j and a smooth rest add up to the series.
 * Returns 0 or -ENOMEM. */
int phd_spline_detail(const double *series, size_t count, int scale, double *detail);
