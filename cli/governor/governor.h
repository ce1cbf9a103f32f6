/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets each clock domain's speed from the events of the targets and from where their threads run.
 */
#pragma once

#include "cli/client/target.h"
#include "cli/governor/machine.h"

struct governor {
	struct machine machine;
	struct memory_target *memory_targets; /* the targets that are memory-bound now */
};

/* Takes an event of a subscription, and acts on it at once. */
void governor_take(struct governor *governor, const struct event *event, struct target *target,
		   uint64_t now_nsec);

/* Call it every CHECK_NSEC for as long as governor_is_busy(). Returns 0 or a negative errno. */
int governor_check(struct governor *governor, uint64_t now_nsec);
bool governor_is_busy(const struct governor *governor);

/* Restores every policy, and returns whether that worked. The next checks start afresh. */
bool governor_restore(struct governor *governor, const char *reason, uint64_t now_nsec);

void governor_release(struct governor *governor);
