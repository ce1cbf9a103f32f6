/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/wavelet/bins.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	THREAD_SLOTS = 256,
	/* So many samples from threads that ran before a step are enough to measure it. */
	MIN_MATCHED_SAMPLES = 8,
};

struct phd_bins *phd_bins_new(const struct phd_channels *channels, const struct phd_ring *ring)
{
	struct phd_bins *bins = calloc(1, sizeof(*bins) + channels->count * sizeof(*bins->series));

	if (!bins)
		return NULL;

	bins->channels = *channels;
	bins->ring = ring;
	bins->core_type = phd_ring_at(ring, ring->end - 1)->core_type;
	return bins;
}

static void close_bin(struct phd_bins *bins)
{
	for (unsigned int i = 0; i < bins->channels.count; i++) {
		struct phd_channel_bins *series = &bins->series[i];
		float value = phd_pool_value(&series->pool, &bins->channels.items[i]);

		series->values[bins->count % PHD_BINS_KEPT] = value;
		if (!isnan(value))
			series->last_value = value;
		if (isnan(value) && !series->spline.count)
			series->origin = bins->count + 1;
		else if (i < bins->channels.watched)
			phd_spline_push(&series->spline, series->last_value);
	}
	bins->count++;
	bins->samples = 0;
}

static void open_bin(struct phd_bins *bins, uint64_t index, const struct phd_sample *sample)
{
	uint64_t length_nsec = bins->channels.binning->bin_nsec;

	/* The bin starts with its first sample's span. Half a span more absorbs jitter. */
	bins->due_nsec =
		sample->time_nsec + length_nsec - MIN(length_nsec, sample->span_nsec / 2 * 3);
	bins->firsts[bins->count % PHD_BINS_KEPT] = index;
	for (unsigned int i = 0; i < bins->channels.count; i++)
		bins->series[i].pool = (struct phd_pool){ 0 };
}

/* Estimated counts need a longer bin, for as long as they keep coming. */
static bool needs_estimates(const struct phd_bins *bins, const struct phd_sample *sample)
{
	return sample->estimated && bins->channels.count &&
	       bins->series[0].pool.estimates < PHD_POOL_LEAST_ESTIMATES;
}

enum phd_binned phd_bins_add(struct phd_bins *bins, uint64_t index)
{
	const struct phd_sample *sample = phd_ring_at(bins->ring, index);
	const struct phd_binning *binning = bins->channels.binning;

	if (sample->core_type != bins->core_type) {
		if (++bins->other_core_samples < binning->bin_samples << binning->scale)
			return PHD_BINNED_NOTHING;
		bins->core_type = sample->core_type;
		bins->other_core_samples = bins->samples = 0;
		return PHD_BINNED_NEW_CORE_TYPE;
	}

	bins->other_core_samples = 0;
	if (!bins->samples++)
		open_bin(bins, index, sample);
	for (unsigned int i = 0; i < bins->channels.count; i++)
		phd_pool_add(&bins->series[i].pool, &bins->channels.items[i], sample);
	if (bins->samples < binning->bin_samples || sample->time_nsec < bins->due_nsec ||
	    needs_estimates(bins, sample))
		return PHD_BINNED_NOTHING;

	phd_channels_calibrate(&bins->channels, sample);
	close_bin(bins);
	return PHD_BINNED_CLOSED;
}

int64_t phd_bins_from_sample(const struct phd_bins *bins, uint64_t index)
{
	int64_t bin = bins->count + (bins->samples > 0);

	while (bin > MAX(0, bins->count - PHD_BINS_KEPT + 1) &&
	       phd_bins_first_sample(bins, bin - 1) >= index)
		bin--;
	return bin;
}

struct phd_level phd_bins_level(const struct phd_bins *bins, unsigned int channel, int64_t first,
				int64_t end)
{
	float values[PHD_LEVEL_VALUES];
	size_t count = 0;

	assert(end - first <= PHD_LEVEL_VALUES && first >= bins->count - PHD_BINS_KEPT);
	for (int64_t bin = first; bin < end; bin++)
		values[count++] = phd_bins_value(bins, channel, bin);
	return count ? phd_level_of(values, count) : (struct phd_level){ 0 };
}

