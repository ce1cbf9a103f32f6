/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two passes over the output of `perf script` share. The importer of perf.data uses
 * the events, the tasks and the sample. */
#pragma once

#include "trace/event-list.h"
#include "trace/perf-script/line.h"
#include "trace/perf-script/tasks.h"

struct phd_script_line_counts {
	uint64_t alone, in_group;
	uint64_t group; /* the event that leads it */
	bool addresses; /* on its own lines, as opposed to in call chains */
};

struct phd_script {
	struct phd_import *import;
	struct phd_line first;
	unsigned int fields; /* of the first sample */
	struct phd_event_list events;
	struct phd_script_tasks tasks;

	struct phd_script_line_counts lines_of[PHD_EVENT_LIST_MAX];
	uint64_t clock_samples, idle_samples;
	const struct phd_event_entry *leader;
	bool leader_is_timer;

	/* The last line that was not a group's member. Its spans are stale. */
	struct phd_script_line last;
	int last_entry;
	uint64_t last_frame_line;
	bool in_chain;

	/* A sample waits for its group's counts and its call chain. */
	struct phd_task_sample sample;
	bool waiting, has_address, wants_frame, wants_file;
};

static inline bool phd_script_joins_group(struct phd_script *script,
					  const struct phd_script_line *line, int entry)
{
	if (script->fields & line->fields & PHD_SCRIPT_TIME && line->fields & PHD_SCRIPT_PERIOD &&
	    script->last.fields && entry != script->last_entry && line->tid == script->last.tid &&
	    line->time_nsec == script->last.time_nsec && line->address == script->last.address)
		return true;

	script->last = *line;
	script->last_entry = entry;
	return false;
}

static inline bool phd_script_parse_sample(const struct phd_script *script, struct phd_span text,
					   struct phd_script_line *line)
{
	if (*text.at == '\t' || !phd_script_line_parse(text, script->fields, line))
		return false;
	if (!(line->fields & (PHD_SCRIPT_TIME | PHD_SCRIPT_ADDRESS)) && phd_script_is_detail(text))
		return false;
	return line->fields & PHD_SCRIPT_SIDE_BAND ||
	       !(script->fields & ~line->fields & PHD_SCRIPT_EVENT);
}

/* A START lists the counters, so the events must be known before the first sample is handed on.
 * What is wrong with a line is left for the second pass to report. */
int phd_script_scan_events(struct phd_script *script, const struct phd_line *first);

/* Sets `leader` and the source's counters, from `events` and `lines_of`. */
void phd_script_choose_events(struct phd_script *script);

/* Sets the error, and returns -ENODATA. */
int phd_script_explain_no_samples(const struct phd_script *script);
