/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The persistent-peak algorithm of S. L. Heck, "Detecting Phases in Cache-miss Traces with
 * Wavelets", CU-CS 1071-10, 2010, section 4: split one counter's whole series into scales, take the
 * scale and threshold at which the peaks persist longest, and let those peaks mark the phases.
 *
 * O(n log n) time for each scale, and 24 bytes a sample beside the ring and FFTW's own arrays.
 *
 * Departures: the transform is undecimated, so that the result does not depend on where the series
 * starts. A detail peaks beside its step and not on it, so each mark is moved to the steepest point
 * within the wavelet's reach. Counts are divided by their spans, which the paper's fixed period
 * made needless. The paper does not name phases; here those at like levels share a label. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "detect/detector.h"
#include "detect/wavelet/signature.h"
#include "numeric/persistence.h"
#include "numeric/spline.h"

struct heck {
	const struct phd_detector_context *context;
	struct phd_channels channels; /* one, for naming the phases */
	struct phd_signatures signatures;

	size_t count;
	double *series;
	double *detail; /* at one scale */
	float *slopes;	/* the size of that scale's coefficients */
};

/* With no name given: the paper's counter, or else the one most like it. */
static int choose_counter(const struct phd_layout *layout, const char *name)
{
	static const enum phd_role preferred[] = { PHD_ROLE_L1_MISSES,	  PHD_ROLE_LLC_MISSES,
						   PHD_ROLE_CACHE_MISSES, PHD_ROLE_INSTRUCTIONS,
						   PHD_ROLE_PAGE_FAULTS,  PHD_ROLE_OTHER };
	int counter = -1;

	for (size_t i = 0; !*name && counter < 0 && i < PHD_LENGTH(preferred); i++)
		counter = phd_layout_find(layout, preferred[i]);
	for (unsigned int i = 0; counter < 0 && i < layout->count; i++)
		if (strcasecmp(layout->counters[i].name, name) == 0)
			counter = (int)i;
	if (counter < 0 && phd_role_of(name) != PHD_ROLE_OTHER)
		counter = phd_layout_find(layout, phd_role_of(name));
	return counter;
}

static int create(const struct phd_detector_context *context, void **ret, struct phd_error *error)
{
	const char *name = context->settings->counter;
	int counter = choose_counter(&context->source->layout, name);
	struct heck *heck;

	if (counter < 0 && *name)
		return phd_error_set(error, -ENODATA,
				     "detector heck finds no counter '%s'; name one that was "
				     "recorded, as `phasectl analyze` lists them",
				     name);
	if (counter < 0)
		return phd_error_set(
			error, -ENODATA,
			"detector heck finds no counter to analyse; count cache misses, "
			"or name another event with --set counter=EVENT");

	heck = calloc(1, sizeof(*heck));
	if (!heck)
		return phd_error_set(error, -ENOMEM, "%m");

	heck->context = context;
	phd_channels_init_single(&heck->channels, context->source, counter);
	*ret = heck;
	return 0;
}

static void destroy(void *detector)
{
	struct heck *heck = detector;

	free(heck->series);
	free(heck->detail);
	free(heck->slopes);
	free(heck);
}

static int observe(void *detector, uint64_t index, struct phd_error *error)
{
	struct heck *heck = detector;

	phd_channels_calibrate(&heck->channels, phd_ring_at(heck->context->ring, index));
	return 0;
}

static struct phd_pool pool_of(const struct heck *heck, size_t first, size_t end)
{
	struct phd_pool pool = { 0 };

	for (size_t i = first; i < end; i++)
		phd_pool_add(&pool, heck->channels.items, phd_ring_at(heck->context->ring, i));
	return pool;
}

/* A gap takes the rate before it, or the first that was measured. */
static void read_series(struct heck *heck)
{
	double rate = 0;
	bool measured = false;

	for (size_t i = 0; i < heck->count; i++) {
		struct phd_pool pool = pool_of(heck, i, i + 1);
		/* Rounded, so that equal rates over unequal spans are equal. */
		float value = pool.base > 0 ? (float)(pool.count / pool.base) : NAN;

		if (isfinite(value)) {
			rate = value;
			for (size_t j = 0; !measured && j < i; j++)
				heck->series[j] = rate;
			measured = true;
		}
		heck->series[i] = rate;
	}
}

static size_t next_peak(const struct heck *heck, size_t from)
{
	return phd_peak_next(heck->detail, heck->count, heck->context->settings->neighbourhood,
			     from);
}

/* The paper's Persistent_Peak_Score. Leaves the scale's detail in place. */
static int score_scale(struct heck *heck, int scale, struct phd_persistence *ret)
{
	const struct phd_settings *settings = heck->context->settings;
	PHD_AUTO(free) double *heights = calloc(heck->count / 2 + 1, sizeof(*heights));
	size_t peaks = 0;
	double squares = 0;

	if (!heights || phd_spline_detail(heck->series, heck->count, scale, heck->detail) < 0)
		return -ENOMEM;

	for (size_t at = 0; (at = next_peak(heck, at)) < heck->count; at++)
		heights[peaks++] = fabs(heck->detail[at]);
	/* A detail's mean is zero. */
	for (size_t i = 0; i < heck->count; i++)
		squares += heck->detail[i] * heck->detail[i];

	*ret = phd_persistence_of(heights, peaks,
				  settings->deviations * sqrt(squares / (double)heck->count),
				  settings->iterations);
	return 0;
}

