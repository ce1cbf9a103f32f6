/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of a tracker share. tracker.c takes the records, tracker-idle.c tells idleness
 * from work, and tracker-detectors.c makes visits out of what the detectors report. */
#pragma once

#include "base/text.h"
#include "model/site-map.h"
#include "phase/tracker.h"

struct phd_detector {
	const struct phd_detector_ops *ops; /* NULL if there is none */
	const char *name;
	struct phd_detector_context context;
	void *state;
};

/* One real change gives one transition, so a detector's finding may wait for the other's. */
enum phd_holding {
	PHD_HOLDING_NOTHING,
	PHD_HOLDING_RATES, /* while the code detector suspects a change */
	PHD_HOLDING_CODE,  /* while the rate detector is undecided */
};

struct phd_sharing {
	struct phd_set_source source;
	struct phd_site_map sites;
	bool must_choose;
	bool withholds;		     /* what it learns may be of another user than the set's */
	uint64_t last_label;	     /* before the range that its detectors use */
	uint64_t changes;	     /* the set's, when it last took or gave */
	uint64_t digest, given_nsec; /* of what it knew when it last gave, and when that was */
	uint64_t sequence;	     /* of the latest transition that it has checked for news */
};

struct phd_tracker {
	struct phd_sharing *sharing; /* or NULL */
	struct phd_settings settings;
	struct phd_source source;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];
	struct phd_code_map code_map;
	struct phd_ring ring;
	struct phd_history history;
	struct phd_detector code, rates;
	struct phd_binding binding; /* it has no model if the tracker has none */
	bool offline;
	int failure; /* of a callback, which cannot return it */

	uint64_t since_idle;   /* the first sample since the last idle gap */
	uint64_t gap_end_nsec; /* of the latest time that was not observed, or not sampled */
	uint64_t active_nsec;  /* of the latest WORK or BLOCKED record */
	uint64_t active_end;   /* the first sample after that */
	enum phd_wait wait;    /* in which it is blocked, if any */
	bool lost, ticked;     /* since the last sample */
	bool awake;	       /* the detectors are being fed */
	bool named;	       /* a running phase has been named since it woke */
	uint64_t code_label;
	uint64_t visit_first;

	enum phd_holding holding;
	struct phd_visit held;
	uint64_t held_at, held_nsec;
};

/* tracker-idle.c */

/* Nothing was sampled since the last sample, up to the `span_nsec` before `now_nsec`. */
void phd_tracker_check_gap(struct phd_tracker *tracker, uint64_t now_nsec, uint64_t span_nsec);

void phd_tracker_take_tick(struct phd_tracker *tracker, uint64_t now_nsec);
void phd_tracker_take_blocked(struct phd_tracker *tracker, const struct phd_record *record);
int phd_tracker_take_work(struct phd_tracker *tracker, uint64_t now_nsec, struct phd_error *error);

/* Starts feeding the detectors, if enough samples have come. One will do if it is `certain` that
 * they are not a sleeping process's timers. */
int phd_tracker_wake(struct phd_tracker *tracker, bool certain, struct phd_error *error);

/* tracker-detectors.c */

int phd_tracker_create_detectors(struct phd_tracker *tracker, const struct phd_method_ops *method,
				 struct phd_error *error);

/* Makes those that the settings name, in place of those that it has. They wake with the next
 * sample, and their phases are those of `set`, which may be NULL. */
int phd_tracker_restart_detectors(struct phd_tracker *tracker, struct phd_phase_set *set,
				  struct phd_error *error);
void phd_tracker_destroy_detectors(struct phd_tracker *tracker);

void phd_tracker_begin_visit(struct phd_tracker *tracker, const struct phd_visit *visit);

/* It is at work, and the detectors have had too few samples to say on what. */
void phd_tracker_assume_last_phase(struct phd_tracker *tracker);

/* The process has woken, and `onset` is the next sample to be observed. */
void phd_tracker_resume(struct phd_tracker *tracker, uint64_t onset);

int phd_tracker_observe(struct phd_tracker *tracker, uint64_t index, struct phd_error *error);

/* Whether a change may be under way, so that the full rate is needed. */
bool phd_tracker_suspects_change(const struct phd_tracker *tracker);

void phd_tracker_classify(struct phd_tracker *tracker);

/* tracker-sharing.c. Without `sharing`, they do nothing that needs it. */

/* Sets the sample's `code` from its `mapped_code`. */
void phd_tracker_locate(const struct phd_tracker *tracker, struct phd_sample *sample);

/* Call it before anything that may need an id. */
int phd_tracker_choose_set(struct phd_tracker *tracker, struct phd_error *error);

/* The first comes after the code map has taken a record, and the second after any record. Both
 * return 0 or -ENOMEM. */
int phd_tracker_follow_files(struct phd_tracker *tracker, enum phd_record_kind kind);
int phd_tracker_follow_set(struct phd_tracker *tracker, enum phd_record_kind kind);
