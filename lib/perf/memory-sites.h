/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions at which samples have lately piled up. */
#pragma once

#include "perf/memory-scatter.h"

enum {
	PHD_SITES = 48,
	PHD_SITE_CANDIDATES = 256
};

struct phd_site {
	uint32_t scattered; /* bit i: register i ranges over more than the cache */
	uint8_t digests[PHD_REGISTERS];
	float remainder_share; /* the recent mean; it falls fast once an index is no remainder */
	struct phd_scatter scatters[PHD_REGISTERS];
};

/* Zero it to start. The counts fade. */
struct phd_sites {
	uint64_t addresses[PHD_SITES];
	float counts[PHD_SITES], total;
	uint16_t candidates[PHD_SITE_CANDIDATES]; /* digests of addresses that were sampled once */
	struct phd_site items[PHD_SITES];
};

/* Counts a sample. Returns its site, or NULL if it is too rare to be followed. */
struct phd_site *phd_sites_count(struct phd_sites *sites, uint64_t address);

/* Whether samples pile up there as they do behind a load that misses. A loop that computes on what
 * was loaded has the same pointers in its registers, but at all its instructions. */
bool phd_sites_piles_up(const struct phd_sites *sites, const struct phd_site *site);

/* Whether the register holds what was just loaded, in a loop that hits in the cache: the next
 * instruction has cut it down, and takes a good part of the time that the load does. */
bool phd_sites_cuts_down(const struct phd_sites *sites, const struct phd_site *site,
			 unsigned int index);

/* The site's share of the samples of the code around it. */
float phd_sites_local_share(const struct phd_sites *sites, const struct phd_site *site);
