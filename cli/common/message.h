/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages to the person at the shell: one printable line each, on stderr. */
#pragma once

#include "base/error.h"

enum {
	EXIT_USAGE = 2
};

/* Each program defines it. */
extern const char program_name[];

PHD_PRINTF(1) void say(const char *format, ...);

/* Both print the message and give the exit status. */
#define fail(...) (say(__VA_ARGS__), EXIT_FAILURE)
#define fail_usage(...) (say(__VA_ARGS__), EXIT_USAGE)

__attribute__((noreturn)) void exit_out_of_memory(void);

/* For allocations that the program cannot do without: exits if `pointer` is NULL. */
__attribute__((returns_nonnull)) void *need(void *pointer);

/* The same for a call that can only fail with -ENOMEM. */
#define need_ok(call) ((call) < 0 ? exit_out_of_memory() : (void)0)
