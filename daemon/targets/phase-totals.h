/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time and the visits of one rule's phases, in bounded memory. */
#pragma once

#include "base/list.h"
#include "phase/event.h"

enum {
	PHASE_TOTALS_MAX = 256,
	MAIN_PHASES_MAX = 10,
};

struct phase_key {
	char set[PHD_SET_NAME_SIZE];
	uint32_t id;
};

struct phase_total {
	struct phase_key key;
	enum phd_class class;
	bool live; /* a target has its set */
	uint64_t time_nsec, visits;
	uint64_t reported_nsec, reported_visits;
};

/* Zero it to start, and free the items to end. */
struct phase_totals {
	struct phase_total *items;
	size_t count;
};

/* Finds or adds the phase. When there is no room, it replaces the one that would be reported last.
 * NULL when out of memory. */
struct phase_total *phase_totals_get(struct phase_totals *totals, const struct phase_key *key);

void phase_totals_merge(struct phase_totals *totals, const struct phase_key *gone, uint32_t kept);

/* Marks the phases of a set as live; with NULL, none are. */
void phase_totals_mark_live(struct phase_totals *totals, const char *set);

/* Puts the main phases first, notes that they have been reported, and returns their number. */
size_t phase_totals_report(struct phase_totals *totals);
