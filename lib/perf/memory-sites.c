/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-sites.h"

#include <string.h>
#include <sys/param.h>

#include "base/hash.h"

#define SHARE_LEAST 0.012F
/* Of the samples of the code around them, for lesser sites to be a loop that computes */
#define LOOP_SHARE 0.25F
#define TOP_FACTOR 2.2F
/* One cycle, against a load from the first or the second cache */
#define NEXT_SHARE_LEAST 0.04F
#define NEXT_SHARE_MOST 0.4F

enum {
	FADE_AT = 256,
	LOCAL_BYTES = 512,
	LOOP_SITES = 5,
	/* Fewer will do if they lie this close. */
	TIGHT_LOOP_SITES = 3,
	TIGHT_LOOP_BYTES = 16,
	INSTRUCTION_BYTES = 7,
	NEXT_SAMPLES_LEAST = 3,
	CUT_LOG2 = 4,
};

static void fade(struct phd_sites *sites)
{
	for (unsigned int i = 0; i < PHD_SITES; i++)
		sites->counts[i] /= 2;
	sites->total /= 2;
}

/* At its second sample, or at once if there is room, an address takes the rarest site's place. */
static int admit(struct phd_sites *sites, uint64_t address)
{
	uint64_t hash = phd_hash_scatter(address);
	uint16_t *candidate = &sites->candidates[(hash >> 32) % PHD_SITE_CANDIDATES];
	bool again = *candidate == hash >> 48;
	int rarest = 0;

	*candidate = hash >> 48;
	for (int i = 1; i < PHD_SITES; i++)
		if (sites->counts[i] < sites->counts[rarest])
			rarest = i;
	if (!again && sites->addresses[rarest])
		return -1;

	sites->addresses[rarest] = address;
	sites->counts[rarest] = again;
	memset(&sites->items[rarest], 0, sizeof(sites->items[rarest]));
	return rarest;
}

struct phd_site *phd_sites_count(struct phd_sites *sites, uint64_t address)
{
	int index = 0;

	if (++sites->total >= FADE_AT)
		fade(sites);

	while (index < PHD_SITES && sites->addresses[index] != address)
		index++;
	if (index == PHD_SITES)
		index = admit(sites, address);
	if (index < 0)
		return NULL;

	sites->counts[index]++;
	return &sites->items[index];
}

static bool is_within(const struct phd_sites *sites, size_t a, size_t b, int64_t bytes)
{
	return llabs((int64_t)(sites->addresses[a] - sites->addresses[b])) <= bytes;
}

struct local_counts {
	float total;
	size_t top; /* the site with the most samples */
};

static struct local_counts count_around(const struct phd_sites *sites, size_t own)
{
	struct local_counts local = { .top = own };

	for (size_t i = 0; i < PHD_SITES; i++) {
		if (!is_within(sites, i, own, LOCAL_BYTES))
			continue;
		local.total += sites->counts[i];
		if (sites->counts[i] > sites->counts[local.top])
			local.top = i;
	}
	return local;
}

bool phd_sites_piles_up(const struct phd_sites *sites, const struct phd_site *site)
{
	size_t own = site - sites->items;
	struct local_counts local = count_around(sites, own);
	unsigned int peers = 0, close = 0;
	float peers_count = 0;

	if (sites->counts[own] < SHARE_LEAST * sites->total)
		return false;
	if (own == local.top)
		return true;

	for (size_t i = 0; i < PHD_SITES; i++) {
		if (i == local.top || sites->items[i].scattered != site->scattered ||
		    !is_within(sites, i, own, LOCAL_BYTES))
			continue;
		peers++;
		close += is_within(sites, i, own, TIGHT_LOOP_BYTES);
		peers_count += sites->counts[i];
	}

	/* The loads of an unrolled loop have equal shares. */
	return (peers < LOOP_SITES && close < TIGHT_LOOP_SITES) ||
	       peers_count < LOOP_SHARE * local.total ||
	       TOP_FACTOR * peers_count > (float)peers * sites->counts[local.top];
}

bool phd_sites_cuts_down(const struct phd_sites *sites, const struct phd_site *site,
			 unsigned int index)
{
	size_t own = site - sites->items;

	for (size_t i = 0; i < PHD_SITES; i++) {
		const struct phd_site *next = &sites->items[i];

		if (sites->addresses[i] - sites->addresses[own] - 1 < INSTRUCTION_BYTES &&
		    sites->counts[i] >=
			    MAX(NEXT_SHARE_LEAST * sites->counts[own], NEXT_SAMPLES_LEAST) &&
		    sites->counts[i] <= NEXT_SHARE_MOST * sites->counts[own] &&
		    next->scatters[index].size_log2 < site->scatters[index].size_log2 - CUT_LOG2 &&
		    !(next->scattered >> index & 1) && next->scatters[index].trust >= 0)
			return true;
	}
	return false;
}

float phd_sites_local_share(const struct phd_sites *sites, const struct phd_site *site)
{
	size_t own = site - sites->items;

	return sites->counts[own] / count_around(sites, own).total;
}
