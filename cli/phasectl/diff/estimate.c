/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lengths are compared by Yuen's test of trimmed means (Biometrika 61, 1974), so that a few visits
 * that were cut short, run together or preempted count for little. If the visits vary alike in
 * both, each is set against its counterpart, and the spread that the program causes cancels out. */
#include "cli/phasectl/diff/estimate.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"
#include "numeric/student.h"

/* However alike the visits look, their ends are known only so well. */
#define BOUNDARY_ERROR_NSEC (5.0 * PHD_MSEC)
#define BOUNDARY_ERROR_SAMPLES 2

/* To pair the visits halves the degrees of freedom, so it must leave no more of the spread. */
#define PAIRED_SHARE 0.25

/* The weight of the other phases' spread, in degrees of freedom */
#define PRIOR_DEGREES 2.0

/* One recording's values, winsorized */
struct sample {
	double *values;
	size_t count;
	struct phd_trimmed_mean trimmed;
};

typedef double visit_measure(const struct recorded_visit *visit);

static double square(double value)
{
	return value * value;
}

static double length_of(const struct recorded_visit *visit)
{
	return visit->length_nsec;
}

static double cpu_time_of(const struct recorded_visit *visit)
{
	return visit->cpu_nsec;
}

static double memory_share_of(const struct recorded_visit *visit)
{
	return visit->memory_share;
}

static void sample_release_at(struct sample *sample)
{
	free(sample->values);
}

static struct sample take_sample(const struct series *series, visit_measure *measure)
{
	struct sample sample = { need(PHD_ZEROS(sample.values, series->visits.count)),
				 .trimmed.mean = NAN };

	for (size_t i = 0; i < series->visits.count; i++)
		if (!isnan(measure(&series->visits.items[i])))
			sample.values[sample.count++] = measure(&series->visits.items[i]);
	if (sample.count)
		need_ok(phd_winsorize(sample.values, sample.count, &sample.trimmed));
	return sample;
}

/* That of the trimmed mean, from the winsorized values; 0 for a single one */
static double variance_of_mean(const struct sample *sample)
{
	double kept = (double)sample->trimmed.kept;

	return kept > 1 ? phd_variance(sample->values, sample->count) *
				  (double)(sample->count - 1) / (kept * (kept - 1))
			: 0;
}

static double harmonic_mean(size_t a, size_t b)
{
	return 2 / (1 / (double)a + 1 / (double)b);
}

/* Welch's way, for two means with these variances. A single visit is taken to vary as the other
 * recording's do. */
static void set_spread(struct estimate *estimate, const double variances[SIDES],
		       const size_t counts[SIDES])
{
	double sum = 0, weights = 0;

	estimate->visits = harmonic_mean(counts[BEFORE], counts[AFTER]);
	for (int side = 0; side < SIDES; side++) {
		double variance = variances[side];

		if (counts[side] < 2)
			continue;
		if (counts[!side] < 2)
			variance *= 1 + (double)counts[side];
		sum += variance;
		weights += square(variance) / (double)(counts[side] - 1);
		estimate->degrees += (double)(counts[side] - 1);
	}
	estimate->spread = sum * estimate->visits;
	if (weights > 0)
		estimate->degrees = square(sum) / weights;
}

/* It changes the values of `before`. */
static struct estimate compare(struct sample *before, const struct sample *after)
{
	struct estimate estimate = { after->trimmed.mean - before->trimmed.mean };
	double paired_spread;

	if (isnan(estimate.effect))
		return estimate;

	set_spread(&estimate, (double[]){ variance_of_mean(before), variance_of_mean(after) },
		   (size_t[]){ before->trimmed.kept, after->trimmed.kept });
	if (before->count != after->count)
		return estimate;

	for (size_t i = 0; i < before->count; i++)
		before->values[i] -= after->values[i];
	paired_spread = variance_of_mean(before) * estimate.visits;
	if (paired_spread < PAIRED_SHARE * estimate.spread) {
		estimate.spread = paired_spread;
		estimate.degrees = estimate.visits - 1;
	}
	return estimate;
}

static double boundary_error_nsec(const struct series *series)
{
	double sum = 0;

	for (size_t i = 0; i < series->visits.count; i++)
		sum += series->visits.items[i].resolution_nsec;
	return hypot(BOUNDARY_ERROR_NSEC,
		     BOUNDARY_ERROR_SAMPLES * sum / (double)series->visits.count);
}

static struct estimate compare_times(const struct comparison *comparison, visit_measure *measure)
{
	const struct series *series = comparison->series;
	PHD_AUTO(sample_release) struct sample before = take_sample(&series[BEFORE], measure);
	PHD_AUTO(sample_release) struct sample after = take_sample(&series[AFTER], measure);
	struct estimate estimate;

	if (!(before.trimmed.mean > 0 && after.trimmed.mean > 0))
		return (struct estimate){ NAN };

