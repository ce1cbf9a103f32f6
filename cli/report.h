/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the phases in records, live or from a file, and prints them as they come. */
#pragma once

#include "cli/print.h"
#include "phase/analysis.h"

struct report {
	struct printer printer;
	bool points; /* print the detector's series too */
	struct phd_analysis *analysis;
	uint64_t transitions;
};

/* The caller fills the first two fields and zeroes the rest. */
void report_start(struct report *report, const struct phd_settings *settings);
void report_release(struct report *report);
