/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints what trackers find, with names for the phases. Reading a large program's symbols takes
 * longer than a ring of samples lasts, so in a live run all of this happens, in order, on a thread
 * of its own. */
#pragma once

#include "cli/events/summary.h"

struct event_printer;

/* `live` says that the processes run here and now. */
struct event_printer *event_printer_new(const struct printer *printer, bool live);

/* Prints what is still queued. */
void event_printer_free(struct event_printer *queue);

/* Takes each record of each process. The `tracker` is NULL while the process has none. */
void event_printer_add_record(struct event_printer *queue, const struct phd_tracker *tracker,
			      const struct phd_record *record);

void event_printer_add_event(struct event_printer *queue, const struct phd_tracker *tracker,
			     const struct phd_event *event);
void event_printer_add_note(struct event_printer *queue, uint32_t pid, const char *text);

/* Prints the summary of a process that has ended. */
void event_printer_add_end(struct event_printer *queue, const struct phd_tracker *tracker);
