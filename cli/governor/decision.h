/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints what the governor decides, as JSON Lines or for people. */
#pragma once

#include "base/units.h"
#include "cli/events/print.h"
#include "cli/governor/slowdown-model.h"

/* How often a memory-bound phase's rates are read again */
#define REVIEW_NSEC (300 * PHD_MSEC)

/* What was last decided for a process */
struct process_speed {
	uint32_t pid, phase;
	const char *name; /* only read while a decision is printed */
	enum phd_class class;
	struct slowdown_model model;
	double speed;
	const char *veto; /* why it keeps full speed whatever the model says, or NULL */
};

/* What was done to a policy. `action` and `reason` are words of phasectl-govern(1). */
struct policy_action {
	const char *action, *reason;
	unsigned int policy;
	const cpu_set_t *cpus;
	const char *file, *value; /* `value` is NULL if nothing was written or read */
};

/* What a replayed process would have lost */
struct outcome {
	uint32_t pid;
	const char *name;
	uint64_t duration_nsec, lowered_nsec;
	double slowdown;
};

/* The word of phasectl-govern(1) for why it has this speed. */
const char *speed_reason(const struct process_speed *process);

void print_speed(const struct printer *printer, const struct process_speed *process,
		 uint64_t time_nsec);
void print_action(const struct printer *printer, const struct policy_action *action,
		  uint64_t time_nsec);
void print_outcome(const struct printer *printer, const struct outcome *outcome);
