/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A target whose class is memory now: the speed that it needs, and where it runs. */
#pragma once

#include "cli/governor/machine.h"
#include "cli/governor/members.h"

/* Sums over the phases in which instructions were counted */
struct progress {
	double instructions, cpu_seconds;
};

struct memory_target {
	struct process_speed decided;
	struct target *target;
	struct members *members;
	struct machine *machine;
	cpu_set_t domains; /* the indices of those that it ran in before the last check */

	uint64_t review_nsec; /* when its rates are next asked for */
	bool counted;	      /* its instructions are */
	bool lowered;	      /* at the last check */
	bool in_window;	      /* since `start`, neither that nor its phase has changed */
	struct progress start;

	struct memory_target *next;
};

/* It uses the target's subscriber's state. NULL if its threads cannot be seen. */
struct memory_target *memory_target_new(struct target *target, struct machine *machine);
void memory_target_free(struct memory_target *tracked);

/* Takes a new phase or class, and prints the speed that it needs. */
void memory_target_update(struct memory_target *tracked, const struct phase_update *update,
			  uint64_t now_nsec);

/* The same for a target that has no such object. */
void report_untracked_target(const struct governor_config *config, struct target *target,
			     const struct phase_update *update, uint64_t now_nsec);

/* Passes on what was measured of a phase, for any target. */
void merge_slowdown_checks(struct target *target, uint32_t gone, uint32_t kept);

/* Adds its threads' time to the domains' usage, and brings its speed up to date. */
void memory_target_check(struct memory_target *tracked, uint64_t now_nsec);