	for (size_t i = 0; i < before.count; i++)
		before.values[i] /= before.trimmed.mean;
	for (size_t i = 0; i < after.count; i++)
		after.values[i] /= after.trimmed.mean;
	estimate = compare(&before, &after);
	estimate.effect = log(after.trimmed.mean / before.trimmed.mean);

	for (int side = 0; side < SIDES; side++)
		estimate.noise += square(boundary_error_nsec(&series[side]) /
					 series_mean_nsec(&series[side])) /
				  (double)series[side].visits.count;
	return estimate;
}

struct estimate estimate_length(const struct comparison *comparison)
{
	return compare_times(comparison, length_of);
}

struct estimate estimate_cpu_time(const struct comparison *comparison)
{
	return compare_times(comparison, cpu_time_of);
}

/* Most samples wait wholly or not at all, so a share has binomial noise. */
static double sampling_variance(const struct series *series)
{
	double samples = 0;

	for (size_t i = 0; i < series->visits.count; i++)
		if (series->visits.items[i].resolution_nsec)
			samples += series->visits.items[i].cpu_nsec /
				   series->visits.items[i].resolution_nsec;
	return 0.25 / (samples + 1);
}

struct estimate estimate_memory_share(const struct comparison *comparison)
{
	const struct series *series = comparison->series;
	PHD_AUTO(sample_release)
	struct sample before = take_sample(&series[BEFORE], memory_share_of);
	PHD_AUTO(sample_release) struct sample after = take_sample(&series[AFTER], memory_share_of);
	struct estimate estimate = compare(&before, &after);

	estimate.noise = sampling_variance(&series[BEFORE]) + sampling_variance(&series[AFTER]);
	return estimate;
}

/* The relative variance of a count, as in a renewal process: that of the times between visits, over
 * their number. Visits that are too few to show it are taken to come at random. */
static double variance_of_count(const struct series *series)
{
	const struct recorded_visit *visits = series->visits.items;
	PHD_AUTO(free) double *gaps = need(PHD_ZEROS(gaps, series->visits.count));
	double sum = 0, dispersion = 1;
	size_t count = 0;

	for (size_t i = 1; i < series->visits.count; i++) {
		if (visits[i].target == visits[i - 1].target) {
			gaps[count] = visits[i].onset_nsec - visits[i - 1].onset_nsec;
			sum += gaps[count++];
		}
	}
	if (count > 2 && 2 * count > series->visits.count)
		dispersion = phd_variance(gaps, count) / square(sum / (double)count);
	return dispersion / (double)series->visits.count;
}

/* A longer recording has more visits, and a slower run has fewer in a second. So the effect is the
 * lesser of the two. For whole runs, they are the same. */
struct estimate estimate_frequency(const struct comparison *comparison)
{
	const struct series *before = &comparison->series[BEFORE];
	const struct series *after = &comparison->series[AFTER];
	size_t counts[SIDES] = { before->visits.count, after->visits.count };
	struct estimate estimate = { NAN };
	double in_all, by_extent;

	if (!comparison_is_paired(comparison))
		return estimate;

	in_all = log((double)counts[AFTER] / (double)counts[BEFORE]);
	by_extent = in_all - log(after->extent / before->extent);
	estimate.effect =
		in_all > 0 ? fmax(fmin(in_all, by_extent), 0) : fmin(fmax(in_all, by_extent), 0);
	set_spread(&estimate, (double[]){ variance_of_count(before), variance_of_count(after) },
		   counts);
	/* One visit more or less may depend on where a recording ends. */
	estimate.noise = square(0.5 / (double)MIN(counts[BEFORE], counts[AFTER]));
	return estimate;
}

void estimates_moderate(struct estimate *estimates, size_t count)
{
	PHD_AUTO(free) double *spreads = need(PHD_ZEROS(spreads, count));
	double prior, all_degrees = 0;
	size_t known = 0;

	for (size_t i = 0; i < count; i++) {
		if (estimates[i].degrees)
			spreads[known++] = estimates[i].spread;
		all_degrees += estimates[i].degrees;
	}
	prior = phd_median(spreads, known);

	for (struct estimate *estimate = estimates; estimate < estimates + count; estimate++) {
		double weight = fmin(PRIOR_DEGREES, all_degrees - estimate->degrees);

		if (weight <= 0)
			continue;
		estimate->spread +=
			(prior - estimate->spread) * weight / (weight + estimate->degrees);
		estimate->degrees += weight;
	}
}

/* The degrees of freedom of the sum are Satterthwaite's. */
double estimate_threshold(const struct estimate *estimate, double chance)
{
	double of_visits = estimate->spread / estimate->visits;
	double variance = of_visits + estimate->noise;
	double degrees =
		of_visits > 0 ? estimate->degrees * square(variance / of_visits) : INFINITY;

	return isnan(estimate->effect) ? NAN
				       : phd_student_critical(chance, degrees) * sqrt(variance);
}
