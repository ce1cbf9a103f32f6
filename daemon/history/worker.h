/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that uses the database, so that a slow disk holds up no signal. It sleeps until it is
 * given something, and has no capabilities. */
#pragma once

#include <systemd/sd-event.h>

#include "daemon/history/database.h"

struct history_worker;

/* Is called on the main thread when writing has failed, and with NULL when it works again. */
typedef void history_fault_handler(void *userdata, const struct phd_error *fault);

int history_worker_new(sd_event *loop, const char *folder, history_fault_handler *on_fault,
		       void *userdata, struct history_worker **ret, struct phd_error *error);

/* Waits for what was submitted, but not for ever. */
void history_worker_free(struct history_worker *worker);

/* Takes over the entries, and the query, which sees them. Either may be NULL. What cannot be
 * written waits in bounded memory for the next call. */
void history_worker_submit(struct history_worker *worker, struct history_entry *entries,
			   struct history_query *query, struct history_limits limits);
