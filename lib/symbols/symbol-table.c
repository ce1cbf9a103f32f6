/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/symbol-table.h"

#include <string.h>
#include <sys/param.h>

#include "base/list.h"

enum {
	/* Bounds the backward scan, which one huge range would make long for every search. */
	STEPS_MAX = 4096,
	BLOCK_BYTES = 1 << 15,
};

void phd_symbol_table_release(struct phd_symbol_table *symbols)
{
	for (size_t i = 0; i < symbols->block_count; i++)
		free(symbols->blocks[i]);
	free(symbols->blocks);
	free(symbols->all);
	*symbols = (struct phd_symbol_table){ 0 };
}

/* NULL when out of memory. */
static const char *copy_name(struct phd_symbol_table *symbols, const char *name)
{
	size_t size = strlen(name) + 1;

	if (!symbols->block_count || symbols->block_used + size > BLOCK_BYTES) {
		char *block = malloc(MAX(size, BLOCK_BYTES));

		if (!block || PHD_PUSH(symbols->blocks, symbols->block_count, block) < 0) {
			free(block);
			return NULL;
		}
		symbols->block_used = 0;
	}
	symbols->block_used += size;
	return memcpy(symbols->blocks[symbols->block_count - 1] + symbols->block_used - size, name,
		      size);
}

int phd_symbol_table_add(struct phd_symbol_table *symbols, uint64_t start, uint64_t size,
			 const char *name)
{
	const char *copy = copy_name(symbols, name);
	uint64_t end = start + MIN(size, UINT64_MAX - start);

	if (!copy)
		return -ENOMEM;
	symbols->sorted = false;
	return PHD_APPEND(symbols->all, symbols->count, start, end, 0, symbols->count, copy);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct phd_symbol_range *a = left, *b = right;

	return PHD_COMPARE(a->start, b->start) ?: PHD_COMPARE(a->sequence, b->sequence);
}

static void sort(struct phd_symbol_table *symbols, bool fix_ends)
{
	struct phd_symbol_range *all = symbols->all;
	uint64_t max_end = 0;

	phd_sort(all, symbols->count, sizeof(*all), compare_ranges);
	for (size_t i = 0; i < symbols->count; i++) {
		if (fix_ends && i + 1 < symbols->count)
			all[i].end = MIN(all[i].end, all[i + 1].start);
		all[i].max_end = max_end = MAX(max_end, all[i].end);
	}
	symbols->sorted = true;
}

void phd_symbol_table_fix_ends(struct phd_symbol_table *symbols)
{
	sort(symbols, true);
}

const char *phd_symbol_table_find(struct phd_symbol_table *symbols, uint64_t address)
{
	const struct phd_symbol_range *found = NULL;
	uint32_t last;

	if (!symbols->sorted)
		sort(symbols, false);
	last = PHD_FLOOR(symbols->all, symbols->count, address);

	for (uint32_t i = last;
	     i != PHD_NONE && last - i < STEPS_MAX && symbols->all[i].max_end > address; i--)
		if (symbols->all[i].end > address &&
		    (!found || symbols->all[i].sequence > found->sequence))
			found = &symbols->all[i];
	return found ? found->name : NULL;
}