void phd_bins_profile(const struct phd_bins *bins, int64_t first, int64_t end,
		      struct phd_rate_profile *ret)
{
	*ret = (struct phd_rate_profile){ 0 };
	for (unsigned int i = 0; i < bins->channels.count; i++)
		ret->levels[i] = phd_bins_level(bins, i, first, end);
}

static void pool_sample(const struct phd_bins *bins, unsigned int channel, uint64_t index,
			struct phd_pool *pool)
{
	const struct phd_sample *sample = phd_ring_at(bins->ring, index);

	if (sample->core_type == bins->core_type)
		phd_pool_add(pool, &bins->channels.items[channel], sample);
}

void phd_bins_pool_latest(const struct phd_bins *bins, uint64_t first, struct phd_rate_profile *ret)
{
	*ret = (struct phd_rate_profile){ 0 };
	for (unsigned int i = 0; i < bins->channels.count; i++) {
		struct phd_pool pool = { 0 };
		float value;

		for (uint64_t index = first; index < bins->ring->end; index++)
			pool_sample(bins, i, index, &pool);
		value = phd_pool_value(&pool, &bins->channels.items[i]);
		ret->levels[i] = phd_level_of(&value, 1);
	}
}

/* How much more a value looks like `to` than like `from`. A spike counts as one ordinary value. */
static float side_of(float value, float from, float to)
{
	return isnan(value) ? 0 : fminf(fmaxf((value - from) / (to - from), 0), 1) - 0.5F;
}

int64_t phd_bins_split(const struct phd_bins *bins, unsigned int channel, int64_t first,
		       int64_t end, float from, float to)
{
	int64_t split = end - 1;
	float score = 0, most = -INFINITY;

	for (int64_t bin = end - 1; bin >= first; bin--) {
		score += side_of(phd_bins_value(bins, channel, bin), from, to);
		if (score > most) {
			most = score;
			split = bin;
		}
	}
	return split;
}

uint64_t phd_bins_split_sample(const struct phd_bins *bins, unsigned int channel, int64_t bin,
			       float from, float to)
{
	uint64_t split = phd_bins_first_sample(bins, bin), first, end;
	float score = 0, most = 0;

	if (bin < 1 || bin + 1 >= bins->count)
		return split;

	first = phd_bins_first_sample(bins, bin - 1);
	end = phd_bins_first_sample(bins, bin + 1);
	for (uint64_t index = end - 1; first >= bins->ring->first && index > first; index--) {
		struct phd_pool pool = { 0 };

		pool_sample(bins, channel, index, &pool);
		score += side_of(phd_pool_value(&pool, &bins->channels.items[channel]), from, to);
		if (score > most) {
			most = score;
			split = index;
		}
	}
	return split;
}

/* Indirect standardisation: each thread is expected to go on at its own earlier rate. One that has
 * no earlier rate is no evidence. Threads that share a slot count as one. */
float phd_bins_step_within_threads(const struct phd_bins *bins, unsigned int channel, int64_t first,
				   int64_t bin)
{
	const struct phd_channel *item = &bins->channels.items[channel];
	const struct phd_ring *ring = bins->ring;
	uint64_t onset = phd_bins_first_sample(bins, bin);
	struct phd_pool earlier[THREAD_SLOTS] = { 0 }, seen = { 0 }, expected = { 0 };
	uint64_t matched = 0;

	if (onset < ring->first + PHD_RING_SAMPLES / 8 && ring->first)
		return NAN;

	for (uint64_t i = MAX(phd_bins_first_sample(bins, first), ring->first); i < ring->end;
	     i++) {
		struct phd_pool *thread = &earlier[phd_ring_at(ring, i)->tid % THREAD_SLOTS];
		struct phd_pool now = { 0 };

		pool_sample(bins, channel, i, i < onset ? thread : &now);
		if (now.base <= 0 || thread->base <= 0)
			continue;
		seen.count += now.count;
		seen.base += now.base;
		expected.count += now.base * thread->count / thread->base;
		matched++;
	}
	if (matched < MIN_MATCHED_SAMPLES && 4 * matched < ring->end - onset)
		return 0;

	expected.base = seen.base;
	return phd_pool_value(&seen, item) - phd_pool_value(&expected, item);
}
