/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the events of one target into entries. It does no I/O but to ask whose the process is.
 * What there is no memory for is left out. */
#pragma once

#include "daemon/history/entry.h"
#include "daemon/targets/target.h"

/* Both set the target's `recorder`, which stays NULL when out of memory. */
void recorder_start(struct target *target, sd_id128_t boot, int64_t run);
void recorder_stop(struct target *target);

/* Returns an entry if the event was its last, or else NULL. */
struct history_entry *recorder_take_event(struct target *target, const struct target_event *event);

/* Returns the visits that have ended since the last call, and the one in progress. Unless `exact`
 * is set, it returns NULL if that one has only grown a little. */
struct history_entry *recorder_collect(struct target *target, bool exact);

/* The memory that the visits which have ended take. */
size_t recorder_bytes(const struct target *target);

/* Whether its visit must be seen to go on: the target is not idle, stopped or paused. */
bool recorder_is_busy(const struct target *target);
