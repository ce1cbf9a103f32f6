/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises a garbage collection that stops the world: the main thread waits, while other threads
 * run code that it does not. The main thread is the one that has been busy for longest. */
#pragma once

#include "record/record.h"

enum {
	PHD_GC_PAUSE_FILTER_REGIONS = 512
};

/* What is kept of each thread. Zero it to start. */
struct phd_thread_absence {
	double last_msec;   /* when it was last sampled */
	double start_msec;  /* the time from which it counts as always busy */
	float absence_msec; /* its pauses, less what it has made up for since */
};

enum phd_gc_pause {
	PHD_GC_PAUSE_NONE,
	PHD_GC_PAUSE_POSSIBLE, /* the main thread has not been away for long enough to tell */
	PHD_GC_PAUSE_SHORT,    /* so far, the pause is too short to be a phase */
	PHD_GC_PAUSE_LONG,     /* with this sample it has become one */
	PHD_GC_PAUSE_PHASE,    /* it goes on as one */
};

/* Zero it to start. */
struct phd_gc_pause_filter {
	const struct phd_thread_absence *main_thread;
	uint32_t pid;				       /* its process */
	uint16_t regions[PHD_GC_PAUSE_FILTER_REGIONS]; /* the main thread's samples, by address */
	unsigned int samples;			       /* their sum */

	/* The main thread's present absence */
	struct {
		unsigned int samples;	   /* all that other threads have had */
		unsigned int own, foreign; /* those that tell against a collector, and for one */
		float wait_msec;	   /* the time between them in which nothing ran */
	} absence;
	enum phd_gc_pause latest;
	unsigned int minor_pauses; /* those too short for a phase that it has come back from */
};

/* Takes every sample, at a time above 0, and sets `latest`. Nothing ran for `wait_msec` before it.
 * The thread must stay where it is. */
void phd_gc_pause_filter_add(struct phd_gc_pause_filter *filter, struct phd_thread_absence *thread,
			     const struct phd_sample *sample, double now_msec, float span_msec,
			     float wait_msec);

/* The present stop is a phase, and the program has shown that it has a collector. Otherwise it may
 * have handed its work over to other threads. */
bool phd_gc_pause_filter_collects(const struct phd_gc_pause_filter *filter);
