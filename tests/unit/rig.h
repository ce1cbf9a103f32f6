/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeds seeded synthetic samples to a tracker and keeps its events. A failure fails the test.
 *
 *	PHD_AUTO(rig_free) struct rig *rig = rig_new("detector=chunks factor=3");
 *
 *	rig_start(rig);
 *	rig_run(rig, &(struct job){ .base = 0x1000, .addresses = 20 }, 500);
 *	rig_end(rig);
 *	ck_assert_str_eq(rig_phases(rig), "1");
 */
#pragma once

#include "base/units.h"
#include "phase/tracker.h"

enum {
	RIG_PID = 42,
	RIG_STRIDE = 8
};
#define RIG_START_NSEC (100 * PHD_SEC)

/* Steady behaviour. */
struct job {
	uint64_t base;		/* the first of its addresses, which are RIG_STRIDE bytes apart */
	unsigned int addresses; /* all equally likely; 0 counts as 1 */
	double kernel_share;
	double counts[PHD_COUNTERS_MAX]; /* the means for a sample; NAN is a gap */
	double noise;			 /* their standard deviation, as a share of the mean */
};

struct rig {
	/* The test may change these before rig_start(). */
	struct phd_settings settings;
	struct phd_source source;	     /* at first: addresses, kernel, timed and ticks */
	const struct phd_method_ops *method; /* replaces the one that the settings name */

	/* And these at any time. */
	uint64_t seed;
	uint64_t period_nsec; /* 1 ms at first */
	uint64_t now_nsec;

	struct phd_tracker *tracker;

	/* What the tracker has told */
	struct phd_transition *transitions;
	struct phd_point *points;
	struct phd_extent *extents; /* with the phase's id for a label */
	struct phd_event *merges, *classes;
	size_t transition_count, point_count, extent_count, merge_count, class_count;

	char *text;
};

/* `assignments` are NAME=VALUE settings with spaces between them. */
struct rig *rig_new(const char *assignments);
void rig_free(struct rig *rig);
PHD_DEFINE_AUTO(struct rig *, rig_free)

/* Adds counters to the source. `events` has spaces between them. */
void rig_count(struct rig *rig, const char *events);

/* The first returns what creating the tracker does, for tests of refusals. */
int rig_try_start(struct rig *rig, struct phd_error *error);
void rig_start(struct rig *rig);

/* Evenly spread from 0 up to 1, and normal with a deviation of 1. */
double rig_uniform(struct rig *rig);
double rig_normal(struct rig *rig);

/* Moves the clock on by one period and returns a sample of the job, without feeding it. */
struct phd_record rig_sample(struct rig *rig, const struct job *job);

void rig_feed(struct rig *rig, struct phd_record record);
void rig_run(struct rig *rig, const struct job *job, size_t samples);

/* Nothing runs for this long. If the source has ticks, one comes after each idle-after. */
void rig_sleep(struct rig *rig, uint64_t length_nsec);

void rig_end(struct rig *rig);

/* The phases entered so far, such as "1 2 0 1". Valid until the next call. */
const char *rig_phases(struct rig *rig);
