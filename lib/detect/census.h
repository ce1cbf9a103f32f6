/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts of samples by code address, at several grains, in columns that lie side by side, so that
 * one look-up tells how likely an address is in every column. Column 0 is the prior of the rest. */
#pragma once

#include <stdint.h>

enum {
	PHD_CENSUS_COLUMNS = 32,
	PHD_CENSUS_GRAINS = 5,
	PHD_CENSUS_PRIOR = 0,
};

struct phd_block {
	uint16_t counts[PHD_CENSUS_COLUMNS];
	uint64_t key;
};

/* Zero it to start. */
struct phd_census {
	struct phd_block root;
	struct phd_block *blocks;
	uint16_t *index; /* open addressing; holds a block's position plus one */
	unsigned int count, capacity, index_bits;
};

/* The root, then an address's block at each grain. Valid until the next phd_census_find(). */
struct phd_path {
	struct phd_block *blocks[1 + PHD_CENSUS_GRAINS];
};

void phd_census_release(struct phd_census *census);

/* Adds the blocks that are missing, if need be in place of rare ones. Returns 0 or -ENOMEM. */
int phd_census_find(struct phd_census *census, uint64_t address, struct phd_path *ret);

void phd_census_add(struct phd_census *census, const struct phd_path *path, unsigned int column);
void phd_census_remove(const struct phd_path *path, unsigned int column);
void phd_census_clear(struct phd_census *census, unsigned int column);

/* Adds the counts of `from` to those of `to`, and clears `from`. */
void phd_census_move(struct phd_census *census, unsigned int from, unsigned int to);

/* The natural logarithm of the address's probability in each column. */
void phd_census_fit(const struct phd_path *path, float ret[PHD_CENSUS_COLUMNS]);

static inline unsigned int phd_census_total(const struct phd_census *census, unsigned int column)
{
	return census->root.counts[column];
}
