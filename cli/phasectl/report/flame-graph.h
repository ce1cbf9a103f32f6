/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flame graphs of one process's phases. */
#pragma once

#include "cli/common/json.h"
#include "cli/events/names.h"
#include "parse/string-table.h"

struct flame_frame {
	uint32_t phase, depth;
	uint32_t name;	/* in `names` */
	uint32_t share; /* of the phase's CPU time, in thousandths */
	size_t order;	/* each frame comes before those that it calls */
};

/* Zero it to start. */
struct flame_graphs {
	PHD_LIST(struct flame_frame) frames;
	struct phd_string_table names;
};

void flame_graphs_release(struct flame_graphs *graphs);

/* Makes a graph for each phase of the samples. Of more than `limit` frames in all, the narrowest
 * are left out. */
void flame_graphs_make(struct flame_graphs *graphs, const struct phase_samples *samples,
		       struct phd_symbolizer *symbolizer, size_t limit);

/* Leaves out more in the same way. data.js names the columns. */
struct json_object *flame_graphs_describe(struct flame_graphs *graphs, size_t limit);
