/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws the rows, and takes the keys that change how. */
#pragma once

#include "cli/phasectl/top/rows.h"
#include "cli/phasectl/top/screen.h"

struct view {
	struct rows *rows;
	int zoom; /* steps from the default length of a cell */
	bool help_shown, searching, phases_hidden;

	/* As last drawn */
	size_t first, count; /* the rows of rows->shown that are on the screen */
	int page;	     /* how many it has room for */
	bool moving;	     /* some timeline will look different when it scrolls */
};

/* The time that one cell of a timeline stands for. */
double view_cell_sec(const struct view *view);
/* No timeline on the screen reaches further back. */
double view_span_sec(const struct view *view);
void view_zoom(struct view *view, int steps);

void view_draw(struct view *view, double now_sec);

/* Takes the keys that have come, and returns whether to go on. */
bool keys_take(struct view *view);
void keys_draw_help(void);
