/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --function: asks the daemon where a target's phase runs, and names that with our own rights. */
#pragma once

#include "cli/client/subscription.h"
#include "cli/events/names.h"
#include "cli/phasectl/hooks/preload.h"

struct function_filter {
	const char *glob;
	struct subscription *subscription;
	struct names names;
	struct preloader preloader;
};

/* For each target. Zero it and set the first two to start. */
struct function_state {
	struct function_filter *filter;
	struct target *target;

	PHD_LIST(struct function_answer) answers; /* for the phases that were lately asked about */
	char set[PHD_SET_NAME_SIZE];		  /* that their ids are from */
	bool unreadable;			  /* and that has been said */
	sd_event_source *recheck;
	uint64_t recheck_nsec, recheck_sequence;
};

void function_filter_init(struct function_filter *filter, const char *glob,
			  struct subscription *subscription);
void function_filter_release(struct function_filter *filter);
void function_state_release(struct function_state *state);

/* Takes each event of the target, before the next function is asked about it. Returns false if the
 * caller may not see the target's code, which has then been said. */
bool function_state_take(struct function_state *state, const struct event *event);

/* The busiest matching function, if the glob chooses the target's present phase, or else NULL. It
 * lasts until the next call.
 *
 * A new phase may have too few samples to tell. If more of them then show that it is chosen,
 * subscription_repeat() gives the subscriber the target again. */
const char *function_state_choice(struct function_state *state);
