/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says in text which programs, processes or threads did the work. */
#pragma once

#include <stdio.h>

#include "phase/history.h"

/* Whether more than one program has run in these phases, so that programs can name them. */
bool phases_have_programs(const struct phd_phase_summary *phases, size_t count);

/* "cc1 71%, as 12%": as many as fit, and at least one if there is any. Free it. */
char *fit_programs(const struct phd_shares *programs, size_t width);

/* Prints "; processes cc1[812] 60%, as[815] 40%", or the same for the threads of one process. It
 * prints nothing for a lone thread of the process `pid`, or if none has a large share. */
void print_workers(FILE *stream, uint32_t pid, const struct phd_transition *transition);

/* The same for processes alone. Returns false if the process `pid` did all the work. */
bool print_processes(FILE *stream, uint32_t pid, const struct phd_shares *processes);
