/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells people how a watch samples, and where that falls short of what was asked. */
#pragma once

#include "source/watch.h"

enum {
	PHD_NOTES_MAX = PHD_COUNTERS_MAX + 8
};

/* Each is a printable line. */
struct phd_notes {
	unsigned int count;
	struct phd_error lines[PHD_NOTES_MAX];
};

/* The notes that hold for any process sampled by this plan. */
void phd_notes_of_plan(const struct phd_plan *plan, struct phd_notes *ret);
void phd_notes_of_watch(const struct phd_watch_status *status, struct phd_notes *ret);

const char *phd_plan_backend_name(const struct phd_plan *plan);

/* The events that are being counted, the leader first, then NULL. */
void phd_plan_event_names(const struct phd_plan *plan, const char *names[PHD_COUNTERS_MAX + 2]);
