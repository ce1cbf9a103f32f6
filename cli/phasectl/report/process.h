/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the page shows of one process. */
#pragma once

#include <uthash.h>

#include "base/text.h"
#include "cli/events/names.h"
#include "cli/phasectl/report/details.h"
#include "cli/phasectl/report/flame-graph.h"
#include "cli/phasectl/report/rates.h"
#include "cli/phasectl/report/visit-log.h"

enum {
	PROCESS_BUCKETS_MIN = 32,
	PROCESS_BUCKETS_MAX = 8192,
};

struct report_process {
	uint32_t pid;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)]; /* once it has ended */
	uint64_t number;			   /* in the order of their starts */
	uint64_t start_nsec, samples, transitions, lost;
	size_t limit; /* of the buckets in each series; the caller keeps it up to date */

	/* Until it ends */
	const struct phd_tracker *tracker;
	struct phd_tracker *chunks_tracker; /* for the similarity, if `tracker` gives none */
	UT_hash_handle hh;

	struct visit_log visits;
	struct json_object *setup;   /* its source and its settings */
	struct json_object *summary; /* once it has ended */

	/* Its curves */
	bool drawn; /* they have not been dropped */
	struct rates rates;
	struct time_series similarity;
	struct details details;
	struct flame_graphs flame_graphs;
};

/* `tracker` has just taken `start`, and finds the process's phases. */
struct report_process *report_process_new(const struct phd_record *start,
					  const struct phd_tracker *tracker);
void report_process_free(struct report_process *process);

/* Each later record, before the tracker takes it; a sample again, once the tracker has; the
 * tracker's events; and its end. `names` may be NULL. */
void report_process_take_record(struct report_process *process, const struct phd_record *record);
void report_process_take_sample(struct report_process *process);
void report_process_take_event(struct report_process *process, const struct phd_event *event);
void report_process_finish(struct report_process *process, const struct phase_names *names);

/* The last step of that, which takes over `phases`, and an item for those. The functions may be
 * NULL. */
void report_process_summarise(struct report_process *process, const char *name, uint64_t end_nsec,
			      struct json_object *phases);
struct json_object *report_phase_describe(const struct phd_phase_summary *summary,
					  const struct functions *functions,
					  const struct functions *waits);

void report_process_drop_curves(struct report_process *process);

/* The length of its longest series. */
size_t report_process_buckets(const struct report_process *process);

/* Downsamples its series to `limit` buckets. */
struct json_object *report_process_describe_curves(struct report_process *process, size_t limit);
