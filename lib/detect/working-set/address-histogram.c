/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/address-histogram.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	FIRST_CAPACITY = 44,
	LAST_CAPACITY = FIRST_CAPACITY << 7,
	PINNED_PRIORITY = 255,
};

/* Small blocks hold few samples each, which inflates their differences. */
#define FINE_SHARE 0.7F

static_assert(PHD_HISTOGRAM_PINNED * (PHD_GRAINS - 1) < LAST_CAPACITY * 3 / 4,
	      "a quarter of a full histogram can be evicted");

void phd_histogram_release(struct phd_histogram *histogram)
{
	free(histogram->blocks);
	free(histogram->index.slots);
}

static inline uint32_t *slot_of(const struct phd_histogram *histogram, uint64_t key)
{
	return phd_hash_index_find(&histogram->index, key, phd_block_has_key, histogram->blocks,
				   &key);
}

const struct phd_block *phd_histogram_get(const struct phd_histogram *histogram, uint64_t key)
{
	unsigned int at = *slot_of(histogram, key);

	return at ? &histogram->blocks[at] : NULL;
}

static void reindex(struct phd_histogram *histogram)
{
	phd_hash_index_clear(&histogram->index);
	for (unsigned int i = 1; i < histogram->count; i++)
		if (histogram->blocks[i].key)
			*slot_of(histogram, histogram->blocks[i].key) = i;
}

static int grow(struct phd_histogram *histogram)
{
	unsigned int capacity = MAX(2 * histogram->capacity, FIRST_CAPACITY);
	struct phd_block *blocks = reallocarray(histogram->blocks, capacity, sizeof(*blocks));

	if (!blocks)
		return -ENOMEM;
	histogram->blocks = blocks;

	if (phd_hash_index_resize(&histogram->index, capacity) < 0)
		return -ENOMEM;

	histogram->vacancies += capacity - MAX(histogram->capacity, 1);
	histogram->capacity = capacity;
	if (!histogram->count)
		blocks[histogram->count++] = (struct phd_block){ 0 };
	reindex(histogram);
	return 0;
}

static unsigned int priority(const struct phd_histogram *histogram, const struct phd_block *block)
{
	unsigned int samples = 0;

	if (!block->key)
		return 0;
	if (histogram->lookups - block->seen < PHD_HISTOGRAM_PINNED)
		return PINNED_PRIORITY;

	for (unsigned int i = 0; i < PHD_COLUMNS; i++)
		samples += block->counts[i];
	return MIN(samples + 1, PINNED_PRIORITY - 1);
}

/* Vacates the rarest quarter of the blocks. A parent has at least its child's counts, so the finest
 * detail goes first. */
static void evict(struct phd_histogram *histogram)
{
	unsigned int frequencies[PINNED_PRIORITY + 1] = { 0 }, least = 0,
						   ties = histogram->count / 4;

	for (unsigned int i = 1; i < histogram->count; i++)
		frequencies[priority(histogram, &histogram->blocks[i])]++;
	while (frequencies[least] < ties)
		ties -= frequencies[least++];

	for (unsigned int i = histogram->count - 1; i > 0; i--) {
		struct phd_block *block = &histogram->blocks[i];
		unsigned int value = priority(histogram, block);

		if (value > least || (value == least && !ties))
			continue;
		ties -= value == least;
		histogram->vacancies += block->key != 0;
		*block = (struct phd_block){ 0 };
	}
	histogram->evicted = true;
	histogram->last_vacancy = 0;
	reindex(histogram);
}

static unsigned int take_vacancy(struct phd_histogram *histogram)
{
	histogram->vacancies--;
	if (histogram->count < histogram->capacity)
		return histogram->count++;

	while (histogram->blocks[++histogram->last_vacancy].key)
		;
	return histogram->last_vacancy;
}

/* Makes sure that a path's blocks can be added. */
static int make_room(struct phd_histogram *histogram)
{
	if (histogram->vacancies >= PHD_GRAINS)
		return 0;
	if (histogram->capacity < LAST_CAPACITY)
		return grow(histogram);

	evict(histogram);
	return 0;
}

