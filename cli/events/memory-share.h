/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells people how much a phase waits for memory, and how that is known. */
#pragma once

#include <stdio.h>

#include "phase/history.h"

/* Whether enough of it waits for memory to say on how much data, and where. */
bool memory_is_notable(const struct phd_phase_summary *phase);

/* "; memory_share 0.97 over 512 MiB", or as much of that as is known */
void print_memory_share(FILE *stream, const struct phd_rates *rates);

/* Words for one of the sources in phase/memory-source.h, or "" for any other text */
const char *memory_source_text(const char *source);

/* A line on where the phases' memory_share comes from, or on why none has one. */
void print_memory_sources(FILE *stream, const struct phd_phase_summary *phases, size_t count);
