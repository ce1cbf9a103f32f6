/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stddef.h>

/* Room for `length` bytes once escaped. */
#define PHD_ESCAPED_SIZE(length) (4 * (length) + 1)

/* Makes any bytes safe for a terminal, a log, JSON and D-Bus: what is not printable UTF-8 becomes
 * \xNN. Cuts between characters to fit `size`, and returns `text`. Escaping twice changes nothing.
 */
char *phd_text_escape(char *text, size_t size, const char *raw);
