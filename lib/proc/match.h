/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses processes by what they are, as opposed to by PID. */
#pragma once

#include <limits.h>

#include "proc/process.h"

enum {
	PHD_PATTERN_MAX = 256
};

/* Plain data. A process must fit every part that is not empty; the texts are shell patterns. */
struct phd_match {
	bool user_units; /* `unit` is one of a user's service manager */
	char unit[PHD_PATTERN_MAX];
	char cgroup[PHD_PATTERN_MAX];
	char executable[PHD_PATTERN_MAX];
	char command[PHD_PATTERN_MAX];
	uid_t user;
};

void phd_match_init(struct phd_match *match, bool user_units);

/* `key` is unit, cgroup, executable, command or user. Returns 0, -ENOKEY for any other key, or
 * -EINVAL. */
int phd_match_set(struct phd_match *match, const char *key, const char *value,
		  struct phd_error *error);

bool phd_match_is_empty(const struct phd_match *match);

/* Whether it names one service, and so cannot choose the processes of several users' work. */
bool phd_match_is_one_service(const struct phd_match *match);

bool phd_match_equal(const struct phd_match *a, const struct phd_match *b);

/* What a PID stands for, read from /proc only as far as the matches ask, and only once. */
struct phd_identity {
	pid_t pid;
	unsigned int known;
	char cgroup[PATH_MAX], executable[PATH_MAX], command[PHD_NAME_MAX];
	uid_t user;
};

void phd_identity_init(struct phd_identity *identity, pid_t pid);

/* A PID can pass to another process at any time, so test again once the process is open. */
bool phd_match_test(const struct phd_match *match, struct phd_identity *identity);
