/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the edges in the samples' memory estimates. They give two series, each from 0 to 1: the
 * share of time that waits for memory, and the size of the data on a logarithmic scale. */
#pragma once

#include "record/sample-ring.h"

enum phd_memory_kind {
	PHD_MEMORY_SHARE,
	PHD_MEMORY_SIZE,
	PHD_MEMORY_KINDS
};

struct phd_mean {
	float value;
	float weight; /* how many samples it stands for; with 0, the value means nothing */
};

struct phd_memory_profile {
	struct phd_mean means[PHD_MEMORY_KINDS];
};

/* The samples since a CUSUM for a step to one side was last zero */
struct phd_memory_excursion {
	float nats;
	float nats_at_0, nats_at_1; /* what a value adds */
	uint64_t first, start_nsec, cpu_nsec;
	unsigned int values, counted; /* the latter also had counters that decide */
	float sum;
};

struct phd_memory_series {
	struct phd_memory_excursion sides[2]; /* down and up */
	struct phd_mean latest, earlier;      /* blocks that the level has yet to learn */
	bool new_level;			      /* it was learnt in this segment */
	float extra_nats;		      /* needed for a suspicion, after idle ones */
};

struct phd_memory_watch {
	const struct phd_ring *ring;
	float sensitivity;
	int instructions, cycles, llc_misses; /* counters, or -1 */
	bool estimates;			      /* the source has them */

	struct phd_memory_profile *profile; /* of the present segment's signature */
	uint64_t first, next;		    /* the segment's first sample, and the next to take */
	uint64_t edge_nsec;		    /* when the last edge began */
	uint64_t hold_nsec;		    /* how long the next must last */
	struct phd_memory_series series[PHD_MEMORY_KINDS];
};

struct phd_memory_edge {
	uint64_t onset; /* the segment's own, if it has never been at its signature's level */
	double confidence;
};

/* Returns NULL if memory is short. Release it with free(). */
struct phd_memory_watch *phd_memory_watch_new(const struct phd_ring *ring,
					      const struct phd_source *source, float sensitivity);

/* A segment begins at this sample. It is compared with `profile`, and adds to it. */
void phd_memory_watch_begin(struct phd_memory_watch *watch, struct phd_memory_profile *profile,
			    uint64_t first);

/* Takes the segment's samples up to `index`. Returns whether they hold an edge; the caller must
 * then begin a segment. */
bool phd_memory_watch_take(struct phd_memory_watch *watch, uint64_t index,
			   struct phd_memory_edge *ret);

/* Whether an edge may be building up. */
bool phd_memory_watch_suspects(const struct phd_memory_watch *watch);

/* Whether the segment is still too short to confirm its signature. */
bool phd_memory_watch_is_early(const struct phd_memory_watch *watch);

/* The means of the ring's samples from `first` on, as far as they have settled since `onset`. */
void phd_memory_watch_latest(const struct phd_memory_watch *watch, uint64_t onset, uint64_t first,
			     struct phd_memory_profile *ret);

/* How far apart two profiles lie in the series where they are farthest, in least steps beyond a
 * standard error. What either has from fewer than `least_weight` samples is left out. */
float phd_memory_distance(const struct phd_memory_profile *known,
			  const struct phd_memory_profile *seen, float least_weight,
			  float sensitivity);
