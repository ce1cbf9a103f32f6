/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest observations, and a cumulative sum for each alternative to the current phase: one for
 * each known phase, and at PHD_COLUMN_NEW one for a phase never seen before. */
#pragma once

#include "detect/working-set/likelihood.h"

enum {
	/* How far back a sum can reach. The observations just before it are still kept. */
	PHD_CUSUM_REACH = PHD_HISTOGRAM_PINNED - 16
};

struct phd_observation {
	uint64_t first_sample; /* in the ring; it stands for those since the one before */
	double time_msec;
	uint32_t wall_msec; /* it wraps */
	float span_msec;
	float weight;
	struct phd_path path;
	bool kernel;

	bool tested; /* against the phase that it belongs to, as far as is known */
	float new_nats;
	struct phd_block_probabilities probabilities;
};

/* Zero it to start. Observations are numbered from 0 for ever. */
struct phd_cusum {
	struct phd_observation observations[PHD_HISTOGRAM_PINNED];
	uint64_t end;
	float waiting_share; /* the caller may set it: of the recent time, in which no thread ran */

	float sums[PHD_COLUMNS];      /* the robust evidence since each alternative's onset */
	float raw_sums[PHD_COLUMNS];  /* unbounded, to break ties */
	uint64_t onsets[PHD_COLUMNS]; /* the observation after the sum was last zero */

	uint64_t new_first, new_end; /* the observations in the column for a new phase */

	/* What a new phase gains on average. It is above zero only if the code is too wide for the
	 * histogram to describe well, and is then added to the drift. */
	float new_bias_nats;

	/* Above zero while the observations since `burst_onset` are mostly of bursty code. */
	float burst_sum;
	uint64_t burst_onset;
};

static inline struct phd_observation *phd_cusum_at(struct phd_cusum *cusum, uint64_t number)
{
	return &cusum->observations[number % PHD_HISTOGRAM_PINNED];
}

/* The time from an observation to the latest. */
float phd_cusum_since_msec(struct phd_cusum *cusum, uint64_t number);

/* Takes an observation whose first group of fields is set, for the columns before `end`. */
void phd_cusum_add(struct phd_cusum *cusum, struct phd_histogram *histogram,
		   const struct phd_observation *observation, unsigned int current,
		   unsigned int end);

/* Resets every sum. */
void phd_cusum_restart(struct phd_cusum *cusum, struct phd_histogram *histogram);

/* The observation at which a new phase most likely began; the latest, if its sum has stalled. */
uint64_t phd_cusum_new_onset(struct phd_cusum *cusum);

/* Whether the new phase's sum has gone on rising in the last third of the time since `onset`. */
bool phd_cusum_keeps_rising(struct phd_cusum *cusum, uint64_t onset);

/* The share of the evidence for a new phase, from `onset` on, that samples in the kernel gave. */
float phd_cusum_kernel_share(struct phd_cusum *cusum, uint64_t onset);

/* The evidence, in nats, that the observations since an alternative's onset are not a fair draw
 * from it. */
float phd_cusum_misfit(struct phd_cusum *cusum, struct phd_histogram *histogram,
		       unsigned int alternative);

/* The known phase that is the same small loop as the observations from `first` on, or 0. */
unsigned int phd_cusum_find_loop(struct phd_cusum *cusum, struct phd_histogram *histogram,
				 uint64_t first, unsigned int current);
