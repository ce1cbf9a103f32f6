/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the targets have done since the daemon started, summed by rule. The sums outlast the
 * targets, so that they never fall. */
#pragma once

#include "daemon/targets/manager.h"

struct class_totals {
	uint64_t targets; /* now; set by statistics_refresh() */
	uint64_t time_nsec, transitions;
};

struct rule_totals {
	char rule[RULE_NAME_MAX]; /* empty for what was attached by hand */
	uint64_t samples, lost, new_phases;
	struct phd_usage usage;
	uint64_t memory_known_nsec,
		memory_wait_nsec; /* CPU time with a memory_share, and that share */
	struct class_totals classes[PHD_CLASS_COUNT];
	struct phase_totals phases; /* none for what was attached by hand */
	struct rule_totals *next;
};

/* Zero it and set `manager` to start. */
struct statistics {
	struct manager *manager;
	struct rule_totals *rules;
};

/* An observer. Its userdata is the statistics. */
void statistics_on_target_event(void *userdata, struct target *target,
				const struct target_event *event);
void statistics_release(struct statistics *statistics);

/* Adds what the target has done since it was last counted. Call it before the target changes rules.
 */
void statistics_count(struct statistics *statistics, struct target *target);

/* Brings the totals up to now: one for each rule, and one for no rule. Returns 0 or -ENOMEM. */
int statistics_refresh(struct statistics *statistics);
