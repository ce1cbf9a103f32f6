/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/top/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/list.h"
#include "cli/common/message.h"

enum {
	/* Phases whose ids differ by this much share a bucket. */
	BUCKETS = 64
};

void timeline_release(struct timeline *timeline)
{
	free(timeline->visits);
}

void timeline_add(struct timeline *timeline, double onset_sec, int64_t phase)
{
	if (timeline->count == TIMELINE_VISITS_MAX) {
		timeline->count /= 2;
		memcpy(timeline->visits, timeline->visits + timeline->count,
		       timeline->count * sizeof(struct visit));
	}

	/* An onset is an estimate, and may come before the time at which a resume was seen. */
	if (timeline->count)
		onset_sec = MAX(onset_sec, timeline->visits[timeline->count - 1].onset_sec);
	need_ok(PHD_APPEND(timeline->visits, timeline->count, onset_sec, phase));
}

void timeline_prepend(struct timeline *timeline, const struct timeline *earlier)
{
	struct timeline joined = { 0 };
	size_t end = earlier->count;

	while (end && timeline->count &&
	       earlier->visits[end - 1].onset_sec >= timeline->visits[0].onset_sec)
		end--;
	for (size_t i = end - MIN(end, TIMELINE_VISITS_MAX - timeline->count); i < end; i++)
		timeline_add(&joined, earlier->visits[i].onset_sec, earlier->visits[i].phase);
	for (size_t i = 0; i < timeline->count; i++)
		timeline_add(&joined, timeline->visits[i].onset_sec, timeline->visits[i].phase);
	timeline_release(timeline);
	*timeline = joined;
}

void timeline_merge(struct timeline *timeline, int64_t gone, int64_t kept)
{
	for (size_t i = 0; i < timeline->count; i++)
		if (timeline->visits[i].phase == gone)
			timeline->visits[i].phase = kept;
}

/* The visit that holds that moment, or the first. */
static size_t find(const struct timeline *timeline, double time_sec)
{
	size_t low = 0, high = timeline->count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (timeline->visits[middle].onset_sec <= time_sec)
			low = middle;
		else
			high = middle;
	}
	return low;
}

int64_t timeline_phase_during(const struct timeline *timeline, double start_sec, double end_sec)
{
	double buckets_sec[BUCKETS] = { 0 }, most_sec = 0;
	const struct visit *visits = timeline->visits;
	int64_t phase = TIMELINE_UNSEEN;

	for (size_t i = find(timeline, start_sec);
	     i < timeline->count && visits[i].onset_sec < end_sec; i++) {
		double left_sec = i + 1 < timeline->count ? visits[i + 1].onset_sec : end_sec;
		double *bucket_sec = &buckets_sec[(uint64_t)visits[i].phase % BUCKETS];

		*bucket_sec += MIN(left_sec, end_sec) - MAX(visits[i].onset_sec, start_sec);
		if (*bucket_sec > most_sec) {
			most_sec = *bucket_sec;
			phase = visits[i].phase;
		}
	}
	return phase;
}
