/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints visits, and sums of them, as JSON Lines or for people. `functions` may be NULL. */
#pragma once

#include "cli/phasectl/history/sums.h"

void print_visit_heading(void);
void print_visit(const struct past_visit *visit, const struct functions *functions, bool json);

/* `share` is of the time of all the phases with its name. */
void print_sum_heading(void);
void print_sum(const struct phase_sum *sum, double share, const struct functions *functions,
	       bool json);
