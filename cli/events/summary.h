/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a process's phases, and the summary at its end. */
#pragma once

#include "cli/events/names.h"
#include "cli/events/print.h"

/* It is one allocation, and outlasts the tracker. Free it. */
struct summary {
	uint32_t pid;
	uint64_t samples, transitions, duration_nsec, unobserved_nsec;
	struct phd_forecast_score forecast;
	size_t count;
	struct phd_phase_summary phases[];
};

struct summary *summary_of_tracker(const struct phd_tracker *tracker);

struct json_object *functions_json(const struct functions *functions);

/* A sorted copy. Free it. */
struct phd_phase_summary *phases_largest_first(const struct phd_phase_summary *phases,
					       size_t count);

/* In all three, `names` may be NULL. A `brief` table has only the largest phases, and the rates
 * that fit beside them. */
void print_summary(const struct printer *printer, const struct summary *summary, const char *name,
		   const struct phase_names *names);
void print_phases(FILE *stream, const struct phd_phase_summary *phases, size_t count,
		  const struct phase_names *names, bool brief);
struct json_object *phases_json(const struct phd_phase_summary *phases, size_t count,
				const struct phase_names *names);
