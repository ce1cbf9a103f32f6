/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's visits to its phases, and how often each phase led to each other, in bounded memory.
 * When there are too many visits, the short ones to one phase within one step of a grid of time
 * become one entry. So every phase still shows wherever it ran, however briefly. */
#pragma once

#include "base/list.h"
#include "cli/common/json.h"

enum {
	VISIT_LOG_ENTRIES_MAX = 8192,
	/* Leaves a step of the grid room for every phase */
	VISIT_LOG_ENTRIES_MIN = 4 * PHD_PHASES_MAX,
};

struct visit_entry {
	uint32_t phase; /* after any merges */
	uint64_t visits, time_nsec;
	uint64_t onset_nsec, end_nsec; /* of the first visit, and of the last */

	/* The transition into the first visit, as it was announced */
	uint64_t sequence, detected_nsec;
	uint32_t from, to;
	enum phd_class class;
	float confidence;
	const char *detectors[2];
};

struct phase_link {
	uint32_t from, to;
	uint64_t count;
};

/* Zero it, and set the onset of `current`. */
struct visit_log {
	struct visit_entry current;
	unsigned int shift; /* the grid's step is 2^shift ns */

	PHD_LIST(struct visit_entry) entries;
	PHD_LIST(struct phase_link) links;
	size_t fold_at; /* the count at which equal links are next added up */
};

void visit_log_release(struct visit_log *log);

/* In both, `table` tells which phases the tracker still knows. The others count as one. */
void visit_log_add(struct visit_log *log, const struct phd_transition *transition,
		   const struct phd_table *table);
void visit_log_finish(struct visit_log *log, uint64_t end_nsec, const struct phd_table *table);

/* The steps of those two, for visits that are not from a tracker. `table` may then be NULL. */
void visit_log_put(struct visit_log *log, const struct visit_entry *entry,
		   const struct phd_table *table);
void visit_log_link(struct visit_log *log, uint32_t from, uint32_t to,
		    const struct phd_table *table);
void visit_log_fold_links(struct visit_log *log, const struct phd_table *table);

void visit_log_merge(struct visit_log *log, uint32_t gone, uint32_t kept);

/* Downsamples a finished log, to no fewer than VISIT_LOG_ENTRIES_MIN. */
void visit_log_downsample(struct visit_log *log, size_t limit);

/* Sets `visits`, `links` and `words` in `object`; data.js names their columns. */
void visit_log_describe(const struct visit_log *log, struct json_object *object);
