/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells idleness, blocked time and work apart. A live source says which it is. In an imported file,
 * the gaps between samples do. */
#include <sys/param.h>

#include "phase/tracker-private.h"

enum {
	/* Without ticks, a gap must also be this many sampling periods long to be idle. */
	IDLE_PERIODS = 10,
	/* A light load is recognised over two runs of this many samples. */
	LIGHT_SAMPLES = 16,
	/* With fewer than one sample in this many periods, it cannot be told from timers. */
	LIGHT_PERIODS = 200,
};

static const struct phd_sample *sample_back(const struct phd_tracker *tracker, uint64_t count)
{
	return phd_ring_at(&tracker->ring, tracker->ring.end - 1 - count);
}

/* When it was last known not to be idle. */
static uint64_t active_nsec(const struct phd_tracker *tracker)
{
	return MAX(tracker->ring.end ? sample_back(tracker, 0)->time_nsec : 0,
		   tracker->active_nsec);
}

/* From `onset_nsec` on, it is blocked in `wait`, or idle if that is none. */
static void stop(struct phd_tracker *tracker, enum phd_wait wait, uint64_t onset_nsec,
		 uint64_t now_nsec)
{
	bool running = tracker->awake || tracker->named;

	tracker->since_idle = tracker->ring.end;
	if ((!running && wait == tracker->wait) || tracker->offline)
		return;

	tracker->awake = false;
	tracker->history.now_nsec = MAX(tracker->history.now_nsec, now_nsec);
	phd_tracker_begin_visit(
		tracker, &(struct phd_visit){ .behaviour.wait = wait,
					      .onset_nsec = MAX(onset_nsec, tracker->gap_end_nsec),
					      .unobserved_nsec = tracker->history.unobserved_nsec,
					      .first = tracker->ring.end,
					      .confidence = 1,
					      .detectors = { "idle" } });
}

/* The longest gap that a light load would explain, or 0 if the latest samples show none. Among
 * samples at random times, one gap in twenty million is longer. */
static uint64_t light_gap_nsec(const struct phd_tracker *tracker)
{
	const struct phd_sample *last = sample_back(tracker, 0), *middle;
	uint64_t later_nsec, earlier_nsec, run_nsec;

	if (!tracker->source.addresses ||
	    tracker->ring.end - tracker->ring.first <= 2ULL * LIGHT_SAMPLES)
		return 0;

	middle = sample_back(tracker, LIGHT_SAMPLES);
	later_nsec = last->time_nsec - middle->time_nsec;
	earlier_nsec = middle->time_nsec - sample_back(tracker, 2ULL * LIGHT_SAMPLES)->time_nsec;
	if ((earlier_nsec + later_nsec) / (2ULL * LIGHT_SAMPLES * LIGHT_PERIODS) > last->span_nsec)
		return 0;

	/* Only the time between the samples' spans was spent waiting. */
	run_nsec = MIN(earlier_nsec, later_nsec);
	return 2 * (run_nsec - MIN(run_nsec, LIGHT_SAMPLES * last->span_nsec));
}

void phd_tracker_check_gap(struct phd_tracker *tracker, uint64_t now_nsec, uint64_t span_nsec)
{
	bool quiet = tracker->source.ticks ? tracker->ticked : !tracker->lost;
	uint64_t idle_nsec = MAX(tracker->settings.idle_after_nsec, span_nsec), from_nsec;

	if (!quiet || !tracker->source.timed || !tracker->ring.end)
		return;

	from_nsec = active_nsec(tracker);
	if (now_nsec <= from_nsec || now_nsec - from_nsec <= idle_nsec)
		return;
	if (!tracker->source.ticks)
		idle_nsec = MAX(MAX(idle_nsec, IDLE_PERIODS * sample_back(tracker, 0)->span_nsec),
				light_gap_nsec(tracker));
	if (now_nsec - from_nsec > idle_nsec)
		stop(tracker, PHD_WAIT_NONE, from_nsec, from_nsec + idle_nsec);
}

/* A light load's end is awaited for a while, and timers may give a few samples in that time. */
static uint64_t idle_onset_nsec(const struct phd_tracker *tracker)
{
	bool strays =
		tracker->active_nsec && tracker->ring.end < tracker->active_end + PHD_WAKE_SAMPLES;

	return strays ? tracker->active_nsec : active_nsec(tracker);
}

/* A tick comes too soon when a recording is replayed with a longer idle-after. The length of the
 * whole gap then decides. */
void phd_tracker_take_tick(struct phd_tracker *tracker, uint64_t now_nsec)
{
	tracker->ticked = true;
	if (now_nsec >= active_nsec(tracker) + tracker->settings.idle_after_nsec)
		stop(tracker, PHD_WAIT_NONE, idle_onset_nsec(tracker), now_nsec);
}

static void note_activity(struct phd_tracker *tracker, uint64_t now_nsec)
{
	phd_tracker_check_gap(tracker, now_nsec, 0);
	tracker->ticked = false;
	tracker->active_end = tracker->ring.end;
	tracker->active_nsec = MAX(tracker->history.now_nsec, now_nsec);
}

void phd_tracker_take_blocked(struct phd_tracker *tracker, const struct phd_record *record)
{
	uint64_t now_nsec = record->time_nsec;

	note_activity(tracker, now_nsec);
	stop(tracker, record->blocked.wait, now_nsec - MIN(now_nsec, record->blocked.length_nsec),
	     now_nsec);
}

int phd_tracker_wake(struct phd_tracker *tracker, bool certain, struct phd_error *error)
{
	bool sampled = tracker->source.addresses && tracker->source.timed && !tracker->offline;
	uint64_t needed = sampled && !certain && !tracker->named ? PHD_WAKE_SAMPLES : 1;
	int r;

	if (tracker->ring.end < tracker->since_idle + needed)
		return 0;

	r = phd_tracker_choose_set(tracker, error);
	if (r < 0)
		return r;

	tracker->awake = true;
	phd_tracker_resume(tracker, tracker->since_idle);

	for (uint64_t i = tracker->since_idle; i < tracker->ring.end && r >= 0; i++)
		r = phd_tracker_observe(tracker, i, error);
	return r;
}

int phd_tracker_take_work(struct phd_tracker *tracker, uint64_t now_nsec, struct phd_error *error)
{
	int r;

	note_activity(tracker, now_nsec);
	tracker->history.now_nsec = tracker->active_nsec;
	r = tracker->awake ? 0 : phd_tracker_wake(tracker, true, error);
	if (!tracker->named && !tracker->offline)
		phd_tracker_assume_last_phase(tracker);
	return r;
}
