/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/name-cache.h"

#include <sys/param.h>

#include "proc/clock.h"

#define FIRST_DELAY_NSEC (250 * PHD_MSEC)
#define LONGEST_DELAY_NSEC (60 * PHD_SEC)

const char *name_cache_find(struct name_cache *cache, struct names *names,
			    const struct client *client, const struct target *target,
			    const struct event *event)
{
	const struct functions *functions;
	bool is_new;

	if (event->phase == PHD_PHASE_IDLE || event->class == PHD_CLASS_BLOCKED)
		return NULL;

	is_new = cache->found && !names_of_phase(cache->found, event->phase);
	if (is_new || phd_now_nsec() >= cache->due_nsec) {
		name_cache_release(cache);
		cache->found = names_of_target(names, client, target);
		cache->delay_nsec =
			is_new ? FIRST_DELAY_NSEC
			       : MIN(2 * cache->delay_nsec + FIRST_DELAY_NSEC, LONGEST_DELAY_NSEC);
		cache->due_nsec = phd_now_nsec() + cache->delay_nsec;
	}
	functions = names_of_phase(cache->found, event->phase);
	return functions ? functions->name : NULL;
}

void name_cache_release(struct name_cache *cache)
{
	phase_names_free(PHD_TAKE(cache->found));
}
