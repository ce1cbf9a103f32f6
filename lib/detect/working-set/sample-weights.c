/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/sample-weights.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"

/* A thread's CPU time decays by a thirty-second every quarter of a second. */
#define AGE_EVERY_MSEC 250
#define AGE_FACTOR (31.0F / 32)
#define SHORT_PAUSE_MSEC 40.0F

/* The leader is the busiest thread. A thread can lead while it has had this share of a CPU, over
 * about this long. */
#define LEAD_SHARE 0.12F
#define RECENT_CPU_MSEC 40.0F

/* And while its present pause is no longer than a margin over those that it came back from. */
#define LEAST_PAUSE_MSEC 12.0F
#define MOST_PAUSE_MSEC 60.0F
#define PAUSE_MARGIN 2.0F

/* A thread is ignored below the first share of the leader's activity, and counts in full above the
 * second. */
#define IGNORED_ACTIVITY 0.5F
#define FULL_ACTIVITY 0.8F

/* Longer than a scheduler's slice. */
#define TURN_MSEC 16.0F
#define TURN_THREADS 4
#define CROWD_THREADS 8

/* So many busy threads are a pool of workers. The samples of one that stays in the kernel are left
 * out from the first bound to the second. */
#define POOL_THREADS 3.5F
#define KERNEL_BURST_LEAST_SAMPLES 10
#define KERNEL_BURST_MOST_MSEC 125.0F

/* A longer wait between two samples counts as the second. The first keeps their mean from decaying
 * to a slow subnormal. */
#define LEAST_WAIT_MSEC 1e-9F
#define MOST_WAIT_MSEC 50.0F

#define OBSERVATIONS_PER_MSEC 2.0F
#define WEIGHT_MOST_MSEC 2.0F

float phd_sample_weights_busy_threads(const struct phd_sample_weights *weights)
{
	return MAX(weights->cpu_sum * weights->cpu_sum / weights->cpu_square_sum, 1);
}

float phd_sample_weights_waiting_share(const struct phd_sample_weights *weights)
{
	return weights->sample_wait_msec / (weights->sample_gap_msec + weights->sample_wait_msec);
}

bool phd_sample_weights_is_pool(const struct phd_sample_weights *weights)
{
	return phd_sample_weights_busy_threads(weights) >= POOL_THREADS;
}

void phd_sample_weights_reset_count(struct phd_sample_weights *weights)
{
	weights->count_reset = weights->samples;
	weights->threads_chosen = 0;
}

float phd_sample_weights_thread_count(const struct phd_sample_weights *weights)
{
	return MIN((float)weights->threads_chosen, phd_sample_weights_busy_threads(weights));
}

static void age(struct phd_sample_weights *weights)
{
	weights->aged_msec = weights->now_msec;
	weights->cpu_sum = weights->cpu_square_sum = 0;
	for (unsigned int i = 0; i < PHD_SAMPLE_WEIGHTS_THREADS; i++) {
		struct phd_thread_activity *thread = &weights->threads[i];

		if (thread->cpu_msec < 1e-3F) {
			thread->cpu_msec = thread->presence_msec = 0;
			continue;
		}
		thread->cpu_msec *= AGE_FACTOR;
		thread->presence_msec *= AGE_FACTOR;
		thread->pause_msec *= AGE_FACTOR;
		weights->cpu_sum += thread->cpu_msec;
		weights->cpu_square_sum += thread->cpu_msec * thread->cpu_msec;
	}
}

static void advance(struct phd_sample_weights *weights, float gap_msec)
{
	if (!weights->samples++)
		weights->sample_gap_msec = weights->chosen_gap_msec = gap_msec;
	weights->now_msec += gap_msec;
	weights->sample_gap_msec += (gap_msec - weights->sample_gap_msec) / 16;
	if (weights->now_msec >= weights->aged_msec + AGE_EVERY_MSEC)
		age(weights);
}

/* Decays about exponentially. */
static float recent_cpu_msec(const struct phd_sample_weights *weights,
			     const struct phd_thread_activity *thread)
{
	float x = (float)(weights->now_msec - thread->last_msec) / RECENT_CPU_MSEC;

	return thread->recent_cpu_msec / (1 + x + x * x / 2);
}

static void add_sample(struct phd_sample_weights *weights, struct phd_thread_activity *thread,
		       float span_msec)
{
	float pause_msec = (float)(weights->now_msec - thread->last_msec);

	if (pause_msec < MOST_PAUSE_MSEC)
		thread->pause_msec = MAX(thread->pause_msec, pause_msec);
	weights->cpu_sum += span_msec;
	weights->cpu_square_sum += span_msec * (2 * thread->cpu_msec + span_msec);
	thread->cpu_msec += span_msec;
	thread->presence_msec += MIN(pause_msec, SHORT_PAUSE_MSEC);
	thread->recent_cpu_msec = recent_cpu_msec(weights, thread) + span_msec;
	thread->last_msec = weights->now_msec;
}

static bool can_lead(const struct phd_sample_weights *weights,
		     const struct phd_thread_activity *thread)
{
	return recent_cpu_msec(weights, thread) >= LEAD_SHARE * RECENT_CPU_MSEC &&
	       weights->now_msec - thread->last_msec <=
		       MAX(LEAST_PAUSE_MSEC, PAUSE_MARGIN * thread->pause_msec);
}

