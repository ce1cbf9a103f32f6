/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a phase is called. NAMES in phased-phases(7) gives the rule for users. */
#pragma once

#include "cli/events/functions.h"
#include "phase/tracker.h"

/* Sets the name, the caller and the program of a phase that has its `items`. `caller` is as in
 * rank-callers.h, and `ranking` has the hottest functions. */
void phase_name_choose(struct functions *functions, const struct phd_name *caller,
		       const struct phd_function_ranking *ranking,
		       const struct phd_phase_program *program);

/* The length of a name without what a compiler adds to its copies and parts of a function. */
size_t source_name_length(const char *name);
