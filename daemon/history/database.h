/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SQLite file, which phased-history(5) describes. One thread uses it.
 * -EBADMSG, from any of these, means that the file is damaged. */
#pragma once

#include <limits.h>
#include <sqlite3.h>

#include "daemon/history/entry.h"

/* Visits that last longer have an index of their own. It is spelt out for SQLite's planner. */
#define HISTORY_LONG_USEC "3600000000"

enum {
	HISTORY_PAGE_BYTES = 4096
};

struct history_limits {
	uint64_t age_msec, bytes;
};

struct history_database {
	char path[PATH_MAX + 32];
	struct history_limits limits;
	sqlite3 *handle; /* NULL while it is not open */
	struct cached_statement *statements;
	int status; /* of the first statement that has failed since the last check, or 0 */

	bool resumed;	      /* what an earlier daemon left in progress has been ended */
	int64_t offset_msec;  /* the uptime less CLOCK_BOOTTIME */
	int64_t uptime_msec;  /* at the start of the latest transaction */
	int64_t expired_msec; /* the uptime at which the old visits were last dropped, or 0 */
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

/* Enforces the limits, in transactions of its own. */
int history_thin(struct history_database *database, struct phd_error *error);

/* Replaces a damaged file by one with every row that can still be read. Says so in `note`, or why
 * it has failed. */
int history_salvage(struct history_database *database, struct phd_error *note);
