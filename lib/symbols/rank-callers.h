/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks the function, with all that it calls, after which each phase is named. */
#pragma once

#include "phase/stack-set.h"
#include "symbols/symbolizer.h"

/* A phase with less of the CPU time, such as a start-up, is not one to be set apart from. */
#define PHD_CONTRAST_SHARE_MIN 0.03

/* Fills one of `ret` for each phase. Its function is "" if the stacks have none to offer. Returns 0
 * or -ENOMEM. */
int phd_rank_callers(struct phd_symbolizer *symbolizer, const struct phd_reservoir *reservoirs,
		     const struct phd_stack_set *stacks, size_t count, struct phd_name *ret);

/* Whether it belongs to the C library, or to the standard library of a language. */
bool phd_name_is_runtime(const struct phd_name *name);
