/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the phases in a trace's records as `analyze` does, and keeps what a page can show. */
#pragma once

#include "cli/phasectl/report/name-sums.h"
#include "cli/phasectl/report/process.h"
#include "phase/analysis.h"

enum {
	/* The processes with most samples are kept, and fewer keep their curves. */
	COLLECTOR_PROCESSES_MAX = 4096,
	COLLECTOR_DRAWN_MAX = 24,
};

struct collector {
	struct phd_analysis *analysis;
	struct names names;
	struct report_process *running; /* by PID */
	struct report_process *latest;	/* that of the current record */

	uint64_t processes, samples;
	struct name_sum *name_sums;
	uint64_t drawn_samples; /* of the processes that have curves */

	struct report_process *ended[2 * COLLECTOR_PROCESSES_MAX];
	struct report_process *drawn[COLLECTOR_DRAWN_MAX + 1]; /* of those; most samples first */
	size_t ended_count, drawn_count;
};

struct collector *collector_new(const struct phd_settings *settings);
void collector_free(struct collector *collector);
PHD_DEFINE_AUTO(struct collector *, collector_free)

/* For a phd_record_sink whose userdata is the collector. */
int collector_take(void *userdata, const struct phd_record *record, struct phd_error *error);

/* Takes over a process that has its summary. */
void collector_keep(struct collector *collector, struct report_process *process);

/* Leaves at most COLLECTOR_PROCESSES_MAX in `ended`, with most samples first. */
void collector_rank(struct collector *collector);
