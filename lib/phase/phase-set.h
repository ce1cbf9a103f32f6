/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What has been learnt of one build of a program: its phases, as the detectors know them, and their
 * ids. Any number of trackers may start from it and add to it. While its name stays the same, no id
 * gets a second meaning. */
#pragma once

#include "base/list.h"
#include "detect/wavelet/signature.h"
#include "detect/working-set/shared-phases.h"
#include "model/model.h"
#include "phase/behaviour.h"

enum {
	PHD_SET_MERGES_MAX = 128,
	PHD_SET_SIGNATURES_MAX = PHD_SIGNATURES_MAX / 2,
	PHD_SET_BUILDS_MAX = 64,
	/* Each tracker numbers its labels in a range of its own, of this many bits. */
	PHD_SET_LABEL_BITS = 32,
};

struct phd_set_phase {
	uint32_t id;
	struct phd_behaviour behaviour;
	uint64_t time_nsec; /* the most that any tracker has seen of it */
};

/* The latest, of ids or of labels. `gone` is 0 in an entry that is unused. */
struct phd_set_merges {
	struct phd_set_merge {
		uint64_t gone, kept;
	} items[PHD_SET_MERGES_MAX];
	unsigned int next;
};

struct phd_phase_set {
	uint64_t name;
	uint32_t next_id;
	/* A saved copy would give the ids from this one on again. Whoever saves it keeps this ahead
	 * of `next_id`; if that fails, the set takes another name. */
	uint32_t id_limit;
	uint32_t trackers; /* that have ever joined */
	uint64_t changes;  /* to what the detectors know */

	struct phd_set_phase phases[PHD_PHASES_MAX];
	unsigned int phase_count;
	struct phd_set_merges merged_ids, merged_code;

	struct phd_shared_phases code;
	PHD_LIST(struct phd_signature) signatures;
	PHD_LIST(struct phd_build) builds; /* of the files that its phases depend on */
};

/* `name` must be random, and not 0. */
void phd_phase_set_init(struct phd_phase_set *set, uint64_t name);
void phd_phase_set_release(struct phd_phase_set *set);

uint32_t phd_phase_set_new_id(struct phd_phase_set *set);

/* NULL if there is no such phase. */
const struct phd_set_phase *phd_phase_set_find(const struct phd_phase_set *set,
					       const struct phd_behaviour *behaviour);

/* The running phase in which most time was spent, or NULL. */
const struct phd_set_phase *phd_phase_set_main(const struct phd_phase_set *set);

/* Adds a tracker's phase, or brings it up to date. Returns the id that it has from now on, which is
 * another if it was merged, or if the set has had the same work for longer. */
uint32_t phd_phase_set_enter(struct phd_phase_set *set, const struct phd_set_phase *phase);

void phd_phase_set_merge_ids(struct phd_phase_set *set, uint32_t gone, uint32_t kept);

/* The code `gone` proved to be `kept`, and a tracker has dealt with the phases that it has. Call it
 * until it returns false: each other time, it gives two ids that have merged. */
bool phd_phase_set_merge_code(struct phd_phase_set *set, uint64_t gone, uint64_t kept,
			      struct phd_set_merge *ret);

/* What an id or a label has become. */
uint64_t phd_set_merges_resolve(const struct phd_set_merges *merges, uint64_t value);

/* Whether the id has not been merged or forgotten. */
bool phd_phase_set_has_id(const struct phd_phase_set *set, uint32_t id);

/* Whether the detectors that start from the set could find this behaviour. */
bool phd_phase_set_knows(const struct phd_phase_set *set, const struct phd_behaviour *behaviour);

/* Forgets the phases for which that is not so. */
void phd_phase_set_prune(struct phd_phase_set *set);

/* The build that the set depends on, if this is the same file in any build, or NULL. */
const struct phd_build *phd_phase_set_find_build(const struct phd_phase_set *set,
						 const struct phd_build *build);

/* Whether the set is of no use to a process that has this build in place of its own. */
bool phd_phase_set_conflicts(const struct phd_phase_set *set, const struct phd_build *build);
