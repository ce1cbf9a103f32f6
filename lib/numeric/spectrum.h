/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the period of a loop in a short series. */
#pragma once

#include <stddef.h>

enum {
	PHD_SPECTRUM_VALUES = 128
};

/* Start with zeros. FFTW is left alone until the first use, as its first plan takes megabytes. */
struct phd_spectrum {
	struct fftw_plan_s *plan;
};

void phd_spectrum_release(struct phd_spectrum *spectrum);

/* Returns the shortest period, up to `longest`, at which the values repeat; 0 if there is none; or
 * -ENOMEM. They swing about zero, and there are at most PHD_SPECTRUM_VALUES. */
int phd_spectrum_period(struct phd_spectrum *spectrum, const double *values, size_t count,
			int longest);
