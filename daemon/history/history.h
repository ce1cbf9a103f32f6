/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The history as the main thread sees it. Nothing here waits for the disk, but history_release().
 */
#pragma once

#include "daemon/history/entry.h"
#include "daemon/storage/state-folder.h"
#include "daemon/targets/manager.h"

/* Zero it and fill the first two to start. */
struct history {
	struct manager *manager;
	struct state_folder *folder;

	struct history_worker *worker; /* NULL until it is first needed */
	sd_id128_t boot;
	int64_t run;
	sd_event_source *timer;
	struct history_entry *ended; /* of targets that have gone */
	size_t bytes;		     /* of the visits that wait for the timer */
	struct phd_error fault;	     /* the last that was logged */
};

/* Call it at the start and after a reload: it follows the limits of the configuration. */
void history_configure(struct history *history);

/* Writes what is left. The targets must have ended. */
void history_release(struct history *history);

void history_on_target_event(void *userdata, struct target *target,
			     const struct target_event *event);

/* Takes over the query unless it fails. */
int history_ask(struct history *history, struct history_query *query, struct phd_error *error);
