/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the phases of one process: runs its detectors over a ring of samples, tells idleness from
 * work, and makes one stream of events out of what they find. It does no I/O and reads no clock. */
#pragma once

#include "base/cleanup.h"
#include "model/binding.h"
#include "phase/history.h"
#include "phase/method.h"
#include "phase/phase-set.h"
#include "record/code-map.h"

struct phd_tracker;

/* Copies the settings and what `start`, a START record, points to. */
int phd_tracker_new(const struct phd_record *start, const struct phd_settings *settings,
		    const struct phd_event_sink *sink, struct phd_tracker **ret,
		    struct phd_error *error);

/* The same, with these detectors in place of those that the settings name. */
int phd_tracker_new_with(const struct phd_method_ops *method, const struct phd_record *start,
			 const struct phd_settings *settings, const struct phd_event_sink *sink,
			 struct phd_tracker **ret, struct phd_error *error);

/* The same, with a model in their place unless it is NULL. The model must outlast the tracker. */
int phd_tracker_new_trained(const struct phd_trained_model *model, const struct phd_record *start,
			    const struct phd_settings *settings, const struct phd_event_sink *sink,
			    struct phd_tracker **ret, struct phd_error *error);

void phd_tracker_free(struct phd_tracker *tracker);
PHD_DEFINE_AUTO(struct phd_tracker *, phd_tracker_free)

/* Takes any record after the START. -ENOEXEC refuses another build than the model's; only after
 * that failure may the tracker be fed on, and it then treats the process as any other program. */
int phd_tracker_feed(struct phd_tracker *tracker, const struct phd_record *record,
		     struct phd_error *error);

/* Goes on without the model, with the detectors that the settings name. */
int phd_tracker_drop_model(struct phd_tracker *tracker, struct phd_error *error);

/* Where a tracker gets the set of phases that it starts from, and adds to. */
struct phd_set_source {
	const struct phd_build *kernel;

	/* Called when the process first works, and again when it may have become another program
	 * or build. Returns the set, or NULL for no change. `*run` is as in site-map.h. */
	struct phd_phase_set *(*choose)(void *userdata, uint64_t *run);

	/* Follows a change. The tracker has given all to any other set, and no longer uses it. */
	void (*joined)(void *userdata, struct phd_phase_set *set);

	/* It has news: call phd_tracker_give() soon, but not from here. */
	void (*learnt)(void *userdata);
	void *userdata;
};

/* Whether its detectors can start from what others have learnt. */
bool phd_tracker_can_share(const struct phd_tracker *tracker);

/* Call it at most once, if it can. Both return 0 or -ENOMEM. The second may emit merges. */
int phd_tracker_share(struct phd_tracker *tracker, const struct phd_set_source *source);
int phd_tracker_give(struct phd_tracker *tracker);

/* Whether it has learnt enough, since it last gave, that its set should have that. */
bool phd_tracker_has_news(const struct phd_tracker *tracker);

/* Has choose() called before its next work, as when a group has other members. If its work may by
 * now be another user's, its present set gets nothing more until then. */
void phd_tracker_choose_again(struct phd_tracker *tracker, bool other_user);

/* Names its ids while it has no set, for its transitions to carry. A model's go by its checksum. */
void phd_tracker_name_set(struct phd_tracker *tracker, uint64_t name);

/* Takes settings that differ only in those marked `live`. */
void phd_tracker_configure(struct phd_tracker *tracker, const struct phd_settings *settings);

/* From now on it keeps `tally` up to date, unless that is NULL. */
void phd_tracker_set_tally(struct phd_tracker *tracker, struct phd_visit_tally *tally);

/* Refuses settings that clash or cost too much, and a detector that needs the whole series. */
int phd_tracker_check_live(const struct phd_settings *settings, struct phd_error *error);

/* Refuses settings that clash with a model. */
int phd_tracker_check_trained(const struct phd_settings *settings, struct phd_error *error);

/* The age of the phase, or 0 if it is idle or barely known, or a change may be under way. */
uint64_t phd_tracker_steady_nsec(const struct phd_tracker *tracker);

const struct phd_settings *phd_tracker_settings(const struct phd_tracker *tracker);
const struct phd_history *phd_tracker_history(const struct phd_tracker *tracker);
const struct phd_binding *phd_tracker_binding(const struct phd_tracker *tracker);
const struct phd_code_map *phd_tracker_code_map(const struct phd_tracker *tracker);

/* The program that does most of a phase's work */
struct phd_phase_program {
	char name[PHD_NAME_MAX]; /* printable; empty if it is not known */
	bool other;		 /* than the one after which the group is named */
};

/* That of the phase at `index` of the table. */
void phd_tracker_program(const struct phd_tracker *tracker, unsigned int index,
			 struct phd_phase_program *ret);

/* The process's name, as printable text. */
const char *phd_tracker_name(const struct phd_tracker *tracker);
