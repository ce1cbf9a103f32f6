/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/correlation.h"

#include <math.h>

#include "claim.h"
#include "rig.h"

enum {
	SAMPLES = 1200
};

struct pairs {
	size_t count;
	double x[SAMPLES], y[SAMPLES];
};

/* Two trackers that keep their whole series, and a correlation that takes the same samples. */
struct bench {
	struct rig *fine, *coarse;
	struct phd_agreement agreement;
};

static void bench_release(struct bench *bench)
{
	rig_free(bench->fine);
	rig_free(bench->coarse);
}

static struct bench bench_run(const char *fine, const char *coarse, unsigned int addresses)
{
	struct bench bench = { .fine = rig_new(fine), .coarse = rig_new(coarse) };
	PHD_AUTO(phd_correlation_free) struct phd_correlation *correlation = NULL;
	struct phd_record start = { .kind = PHD_RECORD_START };

	bench.fine->settings.detector = bench.coarse->settings.detector = PHD_METHOD_CHUNKS;
	rig_start(bench.fine);
	rig_start(bench.coarse);
	start.start = (struct phd_start){ .name = "", .source = &bench.fine->source };
	ck_assert_int_eq(phd_correlation_new(&start, &bench.coarse->settings, &bench.fine->settings,
					     &correlation, NULL),
			 0);

	for (unsigned int i = 0; i < SAMPLES; i++) {
		struct phd_record record = rig_sample(
			bench.fine, &(struct job){ .addresses = 1 + i / 70 % addresses });

		rig_feed(bench.fine, record);
		rig_feed(bench.coarse, record);
		ck_assert_int_eq(phd_correlation_feed(correlation, &record, NULL), 0);
	}
	bench.agreement = phd_correlation_result(correlation);
	return bench;
}

static void assert_pearson(struct phd_coefficient coefficient, const struct pairs *pairs)
{
	double n = (double)pairs->count, x = 0, y = 0, xx = 0, yy = 0, xy = 0;

	for (size_t i = 0; i < pairs->count; i++) {
		x += pairs->x[i];
		y += pairs->y[i];
		xx += pairs->x[i] * pairs->x[i];
		yy += pairs->y[i] * pairs->y[i];
		xy += pairs->x[i] * pairs->y[i];
	}
	ck_assert_uint_eq(coefficient.pairs, pairs->count);
	ck_assert_double_eq_tol(coefficient.value,
				(n * xy - x * y) / sqrt((n * xx - x * x) * (n * yy - y * y)), 1e-9);
}

/* Section 5.4 on whole series: coarse chunk i + 1 holds `ratio` fine ones, and no series has a
 * value for its first chunk. */
static void assert_as_in_the_paper(const char *fine, const char *coarse, size_t ratio)
{
	struct bench bench = bench_run(fine, coarse, 6);
	struct pairs averaged = { 0 }, replicated = { 0 };

	for (size_t i = 0; i < bench.coarse->point_count; i++, averaged.count++) {
		averaged.y[i] = bench.coarse->points[i].value;
		for (size_t j = 0; j < ratio; j++) {
			double value = bench.fine->points[(i + 1) * ratio + j - 1].value;

			averaged.x[i] += value / (double)ratio;
			replicated.x[replicated.count] = value;
			replicated.y[replicated.count++] = averaged.y[i];
		}
	}
	assert_pearson(bench.agreement.averaged, &averaged);
	assert_pearson(bench.agreement.replicated, &replicated);
	bench_release(&bench);
}

CLAIM(two_models_are_paired_chunk_by_chunk)
{
	assert_as_in_the_paper("chunk-size=10", "chunk-size=10 model=unweighted", 1);
}

CLAIM(two_chunk_sizes_are_paired_by_averaging_and_by_replicating)
{
	assert_as_in_the_paper("chunk-size=4", "chunk-size=40", 10);
}

CLAIM(chunks_smaller_than_a_wake_up_are_paired_too)
{
	assert_as_in_the_paper("chunk-size=1", "chunk-size=2", 2);
}

CLAIM(threshold_is_well_behaved_by_construction)
{
	struct bench bench = bench_run("threshold=0.2", "threshold=0.9", 6);

	ck_assert_double_eq_tol(bench.agreement.averaged.value, 1, 1e-12);
	bench_release(&bench);
}

CLAIM(a_constant_series_has_no_correlation)
{
	struct bench bench = bench_run("model=weighted", "model=unweighted", 1);

	ck_assert_uint_eq(bench.agreement.averaged.pairs, SAMPLES / 50 - 1);
	ck_assert_double_nan(bench.agreement.averaged.value);
	bench_release(&bench);
}
