/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a phase is called. NAMES in phased-phases(7) gives the rule for users. */
#pragma once

#include "cli/events/names.h"

/* Sets the name, the caller and the program of each of `names`, which are those of the samples.
 * `rankings` are their hottest functions. */
void phase_names_choose(struct phase_names *names, const struct phase_samples *samples,
			const struct phd_function_ranking *rankings,
			struct phd_symbolizer *symbolizer);

/* The length of a name without what a compiler adds to its copies and parts of a function. */
size_t source_name_length(const char *name);
