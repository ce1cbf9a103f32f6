/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-scatter.h"

#include <math.h>
#include <sys/param.h>

/* For n points spread evenly over a size, the distance from another to the nearest is exponential,
 * with a mean of size / 2n. This is Euler's constant in bits, by which its logarithm falls short.
 */
#define NEAREST_BIAS_LOG2 0.83F

/* Below this size, order makes no difference and is not followed. */
#define ORDERED_LEAST_LOG2 20

#define SIZE_GAIN 0.25F
/* A value this far from the estimate shows other data, not chance. */
#define JUMP_LOG2 6
#define JUMP_GAIN 0.5F

/* Hits take little time, so at a load that waits, samples seldom meet a line twice. */
#define REPEATS_KEPT 0.9F
#define REPEATS_MOST 3
#define REPEATS_FEW 1.9F
#define REUSE_GAIN 0.125F

#define PACE_GAIN 0.125F
#define DISORDER_GAIN 0.125F
#define DISORDER_AT_FIRST (-0.1F)
/* Random steps do not reach this once in a million. */
#define DISORDER_OF_SWEEP (-0.29F)
/* A sweep's steps are regular nine times in ten, and random ones about three. */
#define REGULAR_SHARE 0.6F
/* A step says nothing once a sweep would cover this much of its data in that time. */
#define BACKWARD_ROUNDS 0.04F
#define FORWARD_ROUNDS 0.4F

enum {
	STEPS_NEEDED = 4,
	TRUST_NEEDED = 3,
	TRUST_MOST = 16,
	TRUST_LEAST = -16,
	DOUBT = 8,
	/* A step is small if it is less than this part of the way from the oldest line. */
	SMALL_STEP_PARTS = 4,
};

/* Kozachenko and Leonenko's estimate of entropy. It adds up clusters, and leaves out the gaps. */
static void follow_size(struct phd_scatter *scatter, uint32_t line)
{
	float nearest = INFINITY, change;

	for (unsigned int i = 0; i < scatter->count; i++)
		nearest = MIN(nearest, fabsf(phd_bytes_from(line, scatter->lines[i])));

	change = log2f(2 * (float)scatter->count * MAX(nearest, 1 << (PHD_LINE_LOG2 - 2))) +
		 NEAREST_BIAS_LOG2 - scatter->size_log2;
	scatter->size_log2 +=
		change * MAX(change > JUMP_LOG2 ? JUMP_GAIN : SIZE_GAIN, 1 / (float)scatter->count);
}

static bool sweeps(const struct phd_scatter *scatter)
{
	return scatter->size_log2 >= ORDERED_LEAST_LOG2 && scatter->disorder <= 0;
}

/* At a low rate, a sweep often goes round between two samples, and only seems irregular. */
static bool may_have_wrapped(const struct phd_scatter *scatter, const struct phd_access *access)
{
	bool backward = scatter->sweep_pace * access->step_bytes < 0;

	return scatter->round_nsec > 0 &&
	       access->step_nsec >
		       scatter->round_nsec * (backward ? BACKWARD_ROUNDS : FORWARD_ROUNDS);
}

static void follow_sweep(struct phd_scatter *scatter, float pace)
{
	float gain = scatter->sweep_pace * pace > 0 ? PACE_GAIN : 1;

	scatter->sweep_pace += gain * (pace - scatter->sweep_pace);
	scatter->round_nsec +=
		gain * (exp2f(scatter->size_log2) / fabsf(pace) - scatter->round_nsec);
}

static void follow_order(struct phd_scatter *scatter, const struct phd_access *access)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a step has an earlier line */
	uint32_t oldest = scatter->lines[scatter->next % scatter->count];
	float pace = access->step_bytes / access->step_nsec;
	bool even = pace * scatter->pace > 0 && fabsf(pace) < 2 * fabsf(scatter->pace) &&
		    fabsf(scatter->pace) < 2 * fabsf(pace);
	bool regular = even || access->in_sweep ||
		       SMALL_STEP_PARTS * fabsf(access->step_bytes) <
			       fabsf(phd_bytes_from(oldest, access->line));

	if (sweeps(scatter) && may_have_wrapped(scatter, access))
		return;

	scatter->disorder += DISORDER_GAIN * (REGULAR_SHARE - (float)regular - scatter->disorder);
	scatter->pace = pace;
	if (even && scatter->disorder < DISORDER_OF_SWEEP)
		follow_sweep(scatter, pace);
}

void phd_scatter_add(struct phd_scatter *scatter, const struct phd_access *access)
{
	if (scatter->count)
		follow_size(scatter, access->line);

	if (scatter->size_log2 < ORDERED_LEAST_LOG2) {
		scatter->disorder = DISORDER_AT_FIRST;
		scatter->repeats = scatter->reuse = scatter->sweep_pace = scatter->round_nsec = 0;
		scatter->steps = 0;
	} else {
		scatter->repeats = MIN(REPEATS_KEPT * scatter->repeats + (float)access->line_met,
				       REPEATS_MOST);
		scatter->reuse += REUSE_GAIN * ((float)access->block_met - scatter->reuse);
		scatter->steps = MIN(scatter->steps + 1, STEPS_NEEDED);
		if (access->step_nsec > 0)
			follow_order(scatter, access);
	}

	scatter->lines[scatter->next] = access->line;
	scatter->next = (scatter->next + 1) % PHD_SCATTER_LINES;
	scatter->count = MIN(scatter->count + 1, PHD_SCATTER_LINES);
	scatter->trust = (int8_t)MIN(scatter->trust + 1, TRUST_MOST);
}

void phd_scatter_doubt(struct phd_scatter *scatter)
{
	scatter->trust = (int8_t)MAX(scatter->trust - DOUBT, TRUST_LEAST);
}

enum phd_pattern phd_scatter_pattern(const struct phd_scatter *scatter)
{
	if (scatter->trust < MIN(scatter->count, TRUST_NEEDED))
		return PHD_PATTERN_NUMBER;
	if (scatter->repeats > REPEATS_FEW)
		return PHD_PATTERN_FEW;
	if (sweeps(scatter) && scatter->steps < STEPS_NEEDED)
		return PHD_PATTERN_NEW;
	if (scatter->count < TRUST_NEEDED)
		return PHD_PATTERN_NUMBER;
	return sweeps(scatter) ? PHD_PATTERN_SWEEP : PHD_PATTERN_SCATTER;
}
