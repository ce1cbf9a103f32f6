/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Student's t distribution, and the trimmed means that are compared with it. */
#pragma once

#include <stddef.h>

/* The chance that |T| exceeds `t`, and the `t` at which that chance is `p`. The degrees of freedom
 * are above 0, and need not be whole or finite. */
double phd_student_tail(double t, double degrees);
double phd_student_critical(double p, double degrees);

/* Both are NAN for too few values. The first reorders them. */
double phd_median(double *values, size_t count);
double phd_variance(const double *values, size_t count);

struct phd_trimmed_mean {
	double mean;
	size_t kept; /* the values that it is of */
};

/* The mean without the least and the greatest fifth, of at least one value. Those values are then
 * set to the nearest that was kept, for the mean's standard error. Returns 0 or -ENOMEM. */
int phd_winsorize(double *values, size_t count, struct phd_trimmed_mean *ret);
