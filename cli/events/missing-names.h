/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says why code has no names, and what to install or pass. */
#pragma once

#include "phase/stack-set.h"
#include "symbols/symbolizer.h"

/* One printable sentence about the cause that hides the most CPU time, or NULL if none hides much.
 * Missing callers come after any missing names. Free it. */
char *missing_names_explain(const struct phd_reservoir *phases, const struct phd_stack_set *stacks,
			    size_t count, struct phd_symbolizer *symbolizer);
