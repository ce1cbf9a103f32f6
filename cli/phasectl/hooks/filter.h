/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The condition that watch and wait apply to a subscription's targets. */
#pragma once

#include "cli/client/target.h"
#include "cli/common/options.h"
#include "cli/events/event.h"
#include "cli/phasectl/hooks/function-filter.h"
#include "cli/phasectl/hooks/id-filter.h"
#include "proc/match.h"

#define FILTER_OPTIONS                                                                             \
	(TAKES(NAME) | TAKES(RULE) | TAKES(UNIT) | TAKES(CLASS) | TAKES(FUNCTION) | TAKES(PHASE) | \
	 TAKES(FROM) | TAKES(PHASE_SET) | TAKES(AFTER) | TAKES(ANY))

/* A part that is empty was not asked for. */
struct filter {
	const struct options *options;
	size_t subscriber_size;
	struct phd_match unit;
	struct function_filter function;
	unsigned int classes; /* a bit for each */
	struct id_filter ids;
	uint64_t after_nsec;
};

/* Sets a bit for each class in --class. Returns an exit status. */
int filter_parse_classes(const struct options *options, unsigned int *classes);

/* The subscription has been initialised. Returns an exit status. */
int filter_init(struct filter *filter, const struct options *options,
		struct subscription *subscription, size_t subscriber_size);

/* Call it after the subscription has been released. */
void filter_release_at(struct filter *filter);

/* The filter has the target's subscriber state, and keeps `subscriber_size` zeroed bytes in it. */
void *filter_subscriber_state(struct filter *filter, struct target *target);

/* Takes each event of the subscription, before the others below are asked. Fails if the condition
 * can no longer be applied as it was meant. Returns an exit status. */
int filter_take(struct filter *filter, const struct event *event, struct target *target);

/* Whether the process is of interest at all. */
bool filter_covers(struct filter *filter, struct target *target);

/* --class, --function and --phase can hold of the state that a target is found in. Anything else,
 * and no condition at all, holds only once a transition has been seen. */
bool filter_holds(struct filter *filter, struct target *target);

/* The function by which --function chooses the present phase, or NULL. */
const char *filter_function(struct filter *filter, struct target *target);

/* As name_cache_find(), with the symbols that --function has read. */
const char *filter_phase_name(struct filter *filter, const struct event *event,
			      struct target *target);
