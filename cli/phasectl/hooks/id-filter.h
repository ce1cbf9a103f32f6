/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --phase and --from. An id means something only within one set of ids, so the given ones are bound
 * to the sets that they were given for, and never applied to another. */
#pragma once

#include "cli/client/subscription.h"

struct given_id {
	enum option_id option; /* OPTION_PHASE or OPTION_FROM */
	uint32_t given;
	uint32_t current; /* after the merges so far */
	bool seen;	  /* the set has had it */
};

struct given_ids {
	struct given_id *items;
	size_t count;
};

struct id_filter {
	const struct options *options;
	struct subscription *subscription;
	struct given_ids ids;
	bool has_ids; /* other than 0, which is idle in every set */

	struct id_binding *bindings;
	struct id_state *states; /* of the covered targets */
	sd_event_source *check;
	char reported[PHD_SET_NAME_SIZE]; /* the last set that was said to be left out */
};

/* For each target. Zero it to start. */
struct id_state {
	struct id_filter *filter;
	const struct target *target;
	char set[PHD_SET_NAME_SIZE];		   /* "" until it is known */
	struct id_binding *binding, *from_binding; /* of its phase and the last one, or NULL */
	uint64_t sequence;			   /* of the last transition that was taken */
	bool original;				   /* the ids were given for this very target */
	bool unchecked;				   /* it has come to a set with no binding */
	struct id_state *prev, *next;
};

/* Returns an exit status. */
int id_filter_init(struct id_filter *filter, const struct options *options,
		   struct subscription *subscription);
void id_filter_release(struct id_filter *filter);
void id_state_release(struct id_state *state);

/* Takes each event of a covered target, and returns an exit status. It may also end the loop with a
 * failure, once the other targets are known. */
int id_filter_take(struct id_filter *filter, struct id_state *state, const struct event *event,
		   const struct target *target);

/* Whether the option names the target's present phase, or for --from the one before. */
bool id_filter_holds(const struct id_filter *filter, const struct id_state *state,
		     enum option_id option, uint32_t id);
