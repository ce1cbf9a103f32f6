/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sends a target's signals, with at most max-signals changes of its state a second. When they come
 * faster, or the bus is not keeping up, only the latest state waits to be sent. */
#pragma once

#include <systemd/sd-event.h>

#include "phase/event.h"

struct target;

struct announcer {
	struct phd_transition latest; /* its sequence is 0 before the first */
	bool transition_due, class_due, name_due, paused_due;
	uint64_t paid_nsec; /* the time up to which the signals sent have used the allowance */
	sd_event_source *timer;
};

/* Returns 0 or a negative errno. */
int announcer_start(struct target *target);
void announcer_release(struct announcer *announcer);

void announcer_take(struct target *target, const struct phd_event *event);

void announcer_tell_added(const struct target *target);
void announcer_tell_renamed(struct target *target);
void announcer_tell_paused(struct target *target);
void announcer_tell_ended(struct target *target, const char *reason);
