/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracker cannot know where functions begin, so the summary must be fair to any range of
 * addresses. It keeps the order of its keys, after Cohen, Cormode and Duffield, "Structure-Aware
 * Sampling" (2011): two neighbours become one of them, drawn by weight, with the weight of both.
 * Time then moves only across a function's two ends, and as often in as out. A list of the hottest
 * addresses would lose an interpreter, whose time is spread thinly over thousands.
 *
 * Unlike theirs it is not optimal: it aggregates greedily when full, and looks at ever fewer
 * samples as a phase grows old. Most samples then cost one addition. */
#include "phase/sample-reservoir.h"

#include <stdlib.h>

#include "base/list.h"

enum {
	/* The samples are thinned to about this many, which costs a share under 1% in error. */
	DRAWS = 4096,
	/* No aggregate outweighs one of this many parts, so twice as many samples remain at most.
	 */
	PARTS = PHD_RESERVOIR_SAMPLES * 2 / 5,
};

struct phd_reservoir *phd_reservoir_new(void)
{
	return calloc(1, sizeof(struct phd_reservoir));
}

/* From 0 up to 1, and the same in every replay */
static double draw(struct phd_reservoir *reservoir)
{
	reservoir->random = reservoir->random * UINT64_C(6364136223846793005) + 1442695040888963407;
	return (double)(reservoir->random >> 11) * 0x1p-53;
}

static int compare_samples(const void *left, const void *right)
{
	const struct phd_weighted_sample *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return PHD_COMPARE(a->time_nsec, b->time_nsec);
}

static void aggregate(struct phd_reservoir *reservoir, double limit_nsec)
{
	struct phd_weighted_sample *kept = reservoir->samples;

	for (unsigned int i = 1; i < reservoir->count; i++) {
		const struct phd_weighted_sample *next = &reservoir->samples[i];
		double both_nsec = kept->cpu_nsec + next->cpu_nsec;
		double wait_nsec = kept->wait_nsec + next->wait_nsec;

		if (next->address != kept->address && both_nsec > limit_nsec) {
			*++kept = *next;
			continue;
		}
		if (draw(reservoir) * both_nsec < next->cpu_nsec)
			*kept = *next;
		kept->cpu_nsec = both_nsec;
		kept->wait_nsec = wait_nsec;
	}
	reservoir->count = kept - reservoir->samples + 1;
}

void phd_reservoir_put(struct phd_reservoir *reservoir, const struct phd_weighted_sample *sample)
{
	if (reservoir->count == PHD_RESERVOIR_SAMPLES) {
		qsort(reservoir->samples, reservoir->count, sizeof(*sample), compare_samples);
		/* A few tight loops lose nothing. */
		aggregate(reservoir, 0);
		if (reservoir->count > 2 * PARTS)
			aggregate(reservoir, reservoir->cpu_nsec / PARTS);
	}
	assert(reservoir->count < PHD_RESERVOIR_SAMPLES);
	reservoir->samples[reservoir->count++] = *sample;
	reservoir->cpu_nsec += sample->cpu_nsec;
}

void phd_reservoir_add(struct phd_reservoir *reservoir, const struct phd_sample *sample)
{
	reservoir->passed_nsec += (double)(sample->span_nsec ?: 1);
	if (reservoir->passed_nsec < reservoir->due_nsec)
		return;

	phd_reservoir_put(reservoir,
			  &(struct phd_weighted_sample){
				  sample->mapped_code | (uint64_t)sample->kernel << 63,
				  sample->time_nsec, reservoir->passed_nsec,
				  reservoir->passed_nsec * sample->memory.percent / 100 });
	reservoir->passed_nsec = 0;
	/* An even stride could keep step with a loop. */
	reservoir->due_nsec = (0.5 + draw(reservoir)) * reservoir->cpu_nsec / DRAWS;
}

void phd_reservoir_keep_waits(struct phd_reservoir *reservoir)
{
	unsigned int count = reservoir->count;

	reservoir->count = 0;
	reservoir->cpu_nsec = 0;
	for (unsigned int i = 0; i < count; i++) {
		struct phd_weighted_sample sample = reservoir->samples[i];

		sample.cpu_nsec = sample.wait_nsec;
		if (sample.cpu_nsec > 0)
			phd_reservoir_put(reservoir, &sample);
	}
}

void phd_reservoir_merge(struct phd_reservoir *reservoir, const struct phd_reservoir *other)
{
	for (unsigned int i = 0; reservoir && other && i < other->count; i++)
		phd_reservoir_put(reservoir, &other->samples[i]);
}
