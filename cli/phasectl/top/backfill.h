/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills in the timelines from the daemon's history, as far back as the screen reaches. It waits for
 * no reply, and does nothing where there is no history. */
#pragma once

#include "cli/phasectl/history/reader.h"
#include "cli/phasectl/top/rows.h"

/* Set the first three and zero the rest to start. */
struct backfill {
	const struct subscription *subscription;
	void (*on_change)(void *userdata);
	void *userdata;

	struct history_request request; /* the latest; zero before the first */
	struct history_reader reader;
	sd_bus_slot *slot; /* NULL unless a reply is awaited */
};

/* Asks for what it has not yet asked for, since that time on the monotonic clock. */
void backfill_extend(struct backfill *backfill, double since_sec);

/* Afterwards it starts afresh, as it must for another daemon. */
void backfill_reset(struct backfill *backfill);
