/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a tracker reports of its process. */
#pragma once

#include <sched.h>

#include "detect/detector.h"
#include "phase/class.h"
#include "phase/forecast.h"
#include "phase/shares.h"

enum {
	PHD_SET_NAME_SIZE = 17
};

struct phd_transition {
	uint64_t sequence; /* from 1 */
	uint64_t onset_nsec, detected_nsec;
	uint32_t from, to;
	enum phd_class class;
	const char *wait; /* of a blocked phase, or NULL */
	double confidence;
	const char *detectors[3]; /* those that saw it, then NULL */
	bool first;		  /* `to` was never visited before */
	bool trained, novel;	  /* there is a model, and `to` is work that it does not know */
	char phase_set[PHD_SET_NAME_SIZE]; /* the set of ids that `to` is from, or "" */
	uint64_t last_length_nsec;
	struct phd_prediction prediction;

	/* Since the onset */
	struct phd_rates rates;
	cpu_set_t cpus;
	struct phd_shares processes, threads;
};

enum phd_event_kind {
	PHD_EVENT_TRANSITION,
	PHD_EVENT_MERGE,
	PHD_EVENT_CLASS, /* the class changed within a phase */
	PHD_EVENT_POINT,
	PHD_EVENT_EXTENT,
};

struct phd_event {
	enum phd_event_kind kind;
	uint32_t pid;
	union {
		const struct phd_transition *transition;
		struct {
			uint32_t gone, kept;
		} merge;
		struct {
			uint64_t time_nsec;
			uint32_t phase;
			enum phd_class class;
		} class;
		const struct phd_point *point;
		struct {
			const struct phd_extent *bounds;
			uint32_t phase; /* 0 if min-phase kept it from being announced */
		} extent;
	};
};

/* Takes printable text on why a model fits a process less well than it might. */
typedef void phd_warning_taker(void *userdata, uint32_t pid, const char *text);

struct phd_event_sink {
	void (*take)(void *userdata, const struct phd_event *event);
	void *userdata;
	phd_warning_taker *warning; /* may be NULL */
};
