/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of one target's phases, for a subscriber that prints each transition. A name changes
 * less as samples add up, so the daemon is asked again after ever longer delays. */
#pragma once

#include "cli/events/event.h"
#include "cli/phasectl/target-names.h"

/* Zero it to start. */
struct name_cache {
	struct phase_names *found; /* NULL if the caller may not see the target's code */
	uint64_t due_nsec, delay_nsec;
};

/* The name of the event's phase, or NULL. It lasts until the next call. */
const char *name_cache_find(struct name_cache *cache, struct names *names,
			    const struct client *client, const struct target *target,
			    const struct event *event);
void name_cache_release(struct name_cache *cache);
