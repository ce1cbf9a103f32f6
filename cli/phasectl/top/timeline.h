/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest visits of one target to its phases. Times are seconds on the monotonic clock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	/* These two stand where a phase id would. */
	TIMELINE_UNSEEN = -1,
	TIMELINE_PAUSED = -2,

	TIMELINE_VISITS_MAX = 2048,
};

struct visit {
	double onset_sec;
	int64_t phase;
};

/* Zero it to start. */
struct timeline {
	struct visit *visits; /* the oldest first */
	size_t count;
};

void timeline_release(struct timeline *timeline);

/* When it is full, the older half is forgotten. */
void timeline_add(struct timeline *timeline, double onset_sec, int64_t phase);

/* Puts those visits of `earlier` in front that began before its own first. */
void timeline_prepend(struct timeline *timeline, const struct timeline *earlier);

void timeline_merge(struct timeline *timeline, int64_t gone, int64_t kept);

/* The phase that took most of that span. */
int64_t timeline_phase_during(const struct timeline *timeline, double start_sec, double end_sec);
