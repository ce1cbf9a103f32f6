/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the event set for some settings, on this machine. */
#pragma once

#include "perf/event-set.h"

/* Finds out what this machine allows and can count, by trying it on the calling thread. That takes
 * a few milliseconds without a PMU, and up to 10 ms for each counter that others hold with one. */
int phd_select_events(const struct phd_settings *settings, struct phd_event_set *ret,
		      struct phd_error *error);

/* Refuses what no machine could count, without opening anything. */
int phd_check_events(const struct phd_settings *settings, struct phd_error *error);

/* Lets attaches in quick succession share one probe. Zero it to start. */
struct phd_event_set_cache {
	uint64_t expiry_nsec;
	struct phd_settings settings;
	struct phd_event_set event_set;
};

/* The event set lies in the cache until the next call. */
int phd_select_events_cached(struct phd_event_set_cache *cache, const struct phd_settings *settings,
			     const struct phd_event_set **ret, struct phd_error *error);
