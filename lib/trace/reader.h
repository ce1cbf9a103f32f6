/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a trace in any supported format, from a file or a pipe, in one pass. */
#pragma once

#include "base/record.h"

enum phd_notice {
	PHD_NOTICE_FORMAT,  /* the format's name, once */
	PHD_NOTICE_IGNORED, /* an event or column that is not used, once each */
	PHD_NOTICE_WARNING, /* the result is incomplete: a recording was cut short, say */
};

struct phd_reader_listener {
	struct phd_record_sink records;
	/* `text` is printable. It shares the sink's userdata. */
	void (*notice)(void *userdata, enum phd_notice notice, const char *text);
};

/* Hands over every record in `fd`, an END for each START included. A message gives the line and the
 * cause, but not the file's name. */
int phd_trace_read(int fd, const struct phd_settings *settings,
		   const struct phd_reader_listener *listener, struct phd_error *error);
