/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times on the wall clock, in microseconds since 1970, as people write and read them. */
#pragma once

#include <stdint.h>

enum {
	TIMESTAMP_TEXT_MAX = 48
};

/* Takes the forms of systemd.time(7), in the local zone. Returns 0 or -EINVAL. */
int timestamp_parse(const char *text, int64_t now_usec, int64_t *ret_usec);

/* "2027-01-02 03:12:04.113". Returns `text`. */
char *timestamp_format(int64_t usec, char text[TIMESTAMP_TEXT_MAX]);

/* "03:12:04" today, and otherwise "Jan 02 03:12". Returns `text`. */
char *timestamp_format_briefly(uint64_t usec, char text[TIMESTAMP_TEXT_MAX]);
