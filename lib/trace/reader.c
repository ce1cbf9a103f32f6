/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/reader.h"

#include <errno.h>

int phd_trace_read(int fd, const struct phd_settings *settings,
		   const struct phd_reader_listener *listener, struct phd_error *error)
{
	return phd_error_set(error, -EBADMSG, "not a trace in a known format");
}
