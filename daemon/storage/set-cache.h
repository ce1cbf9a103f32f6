/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The remembered sets that are in memory, each once, however many targets use it. A thread saves
 * those that have changed, so that a slow disk holds nothing else up. */
#pragma once

#include <systemd/sd-event.h>

#include "daemon/storage/set-files.h"

struct cached_set {
	struct phd_phase_set set;
	struct set_key key;
	unsigned int users;
	bool reserved;	   /* its file's first id has been moved ahead of `next_id` */
	bool changed;	   /* since its last save began */
	bool failed;	   /* that save did */
	uint64_t due_nsec; /* it is neither saved nor dropped before then */
	struct cached_set *next;
};

/* Zero it and fill the first group of fields to start. */
struct set_cache {
	sd_event *loop;
	struct state_folder *state;

	struct cached_set *sets;
	struct set_save *save; /* that is under way, or NULL */
	sd_event_source *timer;
	struct phd_error failure; /* of the latest save that failed */
};

/* Saves all that is left, and waits for that. No set may be in use. */
void set_cache_release(struct set_cache *cache);

/* Loads the set, or makes an empty one. Returns NULL without memory. */
struct cached_set *set_cache_get(struct set_cache *cache, const struct set_key *key);

/* Takes NULL too. */
void set_cache_put(struct set_cache *cache, struct cached_set *cached);

/* Call it before the set gives any id. */
void set_cache_reserve(struct set_cache *cache, struct cached_set *cached);

/* It is saved within a second. */
void set_cache_note_change(struct set_cache *cache, struct cached_set *cached);

/* A name for a new set of ids */
uint64_t set_cache_new_name(void);
