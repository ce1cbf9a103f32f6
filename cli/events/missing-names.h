/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says why code has no names, and what to install or pass. */
#pragma once

#include "symbols/symbolizer.h"

/* One printable sentence about the cause that hides the most CPU time, or NULL if none hides much.
 * Free it. */
char *missing_names_explain(const struct phd_reservoir *phases, size_t count,
			    struct phd_symbolizer *symbolizer);
