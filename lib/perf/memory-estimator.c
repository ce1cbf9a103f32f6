/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-estimator.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "perf/memory-accesses.h"
#include "perf/memory-sites.h"

/* A last-level cache is shared, and the TLB reaches less far. So waits begin at an eighth of it,
 * and at half of it they take nearly all of a load's time. */
#define WAITS_BEGIN_LOG2 (-3)
#define WAITS_FULL_LOG2 (-1)

/* Misses on larger data evict smaller data too. With this share of the recent samples waiting on
 * data that is larger than the cache, the rest has so much less of it. */
#define PRESSURE_BEGIN 0.1F
#define PRESSURE_FULL 0.25F
#define PRESSURE_LOG2 2
#define PRESSURE_GAIN 0.0625F

/* Data in few blocks may be a runtime's space for new objects, whose order the addresses do not
 * show. So there a site must have most of the samples around it. */
#define REUSE_FEW_BLOCKS 0.45F
#define ALONE_SHARE 0.45F

/* The prefetcher hides a sweep, up to what memory can deliver to one core. Code that takes that
 * many bytes a nanosecond would run several times faster from a cache. The ramp is wide, since a
 * steady sweep's pace wanders by a tenth, and that must be no change of phase. */
#define SWEEP_WAITS_BEGIN 22
#define SWEEP_WAITS_FULL 42
#define SWEEP_SHARE 0.8F

/* A loop that hits in the cache spreads its samples over its instructions. */
#define STAYS_WAITS_BEGIN 0.55F
#define STAYS_WAITS_FULL 0.75F

/* Remainders lie evenly below their divisor, so their mean share of it is a half. */
#define REMAINDER_SHARE_LEAST 0.2F
#define REMAINDER_GAIN 0.125F
#define REMAINDER_DOUBT 0.25F

enum {
	/* Registers that lie closer than this follow the same array. */
	STREAM_LINES = 16384,
	/* Until then, a site that refers to a large mapping may wait without showing it yet. */
	FIRST_SAMPLES = 8,
};

struct phd_memory_estimator {
	float cache_log2;
	float pressure; /* the recent share of samples that waited on data larger than the cache */
	unsigned int samples;
	struct phd_accesses accesses;
	struct phd_sites sites;
};

struct phd_memory_estimator *phd_memory_estimator_new(uint64_t cache_bytes)
{
	struct phd_memory_estimator *estimator =
		mmap(NULL, sizeof(*estimator), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);

	if (estimator == MAP_FAILED)
		return NULL;
	if (madvise(estimator, sizeof(*estimator), MADV_DONTDUMP) < 0) {
		phd_memory_estimator_free(estimator);
		return NULL;
	}
	estimator->cache_log2 = log2f((float)cache_bytes);
	return estimator;
}

void phd_memory_estimator_free(struct phd_memory_estimator *estimator)
{
	if (estimator)
		munmap(estimator, sizeof(*estimator));
}

static float ramp(float value, float from, float to)
{
	return fminf(fmaxf((value - from) / (to - from), 0), 1);
}

static float share_of_size(const struct phd_memory_estimator *estimator, float size_log2)
{
	float room_log2 = estimator->cache_log2 -
			  PRESSURE_LOG2 * ramp(estimator->pressure, PRESSURE_BEGIN, PRESSURE_FULL);

	return ramp(size_log2 - room_log2, WAITS_BEGIN_LOG2, WAITS_FULL_LOG2);
}

struct verdict {
	float share, size_log2;
	bool undecided;
};

static struct verdict judge_scatters(const struct phd_memory_estimator *estimator,
				     struct phd_site *site, uint32_t scatters, uint32_t indexes,
				     const struct phd_access *accesses)
{
	struct verdict verdict = { 0 };

	site->scattered = 0;
	for (; scatters; scatters &= scatters - 1) {
		unsigned int i = __builtin_ctz(scatters);
		const struct phd_scatter *scatter = &site->scatters[i];
		float share = share_of_size(estimator, scatter->size_log2);

		site->scattered |= (uint32_t)(share > 0) << i;
		if (scatter->reuse >= REUSE_FEW_BLOCKS && share > 0 &&
		    phd_sites_local_share(&estimator->sites, site) < ALONE_SHARE)
			continue;
		if (indexes >> i & 1 && share > 0 &&
		    phd_sites_cuts_down(&estimator->sites, site, i))
			continue;
		verdict.size_log2 = MAX(verdict.size_log2, scatter->size_log2);
		if (!accesses[i].line_met && !accesses[i].in_sweep)
			verdict.share = MAX(verdict.share, share);
	}
	if (verdict.share > 0 && !phd_sites_piles_up(&estimator->sites, site))
		verdict.share = 0;
	return verdict;
}

