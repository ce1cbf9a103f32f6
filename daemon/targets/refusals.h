/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that a rule matches, but has not been able to take. */
#pragma once

#include <uthash.h>

#include "base/text.h"
#include "daemon/config/config.h"

struct refusal {
	pid_t pid;
	uint64_t start_nsec;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];
	char rule[RULE_NAME_MAX];
	UT_hash_handle hh;
	char reason[];
};

/* Zero it to start. */
struct refusals {
	struct refusal *by_pid;
	unsigned int living; /* when those that had exited were last dropped */
};

/* Does nothing if the process has gone, or without memory. */
void refusals_add(struct refusals *refusals, pid_t pid, const char *rule, const char *reason);

/* NULL if there is none. The process may have exited. */
struct refusal *refusals_find(const struct refusals *refusals, pid_t pid);

void refusals_remove(struct refusals *refusals, pid_t pid);
void refusals_drop_exited(struct refusals *refusals);
void refusals_clear(struct refusals *refusals);
