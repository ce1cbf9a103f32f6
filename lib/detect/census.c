/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/census.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	FIRST_INDEX_BITS = 7,
	LAST_INDEX_BITS = 14,
	/* A column is halved when it holds this many samples, so that it follows drift. */
	MEMORY_SAMPLES = 16384,
};

static const struct {
	unsigned int shift;
	float fanout;
} grains[PHD_CENSUS_GRAINS] = { { 16, 64 }, { 12, 16 }, { 9, 8 }, { 6, 8 }, { 3, 8 } };

void phd_census_release(struct phd_census *census)
{
	free(census->blocks);
	free(census->index);
}

static uint16_t *slot_of(const struct phd_census *census, uint64_t key)
{
	unsigned int mask = (1U << census->index_bits) - 1;
	unsigned int at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - census->index_bits);

	while (census->index[at] && census->blocks[census->index[at] - 1].key != key)
		at = (at + 1) & mask;
	return &census->index[at];
}

static void reindex(struct phd_census *census)
{
	memset(census->index, 0, sizeof(*census->index) << census->index_bits);
	for (unsigned int i = 0; i < census->count; i++)
		*slot_of(census, census->blocks[i].key) = i + 1;
}

static int grow(struct phd_census *census)
{
	unsigned int bits = MAX(census->index_bits + 1, FIRST_INDEX_BITS);
	unsigned int capacity = (15U << bits) / 32;
	struct phd_block *blocks = reallocarray(census->blocks, capacity, sizeof(*blocks));
	uint16_t *index;

	if (!blocks)
		return -ENOMEM;
	census->blocks = blocks;

	index = realloc(census->index, sizeof(*index) << bits);
	if (!index)
		return -ENOMEM;
	census->index = index;
	census->index_bits = bits;
	census->capacity = capacity;
	reindex(census);
	return 0;
}

static unsigned int worth(const struct phd_block *block)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < PHD_CENSUS_COLUMNS; i++)
		sum += block->counts[i];
	return MIN(sum, 255);
}

static void evict(struct phd_census *census)
{
	unsigned int histogram[256] = { 0 }, spare = census->count / 4, least = 0, kept = 0;

	for (unsigned int i = 0; i < census->count; i++)
		histogram[worth(&census->blocks[i])]++;
	while (histogram[least] < spare)
		spare -= histogram[least++];

	for (unsigned int i = 0; i < census->count; i++) {
		unsigned int value = worth(&census->blocks[i]);

		if (value == least && spare)
			spare--;
		else if (value >= least)
			census->blocks[kept++] = census->blocks[i];
	}
	census->count = kept;
	reindex(census);
}

int phd_census_find(struct phd_census *census, uint64_t address, struct phd_path *ret)
{
	if (census->count + PHD_CENSUS_GRAINS > census->capacity) {
		if (census->index_bits == LAST_INDEX_BITS)
			evict(census);
		else if (grow(census) < 0)
			return -ENOMEM;
	}

	ret->blocks[0] = &census->root;
	for (unsigned int grain = 0; grain < PHD_CENSUS_GRAINS; grain++) {
		uint64_t key = address >> grains[grain].shift << 3 | grain;
		uint16_t *slot = slot_of(census, key);

		if (!*slot) {
			census->blocks[census->count++] = (struct phd_block){ .key = key };
			*slot = census->count;
		}
		ret->blocks[1 + grain] = &census->blocks[*slot - 1];
	}
	return 0;
}

static void halve(struct phd_census *census, unsigned int column)
{
	census->root.counts[column] /= 2;
	for (unsigned int i = 0; i < census->count; i++)
		census->blocks[i].counts[column] /= 2;
}

void phd_census_add(struct phd_census *census, const struct phd_path *path, unsigned int column)
{
	if (phd_census_total(census, column) >= MEMORY_SAMPLES)
		halve(census, column);
	for (unsigned int i = 0; i <= PHD_CENSUS_GRAINS; i++)
		path->blocks[i]->counts[column]++;
}

void phd_census_remove(const struct phd_path *path, unsigned int column)
{
	for (unsigned int i = 0; i <= PHD_CENSUS_GRAINS; i++)
		path->blocks[i]->counts[column] -= path->blocks[i]->counts[column] > 0;
}

void phd_census_clear(struct phd_census *census, unsigned int column)
{
	census->root.counts[column] = 0;
	for (unsigned int i = 0; i < census->count; i++)
		census->blocks[i].counts[column] = 0;
}

void phd_census_move(struct phd_census *census, unsigned int from, unsigned int to)
{
	census->root.counts[to] += census->root.counts[from];
	for (unsigned int i = 0; i < census->count; i++)
		census->blocks[i].counts[to] += census->blocks[i].counts[from];
	phd_census_clear(census, from);
}

void phd_census_fit(const struct phd_path *path, float ret[PHD_CENSUS_COLUMNS])
{
	float odds[PHD_CENSUS_COLUMNS];

	for (unsigned int i = 0; i < PHD_CENSUS_COLUMNS; i++)
		odds[i] = 1;
	for (unsigned int grain = 0; grain < PHD_CENSUS_GRAINS; grain++) {
		const uint16_t *parent = path->blocks[grain]->counts;
		const uint16_t *child = path->blocks[grain + 1]->counts;
		float prior = ((float)child[PHD_CENSUS_PRIOR] + 4 / grains[grain].fanout) /
			      ((float)parent[PHD_CENSUS_PRIOR] + 4);

		for (unsigned int i = 0; i < PHD_CENSUS_COLUMNS; i++)
			odds[i] *= ((float)child[i] + 2 * prior) / ((float)parent[i] + 2);
	}
	for (unsigned int i = 0; i < PHD_CENSUS_COLUMNS; i++)
		ret[i] = logf(odds[i]);
}
