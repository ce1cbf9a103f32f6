/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/second-activity.h"

#include <sys/param.h>

/* A thread arrives when it runs after having had less than this share of a busy thread's CPU time,
 * over about this long. One that arrives before the phase has lasted so long, and has learnt so
 * many samples for each busy thread, is part of that phase. */
#define DORMANT_SHARE 0.1F
#define RECENT_MSEC 1500.0F
#define EARLY_MSEC 300.0F
#define EARLY_SAMPLES 8

/* Code is foreign if the phase has less than this share of its samples in the same 512 bytes, or if
 * the activity has so many times as much there. */
#define FOREIGN_SHARE 0.0005F
#define FOREIGN_FACTOR 8

/* The ages at which an activity is suspected, at which it can be confirmed, and at which its
 * threads count as any others if it has not been. */
#define SUSPECT_MSEC 400.0F
#define CONFIRM_MSEC 700.0F
#define DISMISS_MSEC 1200.0F

/* A process's main thread is no compiler or collector. An activity that has this share of its
 * samples there, such as a forked snapshot, needs only this part of the first two ages. The phase
 * must have learnt so many, or a worker's usual code is still foreign to it. */
#define MAIN_THREAD_PHASE_SAMPLES 256
#define MAIN_THREAD_SHARE 0.9F
#define MAIN_THREAD_AGE_PART 0.3F

/* From this age its threads count in full anyway, and it is not followed into another phase. */
#define SETTLED_MSEC 10000.0F

/* To be confirmed, it needs this share of the samples, which leaves a fifth some room for chance.
 * So many of them must be foreign, and so much more often than the other threads' are. */
#define LEAST_SHARE 0.14F
#define LEAST_FOREIGN_SAMPLES 6
#define LEAST_FOREIGN_EXCESS 0.25F

/* It goes on while it keeps this share, and outlasts a pause of this length. Samples count as at
 * most so far apart, or at a low rate it would end by chance. */
#define LASTING_SHARE 0.06F
#define PAUSE_MSEC 300.0F
#define RUNNING_MSEC (0.75F * PAUSE_MSEC) /* with less credit it may be over */
#define MOST_GAP_MSEC 5.0F

/* After this many of its samples in a row, the other threads may have stopped. */
#define LONGEST_RUN 6

static struct phd_thread_arrival *thread_of(struct phd_second_activity *activity,
					    const struct phd_activity_sample *sample)
{
	return &activity->threads[sample->tid % PHD_ACTIVITY_THREADS];
}

/* Returns the CPU time before this sample. It decays about exponentially. */
static float add_cpu_time(struct phd_thread_arrival *thread,
			  const struct phd_activity_sample *sample)
{
	float x = (float)(sample->time_msec - thread->last_msec) / RECENT_MSEC;
	float before_msec = thread->cpu_msec / (1 + x + x * x / 2 + x * x * x / 6);

	thread->cpu_msec = before_msec + sample->span_msec;
	thread->last_msec = sample->time_msec;
	return before_msec;
}

static bool is_newcomer(struct phd_second_activity *activity,
			const struct phd_activity_sample *sample)
{
	struct phd_thread_arrival *thread = thread_of(activity, sample);
	float all_msec = add_cpu_time(&activity->all_threads, sample);
	float own_msec = add_cpu_time(thread, sample);

	if (sample->time_msec <= activity->phase_start_msec + EARLY_MSEC ||
	    (float)phd_histogram_total(sample->histogram, sample->phase) <
		    EARLY_SAMPLES * sample->busy_threads)
		return false;

	if (own_msec * sample->busy_threads < DORMANT_SHARE * all_msec)
		thread->arrival_msec = sample->time_msec;
	return thread->arrival_msec > activity->phase_start_msec &&
	       sample->time_msec < thread->arrival_msec + CONFIRM_MSEC;
}

static uint16_t *block_samples(struct phd_second_activity *activity, uint64_t code)
{
	return &activity->blocks[phd_hash_scatter(phd_block_key(code, PHD_GRAIN_512_B)) >>
				 (64 - PHD_ACTIVITY_BLOCK_BITS)];
}

static bool is_foreign(struct phd_second_activity *activity,
		       const struct phd_activity_sample *sample)
{
	const struct phd_block *block =
		phd_histogram_get(sample->histogram, phd_block_key(sample->code, PHD_GRAIN_512_B));
	float total = (float)phd_histogram_total(sample->histogram, sample->phase);
	float share = block ? (float)block->counts[sample->phase] / total : 0;

	return share <= FOREIGN_SHARE || (float)*block_samples(activity, sample->code) >
						 FOREIGN_FACTOR * share * activity->own.samples;
}

static float age_msec(const struct phd_second_activity *activity)
{
	return (float)(activity->all_threads.last_msec - activity->start_msec);
}

static bool has_lasted(const struct phd_second_activity *activity, float msec)
{
	bool main_threads =
		activity->main_thread_samples >= MAIN_THREAD_SHARE * activity->own.samples;

	return age_msec(activity) >= (main_threads ? MAIN_THREAD_AGE_PART * msec : msec);
}

