/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The detector's known phases, in a form that outlasts it. It does not change once it is indexed,
 * so any number of detectors may load it. */
#pragma once

#include "detect/working-set/address-histogram.h"

enum {
	PHD_SAVED_PHASES_MAX = PHD_COLUMNS - PHD_COLUMN_PHASES
};

/* Zero it to start. Its phases are numbered from 1. */
struct phd_saved_phases {
	unsigned int count;
	struct phd_block *blocks; /* the root first, and each block after its parent */
	unsigned int block_count;
	struct phd_hash_index index; /* of the other blocks, by position */

	/* The sum that bursts within one phase are known to give for another, or at 0 for a new
	 * one. It takes more than that to leave the phase. */
	uint8_t burst_nats[PHD_SAVED_PHASES_MAX + 1][PHD_SAVED_PHASES_MAX + 1];
};

static inline unsigned int phd_saved_column(unsigned int phase)
{
	return PHD_COLUMN_PHASES + phase - 1;
}

void phd_saved_phases_release(struct phd_saved_phases *saved);

/* Takes these columns of a histogram as its phases, and indexes them. Returns 0 or -ENOMEM. */
int phd_saved_phases_store(struct phd_saved_phases *saved, const struct phd_histogram *histogram,
			   const unsigned int *columns, unsigned int count);

/* Call it once the keys and the phases' counts are set, as from a file. Returns 0, -ENOMEM, or
 * -EBADMSG if the blocks are not a tree. */
int phd_saved_phases_index(struct phd_saved_phases *saved);

/* NULL if there is no such block. */
const struct phd_block *phd_saved_phases_get(const struct phd_saved_phases *saved, uint64_t key);

/* Fills an empty histogram, each phase in its phd_saved_column(). Code below `first_address`, a
 * multiple of 4 MiB, is left out, and so is a phase that mostly lies there. Returns 0 or -ENOMEM.
 */
int phd_saved_phases_load(const struct phd_saved_phases *saved, uint64_t first_address,
			  struct phd_histogram *histogram);

/* Copies one phase into an empty column of any histogram. Returns 0 or -ENOMEM. */
int phd_saved_phases_copy(const struct phd_saved_phases *saved, unsigned int phase,
			  struct phd_histogram *histogram, unsigned int column);
