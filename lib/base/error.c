/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void phd_error_format(struct phd_error *error, int code, const char *format, ...)
{
	char raw[sizeof(error->message)];
	va_list arguments;

	if (!error)
		return;

	errno = -code;
	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	phd_text_escape(error->message, sizeof(error->message), raw);
}
