/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises a second activity, such as a server's vacuum or snapshot: threads that were not busy
 * begin to run code that is foreign to the phase, while the other threads go on. A fifth of the
 * samples is too slight a change for the sequential test, and only its length tells such an
 * activity from a JIT compiler or a concurrent collector. */
#pragma once

#include "detect/working-set/address-histogram.h"

enum {
	PHD_ACTIVITY_THREADS = 128,
	PHD_ACTIVITY_BLOCK_BITS = 9,
};

/* A thread. Those whose ids agree in their low bits share an entry, and count as one. */
struct phd_thread_arrival {
	double last_msec;    /* when it was last sampled */
	double arrival_msec; /* when it was last found to have had next to no CPU time */
	float cpu_msec;	     /* over the last seconds */
	uint32_t activity;   /* the number of the last one that it took part in */
};

struct phd_activity_counts {
	float samples, foreign;
};

/* Zero it to start. */
struct phd_second_activity {
	struct phd_thread_arrival threads[PHD_ACTIVITY_THREADS], all_threads;
	double phase_start_msec;
	float gap_msec; /* the recent mean between samples */

	/* The present activity, or the last */
	uint32_t number;
	float credit_msec; /* how long it can go without a sample; 0 once it is over */
	bool confirmed;	   /* it has lasted long enough to be a phase */
	double start_msec;
	uint64_t first_sample, last_sample;
	struct phd_activity_counts own, others;
	float main_thread_samples;		       /* of its own */
	uint16_t blocks[1 << PHD_ACTIVITY_BLOCK_BITS]; /* its samples, by a hash of their code */
	unsigned int run_length;		       /* its samples since another thread's */
};

struct phd_activity_sample {
	uint32_t tid;
	bool main_thread; /* of its process */
	uint64_t index;
	double time_msec; /* by the wall clock */
	float span_msec;
	float busy_threads;
	uint64_t code;
	const struct phd_histogram *histogram;
	unsigned int phase; /* its column */
};

enum phd_activity_verdict {
	PHD_ACTIVITY_OTHER,   /* nothing changes */
	PHD_ACTIVITY_PENDING, /* the sample may be part of one, so the phase must not learn it */
	PHD_ACTIVITY_BEGUN,   /* it confirms one, which began at `first_sample` */
	PHD_ACTIVITY_ENDED,   /* it shows that a confirmed one ended at `last_sample` */
};

/* Takes every sample. */
enum phd_activity_verdict phd_second_activity_add(struct phd_second_activity *activity,
						  const struct phd_activity_sample *sample);

/* Another phase has begun. The threads that run now, or soon will, are part of it. A confirmed
 * activity goes on, unless it is known to be `over`. */
void phd_second_activity_reset(struct phd_second_activity *activity, bool over);

/* Foreign samples keep coming, but it is too early to say whether they are an activity. */
bool phd_second_activity_pending(const struct phd_second_activity *activity);

/* An activity may be about to be confirmed, or to end. */
bool phd_second_activity_suspected(const struct phd_second_activity *activity);
