/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the importer share */
#pragma once

#include "trace/perf-data/queue.h"
#include "trace/perf-data/sample.h"
#include "trace/perf-data/threads.h"
#include "trace/perf-script/script.h"

struct phd_perf_data {
	struct phd_import *import;
	struct phd_perf_header header;
	struct phd_perf_queue queue;
	struct phd_perf_thread *threads;
	struct phd_perf_total *totals;
	struct phd_script script;
	struct phd_space files; /* that the unwinder has met; nothing is mapped */
};

/* Takes any of the kernel's records but a sample. */
int phd_perf_data_take_side_band(struct phd_perf_data *data, struct phd_perf_record record);

/* Fills in the stack of the sample that is about to be added. */
void phd_perf_data_take_chain(struct phd_perf_data *data, const struct phd_perf_event *event,
			      const struct phd_perf_sample *sample);
