/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the thread that uses the database knows of it. */
#pragma once

#include <limits.h>
#include <sqlite3.h>

#include "daemon/history/entry.h"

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
