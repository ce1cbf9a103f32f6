/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the known loops in a child, and samples that as any target is. */
#pragma once

#include "cli/phasectl/doctor/known-loops.h"
#include "perf/event-set.h"

struct sampled_loops {
	struct phd_event_set event_set; /* both as they were at the end */
	struct phd_notes notes;
	struct loop_timing timings[KNOWN_LOOP_COUNT];
	struct phd_totals totals[KNOWN_LOOP_COUNT];
};

int sample_loops(const struct phd_settings *settings, struct sampled_loops *ret,
		 struct phd_error *error);
