/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/wavelet/channel.h"

#include <errno.h>
#include <math.h>

#include "base/units.h"

struct sensitivity {
	double floor; /* per instruction */
	float min_step;
};

/* Rows are averages already. Samples see caches shared with other processes from one millisecond
 * to the next, and a sibling hyperthread can double their cycles, so their steps must be larger. */
static const struct {
	struct sensitivity in_rows, in_samples;
	bool clocked;
} roles[PHD_ROLE_COUNT] = {
	[PHD_ROLE_OTHER] = { { 1e-3, 0.4F }, { 1e-3, 0.6F }, true },
	[PHD_ROLE_CYCLES] = { { 1e-3, 0.15F }, { 1e-3, 0.8F }, true },
	[PHD_ROLE_INSTRUCTIONS] = { { 0, 0.15F }, { 0, 0.8F }, true },
	[PHD_ROLE_L1_MISSES] = { { 5e-4, 0.3F }, { 2e-3, 0.5F }, false },
	[PHD_ROLE_BRANCHES] = { { 2e-2, 0.2F }, { 2e-2, 0.3F }, false },
	[PHD_ROLE_BRANCH_MISSES] = { { 1e-3, 0.4F }, { 1e-3, 0.6F }, false },
	[PHD_ROLE_LLC_MISSES] = { { 1e-3, 0.4F }, { 1e-3, 0.8F }, false },
	[PHD_ROLE_CACHE_MISSES] = { { 1e-3, 0.4F }, { 1e-3, 0.8F }, false },
	[PHD_ROLE_STALLS] = { { 0.2, 0.4F }, { 0.2, 0.8F }, true },
	[PHD_ROLE_MEMORY_STALLS] = { { 0.2, 0.4F }, { 0.2, 0.8F }, true },
	[PHD_ROLE_PAGE_FAULTS] = { { 2e-6, 1 }, { 2e-6, 1 }, false },
};

/* A fault costs about a microsecond, so these are 0.1% and 1.5% of the time. */
#define ROW_FAULTS_FLOOR_HZ 1e3
#define SAMPLE_FAULTS_FLOOR_HZ 15e3
/* Fewer events than this in a row or sample are mostly chance. */
#define FLOOR_COUNT 8
/* A lasting step adds this share of the rate, or of half the floor if that is more. It is under a
 * quarter so that noise hides no step of a quarter. */
#define LASTING_SHARE 0.19F

static const struct phd_binning row_binning = { 1, 0, 2, 16, 8, false };
static const struct phd_binning hardware_binning = { 2, 4 * PHD_MSEC, 3, 32, 12, false };
/* Allocators and collectors fault in bursts of up to a few tenths of a second. */
static const struct phd_binning fault_binning = { 16, 40 * PHD_MSEC, 3, 16, 0, true };

static bool has(const struct phd_source *source, enum phd_role role)
{
	return phd_layout_find(&source->layout, role) >= 0;
}

static void add_channel(struct phd_channels *channels, const struct phd_source *source, int counter,
			int base)
{
	enum phd_role role = source->layout.counters[counter].role;
	const struct sensitivity *sensitivity =
		source->addresses ? &roles[role].in_samples : &roles[role].in_rows;
	struct phd_channel *channel = &channels->items[channels->count++];

	*channel = (struct phd_channel){
		.counter = counter,
		.base = base,
		.floor = base < 0 ? 0 : sensitivity->floor,
		.min_step = sensitivity->min_step,
		.clocked = base < 0 || roles[role].clocked,
	};
	if (base < 0 && role == PHD_ROLE_PAGE_FAULTS)
		channel->floor = source->addresses ? SAMPLE_FAULTS_FLOOR_HZ : ROW_FAULTS_FLOOR_HZ;
}

static bool is_watched(const struct phd_source *source, enum phd_role role)
{
	switch (role) {
	case PHD_ROLE_INSTRUCTIONS:
	case PHD_ROLE_CONTEXT_SWITCHES:
		return false;
	case PHD_ROLE_CYCLES:
		return has(source, PHD_ROLE_INSTRUCTIONS);
	case PHD_ROLE_PAGE_FAULTS:
		return !source->addresses; /* too bursty for the short bins of hardware counts */
	default:
		return true;
	}
}

/* A row's cycles a second also rise with the number of busy threads. Where no cache misses would
 * show a change of data, discounting them would hide every change. */
