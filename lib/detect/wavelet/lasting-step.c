/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A low step looks like wander at every scale of the spline transform. Time tells them apart, so
 * this is a Haar wavelet at a coarser scale, over the levels of blocks of bins. Wander shows as the
 * spread of those levels. The cost is one level a block and channel. */
#include "detect/wavelet/lasting-step.h"

#include <math.h>
#include <sys/param.h>

enum {
	/* A step lasts for so many blocks, and the level before it has lasted for half as many. */
	HOLD_BLOCKS = 6,
};

/* The step is this many times the range of the blocks on either side, */
#define RANGE_MARGIN 2.5F
/* and this many standard errors. */
#define NOISE_MARGIN 6
#define CONFIDENCE 0.5

struct side {
	float mean, range;
	float variance; /* of the mean */
};

/* Returns false if a block is mostly gaps. */
static bool measure_side(const struct phd_level *levels, int64_t first, int64_t end, int block_bins,
			 struct side *ret)
{
	float sum = 0, variance = 0, least = INFINITY, most = -INFINITY;
	float count = (float)(end - first);

	for (int64_t block = first; block < end; block++) {
		const struct phd_level *level = &levels[block % PHD_BLOCKS_KEPT];

		if (4 * level->weight < (float)block_bins)
			return false;
		sum += level->centre;
		variance += phd_level_deviation(level) * phd_level_deviation(level) / level->weight;
		least = MIN(least, level->centre);
		most = MAX(most, level->centre);
	}
	*ret = (struct side){ sum / count, most - least, variance / (count * count) };
	return true;
}

/* The step lies in the block between the two sides. A sibling hyperthread moves the cycles of a
 * sample, and so a step in those must last twice as long. */
static bool find_in_channel(const struct phd_blocks *blocks, const struct phd_bins *bins,
			    unsigned int channel, int64_t start, struct phd_edge *ret)
{
	const struct phd_channel *item = &bins->channels.items[channel];
	int width = bins->channels.binning->block_bins;
	int64_t hold = HOLD_BLOCKS << (item->clocked && bins->channels.binning->bin_nsec);
	int64_t end = bins->count / width, middle = end - hold - 1;
	int64_t first = MAX((start + width - 1) / width, middle - hold);
	struct side before, after;
	float step;

	if (2 * (middle - first) < hold ||
	    !measure_side(blocks->levels[channel], first, middle, width, &before) ||
	    !measure_side(blocks->levels[channel], middle + 1, end, width, &after))
		return false;

	step = fabsf(after.mean - before.mean);
	if (step < phd_channels_lasting_step(&bins->channels, channel,
					     MIN(before.mean, after.mean)) ||
	    step < RANGE_MARGIN * MAX(before.range, after.range) ||
	    step < NOISE_MARGIN * sqrtf(before.variance + after.variance))
		return false;

	*ret = (struct phd_edge){
		.channel = channel,
		.bin = phd_bins_split(bins, channel, (middle - 1) * width, (middle + 2) * width,
				      before.mean, after.mean),
		.from = before.mean,
		.to = after.mean,
		.confidence = CONFIDENCE,
	};
	return true;
}

bool phd_lasting_step_find(struct phd_blocks *blocks, const struct phd_bins *bins, int64_t start,
			   struct phd_edge *ret)
{
	int width = bins->channels.binning->block_bins;

	if (!width || bins->count % width)
		return false;

	for (unsigned int i = 0; i < bins->channels.watched; i++)
		blocks->levels[i][(bins->count / width - 1) % PHD_BLOCKS_KEPT] =
			phd_bins_level(bins, i, bins->count - width, bins->count);

	for (unsigned int i = 0; i < bins->channels.watched; i++) {
		struct phd_edge edge;

		if (find_in_channel(blocks, bins, i, start, &edge) &&
		    phd_edge_is_caused_by_program(bins, &edge, start, 2 * width,
						  fabsf(edge.to - edge.from) / 2)) {
			*ret = edge;
			return true;
		}
	}
	return false;
}