static void find_slopes(struct heck *heck, int scale)
{
	struct phd_spline spline = { 0 };
	size_t delay = phd_spline_delay(scale);

	for (size_t i = 0; i < heck->count + delay; i++) {
		phd_spline_push(&spline, (float)heck->series[MIN(i, heck->count - 1)]);
		if (i >= delay)
			heck->slopes[i - delay] =
				fabsf(phd_spline_at(&spline, scale, (int64_t)(i - delay)));
	}
}

/* The steepest point within reach of a peak that lies after `last`, or `last` if there is none. */
static size_t mark_of(const struct heck *heck, size_t peak, int scale, size_t last)
{
	size_t reach = 1U << scale, first = MAX(peak - MIN(peak, reach), 1), mark = first;

	for (size_t i = first; i < MIN(peak + reach + 1, heck->count); i++)
		if (heck->slopes[i] > heck->slopes[mark])
			mark = i;
	return mark < heck->count ? MAX(mark, last) : last;
}

/* Every mark is a transition, so a phase never takes the label of the one before it. */
static const struct phd_signature *name_phase(struct heck *heck, size_t first, size_t end,
					      const struct phd_signature *previous)
{
	struct phd_pool pool = pool_of(heck, first, end);
	float value = phd_pool_value(&pool, heck->channels.items);
	struct phd_signature sought = { .profile.levels = { phd_level_of(&value, 1) } }, *signature;

	signature = phd_signatures_nearest(&heck->signatures, &heck->channels, &sought, previous);
	if (signature && phd_signature_distance(signature, &heck->channels, &sought.profile, 0) < 1)
		signature = phd_signatures_use(&heck->signatures, 0, signature->label, 0);
	else
		signature = phd_signatures_add(&heck->signatures, 0, 0);
	phd_signature_learn(signature, &sought.profile);
	return signature;
}

static void report_phases(struct heck *heck, int scale, struct phd_persistence best)
{
	const struct phd_findings *findings = &heck->context->findings;
	const struct phd_signature *signature = NULL;
	struct phd_change phase = { .confidence = (double)best.score /
						  (double)heck->context->settings->iterations };

	for (size_t at = 0; phase.onset < heck->count; at++) {
		at = best.score ? next_peak(heck, at) : heck->count;
		if (at < heck->count && fabs(heck->detail[at]) <= best.threshold)
			continue;

		phase.end = at < heck->count ? mark_of(heck, at, scale, phase.onset) : heck->count;
		if (phase.end == phase.onset)
			continue;

		signature = name_phase(heck, phase.onset, phase.end, signature);
		phase.label = signature->label;
		findings->change(findings->userdata, &phase);
		phase.onset = phase.end;
	}
}

static void report_point(const struct heck *heck, const char *series, size_t index, double value)
{
	const struct phd_findings *findings = &heck->context->findings;
	const struct phd_layout *layout = &heck->context->source->layout;

	findings->point(findings->userdata,
			&(struct phd_point){
				.series = series,
				.time_nsec = phd_ring_at(heck->context->ring, index)->time_nsec,
				.value = value,
				.counter = &layout->counters[heck->channels.items[0].counter] });
}

static int analyse(struct heck *heck)
{
	struct phd_persistence best = { 0 }, persistence;
	int chosen = 1;

	read_series(heck);
	for (int scale = 1; scale <= (int)heck->context->settings->scales; scale++) {
		if (score_scale(heck, scale, &persistence) < 0)
			return -ENOMEM;
		if (persistence.score >= best.score) {
			best = persistence;
			chosen = scale;
		}
	}
	if (phd_spline_detail(heck->series, heck->count, chosen, heck->detail) < 0)
		return -ENOMEM;

	report_point(heck, "scale", 0, chosen);
	report_point(heck, "threshold", 0, best.threshold);
	for (size_t i = 0; i < heck->count; i++)
		report_point(heck, "detail", i, heck->detail[i]);

	find_slopes(heck, chosen);
	report_phases(heck, chosen, best);
	return 0;
}

static int finish(void *detector, struct phd_error *error)
{
	struct heck *heck = detector;

	heck->count = heck->context->ring->end;
	if (!heck->count)
		return 0;

	heck->series = calloc(heck->count, sizeof(*heck->series));
	heck->detail = calloc(heck->count, sizeof(*heck->detail));
	heck->slopes = calloc(heck->count, sizeof(*heck->slopes));
	if (!heck->series || !heck->detail || !heck->slopes || analyse(heck) < 0)
		return phd_error_set(error, -ENOMEM, "%m");
	return 0;
}

const struct phd_detector_ops phd_heck_ops = {
	.name = "heck",
	.offline = true,
	.create = create,
	.destroy = destroy,
	.observe = observe,
	.finish = finish,
};
