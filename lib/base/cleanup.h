/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Calls `release` on the variable when it goes out of scope. PHD_DEFINE_AUTO() makes a release
 * function usable this way. */
#define PHD_AUTO(release) __attribute__((cleanup(release##_at)))

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define PHD_DEFINE_AUTO(type, release)                  \
	static inline void release##_at(type *variable) \
	{                                               \
		if (*variable)                          \
			release(*variable);             \
	}

/* NOLINTEND(bugprone-macro-parentheses) */

/* Moves a pointer or a descriptor out of a PHD_AUTO variable. */
#define PHD_TAKE(pointer)                              \
	({                                             \
		__typeof__(pointer) taken = (pointer); \
		(pointer) = NULL;                      \
		taken;                                 \
	})

#define PHD_TAKE_FD(fd)           \
	({                        \
		int taken = (fd); \
		(fd) = -1;        \
		taken;            \
	})

PHD_DEFINE_AUTO(DIR *, closedir)
PHD_DEFINE_AUTO(FILE *, fclose)

static inline void free_at(void *variable)
{
	free(*(void **)variable);
}

static inline void close_at(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
