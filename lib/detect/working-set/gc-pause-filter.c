/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/gc-pause-filter.h"

#include <sys/param.h>

/* The lengths of a short pause. A shorter one cannot become a phase, and how often such stops come
 * helps to tell jobs apart. A longer one is a phase. None is recognised while the main thread is
 * away so often that it is behind by the third length. */
#define LEAST_MSEC 20.0F
#define MOST_MSEC 149.0F
#define SERIES_MSEC 250.0F

/* A thread counts as always busy after the first time. Once it has stopped for the second, other
 * threads evidently have jobs of their own, and it must wait for the third. */
#define FIRST_WAIT_MSEC 300.0F
#define GONE_MSEC 2000.0F
#define LATER_WAIT_MSEC 20000.0F

/* A thread that is seen for a moment has not come back: it must keep this share of a CPU. */
#define PRESENT_SHARE 0.12F

/* Regions of 4 MiB tell a runtime from the code that it runs. One in which the main thread has this
 * share of its samples is its own, and a thread found there has only taken over its work. That has
 * happened if the other threads have the second share of their samples there. */
#define OWN_SHARE 0.1F
#define TAKEN_OVER_SHARE 0.25F

/* Threads that wait this many times as long as they run are not collecting. */
#define WAIT_FACTOR 3.0F

enum {
	REGION_BITS = 22,
	LEAST_SAMPLES = 32, /* to know the main thread's regions */
	MEMORY_SAMPLES = 8192,
	/* So many stops of so many samples show a collector. */
	MINOR_PAUSES = 3,
	MINOR_PAUSE_SAMPLES = 4,
};

static float absence_msec(const struct phd_thread_absence *thread, double now_msec)
{
	return thread->absence_msec + (float)(now_msec - thread->last_msec);
}

static void update_thread(struct phd_thread_absence *thread, double now_msec, float span_msec)
{
	float away_msec = 0;

	if (thread->last_msec > 0)
		away_msec = absence_msec(thread, now_msec);
	else
		thread->start_msec = now_msec + FIRST_WAIT_MSEC;
	if (away_msec > GONE_MSEC)
		thread->start_msec = now_msec + LATER_WAIT_MSEC;

	thread->absence_msec = MAX(MIN(away_msec, GONE_MSEC) - span_msec / PRESENT_SHARE, 0);
	thread->last_msec = now_msec;
}

static void count(struct phd_gc_pause_filter *filter, unsigned int region)
{
	filter->regions[region]++;
	if (++filter->samples < MEMORY_SAMPLES)
		return;

	filter->samples = 0;
	for (unsigned int i = 0; i < PHD_GC_PAUSE_FILTER_REGIONS; i++) {
		filter->regions[i] /= 2;
		filter->samples += filter->regions[i];
	}
}

static bool is_gone(const struct phd_gc_pause_filter *filter, double now_msec)
{
	return absence_msec(filter->main_thread, now_msec) > GONE_MSEC ||
	       (!filter->latest && now_msec - filter->main_thread->last_msec > SERIES_MSEC);
}

static bool has_stopped(const struct phd_gc_pause_filter *filter, float msec)
{
	const struct phd_thread_absence *main_thread = filter->main_thread;
	unsigned int own = filter->absence.own, foreign = filter->absence.foreign;

	return main_thread->start_msec < main_thread->last_msec &&
	       main_thread->absence_msec <= SERIES_MSEC && filter->samples >= LEAST_SAMPLES &&
	       filter->absence.wait_msec <= WAIT_FACTOR * MAX(msec, LEAST_MSEC) &&
	       (float)own < TAKEN_OVER_SHARE * (float)(own + foreign);
}

/* The pause may last until just before the next sample. A collector that waits for a CPU prolongs
 * it. */
static enum phd_gc_pause judge_absence(const struct phd_gc_pause_filter *filter, double now_msec,
				       float span_msec)
{
	float msec = (float)(now_msec - filter->main_thread->last_msec);

	if (!has_stopped(filter, msec))
		return PHD_GC_PAUSE_NONE;
	if (msec <= LEAST_MSEC + span_msec)
		return PHD_GC_PAUSE_POSSIBLE;
	if (filter->latest >= PHD_GC_PAUSE_LONG)
		return PHD_GC_PAUSE_PHASE;
	if (msec + span_msec + MIN(filter->absence.wait_msec, msec) >= MOST_MSEC)
		return PHD_GC_PAUSE_LONG;
	return PHD_GC_PAUSE_SHORT;
}

void phd_gc_pause_filter_add(struct phd_gc_pause_filter *filter, struct phd_thread_absence *thread,
			     const struct phd_sample *sample, double now_msec, float span_msec,
			     float wait_msec)
{
	unsigned int region = (sample->code >> REGION_BITS) % PHD_GC_PAUSE_FILTER_REGIONS;

	update_thread(thread, now_msec, span_msec);
	if (!filter->main_thread || thread->start_msec < filter->main_thread->start_msec ||
	    is_gone(filter, now_msec))
		*filter = (struct phd_gc_pause_filter){ thread, sample->pid };

	if (filter->main_thread == thread) {
		if (!sample->kernel)
			count(filter, region);
		filter->minor_pauses += filter->latest && filter->latest < PHD_GC_PAUSE_LONG &&
					filter->absence.samples >= MINOR_PAUSE_SAMPLES;
		memset(&filter->absence, 0, sizeof(filter->absence));
		filter->latest = PHD_GC_PAUSE_NONE;
		return;
	}

	if (filter->absence.samples++)
		filter->absence.wait_msec += wait_msec;

	/* A collector runs in the process that it stops. */
	bool same_process = sample->pid == filter->pid;

	if (same_process && !sample->kernel &&
	    (float)filter->regions[region] < OWN_SHARE * (float)filter->samples)
		filter->absence.foreign++;
	else if (!same_process || !sample->kernel)
		filter->absence.own++;
	filter->latest = judge_absence(filter, now_msec, span_msec);
}

bool phd_gc_pause_filter_collects(const struct phd_gc_pause_filter *filter)
{
	return filter->latest >= PHD_GC_PAUSE_LONG && filter->minor_pauses >= MINOR_PAUSES;
}
