/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rates that the wavelet detector watches in a source. A channel's value is the logarithm of
 * its rate plus a floor: equal ratios are equal steps, and rates too low to matter make none. */
#pragma once

#include "numeric/level.h"
#include "record/sample-ring.h"

struct phd_channel {
	int counter;
	int base;	/* the counter that it is divided by, or -1 for the time in seconds */
	double floor;	/* 0 until phd_channels_calibrate() has seen a count of unknown size */
	float min_step; /* the smallest step that matters at once */
	bool clocked;	/* the CPU's frequency can move it */
};

/* How samples are binned, and how long things must last. */
struct phd_binning {
	unsigned int bin_samples; /* a bin has at least this many samples */
	uint64_t bin_nsec;	  /* and covers at least this long */
	int scale;		  /* the finest in use; a phase lasts at least 2^scale bins */
	int loop_bins;		  /* what repeats within this many is a loop */
	int block_bins;		  /* in a block of lasting-step.c; 0 if low steps never count */
	bool bursty;		  /* a few samples say little about the rates */
};

struct phd_channels {
	const struct phd_binning *binning;
	unsigned int watched; /* the channels before this one can show a change */
	unsigned int count;   /* one more if the last one is the clock, in cycles a second */
	float sensitivity;    /* the setting, which has divided each min_step */
	struct phd_channel items[PHD_COUNTERS_MAX];
};

/* The sums behind one channel's rate. */
struct phd_pool {
	double count, base;
	unsigned int estimates; /* its samples in which an estimated base was not 0 */
};

/* An estimate that is not 0 holds an overflow or more. So many give a rate to within a fifth. */
enum {
	PHD_POOL_LEAST_ESTIMATES = 40
};

/* The level of each channel over some bins. */
struct phd_rate_profile {
	struct phd_level levels[PHD_COUNTERS_MAX];
};

/* Returns 0, or -ENODATA if nothing can show a phase. A source with memory estimates needs no
 * channel. */
int phd_channels_init(struct phd_channels *channels, const struct phd_source *source);

/* Call it at most once. */
void phd_channels_set_sensitivity(struct phd_channels *channels, float sensitivity);

/* The smallest step up from a value that matters if it is clean and lasts. */
float phd_channels_lasting_step(const struct phd_channels *channels, unsigned int channel,
				float value);

/* Just one counter, against time. */
void phd_channels_init_single(struct phd_channels *channels, const struct phd_source *source,
			      int counter);

/* Gives a floor to the channels that lack one and that the sample measured. */
void phd_channels_calibrate(struct phd_channels *channels, const struct phd_sample *sample);

/* Adds nothing unless the sample measured both the count and its base. */
static inline void phd_pool_add(struct phd_pool *pool, const struct phd_channel *channel,
				const struct phd_sample *sample)
{
	double base;

	if (!phd_sample_measured(sample, channel->counter) ||
	    (channel->base >= 0 && !phd_sample_measured(sample, channel->base)))
		return;

	base = channel->base < 0 ? 1e-9 * (double)sample->span_nsec : sample->counts[channel->base];
	pool->count += sample->counts[channel->counter];
	pool->base += base;
	pool->estimates += sample->estimated && base > 0;
}

/* NAN if nothing was measured, or too little was estimated. */
float phd_pool_value(const struct phd_pool *pool, const struct phd_channel *channel);

/* How far apart two profiles lie in one channel, less what their clocks could explain. 0 if either
 * lacks the channel. */
float phd_channels_gap(const struct phd_channels *channels, unsigned int channel,
		       const struct phd_rate_profile *a, const struct phd_rate_profile *b);