/* A collector or a compiler that runs now and then beside the thread that does the work is not a
 * change of work. A thread counts once it runs as much as the leader, or as regularly, or
 * when the leader has stopped for longer than it usually does. No worker of a pool is in the
 * background. */
static float thread_share(struct phd_sample_weights *weights,
			  const struct phd_thread_activity *thread)
{
	const struct phd_thread_activity *leader = &weights->threads[weights->leader];
	float activity;

	if (thread == leader)
		return 1;
	if (!can_lead(weights, leader) ||
	    (thread->cpu_msec > leader->cpu_msec && can_lead(weights, thread))) {
		weights->leader = thread - weights->threads;
		return 1;
	}
	if (weights->all_threads_count || phd_sample_weights_is_pool(weights))
		return 1;

	activity = MAX(thread->cpu_msec / leader->cpu_msec,
		       thread->presence_msec / MAX(leader->presence_msec, 1));
	return MAX(0, MIN((activity - IGNORED_ACTIVITY) / (FULL_ACTIVITY - IGNORED_ACTIVITY), 1));
}

/* When many threads take turns on a few CPUs, the samples of one turn are not independent. */
static bool is_redundant(const struct phd_sample_weights *weights,
			 struct phd_thread_activity *thread, float span_msec)
{
	float others = phd_sample_weights_busy_threads(weights) / TURN_THREADS;

	if ((float)(weights->samples - thread->sampled) >= others)
		thread->turn_msec = 0;
	thread->turn_msec += span_msec;
	thread->sampled = weights->samples;
	return (float)(weights->samples - thread->chosen) < others &&
	       thread->turn_msec <= TURN_MSEC;
}

/* One worker of a pool that stays in the kernel for a while is finding memory or waiting for a
 * lock. That is no change of the pool's work, unless it lasts. */
static bool is_kernel_burst(const struct phd_sample_weights *weights,
			    struct phd_thread_activity *thread, bool kernel, float span_msec)
{
	float before_msec = thread->kernel_msec;

	thread->kernel_msec = kernel ? before_msec + span_msec : 0;
	return kernel && before_msec >= KERNEL_BURST_LEAST_SAMPLES * span_msec &&
	       before_msec < KERNEL_BURST_MOST_MSEC && phd_sample_weights_is_pool(weights);
}

/* Observations less than a millisecond apart share its weight. Those further apart are more nearly
 * independent, so they count for more, though not in proportion, and only up to a point: a few
 * chance samples at a low rate must not create a phase. */
static float weight(struct phd_sample_weights *weights, float span_msec)
{
	float most_msec =
		      span_msec * MAX(phd_sample_weights_busy_threads(weights) / CROWD_THREADS, 1),
	      msec;

	weights->chosen_gap_msec +=
		((float)(weights->now_msec - weights->chosen_msec) - weights->chosen_gap_msec) / 8;
	weights->chosen_msec = weights->now_msec;

	msec = MAX(MIN(weights->chosen_gap_msec, most_msec), 1 / OBSERVATIONS_PER_MSEC);
	return msec <= 1 ? msec : sqrtf(MIN(msec, WEIGHT_MOST_MSEC));
}

float phd_sample_weights_add(struct phd_sample_weights *weights, const struct phd_sample *sample,
			     bool timed)
{
	struct phd_thread_activity *thread =
		&weights->threads[sample->tid % PHD_SAMPLE_WEIGHTS_THREADS];
	uint64_t gap_nsec = timed ? sample->time_nsec - weights->last_nsec : PHD_MSEC;
	uint64_t span_nsec =
		MIN(timed && sample->span_nsec ? sample->span_nsec : PHD_MSEC, PHD_SEC);
	float span_msec = (float)MAX(span_nsec, PHD_USEC) / PHD_MSEC, share;
	float gap_msec = MIN((float)MAX(gap_nsec, PHD_USEC) / PHD_MSEC, span_msec);
	float wait_msec = MIN(MAX((float)gap_nsec / PHD_MSEC - gap_msec, 0), MOST_WAIT_MSEC);

	weights->last_nsec = sample->time_nsec;
	weights->span_msec = span_msec;
	weights->wall_msec += gap_msec + wait_msec;
	weights->sample_wait_msec +=
		(MAX(wait_msec, LEAST_WAIT_MSEC) - weights->sample_wait_msec) / 32;
	advance(weights, gap_msec);
	add_sample(weights, thread, span_msec);
	phd_gc_pause_filter_add(&weights->gc_filter, &thread->absence, sample, weights->now_msec,
				span_msec, wait_msec);
	if (weights->gc_filter.latest == PHD_GC_PAUSE_SHORT) {
		weights->gc_pause_msec += gap_msec;
		return 0;
	}

	share = thread_share(weights, thread);
	if (is_kernel_burst(weights, thread, sample->kernel, span_msec) ||
	    is_redundant(weights, thread, span_msec))
		return 0;

	/* Each thread has its own credit, or thinning could lock on to one of several in step. */
	thread->credit += share * MIN(weights->sample_gap_msec * OBSERVATIONS_PER_MSEC, 1);
	if (thread->credit <= 0)
		return 0;

	thread->credit--;
	weights->threads_chosen += thread->chosen <= weights->count_reset;
	thread->chosen = weights->samples;
	return weight(weights, span_msec);
}
