/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts of samples by code address, in a tree of ever smaller blocks. A block keeps all its counts
 * side by side, in columns, so that one look-up serves every phase. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/hash-index.h"

enum phd_grain {
	PHD_GRAIN_ALL, /* the root */
	PHD_GRAIN_4_MIB,
	PHD_GRAIN_64_KIB,
	PHD_GRAIN_4_KIB,
	PHD_GRAIN_512_B,
	PHD_GRAIN_64_B,
	PHD_GRAIN_8_B,
	PHD_GRAINS,
};

enum phd_column {
	PHD_COLUMN_PRIOR,   /* every sample */
	PHD_COLUMN_NEW,	    /* those that may be the start of a new phase */
	PHD_COLUMN_VISIT,   /* those that the present visit has added since its last review */
	PHD_COLUMN_SCRATCH, /* empty between uses */
	PHD_COLUMN_PHASES,  /* the first of the known phases */
	PHD_COLUMNS = 32,
};

enum {
	/* A path stays valid until this many more have been looked up. */
	PHD_HISTOGRAM_PINNED = 512,
	/* Loops over columns take this many at a time, which compilers turn into vector code. */
	PHD_HISTOGRAM_LANES = 8,
	PHD_GRAIN_BITS = 3,
};

struct phd_block {
	uint16_t counts[PHD_COLUMNS];
	uint64_t key;  /* the address without its low bits, then the grain; 0 for a vacant block */
	uint32_t seen; /* the number of its latest look-up */

	/* See likelihood.c. */
	float alike, repeats, expected_repeats;
};

/* Zero it to start. It grows as it fills, to about half a megabyte. */
struct phd_histogram {
	struct phd_block *blocks;    /* the root comes first */
	struct phd_hash_index index; /* of the other blocks, by position */
	unsigned int count, capacity;
	unsigned int vacancies, last_vacancy;
	uint32_t lookups;
	bool evicted; /* some blocks have been */
};

/* The positions of an address's blocks. */
struct phd_path {
	uint16_t at[PHD_GRAINS];
};

static inline unsigned int phd_grain_shift(unsigned int grain)
{
	static const uint8_t shifts[PHD_GRAINS] = {
		[PHD_GRAIN_4_MIB] = 22, [PHD_GRAIN_64_KIB] = 16, [PHD_GRAIN_4_KIB] = 12,
		[PHD_GRAIN_512_B] = 9,	[PHD_GRAIN_64_B] = 6,	 [PHD_GRAIN_8_B] = 3,
	};

	return shifts[grain];
}

/* The key of the block, other than the root, that holds an address at this grain. */
static inline uint64_t phd_block_key(uint64_t address, unsigned int grain)
{
	return address >> phd_grain_shift(grain) << PHD_GRAIN_BITS | grain;
}

static inline unsigned int phd_key_grain(uint64_t key)
{
	return key % (1 << PHD_GRAIN_BITS);
}

/* The block's first address. */
static inline uint64_t phd_key_address(uint64_t key)
{
	return key >> PHD_GRAIN_BITS << phd_grain_shift(phd_key_grain(key));
}

/* For a hash index of an array of blocks. */
static inline bool phd_block_has_key(const void *blocks, uint32_t at, const void *key)
{
	return ((const struct phd_block *)blocks)[at].key == *(const uint64_t *)key;
}

void phd_histogram_release(struct phd_histogram *histogram);

/* Adds the blocks that are missing, if need be in place of rare ones. Returns 0 or -ENOMEM. */
int phd_histogram_find(struct phd_histogram *histogram, uint64_t address, struct phd_path *ret);

/* Adds one block if it is missing, and no path. Returns NULL if there is no memory. */
struct phd_block *phd_histogram_insert(struct phd_histogram *histogram, uint64_t key);

/* NULL if there is no such block. */
const struct phd_block *phd_histogram_get(const struct phd_histogram *histogram, uint64_t key);

static inline struct phd_block *phd_histogram_block(const struct phd_histogram *histogram,
						    const struct phd_path *path, unsigned int grain)
{
	return &histogram->blocks[path->at[grain]];
}

static inline unsigned int phd_histogram_total(const struct phd_histogram *histogram,
					       unsigned int column)
{
	return histogram->blocks[0].counts[column];
}

/* Adds a sample, or with -1 takes one back. The caller keeps every total below 65,536. */
static inline void phd_histogram_count(struct phd_histogram *histogram, const struct phd_path *path,
				       unsigned int column, int change)
{
	for (unsigned int grain = 0; grain < PHD_GRAINS; grain++)
		phd_histogram_block(histogram, path, grain)->counts[column] += change;
}

void phd_histogram_clear(struct phd_histogram *histogram, unsigned int column);

/* Adds the counts of `from` to those of `to`, or with a sign of -1 takes them back. */
void phd_histogram_add(struct phd_histogram *histogram, unsigned int from, unsigned int to,
		       int sign);

/* Halves the column until its total is under `limit`, so that old samples weigh less. */
void phd_histogram_age(struct phd_histogram *histogram, unsigned int column, unsigned int limit);

/* The samples of a column from address `first` to `last`, which bound blocks of 4 MiB. */
unsigned int phd_blocks_count_range(const struct phd_block *blocks, unsigned int count,
				    unsigned int column, uint64_t first, uint64_t last);

/* One block's term of the triangular discrimination, (p - q)^2 / (p + q), less the part that
 * sampling noise is expected to give. A unit is the share that one sample has in p, or in q. */
static inline float phd_difference_term(float p, float p_unit, float q, float q_unit)
{
	return ((p - q) * (p - q) - p * p_unit - q * q_unit) / (p + q + 1e-9F);
}

/* How much the code of each column before `end` differs from that of `column`: about 0 for two
 * draws from the same code, and up to 1 if they have none in common. */
void phd_histogram_compare(const struct phd_histogram *histogram, unsigned int column,
			   unsigned int end, float ret[PHD_COLUMNS]);
