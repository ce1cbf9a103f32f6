/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Heck's algorithm always marks some peaks, even in a steady series. Here a peak must pass every
 * test in test_peak(), cheapest first. Nearly all fail the first, on their height alone. */
#include "detect/wavelet/edge.h"

#include <math.h>
#include <sys/param.h>

#include "numeric/autocorrelation.h"
#include "numeric/persistence.h"

enum {
	THRESHOLDS = 32,
	/* Two iterations of a loop have four edges. */
	LOOP_EDGES = 4,
	/* Fewer bins than this cannot show that a level has lasted, however long the gaps. */
	LEAST_MEASURED = 3,
	NOISE_BISECTIONS = 12,
};

/* Five standard deviations of normal noise, in medians of its size. */
#define NOISE_MARGIN (5 / 0.6745)
/* Multiplexing may leave only about half of the bins measured. */
#define MEASURED_SHARE 0.375F
#define LEAST_PERSISTENCE 0.35
/* A step is as high at the next finer scale, and a ramp half as high. */
#define FINER_SHARE 0.6F
/* A value within this share of a step is at the level before it. */
#define RETURNED_SHARE 0.25F
#define LOOP_MARGIN 1.5
/* A threshold of noise is sought within this factor of the peak. */
#define NOISE_RANGE 1024.0F

struct peak {
	const struct phd_bins *bins;
	unsigned int channel;
	int scale;
	int64_t start; /* of the segment */
	int64_t bin;
	float step;

	/* The coefficients at its scale that it has no part in, oldest first */
	double *past;
	size_t count;
	size_t earlier; /* the first so many reach back before the segment */
};

static void gather_past(struct peak *peak)
{
	const struct phd_bins *bins = peak->bins;
	int delay = phd_spline_delay(peak->scale);
	int64_t first = MAX(bins->series[peak->channel].origin + 1,
			    bins->count - delay - PHD_SPLINE_HISTORY);

	peak->count = peak->earlier = 0;
	for (int64_t bin = first; bin < peak->bin - delay; bin++) {
		peak->past[peak->count++] =
			phd_bins_coefficient(bins, peak->channel, peak->scale, bin);
		peak->earlier += bin <= peak->start + delay;
	}
}

static bool exceeds_median(const struct peak *peak, size_t first)
{
	double limit = fabsf(peak->step) / NOISE_MARGIN;
	size_t below = 0;

	for (size_t i = first; i < peak->count; i++)
		below += fabs(peak->past[i]) <= limit;
	return 2 * below >= peak->count - first;
}

/* The finest scale is the noisiest, but it needs only a few bins. */
static bool exceeds_finest_scale(const struct peak *peak)
{
	int64_t first = MAX(peak->start, peak->bins->series[peak->channel].origin) + 1;
	double limit = fabsf(peak->step) / NOISE_MARGIN;
	int64_t below = 0;

	for (int64_t bin = first; bin < peak->bins->count; bin++)
		below += fabsf(phd_bins_coefficient(peak->bins, peak->channel, 1, bin)) <= limit;
	return 4 * below >= 3 * (peak->bins->count - first);
}

/* The median size of the coefficients is a noise floor that a few edges hardly raise. A new segment
 * uses that of those before, unless they were so short that it is all edges. */
static bool exceeds_noise(const struct peak *peak)
{
	size_t width = 1U << peak->scale;

	if (peak->count - peak->earlier >= 2 * width)
		return exceeds_median(peak, peak->earlier);
	return (peak->count >= width && exceeds_median(peak, 0)) || exceeds_finest_scale(peak);
}

static bool persists_across_scales(const struct peak *peak)
{
	int reach = 1 << (peak->scale - 2);

	for (int64_t bin = peak->bin - reach; bin <= peak->bin + reach; bin++)
		if (phd_bins_coefficient(peak->bins, peak->channel, peak->scale - 1, bin) /
			    peak->step >=
		    FINER_SHARE)
			return true;
	return false;
}

/* Writes the heights of the earlier peaks from `first` on, and returns their number. */
static size_t past_heights(const struct peak *peak, size_t first, double *heights)
{
	double sizes[PHD_SPLINE_HISTORY];
	size_t count = peak->count - first, reach = 1U << (peak->scale - 1), found = 0;

	for (size_t i = 0; i < count; i++)
		sizes[i] = fabs(peak->past[first + i]);
	for (size_t at = 0; count && (at = phd_peak_next(sizes, count, reach, at)) < count; at++)
		heights[found++] = sizes[at];
	return found;
}

/* The paper's score, as a share of the thresholds below this peak. It is low if the segment has
 * peaks of all heights, as bursty counts do whatever their median. */
