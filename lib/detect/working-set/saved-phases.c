/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/saved-phases.h"

#include <assert.h>

#include "base/list.h"

void phd_saved_phases_release(struct phd_saved_phases *saved)
{
	free(saved->blocks);
	free(saved->index.slots);
}

static uint32_t *slot_of(const struct phd_saved_phases *saved, uint64_t key)
{
	return phd_hash_index_find(&saved->index, key, phd_block_has_key, saved->blocks, &key);
}

const struct phd_block *phd_saved_phases_get(const struct phd_saved_phases *saved, uint64_t key)
{
	unsigned int at = *slot_of(saved, key);

	return at ? &saved->blocks[at] : NULL;
}

/* Adds the block that follows the last one, unless it is out of place in the tree. */
static bool link_block(struct phd_saved_phases *saved, unsigned int at)
{
	struct phd_block *block = &saved->blocks[at];
	unsigned int grain = phd_key_grain(block->key), sum = 0;
	uint64_t address;

	assert(saved->count > 0);

	/* The prior is the mean of the phases, rounded up. */
	for (unsigned int phase = 1; phase <= saved->count; phase++)
		sum += block->counts[phd_saved_column(phase)];
	block->counts[PHD_COLUMN_PRIOR] = (sum + saved->count - 1) / saved->count;
	if (!at)
		return !block->key;
	if (!sum || grain == PHD_GRAIN_ALL || grain >= PHD_GRAINS)
		return false;

	address = phd_key_address(block->key);
	if (phd_block_key(address, grain) != block->key || *slot_of(saved, block->key) ||
	    (grain > PHD_GRAIN_4_MIB && !*slot_of(saved, phd_block_key(address, grain - 1))))
		return false;

	*slot_of(saved, block->key) = at;
	return true;
}

int phd_saved_phases_index(struct phd_saved_phases *saved)
{
	if (phd_hash_index_resize(&saved->index, saved->block_count) < 0)
		return -ENOMEM;

	for (unsigned int at = 0; at < saved->block_count; at++)
		if (!link_block(saved, at))
			return -EBADMSG;
	return 0;
}

static int coarsest_first(const void *left, const void *right)
{
	uint64_t a = ((const struct phd_block *)left)->key;
	uint64_t b = ((const struct phd_block *)right)->key;

	return PHD_COMPARE(phd_key_grain(a), phd_key_grain(b)) ?: PHD_COMPARE(a, b);
}

int phd_saved_phases_store(struct phd_saved_phases *saved, const struct phd_histogram *histogram,
			   const unsigned int *columns, unsigned int count)
{
	struct phd_block *blocks = saved->blocks = calloc(histogram->count, sizeof(*blocks));

	if (!blocks || phd_hash_index_resize(&saved->index, histogram->count) < 0)
		return -ENOMEM;

	saved->count = count;
	for (unsigned int at = 0; at < histogram->count; at++) {
		blocks[at].key = histogram->blocks[at].key;
		for (unsigned int i = 0; i < count; i++)
			blocks[at].counts[phd_saved_column(i + 1)] =
				histogram->blocks[at].counts[columns[i]];
	}
	qsort(blocks + 1, histogram->count - 1, sizeof(*blocks), coarsest_first);

	/* This drops the empty blocks, and those whose parent a full histogram has evicted. */
	for (unsigned int at = 0; at < histogram->count; at++) {
		blocks[saved->block_count] = blocks[at];
		saved->block_count += link_block(saved, saved->block_count);
	}
	return 0;
}

/* The samples of a column from `first_address` on, or 0 if they are not most of it. */
static uint16_t loaded_total(const struct phd_saved_phases *saved, uint64_t first_address,
			     unsigned int column)
{
	unsigned int whole = saved->blocks->counts[column];
	unsigned int total = phd_blocks_count_range(saved->blocks, saved->block_count, column,
						    first_address, UINT64_MAX);

	return total > whole / 2 || (total && column == PHD_COLUMN_PRIOR) ? total : 0;
}

int phd_saved_phases_load(const struct phd_saved_phases *saved, uint64_t first_address,
			  struct phd_histogram *histogram)
{
	uint16_t totals[PHD_COLUMNS] = { 0 };

	totals[PHD_COLUMN_PRIOR] = loaded_total(saved, first_address, PHD_COLUMN_PRIOR);
	for (unsigned int phase = 1; phase <= saved->count; phase++)
		totals[phd_saved_column(phase)] =
			loaded_total(saved, first_address, phd_saved_column(phase));

	for (unsigned int at = 1; at < saved->block_count; at++) {
		const struct phd_block *from = &saved->blocks[at];
		struct phd_block *to;

		if (phd_key_address(from->key) < first_address)
			continue;
		to = phd_histogram_insert(histogram, from->key);
		if (!to)
			return -ENOMEM;
		for (unsigned int i = 0; i < PHD_COLUMNS; i++)
			to->counts[i] = totals[i] ? from->counts[i] : 0;
	}
	if (histogram->count)
		memcpy(histogram->blocks->counts, totals, sizeof(totals));
	return 0;
}

int phd_saved_phases_copy(const struct phd_saved_phases *saved, unsigned int phase,
			  struct phd_histogram *histogram, unsigned int column)
{
	for (unsigned int at = 1; at < saved->block_count; at++) {
		uint16_t count = saved->blocks[at].counts[phd_saved_column(phase)];
		struct phd_block *to;

		if (!count)
			continue;
		to = phd_histogram_insert(histogram, saved->blocks[at].key);
		if (!to)
			return -ENOMEM;
		to->counts[column] = count;
		histogram->blocks->counts[column] = saved->blocks->counts[phd_saved_column(phase)];
	}
	return 0;
}
