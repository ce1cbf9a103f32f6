/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that an argument names; "-" is standard input. */
#pragma once

#include "cli/common/json.h"
#include "cli/common/strings.h"

struct phd_symbol_resolver;

struct input {
	const char *name; /* for messages */
	int fd;
	bool regular;	    /* as opposed to a pipe, whose writer may keep us waiting */
	bool in_time_order; /* no process may be put off, as in spool.h */
	const struct phd_symbol_resolver *resolver; /* for a trace of symbols; may be NULL */
};

/* Returns an exit status. Start with an `fd` of -1. */
int input_open(struct input *input, const char *path);
void input_close_at(struct input *input);

/* How a trace was read. Zero it to start. */
struct trace_info {
	char *format;
	struct strings counters, ignored, warnings;
};

/* Hands every record of a trace in any format to `sink`, and prints any warning. `info` may be
 * NULL. Returns an exit status. */
int input_read_trace(const struct input *input, const struct phd_settings *settings,
		     const struct phd_record_sink *sink, struct trace_info *info);

/* Hands `sink` the records of a native recording in a regular file, and of nothing else. It leaves
 * the file where it was, and any fault to the reading that follows. */
void input_preview_recording(const struct input *input, const struct phd_settings *settings,
			     const struct phd_record_sink *sink);

/* The event `source` */
struct json_object *trace_info_json(const struct trace_info *info);
void trace_info_release_at(struct trace_info *info);
