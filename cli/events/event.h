/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happens to a process, whether a tracker in this program found it or the daemon sent it. */
#pragma once

#include "cli/common/json.h"
#include "cli/common/table.h"
#include "phase/event.h"

enum event_kind {
	EVENT_TRANSITION,
	EVENT_MERGE,
	EVENT_CLASS,

	/* Only from a tracker or a sampler in this program */
	EVENT_POINT,
	EVENT_EXTENT,
	EVENT_NOTE,

	/* Only from the daemon */
	EVENT_TARGET, /* the state in which a target is found */
	EVENT_PAUSED,
	EVENT_RESUMED,
	EVENT_END,
	EVENT_DAEMON, /* it has started or stopped; there is no process */
};

/* It owns nothing that it points to. */
struct event {
	enum event_kind kind;
	uint32_t pid; /* 0 in a trace that has no processes */
	const char *name;
	uint64_t time_nsec; /* of a transition or a target, the onset; a merge and a note have none
			     */
	uint32_t phase;	    /* of a transition, a class, an extent or a target */
	enum phd_class class;
	const char *function;	/* that the phase mostly runs, or NULL */
	const char *phase_name; /* as in names.h, or NULL if too little is known yet */

	union {
		struct {
			const struct phd_transition *transition;
			struct json_object *unknown_details; /* from a later daemon, or NULL */
		};
		struct {
			uint32_t gone, kept;
		} merge;
		struct {
			const char *series;
			double value;
		} point;
		struct phd_extent extent;
		struct {
			uint64_t sequence;
			bool paused;
		} target;
		const char *note;
		const char *reason; /* of an end */
		bool daemon_started;
	};
};

struct event event_of_transition(uint32_t pid, const char *name,
				 const struct phd_transition *transition);
struct event event_of_tracker(const struct phd_event *found, const char *name);

/* The value of the key `event` */
const char *event_kind_name(enum event_kind kind);
struct json_object *event_json(const struct event *event);

/* In the rate's usual unit, or "-" for NAN. Returns `text`. */
char *format_rate(const char *name, double value, char text[DURATION_TEXT_MAX]);

/* Adds those of `more` that `rates` lacks, each after its predecessor, as far as they fit. */
void rates_add_missing(struct phd_rates *rates, const struct phd_rates *more);

/* NAN if it was not measured. */
double rates_find(const struct phd_rates *rates, const char *name);
