/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tracker for each process in a stream of records. */
#pragma once

#include "phase/tracker.h"

struct phd_analysis;

struct phd_analysis_listener {
	struct phd_event_sink events;
	/* Called for each END, just before the tracker is freed, with the sink's userdata. */
	void (*ended)(void *userdata, const struct phd_tracker *tracker);
};

/* The settings that were given override those in each START record. Returns 0 or -ENOMEM. */
int phd_analysis_new(const struct phd_settings *settings,
		     const struct phd_analysis_listener *listener, struct phd_analysis **ret);
void phd_analysis_free(struct phd_analysis *analysis);
PHD_DEFINE_AUTO(struct phd_analysis *, phd_analysis_free)

/* Before the first record: every tracker gets this model, which must outlast the analysis, in place
 * of its detectors. Either may be NULL. */
void phd_analysis_use_model(struct phd_analysis *analysis, const struct phd_trained_model *model,
			    phd_warning_taker *warning);

/* After the last record: fails if there is a model, and no process has run its program. */
int phd_analysis_check_model(const struct phd_analysis *analysis, struct phd_error *error);

int phd_analysis_feed(struct phd_analysis *analysis, const struct phd_record *record,
		      struct phd_error *error);

/* As phd_tracker_set_tally(), for a process that has started and not ended. */
void phd_analysis_set_tally(struct phd_analysis *analysis, uint32_t pid,
			    struct phd_visit_tally *tally);

/* The tracker of a process that has started and not ended, or NULL. */
const struct phd_tracker *phd_analysis_tracker(struct phd_analysis *analysis, uint32_t pid);
