/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page itself: the template, and as much of the collected data as fits in its size. */
#pragma once

#include "cli/common/input.h"
#include "cli/phasectl/report/collector.h"

/* Returns the page; free it. `info` is NULL for the history. */
char *document_make(struct collector *collector, const char *file_name,
		    const struct trace_info *info);

/* cli/phasectl/report/embed makes this of the template, the style and the scripts. It ends within
 * the element that holds the data. */
extern const char document_template[];
