/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table on the screen, which drops its less important columns where there is no room. */
#pragma once

#include "cli/events/names.h"

/* What a line can show. A table has at most one column for each. */
enum cell {
	CELL_PID,
	CELL_NAME,
	CELL_PHASE,
	CELL_CLASS,
	CELL_FOR,
	CELL_SHARE,
	CELL_VISITS,
	CELL_LENGTH,
	CELL_CPU,
	CELL_MEMORY,
	CELL_DATA,
	CELL_IPC,
	CELL_KERNEL,
	CELL_STALLS,
	CELL_LLC,
	CELL_FAULTS,
	CELL_PROGRAMS,
	CELL_FUNCTIONS,
	CELL_COUNT
};

enum {
	CELL_TEXT_MAX = 128
};

struct line {
	char cells[CELL_COUNT][CELL_TEXT_MAX]; /* "" where it has nothing to show */
	bool has_names; /* its process's names are known, although `functions` may be NULL */
	const struct functions *functions;
};

struct column {
	const char *heading;
	enum cell cell;
	bool right;
	int least, most; /* its width, if any line has something to show in it */
	int rank;	 /* the lower, the sooner it gets room */

	/* For CELL_FUNCTIONS: makes the text; free that. The column gets its `least`, and grows
	 * into whatever room the others leave. */
	char *(*fit)(const struct functions *functions, size_t width);
};

struct layout {
	const struct column *columns; /* they end with one that has no heading */
	int widths[CELL_COUNT];	      /* 0 for those that are left out */
};

/* A column is as wide as its texts, within its limits and `room`. */
struct layout layout_fit(const struct column *columns, const struct line *lines, size_t count,
			 int room);

/* Both write at the screen's cursor. The heading of `marked` is underlined. */
void layout_put_headings(const struct layout *layout, enum cell marked);
void layout_put_line(const struct layout *layout, const struct line *line);
