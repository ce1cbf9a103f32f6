/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the code of several processes into one address space, so that their samples can be pooled.
 * A file's code has one address there, however each process maps it: where it first lay, unless
 * other code is there. Generated code has no file, and keeps its own address on the same terms. */
#pragma once

#include "record/address-space.h"

/* The pooled address of code that is not known. No program has any there. */
#define PHD_POOL_UNKNOWN UINT64_C(0x800)

/* Zero it to start. Each process has a view: its regions, whose offsets are pooled addresses. */
struct phd_code_pool {
	struct phd_space places; /* by pooled address */
	uint64_t moved;		 /* regions that could not stay where they lay */
};

void phd_code_pool_release(struct phd_code_pool *pool);

/* Adds a process's mapping to its view, and moves `mapping` to its pooled address. Returns 1 if the
 * pool did not have all of it before, and otherwise 0 or -ENOMEM. */
int phd_code_pool_add(struct phd_code_pool *pool, struct phd_regions *view,
		      struct phd_mapping *mapping);

/* Returns false if the view has nothing at the address. That then stays as it is, unless it would
 * be taken for other code. */
bool phd_code_pool_translate(const struct phd_code_pool *pool, const struct phd_regions *view,
			     uint64_t *address);

/* Code by its file's build id, which is padded with zeros to PHD_BUILD_ID_MAX, or NULL if unknown
 */
struct phd_build_place {
	const uint8_t *build_id;
	uint64_t offset;
};

/* The pooled address of a place that any process has mapped, or else PHD_POOL_UNKNOWN. */
uint64_t phd_code_pool_find(const struct phd_code_pool *pool, struct phd_build_place place);
