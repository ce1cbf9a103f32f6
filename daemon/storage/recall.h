/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts each target from the phases that are remembered of its program, and adds what it learns.
 */
#pragma once

#include "daemon/storage/set-cache.h"
#include "daemon/targets/target.h"

/* An observer, whose userdata is the cache. It must come before any that sends signals, since a
 * target's last news may be merges. */
void recall_on_target_event(void *userdata, struct target *target,
			    const struct target_event *event);

/* Why what the target learns is not being saved, or NULL. */
const char *recall_note(const struct target *target);
