/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SQLite file, which phased-history(5) describes. One thread uses it.
 * -EBADMSG, from any of these, means that the file is damaged. */
#pragma once

#include "daemon/history/connection.h"

/* Visits that last longer have an index of their own. It is spelt out for SQLite's planner. */
#define HISTORY_LONG_USEC "3600000000"

enum {
	HISTORY_PAGE_BYTES = 4096
};

void history_database_init(struct history_database *database, const char *folder);

/* Makes it if it is missing. Does nothing if it is open, unless the file has been replaced. */
int history_database_open(struct history_database *database, struct phd_error *error);
void history_database_close(struct history_database *database);

/* Only opens the file, whatever is in it. */
int history_database_connect(struct history_database *database, struct phd_error *error);

/* A transaction, which also marks the time. The second commits it unless `code` is a failure, and
 * returns the outcome. */
int history_database_begin(struct history_database *database, struct phd_error *error);
int history_database_finish(struct history_database *database, int code, struct phd_error *error);

/* Each entry replaces its target's visit in progress. */
int history_insert(struct history_database *database, const struct history_entry *entries,
		   struct phd_error *error);

/* Fills in one page of the answer, or leaves the query as it was. */
int history_select(struct history_database *database, struct history_query *query,
		   struct phd_error *error);

/* Enforces the limits, in transactions of its own. That can take a second, so `between` is called
 * after each of them. It may use the database, and returns whether to go on. */
int history_thin(struct history_database *database, bool (*between)(void *userdata), void *userdata,
		 struct phd_error *error);

/* Replaces a damaged file by one with every row that can still be read. Says so in `note`, or why
 * it has failed. */
int history_salvage(struct history_database *database, struct phd_error *note);