static double persistence(const struct peak *peak)
{
	double heights[PHD_SPLINE_HISTORY + 1];
	size_t count = past_heights(peak, peak->earlier, heights);

	heights[count++] = INFINITY;
	return (double)phd_persistence_of(heights, count, fabsf(peak->step), THRESHOLDS).score /
	       THRESHOLDS;
}

/* Whether a value after the peak's own bin lies at the old level again. */
static bool has_returned(const struct peak *peak, float from, float to)
{
	for (int64_t bin = peak->bin + 1; bin < peak->bins->count; bin++)
		if ((phd_bins_value(peak->bins, peak->channel, bin) - from) / (to - from) <
		    RETURNED_SHARE)
			return true;
	return false;
}

/* A burst that is over already is no edge. Two spikes close together
 * fill most of the finest scale's bins, but leave the old level between them. */
static bool values_separate(const struct peak *peak, const struct phd_level *before,
			    const struct phd_level *after)
{
	float gap = peak->step > 0 ? after->low - before->high : before->low - after->high;
	float latest = peak->bins->series[peak->channel].last_value;

	if (peak->scale == peak->bins->channels.binning->scale &&
	    has_returned(peak, before->centre, after->centre))
		return false;
	return gap >= fabsf(after->centre - before->centre) / 2 &&
	       fabsf(latest - after->centre) < fabsf(latest - before->centre);
}

/* Whether both halves of some bins lie at one level, to within a share of the step. */
static bool holds_level(const struct peak *peak, int64_t first, int64_t end)
{
	int64_t middle = (first + end) / 2;
	struct phd_level early = phd_bins_level(peak->bins, peak->channel, first, middle);
	struct phd_level late = phd_bins_level(peak->bins, peak->channel, middle, end);

	return MIN(early.weight, late.weight) >= (float)phd_bins_min_phase(peak->bins) &&
	       fabsf(late.centre - early.centre) < fabsf(peak->step) / 3;
}

/* Places the edge, and requires a level on each side: a spike has none. At a coarser scale, the
 * values themselves may overlap, as those of a loop do. */
static bool separates_levels(const struct peak *peak, struct phd_edge *edge)
{
	const struct phd_bins *bins = peak->bins;
	int width = 1 << peak->scale;
	int64_t first = MAX(peak->start, peak->bin - width);
	struct phd_level before = phd_bins_level(bins, peak->channel, first, peak->bin);
	struct phd_level after = phd_bins_level(bins, peak->channel, peak->bin, bins->count);

	if (before.weight < LEAST_MEASURED ||
	    after.weight < fmaxf(LEAST_MEASURED, MEASURED_SHARE * (float)width) ||
	    fabsf(after.centre - before.centre) < bins->channels.items[peak->channel].min_step)
		return false;
	if (!values_separate(peak, &before, &after) &&
	    !(holds_level(peak, first, peak->bin) && holds_level(peak, peak->bin, bins->count)))
		return false;

	edge->channel = peak->channel;
	edge->from = before.centre;
	edge->to = after.centre;
	edge->bin = phd_bins_split(bins, peak->channel, first, bins->count, edge->from, edge->to);
	return 4 * MIN(edge->bin - peak->start, bins->count - edge->bin) >=
	       3 * phd_bins_min_phase(bins);
}

bool phd_edge_is_caused_by_program(const struct phd_bins *bins, const struct phd_edge *edge,
				   int64_t start, int width, float least_step)
{
	int64_t oldest = MAX(start, bins->count - PHD_BINS_KEPT + 1);
	struct phd_rate_profile before, after;
	float within;

	phd_bins_profile(bins, MAX(oldest, edge->bin - width), edge->bin, &before);
	phd_bins_profile(bins, edge->bin, MIN(bins->count, edge->bin + 2 * width), &after);
	if (phd_channels_gap(&bins->channels, edge->channel, &before, &after) < least_step)
		return false;

	within = phd_bins_step_within_threads(bins, edge->channel, oldest, edge->bin);
	return isnan(within) || within / (edge->to - edge->from) > 0.4F;
}

/* Whether the peak is no higher than those of a fast loop. Scales above the period
 * hardly respond to the loop, and so stay open to smaller steps. */
static bool belongs_to_loop(const struct peak *peak)
{
	int longest = peak->bins->channels.binning->loop_bins, period;
	size_t count = MIN(peak->count, 4 * (size_t)longest), first = peak->count - count;
	double heights[PHD_SPLINE_HISTORY], similar_height = fabsf(peak->step) / LOOP_MARGIN;
	size_t peaks = past_heights(peak, first, heights), similar_peaks = 0;

	for (size_t i = 0; i < peaks; i++)
		similar_peaks += heights[i] > similar_height;
	if (similar_peaks < LOOP_EDGES)
		return false;

	period = phd_autocorrelation_period(peak->past + first, count, longest);
	for (size_t i = count - MIN(count, (size_t)period); i < count; i++)
		if (fabs(peak->past[first + i]) > similar_height)
			return true;
	return false;
}

