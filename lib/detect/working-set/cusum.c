/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/cusum.h"

#include <sys/param.h>

#include "detect/working-set/tight-loop.h"

/* The drift of Page's test: what a sum must gain with each observation to stay above zero. A new
 * phase can imitate the current one, so its drift is greater. That is also the slightest change
 * that counts as one. */
#define KNOWN_DRIFT_NATS 0.05F
#define NEW_PHASE_DRIFT_NATS 0.3F

/* Most of that allows for a busy thread's bursts. A light load's samples fall in different
 * requests, and are nearly independent. These are shares of a CPU; a busy thread that has to share
 * its CPU with another has more than the second. */
#define LIGHT_DRIFT_NATS 0.1F
#define LIGHT_LOAD 0.25F
#define HEAVY_LOAD 0.45F
/* The rest allows for what a young phase has yet to learn. */
#define LEARNT_SAMPLES 512

/* An onset is where the sum began to rise by this share of its latest slope. It has stalled if
 * that slope is less than this share of the slope since then. */
#define SLOPE_SHARE 0.3F

/* A new phase learns this late, or it would win by predicting the next sample of a short loop or
 * of a thread's turn. */
#define NEW_PHASE_DELAY_MSEC 3.5F

/* A burst goes on while this share of the observations have so large an allowance. Its sum is
 * bounded, so that it ends soon after they stop. */
#define BURST_SHARE 0.6F
#define BURSTY_NATS 0.5F
#define BURST_MOST_SUM 5.0F

enum {
	SLOPE_OBSERVATIONS = 12,
	MISFIT_OBSERVATIONS = 32,
	BIAS_OBSERVATIONS = 2048,
};

float phd_cusum_since_msec(struct phd_cusum *cusum, uint64_t number)
{
	return (float)(phd_cusum_at(cusum, cusum->end - 1)->time_msec -
		       phd_cusum_at(cusum, number)->time_msec);
}

static void reset_sum(struct phd_cusum *cusum, unsigned int alternative)
{
	cusum->sums[alternative] = cusum->raw_sums[alternative] = 0;
	cusum->onsets[alternative] = cusum->end;
}

/* Observations that have yet to join the column are kept, or the sum could never start. */
static void reset_new_sum(struct phd_cusum *cusum, struct phd_histogram *histogram)
{
	for (; cusum->new_first < cusum->new_end; cusum->new_first++)
		phd_histogram_count(histogram, &phd_cusum_at(cusum, cusum->new_first)->path,
				    PHD_COLUMN_NEW, -1);
	for (uint64_t i = cusum->onsets[PHD_COLUMN_NEW]; i < cusum->end; i++)
		phd_likelihood_retract(histogram, &phd_cusum_at(cusum, i)->path);
	reset_sum(cusum, PHD_COLUMN_NEW);
}

void phd_cusum_restart(struct phd_cusum *cusum, struct phd_histogram *histogram)
{
	cusum->burst_sum = 0;
	reset_new_sum(cusum, histogram);
	for (unsigned int i = PHD_COLUMN_PHASES; i < PHD_COLUMNS; i++)
		reset_sum(cusum, i);
}

static void add_to_new_sum(struct phd_cusum *cusum, struct phd_histogram *histogram, float nats)
{
	cusum->sums[PHD_COLUMN_NEW] += nats;
	if (cusum->sums[PHD_COLUMN_NEW] <= 0 || cusum->end >= cusum->new_first + PHD_CUSUM_REACH)
		reset_new_sum(cusum, histogram);

	while (phd_cusum_since_msec(cusum, cusum->new_end) >= NEW_PHASE_DELAY_MSEC ||
	       cusum->end > cusum->new_end + MISFIT_OBSERVATIONS)
		phd_histogram_count(histogram, &phd_cusum_at(cusum, cusum->new_end++)->path,
				    PHD_COLUMN_NEW, 1);
}

static void add_to_burst_sum(struct phd_cusum *cusum, float allowance)
{
	if (cusum->burst_sum <= 0 || cusum->end >= cusum->burst_onset + PHD_CUSUM_REACH) {
		cusum->burst_sum = 0;
		cusum->burst_onset = cusum->end - 1;
	}
	cusum->burst_sum =
		MIN(cusum->burst_sum + (allowance >= BURSTY_NATS) - BURST_SHARE, BURST_MOST_SUM);
}

static float new_phase_drift(const struct phd_cusum *cusum, unsigned int learnt_samples)
{
	float load = 1 - cusum->waiting_share;
	float light = MAX(0, MIN((HEAVY_LOAD - load) / (HEAVY_LOAD - LIGHT_LOAD), 1));
	float learnt = MIN((float)learnt_samples / LEARNT_SAMPLES, 1);

	return NEW_PHASE_DRIFT_NATS - light * learnt * (NEW_PHASE_DRIFT_NATS - LIGHT_DRIFT_NATS) +
	       MAX(cusum->new_bias_nats, 0);
}

