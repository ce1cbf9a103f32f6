/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A loop with sharp edges spreads its power over many harmonics, and its strongest may be any of
 * them. Transforming the power spectrum once more gathers them: by the Wiener-Khinchin theorem that
 * gives the autocorrelation, which peaks at the period. Two transforms of 256 points. */
#include "numeric/spectrum.h"

#include <assert.h>
#include <errno.h>
#include <fftw3.h>
#include <string.h>

enum {
	POINTS = 2 * PHD_SPECTRUM_VALUES /* padded, so that the series does not wrap round */
};
#define LEAST_CORRELATION 0.4

void phd_spectrum_release(struct phd_spectrum *spectrum)
{
	if (spectrum->plan)
		fftw_destroy_plan(spectrum->plan);
	spectrum->plan = NULL;
}

static void autocorrelate(fftw_plan plan, double points[POINTS])
{
	fftw_execute_r2r(plan, points, points);

	points[0] *= points[0];
	points[POINTS / 2] *= points[POINTS / 2];
	for (size_t real = 1, imaginary = POINTS - 1; real < imaginary; real++, imaginary--)
		points[real] = points[imaginary] =
			points[real] * points[real] + points[imaginary] * points[imaginary];

	/* The power is real and even, so the forward transform serves as the inverse. */
	fftw_execute_r2r(plan, points, points);
}

int phd_spectrum_period(struct phd_spectrum *spectrum, const double *values, size_t count,
			int longest)
{
	double points[POINTS] = { 0 };

	assert(count <= PHD_SPECTRUM_VALUES && longest < PHD_SPECTRUM_VALUES);

	/* Without alignment FFTW uses no vector code, whose rounding would depend on the CPU. */
	if (!spectrum->plan)
		spectrum->plan = fftw_plan_r2r_1d(POINTS, points, points, FFTW_R2HC,
						  FFTW_ESTIMATE | FFTW_UNALIGNED);
	if (!spectrum->plan)
		return -ENOMEM;

	memcpy(points, values, count * sizeof(*values));
	autocorrelate(spectrum->plan, points);

	for (int lag = 2; lag <= longest; lag++)
		if (points[lag] > LEAST_CORRELATION * points[0] && points[lag] > points[lag - 1] &&
		    points[lag] >= points[lag + 1])
			return lag;
	return 0;
}