/* Replaces `best` if the peak is an edge with a higher score. */
static enum phd_peak_status test_peak(struct peak *peak, struct phd_edge *best)
{
	struct phd_edge edge;

	if (!persists_across_scales(peak))
		return PHD_PEAK_RAMP;
	if (!separates_levels(peak, &edge))
		return PHD_PEAK_SPIKE;

	/* A spike beside the edge adds to the peak, but is no evidence. */
	peak->step = copysignf(fminf(fabsf(peak->step), fabsf(edge.to - edge.from)), peak->step);
	gather_past(peak);
	if (!exceeds_noise(peak))
		return PHD_PEAK_NOISE;

	edge.confidence = persistence(peak);
	if (edge.confidence < LEAST_PERSISTENCE)
		return PHD_PEAK_ORDINARY;
	if (edge.confidence <= best->confidence)
		return PHD_PEAK_OUTSCORED;
	if (!phd_edge_is_caused_by_program(peak->bins, &edge, peak->start, 1 << peak->scale,
					   peak->bins->channels.items[peak->channel].min_step))
		return PHD_PEAK_EXTERNAL;
	if (belongs_to_loop(peak))
		return PHD_PEAK_LOOP;

	*best = edge;
	return PHD_PEAK_EDGE;
}

/* The test of noise counts coefficients and so never computes its threshold. This asks the test
 * itself, by bisection, to within 0.2% and on the side of the peak's step that the result took. */
static float noise_threshold(struct peak peak, bool exceeded)
{
	float failing = fabsf(peak.step) / (exceeded ? NOISE_RANGE : 1);
	float passing = failing * NOISE_RANGE;

	for (int i = 0; i < NOISE_BISECTIONS; i++) {
		peak.step = sqrtf(failing * passing);
		*(exceeds_noise(&peak) ? &passing : &failing) = peak.step;
	}
	return passing;
}

static void log_peak(struct phd_peak_log *peak_log, const struct peak *peak,
		     enum phd_peak_status status)
{
	bool weighed = status >= PHD_PEAK_NOISE;

	peak_log->results[peak_log->count++] = (struct phd_peak_result){
		.channel = peak->channel,
		.scale = peak->scale,
		.bin = peak->bin,
		.height = phd_bins_coefficient(peak->bins, peak->channel, peak->scale, peak->bin),
		.status = status,
		.counted = weighed ? fabsf(peak->step) : NAN,
		.noise_threshold = weighed ? noise_threshold(*peak, status > PHD_PEAK_NOISE) : NAN,
	};
}

static bool is_high_peak(const struct phd_bins *bins, unsigned int channel, int scale, int64_t bin)
{
	float height = fabsf(phd_bins_coefficient(bins, channel, scale, bin));

	return height >= bins->channels.items[channel].min_step &&
	       bin > bins->series[channel].origin &&
	       height > fabsf(phd_bins_coefficient(bins, channel, scale, bin - 1)) &&
	       height >= fabsf(phd_bins_coefficient(bins, channel, scale, bin + 1));
}

bool phd_edge_find(const struct phd_bins *bins, int64_t start, struct phd_peak_log *peak_log,
		   struct phd_edge *ret)
{
	struct phd_edge best = { 0 };
	double past[PHD_SPLINE_HISTORY];

	for (int scale = bins->channels.binning->scale; scale <= PHD_SPLINE_SCALES; scale++) {
		int64_t bin = bins->count - 2 - phd_spline_delay(scale);

		/* A peak before the segment can be no edge, but the log says why. */
		for (unsigned int i = 0; bin > (peak_log ? 0 : start) && i < bins->channels.watched;
		     i++) {
			enum phd_peak_status status;
			struct peak peak;

			if (!is_high_peak(bins, i, scale, bin))
				continue;

			peak = (struct peak){ .bins = bins,
					      .channel = i,
					      .scale = scale,
					      .start = start,
					      .past = past,
					      .bin = bin,
					      .step = phd_bins_coefficient(bins, i, scale, bin) };
			status = bin > start ? test_peak(&peak, &best) : PHD_PEAK_REPORTED;
			if (peak_log)
				log_peak(peak_log, &peak, status);
		}
	}
	if (!best.confidence)
		return false;

	*ret = best;
	return true;
}
