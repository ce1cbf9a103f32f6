/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#define PHD_PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))

/* One printable line that names the thing, the cause and, after a semicolon, the fix. A function
 * that takes a phd_error fills it whenever it fails, unless it is NULL. */
struct phd_error {
	char message[512];
};

/* Fills `error` and returns `code`, a negative errno, which %m in the format names. The arguments
 * may include error->message itself. */
#define phd_error_set(error, code, ...)                           \
	({                                                        \
		int error_code = (code);                          \
		phd_error_format(error, error_code, __VA_ARGS__); \
		error_code;                                       \
	})

PHD_PRINTF(3) void phd_error_format(struct phd_error *error, int code, const char *format, ...);
