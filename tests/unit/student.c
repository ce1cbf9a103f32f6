/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "numeric/student.h"

#include <math.h>

#include "base/list.h"
#include "claim.h"

CLAIM(tails_agree_with_the_closed_forms_for_one_and_two_degrees)
{
	for (int i = 0; i < 40; i++) {
		double t = i * i / 10.0;

		ck_assert_double_eq_tol(phd_student_tail(t, 1), 1 - 2 * atan(t) / M_PI, 1e-9);
		ck_assert_double_eq_tol(phd_student_tail(t, 2), 1 - t / sqrt(2 + t * t), 1e-9);
	}
}

CLAIM(without_a_limit_to_the_degrees_the_tail_is_the_normal_one)
{
	for (int i = 0; i < 20; i++)
		ck_assert_double_eq_tol(phd_student_tail(i / 4.0, INFINITY),
					erfc(i / 4.0 / M_SQRT2), 1e-5);
}

CLAIM(critical_values_are_those_of_the_tables)
{
	ck_assert_double_eq_tol(phd_student_critical(0.05, 1), 12.706, 1e-3);
	ck_assert_double_eq_tol(phd_student_critical(0.05, 10), 2.228, 1e-3);
	ck_assert_double_eq_tol(phd_student_critical(0.001, 30), 3.646, 1e-3);
}

CLAIM(a_fifth_at_each_end_is_trimmed_and_the_order_is_kept)
{
	double values[] = { 4, 900, 2, -70, 3 };
	const double winsorized[] = { 4, 4, 2, 2, 3 };
	struct phd_trimmed_mean trimmed;

	ck_assert_int_eq(phd_winsorize(values, 5, &trimmed), 0);
	ck_assert_double_eq(trimmed.mean, 3);
	ck_assert_uint_eq(trimmed.kept, 3);
	for (int i = 0; i < 5; i++)
		ck_assert_double_eq(values[i], winsorized[i]);
	ck_assert_double_eq_tol(phd_variance(values, 5), 1, 1e-12);
	ck_assert_double_eq(phd_median(values, 4), 3);
}