void phd_cusum_add(struct phd_cusum *cusum, struct phd_histogram *histogram,
		   const struct phd_observation *observation, unsigned int current,
		   unsigned int end)
{
	struct phd_observation *kept = phd_cusum_at(cusum, cusum->end++);
	struct phd_likelihood ratios;

	phd_likelihood_compute(histogram, &observation->path, current, end, &ratios);
	*kept = *observation;
	kept->probabilities = ratios.probabilities;
	kept->tested = true;
	kept->new_nats = observation->weight *
			 (ratios.robust[PHD_COLUMN_NEW] -
			  new_phase_drift(cusum, phd_histogram_total(histogram, current)));
	cusum->new_bias_nats +=
		(ratios.robust[PHD_COLUMN_NEW] - cusum->new_bias_nats) / BIAS_OBSERVATIONS;
	add_to_new_sum(cusum, histogram, kept->new_nats);
	add_to_burst_sum(cusum, ratios.allowance);

	for (unsigned int i = PHD_COLUMN_PHASES; i < end; i++) {
		cusum->sums[i] += observation->weight * (ratios.robust[i] - KNOWN_DRIFT_NATS);
		cusum->raw_sums[i] += ratios.raw[i];
		if (cusum->sums[i] <= 0 || !phd_histogram_total(histogram, i) ||
		    cusum->end >= cusum->onsets[i] + PHD_CUSUM_REACH)
			reset_sum(cusum, i);
	}
}

/* The rise of the new phase's sum from `first` on, for each unit of weight. */
static float slope_since(struct phd_cusum *cusum, uint64_t first)
{
	float sum = 0, weights = 0;

	for (uint64_t i = first; i < cusum->end; i++) {
		sum += phd_cusum_at(cusum, i)->new_nats;
		weights += phd_cusum_at(cusum, i)->weight;
	}
	return sum / weights;
}

/* A new phase's sum sinks slowly, so it stays high after a burst has ended, and may still be above
 * zero when the next one comes. So only the stretch in which it has risen steeply counts, and only
 * while it still does: in wide code it also rises a little by chance. */
uint64_t phd_cusum_new_onset(struct phd_cusum *cusum)
{
	uint64_t first = cusum->onsets[PHD_COLUMN_NEW], onset = cusum->end - 1;
	float slope = slope_since(cusum, cusum->end - MIN(cusum->end - first, SLOPE_OBSERVATIONS));
	float sum = 0, most = 0;

	for (uint64_t i = cusum->end; slope > 0 && i-- > first;) {
		const struct phd_observation *observation = phd_cusum_at(cusum, i);

		sum += observation->new_nats - observation->weight * SLOPE_SHARE * slope;
		if (sum > most) {
			most = sum;
			onset = i;
		}
	}
	return slope >= SLOPE_SHARE * slope_since(cusum, onset) ? onset : cusum->end - 1;
}

bool phd_cusum_keeps_rising(struct phd_cusum *cusum, uint64_t onset)
{
	return slope_since(cusum, (onset + 2 * cusum->end) / 3) >=
	       SLOPE_SHARE * slope_since(cusum, onset);
}

float phd_cusum_kernel_share(struct phd_cusum *cusum, uint64_t onset)
{
	float all = 0, kernel = 0;

	for (uint64_t i = onset; i < cusum->end; i++) {
		const struct phd_observation *observation = phd_cusum_at(cusum, i);

		all += MAX(observation->new_nats, 0);
		kernel += observation->kernel ? MAX(observation->new_nats, 0) : 0;
	}
	return all > 0 ? kernel / all : 0;
}

static void count_in_scratch(struct phd_cusum *cusum, struct phd_histogram *histogram,
			     uint64_t first, int change)
{
	for (uint64_t i = first; i < cusum->end; i++)
		phd_histogram_count(histogram, &phd_cusum_at(cusum, i)->path, PHD_COLUMN_SCRATCH,
				    change);
}

/* A broad phase, such as a runtime's warm-up, fits any part of itself better than the current phase
 * does. But such a part repeats itself more than the broad phase would, and then the earlier
 * observations help to predict the later ones. */
float phd_cusum_misfit(struct phd_cusum *cusum, struct phd_histogram *histogram,
		       unsigned int alternative)
{
	uint64_t first =
		cusum->end - MIN(cusum->end - cusum->onsets[alternative], MISFIT_OBSERVATIONS);
	float nats = 0;

	for (uint64_t i = first; i < cusum->end; i++) {
		const struct phd_observation *observation = phd_cusum_at(cusum, i);

		nats += observation->weight *
			phd_likelihood_misfit(histogram, &observation->path, alternative);
		phd_histogram_count(histogram, &observation->path, PHD_COLUMN_SCRATCH, 1);
	}
	count_in_scratch(cusum, histogram, first, -1);
	return nats;
}

unsigned int phd_cusum_find_loop(struct phd_cusum *cusum, struct phd_histogram *histogram,
				 uint64_t first, unsigned int current)
{
	unsigned int found;

	count_in_scratch(cusum, histogram, first, 1);
	found = phd_tight_loop_find(histogram, PHD_COLUMN_SCRATCH, current);
	count_in_scratch(cusum, histogram, first, -1);
	return found;
}
