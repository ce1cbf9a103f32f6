/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a perf.data says beside the kernel's records: its events, its host and its build ids. A file
 * has that in sections, and `perf record -o -` in records. The format is that of Linux's
 * tools/perf/Documentation/perf.data-file-format.txt. */
#pragma once

#include <limits.h>
#include <linux/perf_event.h>

#include "base/list.h"
#include "trace/import.h"
#include "trace/perf-data/fields.h"

/* Those that perf adds to the kernel's */
enum phd_perf_record_type {
	PHD_PERF_ATTR = 64,
	PHD_PERF_TRACING_DATA = 66,
	PHD_PERF_BUILD_ID = 67,
	PHD_PERF_FINISHED_ROUND = 68,
	PHD_PERF_AUXTRACE = 71,
	PHD_PERF_FEATURE = 80,
	PHD_PERF_COMPRESSED = 81,
	PHD_PERF_COMPRESSED2 = 83,
};

struct phd_perf_record {
	uint32_t type;
	uint16_t misc;
	struct phd_perf_fields fields;
};

struct phd_perf_event {
	struct perf_event_attr attr;
	char name[256];
	int entry; /* in the importer's list of events, or -1 */
};

/* One event on one CPU or thread */
struct phd_perf_id {
	uint64_t id;
	size_t event;
};

/* Zero it to start. */
struct phd_perf_header {
	PHD_LIST(struct phd_perf_event) events;
	PHD_LIST(struct phd_perf_id) ids; /* sorted */
	struct phd_perf_build_id *build_ids;
	char host[HOST_NAME_MAX + 1];
	uint64_t data_bytes;   /* UINT64_MAX if the records go on to the end of the input */
	bool unfinished;       /* the file lacks what perf writes as it ends */
	uint64_t written_nsec; /* on the wall clock, when the input was last written to */
};

void phd_perf_header_release(struct phd_perf_header *header);

/* Takes the input from its first byte to its first record. */
int phd_perf_header_read(struct phd_perf_header *header, struct phd_import *import);

/* Takes any record of perf's own. */
int phd_perf_header_take(struct phd_perf_header *header, struct phd_import *import,
			 struct phd_perf_record record);

/* NULL if no event has the id. */
const struct phd_perf_event *phd_perf_header_event(const struct phd_perf_header *header,
						   uint64_t id);

/* Gives the mapping the build id that the file lists for `path`, if any. */
void phd_perf_header_identify(const struct phd_perf_header *header, const char *path,
			      struct phd_mapping *mapping);
