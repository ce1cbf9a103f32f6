/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

void say(const char *format, ...)
{
	char raw[1024], text[sizeof(raw)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	fflush(stdout);
	fprintf(stderr, "%s: %s\n", program_name, phd_text_escape(text, sizeof(text), raw));
	fflush(stderr);
}

void exit_out_of_memory(void)
{
	exit(fail("out of memory"));
}

void *need(void *pointer)
{
	if (!pointer)
		exit_out_of_memory();
	return pointer;
}