static bool has_clock(const struct phd_source *source)
{
	return source->timed && has(source, PHD_ROLE_CYCLES) &&
	       (source->addresses || has(source, PHD_ROLE_L1_MISSES) ||
		has(source, PHD_ROLE_LLC_MISSES) || has(source, PHD_ROLE_CACHE_MISSES));
}

void phd_channels_init_single(struct phd_channels *channels, const struct phd_source *source,
			      int counter)
{
	*channels =
		(struct phd_channels){ .binning = source->addresses ? &fault_binning : &row_binning,
				       .watched = 1,
				       .sensitivity = 1 };
	add_channel(channels, source, counter, -1);
}

/* With nothing better, one counter against time will do. */
static int add_single_counter(struct phd_channels *channels, const struct phd_source *source)
{
	int counter = phd_layout_find(&source->layout, source->addresses ? PHD_ROLE_PAGE_FAULTS
									 : PHD_ROLE_INSTRUCTIONS);

	if (counter < 0 && !source->addresses)
		counter = phd_layout_find(&source->layout, PHD_ROLE_CYCLES);
	if (counter < 0)
		return source->memory ? 0 : -ENODATA;

	phd_channels_init_single(channels, source, counter);
	return 0;
}

int phd_channels_init(struct phd_channels *channels, const struct phd_source *source)
{
	const struct phd_layout *layout = &source->layout;

	*channels = (struct phd_channels){ .binning = source->addresses ? &hardware_binning
									: &row_binning,
					   .sensitivity = 1 };
	for (int i = 0; i < (int)layout->count; i++)
		if (is_watched(source, layout->counters[i].role))
			add_channel(channels, source, i,
				    phd_layout_find(layout, PHD_ROLE_INSTRUCTIONS));
	if (!channels->count)
		return add_single_counter(channels, source);

	channels->watched = channels->count;
	if (has_clock(source))
		add_channel(channels, source, phd_layout_find(layout, PHD_ROLE_CYCLES), -1);
	return 0;
}

void phd_channels_set_sensitivity(struct phd_channels *channels, float sensitivity)
{
	channels->sensitivity = sensitivity;
	for (unsigned int i = 0; i < channels->count; i++)
		channels->items[i].min_step /= sensitivity;
}

float phd_channels_lasting_step(const struct phd_channels *channels, unsigned int channel,
				float value)
{
	float floor_share = (float)(channels->items[channel].floor / expf(value));

	return log1pf(LASTING_SHARE * fmaxf(1 - floor_share, floor_share / 2)) /
	       channels->sensitivity;
}

void phd_channels_calibrate(struct phd_channels *channels, const struct phd_sample *sample)
{
	for (unsigned int i = 0; i < channels->count; i++) {
		struct phd_channel *channel = &channels->items[i];
		struct phd_pool pool = { 0 };

		if (channel->floor > 0)
			continue;

		/* A column of fractions holds no counts of events, and may have any size. */
		phd_pool_add(&pool, channel, sample);
		if (pool.base > 0)
			channel->floor = (pool.count == floor(pool.count)
						  ? FLOOR_COUNT
						  : fmin(FLOOR_COUNT, pool.count / 100)) /
					 pool.base;
	}
}

float phd_pool_value(const struct phd_pool *pool, const struct phd_channel *channel)
{
	float value =
		pool->base > 0 ? logf((float)(pool->count / pool->base + channel->floor)) : NAN;

	if (pool->estimates && pool->estimates < PHD_POOL_LEAST_ESTIMATES)
		return NAN;
	return isfinite(value) ? value : NAN;
}

static float apart(const struct phd_rate_profile *a, const struct phd_rate_profile *b,
		   unsigned int channel)
{
	const struct phd_level *left = &a->levels[channel], *right = &b->levels[channel];

	return left->weight && right->weight ? fabsf(left->centre - right->centre) : 0;
}

/* Time spent waiting for memory costs more cycles at a higher frequency, but at most in
 * proportion. */
float phd_channels_gap(const struct phd_channels *channels, unsigned int channel,
		       const struct phd_rate_profile *a, const struct phd_rate_profile *b)
{
	float gap = apart(a, b, channel);

	if (channels->items[channel].clocked && channels->count > channels->watched)
		gap -= apart(a, b, channels->watched);
	return fmaxf(gap, 0);
}
