/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints events, as JSON Lines or for people. */
#pragma once

#include <stdio.h>

#include "cli/common/options.h"
#include "cli/events/event.h"

struct printer {
	FILE *stream;
	bool json;
	bool live; /* someone is waiting for each line */
	bool verbose;

	/* Times are those of the day, unless they count from a start. */
	bool has_start;
	uint64_t start_nsec;
	bool one_target; /* so lines need not name it */
};

/* As --json and --verbose ask. */
struct printer printer_of_options(const struct options *options, FILE *stream, bool live);

/* Takes each record of a run or a trace, whose times then count from its first. The rows of a
 * table belong to no process, and keep their own times. */
void printer_take_record(struct printer *printer, const struct phd_record *record);

/* The first column of a line. Returns what fprintf() does. */
int print_time(const struct printer *printer, uint64_t time_nsec);

void print_event(const struct printer *printer, const struct event *event);

/* The text for the event `attached`. `events` and `notes` are as strings_join() takes them. */
void print_attached(FILE *stream, uint32_t pid, const char *name, const char *const *events,
		    const char *const *notes);

/* Ends an event: prints and frees `object` unless it is NULL, and flushes a live printer. */
void print_finish(const struct printer *printer, struct json_object *object);

/* To the microsecond, so that text agrees with JSON and with D-Bus. */
double seconds_of(uint64_t nsec);
