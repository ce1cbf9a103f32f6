/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides what becomes of each of a table's columns. */
#pragma once

#include "trace/table-header.h"
#include "trace/table-trends.h"

struct phd_column {
	int counter;  /* in the layout, or -1 */
	int exponent; /* of ten: from its unit to nanoseconds, or to single events */
};

struct phd_columns {
	const char *separator;
	uint64_t header_lines[PHD_HEADER_ROWS_MAX]; /* hashes, as the header may come again */
	int time, place;			    /* indices, or -1 */
	unsigned int time_unit_sec;
	size_t count;
	struct phd_column at[PHD_CELLS_MAX];
};

/* Also sets up the empty `trends`, and tells the listener of the columns that are ignored. */
int phd_columns_init(struct phd_columns *columns, struct phd_import *import,
		     const struct phd_header *header, struct phd_span first_row,
		     struct phd_trends *trends);