static bool has_enough_share(const struct phd_second_activity *activity)
{
	return activity->own.samples >=
	       LEAST_SHARE * (activity->own.samples + activity->others.samples);
}

static bool stands_out(const struct phd_second_activity *activity, float least_foreign)
{
	const struct phd_activity_counts *own = &activity->own, *others = &activity->others;

	return activity->credit_msec >= RUNNING_MSEC && own->foreign >= least_foreign &&
	       others->samples >= LASTING_SHARE * own->samples && has_enough_share(activity) &&
	       own->foreign / own->samples >=
		       others->foreign / others->samples + LEAST_FOREIGN_EXCESS;
}

static void begin(struct phd_second_activity *activity, const struct phd_activity_sample *sample)
{
	activity->number++;
	activity->start_msec = sample->time_msec;
	activity->first_sample = sample->index;
	activity->own = activity->others = (struct phd_activity_counts){ 0 };
	activity->main_thread_samples = 0;
	activity->run_length = 0;
	memset(activity->blocks, 0, sizeof(activity->blocks));
}

static void end(struct phd_second_activity *activity)
{
	activity->credit_msec = 0;
	activity->confirmed = false;
}

static enum phd_activity_verdict add_own(struct phd_second_activity *activity,
					 const struct phd_activity_sample *sample, bool foreign)
{
	thread_of(activity, sample)->activity = activity->number;
	activity->last_sample = sample->index;
	activity->credit_msec = MIN(
		activity->credit_msec + activity->gap_msec * (1 / LASTING_SHARE - 1), PAUSE_MSEC);

	/* Only work that is part of the phase keeps a thread from being dormant. */
	if (activity->confirmed || foreign)
		thread_of(activity, sample)->cpu_msec -= sample->span_msec;
	if (activity->confirmed)
		return PHD_ACTIVITY_OTHER;

	++*block_samples(activity, sample->code);
	activity->own.samples++;
	activity->own.foreign += foreign;
	activity->main_thread_samples +=
		sample->main_thread &&
		phd_histogram_total(sample->histogram, sample->phase) >= MAIN_THREAD_PHASE_SAMPLES;
	if (has_lasted(activity, CONFIRM_MSEC) && stands_out(activity, LEAST_FOREIGN_SAMPLES)) {
		activity->confirmed = true;
		return PHD_ACTIVITY_BEGUN;
	}
	if (age_msec(activity) >= DISMISS_MSEC)
		end(activity);
	return ++activity->run_length <= LONGEST_RUN && foreign ? PHD_ACTIVITY_PENDING
								: PHD_ACTIVITY_OTHER;
}

static enum phd_activity_verdict add_other(struct phd_second_activity *activity, bool foreign)
{
	bool confirmed = activity->confirmed;

	activity->others.samples++;
	activity->others.foreign += foreign;
	activity->run_length = 0;
	activity->credit_msec -= activity->gap_msec;
	if (activity->credit_msec > 0)
		return PHD_ACTIVITY_OTHER;

	end(activity);
	return confirmed ? PHD_ACTIVITY_ENDED : PHD_ACTIVITY_OTHER;
}

enum phd_activity_verdict phd_second_activity_add(struct phd_second_activity *activity,
						  const struct phd_activity_sample *sample)
{
	float gap_msec = (float)(sample->time_msec - activity->all_threads.last_msec);
	bool newcomer = is_newcomer(activity, sample), on = activity->credit_msec > 0, foreign;

	activity->gap_msec =
		MIN(activity->gap_msec + (gap_msec - activity->gap_msec) / 16, MOST_GAP_MSEC);
	if (!on && !newcomer)
		return PHD_ACTIVITY_OTHER;

	if (!on)
		begin(activity, sample);
	foreign = !activity->confirmed && is_foreign(activity, sample);

	/* Workers that come and go with the phase's own work must not prolong an activity. */
	if (thread_of(activity, sample)->activity == activity->number ||
	    (newcomer && !activity->confirmed))
		return add_own(activity, sample, foreign);
	return add_other(activity, foreign);
}

void phd_second_activity_reset(struct phd_second_activity *activity, bool over)
{
	if (over || !activity->confirmed || age_msec(activity) > SETTLED_MSEC)
		end(activity);
	activity->phase_start_msec = activity->all_threads.last_msec;
}

bool phd_second_activity_pending(const struct phd_second_activity *activity)
{
	return !activity->confirmed && activity->credit_msec > 0 && activity->own.foreign > 0 &&
	       has_enough_share(activity);
}

bool phd_second_activity_suspected(const struct phd_second_activity *activity)
{
	if (activity->confirmed)
		return activity->credit_msec < PAUSE_MSEC / 2;
	return has_lasted(activity, SUSPECT_MSEC) &&
	       stands_out(activity, LEAST_FOREIGN_SAMPLES / 2.0F);
}
