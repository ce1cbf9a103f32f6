/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tail is an incomplete beta function, which is worked out from its continued fraction
 * (Abramowitz and Stegun, 26.5.8 and 26.7.1) by Lentz's method. */
#include "numeric/student.h"

#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/list.h"

/* Beyond this, the distribution is the normal one to five digits. */
#define DEGREES_MAX 1e6

enum {
	TERMS_MAX = 4000,
	BISECTIONS = 50,
	TRIMMED_PARTS = 5,
};

static double nonzero(double value)
{
	return fabs(value) < 1e-300 ? 1e-300 : value;
}

/* It converges fast for an `x` below the distribution's mean. */
static double beta_by_fraction(double x, double a, double b)
{
	double fraction = 1, c = 1, d = 0;
	int sign;

	for (int term = 1; term < TERMS_MAX; term++) {
		double m = floor(term / 2.0);
		double top = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
		double coefficient = top * x / ((a + term - 1) * (a + term));

		d = 1 / nonzero(1 + coefficient * d);
		c = nonzero(1 + coefficient / c);
		fraction *= c * d;
		if (fabs(c * d - 1) < 1e-12)
			break;
	}
	return exp(lgamma_r(a + b, &sign) - lgamma_r(a, &sign) - lgamma_r(b, &sign) + a * log(x) +
		   b * log1p(-x)) /
	       (a * fraction);
}

double phd_student_tail(double t, double degrees)
{
	double a = fmin(degrees, DEGREES_MAX) / 2, b = 0.5, x = 2 * a / (2 * a + t * t);

	return x < (a + 1) / (a + b + 2) ? beta_by_fraction(x, a, b)
					 : 1 - beta_by_fraction(1 - x, b, a);
}

double phd_student_critical(double p, double degrees)
{
	double low = 0, high = 1;

	while (phd_student_tail(high, degrees) > p)
		high *= 2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(phd_student_tail(middle, degrees) > p ? &low : &high) = middle;
	}
	return high;
}

static int compare_values(const void *a, const void *b)
{
	return PHD_COMPARE(*(const double *)a, *(const double *)b);
}

double phd_median(double *values, size_t count)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), compare_values);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double phd_variance(const double *values, size_t count)
{
	double mean = 0, squares = 0;

	for (size_t i = 0; i < count; i++) {
		double deviation = values[i] - mean;

		mean += deviation / (double)(i + 1);
		squares += deviation * (values[i] - mean);
	}
	return count > 1 ? squares / (double)(count - 1) : NAN;
}

int phd_winsorize(double *values, size_t count, struct phd_trimmed_mean *ret)
{
	PHD_AUTO(free) double *sorted = reallocarray(NULL, count, sizeof(*sorted));
	size_t cut = count / TRIMMED_PARTS, kept = count - 2 * cut;
	double sum = 0;

	if (!sorted)
		return -ENOMEM;

	memcpy(sorted, values, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), compare_values);
	for (size_t i = cut; i < cut + kept; i++)
		sum += sorted[i];
	for (size_t i = 0; i < count; i++)
		values[i] = fmin(fmax(values[i], sorted[cut]), sorted[count - 1 - cut]);

	*ret = (struct phd_trimmed_mean){ sum / (double)kept, kept };
	return 0;
}