static struct verdict judge_sweeps(const struct phd_site *site, uint32_t sweeps,
				   const struct phd_operands *operands)
{
	struct verdict verdict = { 0 };
	float pace = 0;

	/* An index and a pointer may well follow one array, at a scale that is only guessed. */
	sweeps = sweeps & ~operands->indexes ?: sweeps & -sweeps;
	while (sweeps) {
		unsigned int i = __builtin_ctz(sweeps);

		pace += fabsf(site->scatters[i].sweep_pace);
		verdict.size_log2 = MAX(verdict.size_log2, site->scatters[i].size_log2);
		for (uint32_t left = sweeps; left; left &= left - 1)
			if (llabs((int64_t)operands->lines[__builtin_ctz(left)] -
				  operands->lines[i]) < STREAM_LINES)
				sweeps &= ~(left & -left);
	}
	verdict.share = SWEEP_SHARE * ramp(pace, SWEEP_WAITS_BEGIN, SWEEP_WAITS_FULL);
	return verdict;
}

/* No register shows where a load went that has overwritten its own index. But it is taken to wait
 * if nearly all samples stay behind it, while it holds a large array's base and length. */
static struct verdict judge_array(const struct phd_memory_estimator *estimator, uint64_t bytes,
				  float stays)
{
	float size_log2 = log2f((float)bytes);
	float share = share_of_size(estimator, size_log2) *
		      ramp(stays, STAYS_WAITS_BEGIN, STAYS_WAITS_FULL);

	return (struct verdict){ share, share > 0 ? size_log2 : 0 };
}

/* The registers that have lately been remainders and no indexes */
static uint32_t follow_remainders(struct phd_site *site, const struct phd_operands *operands)
{
	if (!operands->remainders)
		site->remainder_share = MAX(site->remainder_share - REMAINDER_DOUBT, -0.5F);
	else if (!site->remainder_share)
		site->remainder_share = 0.5F;
	else
		site->remainder_share +=
			REMAINDER_GAIN * (operands->remainder_share - site->remainder_share);
	return site->remainder_share >= REMAINDER_SHARE_LEAST ? operands->remainders : 0;
}

static struct verdict judge(const struct phd_memory_estimator *estimator, struct phd_site *site,
			    const struct phd_operands *operands, const struct phd_access *accesses)
{
	uint32_t patterns[PHD_PATTERN_COUNT] = { 0 };
	struct verdict scattered, swept;

	for (uint32_t left = operands->numbers; left; left &= left - 1)
		phd_scatter_doubt(&site->scatters[__builtin_ctz(left)]);
	for (uint32_t left = operands->located; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);

		phd_scatter_add(&site->scatters[i], &accesses[i]);
		patterns[phd_scatter_pattern(&site->scatters[i])] |= 1U << i;
	}

	patterns[PHD_PATTERN_SCATTER] &= ~follow_remainders(site, operands);
	scattered = judge_scatters(estimator, site, patterns[PHD_PATTERN_SCATTER],
				   operands->indexes, accesses);
	swept = judge_sweeps(site, patterns[PHD_PATTERN_SWEEP], operands);
	if (swept.share > scattered.share)
		return swept;
	scattered.undecided = !scattered.share && patterns[PHD_PATTERN_NEW];
	return scattered;
}

bool phd_memory_estimate(struct phd_memory_estimator *estimator, const struct phd_data_map *map,
			 const struct phd_registers *registers, struct phd_sample *sample)
{
	struct phd_site *site = phd_sites_count(&estimator->sites, sample->address);
	struct phd_access accesses[PHD_REGISTERS];
	struct phd_operands operands = { 0 };
	struct verdict verdict = { 0 };
	float stays;

	if (site)
		phd_operands_reduce(registers, map, site->digests, &operands);
	stays = phd_accesses_take(&estimator->accesses, sample, &operands, accesses);
	if (site)
		verdict = judge(estimator, site, &operands, accesses);
	if (operands.array_bytes)
		verdict = judge_array(estimator, operands.array_bytes, stays);

	estimator->pressure +=
		PRESSURE_GAIN * ((verdict.size_log2 > estimator->cache_log2 ? verdict.share : 0) -
				 estimator->pressure);
	if (estimator->samples < FIRST_SAMPLES) {
		estimator->samples++;
		verdict.undecided |= !verdict.share && operands.located & ~operands.fragments;
	}
	sample->memory =
		verdict.undecided
			? (struct phd_memory_estimate){ 0 }
			: (struct phd_memory_estimate){ true, (uint8_t)lrintf(100 * verdict.share),
							(uint8_t)lrintf(verdict.size_log2) };
	return operands.unmapped;
}
