/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rule of --function: whether a phase or a visit mostly runs, or runs under, the functions that
 * a glob matches. FILTERS in phasectl-watch(1) gives it for users. */
#pragma once

#include "phase/stack-set.h"
#include "symbols/symbolizer.h"

/* `code` is where the CPU time went, and `stacks` under which callers, at addresses
 * that `symbolizer` can name. If the glob chooses it, returns the name of the busiest function that
 * matches; free it. Otherwise NULL. `ret_share`, unless NULL, gets the share of the time that the
 * matching functions take. */
char *function_glob_choose(const char *glob, const struct phd_reservoir *code,
			   const struct phd_stack_set *stacks, struct phd_symbolizer *symbolizer,
			   double *ret_share);