static inline unsigned int find_or_add(struct phd_histogram *histogram, uint64_t key, uint32_t seen)
{
	uint32_t *slot = slot_of(histogram, key);

	if (!*slot) {
		*slot = take_vacancy(histogram);
		histogram->blocks[*slot] = (struct phd_block){ .key = key };
	}
	histogram->blocks[*slot].seen = seen;
	return *slot;
}

int phd_histogram_find(struct phd_histogram *histogram, uint64_t address, struct phd_path *ret)
{
	if (make_room(histogram) < 0)
		return -ENOMEM;

	histogram->lookups++;
	ret->at[PHD_GRAIN_ALL] = 0;
	for (unsigned int grain = 1; grain < PHD_GRAINS; grain++)
		ret->at[grain] =
			find_or_add(histogram, phd_block_key(address, grain), histogram->lookups);
	return 0;
}

struct phd_block *phd_histogram_insert(struct phd_histogram *histogram, uint64_t key)
{
	/* No path refers to the block, so it need not be pinned. */
	uint32_t seen = histogram->lookups - PHD_HISTOGRAM_PINNED;

	if (make_room(histogram) < 0)
		return NULL;
	return &histogram->blocks[find_or_add(histogram, key, seen)];
}

void phd_histogram_clear(struct phd_histogram *histogram, unsigned int column)
{
	if (!phd_histogram_total(histogram, column))
		return;

	for (unsigned int i = 0; i < histogram->count; i++)
		histogram->blocks[i].counts[column] = 0;
}

void phd_histogram_add(struct phd_histogram *histogram, unsigned int from, unsigned int to,
		       int sign)
{
	for (unsigned int i = 0; i < histogram->count; i++)
		histogram->blocks[i].counts[to] += sign * histogram->blocks[i].counts[from];
}

void phd_histogram_age(struct phd_histogram *histogram, unsigned int column, unsigned int limit)
{
	while (phd_histogram_total(histogram, column) >= limit)
		for (unsigned int i = 0; i < histogram->count; i++)
			histogram->blocks[i].counts[column] /= 2;
}

unsigned int phd_blocks_count_range(const struct phd_block *blocks, unsigned int count,
				    unsigned int column, uint64_t first, uint64_t last)
{
	unsigned int total = 0;

	for (unsigned int at = 1; at < count; at++)
		if (phd_key_grain(blocks[at].key) == PHD_GRAIN_4_MIB &&
		    phd_key_address(blocks[at].key) - first <= last - first)
			total += blocks[at].counts[column];
	return total;
}

static void add_differences(const uint16_t *restrict counts, const float *restrict units, float p,
			    float p_unit, float *restrict sums)
{
	for (unsigned int i = 0; i < PHD_HISTOGRAM_LANES; i++)
		sums[i] += phd_difference_term(p, p_unit, (float)counts[i] * units[i], units[i]);
}

void phd_histogram_compare(const struct phd_histogram *histogram, unsigned int column,
			   unsigned int end, float ret[PHD_COLUMNS])
{
	float units[PHD_COLUMNS], coarse[PHD_COLUMNS] = { 0 }, fine[PHD_COLUMNS] = { 0 };

	for (unsigned int i = 0; i < PHD_COLUMNS; i++)
		units[i] = 1 / (float)MAX(phd_histogram_total(histogram, i), 1);

	for (unsigned int at = 1; at < histogram->count; at++) {
		const struct phd_block *block = &histogram->blocks[at];
		unsigned int grain = phd_key_grain(block->key);
		float *sums = grain == PHD_GRAIN_512_B ? coarse : fine;

		if (grain != PHD_GRAIN_512_B && grain != PHD_GRAIN_64_B)
			continue;
		for (unsigned int i = 0; i < end; i += PHD_HISTOGRAM_LANES)
			add_differences(block->counts + i, units + i,
					(float)block->counts[column] * units[column], units[column],
					sums + i);
	}
	for (unsigned int i = 0; i < end; i++)
		ret[i] = MAX(coarse[i], FINE_SHARE * fine[i]) / 2;
}
