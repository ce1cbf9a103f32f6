/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the samples that the test observes, and their weights, so that the evidence depends on
 * time and on the work being done, not on the sampling rate or on the scheduler. */
#pragma once

#include "detect/working-set/gc-pause-filter.h"

enum {
	PHD_SAMPLE_WEIGHTS_THREADS = 256
};

/* A thread. Those whose ids agree in their low bits share an entry, and count as one. */
struct phd_thread_activity {
	double last_msec;	  /* when it was last sampled */
	float cpu_msec;		  /* over the last seconds */
	float presence_msec;	  /* how much of them it spent running or in short pauses */
	float pause_msec;	  /* the longest lately, of those that were not a change of work */
	float recent_cpu_msec;	  /* its CPU time over the last tens of milliseconds */
	float turn_msec;	  /* and since it last waited for other threads */
	float kernel_msec;	  /* and since it last ran outside the kernel */
	float credit;		  /* its fraction of an observation */
	uint64_t sampled, chosen; /* the numbers of its last sample, and last one chosen */
	struct phd_thread_absence absence;
};

/* Zero it to start. */
struct phd_sample_weights {
	struct phd_thread_activity threads[PHD_SAMPLE_WEIGHTS_THREADS];
	struct phd_gc_pause_filter gc_filter;
	unsigned int leader;
	bool all_threads_count; /* the caller may set it: no thread is in the background */
	float cpu_sum, cpu_square_sum;

	/* The clock runs while any thread does, and stops while the process waits. */
	double now_msec, aged_msec, chosen_msec;
	double gc_pause_msec; /* in all */
	double wall_msec;     /* this one goes on through short waits */
	float span_msec;      /* of the latest sample */
	uint64_t last_nsec;
	uint64_t samples, count_reset;
	unsigned int threads_chosen;
	float sample_gap_msec, sample_wait_msec, chosen_gap_msec; /* recent means */
};

/* The sample's weight, which is 1 for a lone thread at 1 kHz, or 0 if it is to be left out.
 * Samples that are not `timed` are taken to be a millisecond apart. */
float phd_sample_weights_add(struct phd_sample_weights *weights, const struct phd_sample *sample,
			     bool timed);

/* The number of equally busy threads that would share the CPU time as evenly. */
float phd_sample_weights_busy_threads(const struct phd_sample_weights *weights);

/* The recent share of the time in which no thread ran */
float phd_sample_weights_waiting_share(const struct phd_sample_weights *weights);

/* Whether so many threads are busy that they are taken for workers that share one job. */
bool phd_sample_weights_is_pool(const struct phd_sample_weights *weights);

/* The time by which phases are measured: the clock, less the pauses for garbage collection. */
static inline double phd_sample_weights_work_msec(const struct phd_sample_weights *weights)
{
	return weights->now_msec - weights->gc_pause_msec;
}

/* About how many busy threads have had a sample chosen since the count was last reset. */
float phd_sample_weights_thread_count(const struct phd_sample_weights *weights);
void phd_sample_weights_reset_count(struct phd_sample_weights *weights);
