/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/idle-check.h"

#include <sys/param.h>

#include "base/units.h"

/* Without samples, the threads are surveyed this often, however much later it would mean idleness.
 */
#define SURVEY_NSEC (100 * PHD_MSEC)
#define SLACK_NSEC (4 * PHD_MSEC)
/* A target that was at work is first surveyed sooner, so that a short stall is found twice. */
#define FIRST_SURVEY_NSEC (35 * PHD_MSEC)

/* A stall counts once it has lasted the first of these, and has been seen for the second. */
#define STALL_NSEC (100 * PHD_MSEC)
#define CONFIRM_NSEC (15 * PHD_MSEC)

/* A light load may give no sample for seconds. So a target that waits for input is watched for a
 * while after the attach, and after any request. */
#define FIRST_WATCH_NSEC (1500 * PHD_MSEC)
#define WATCH_NSEC (250 * PHD_MSEC)

/* A target that could work or go on unnoticed is surveyed again, the more seldom the longer it has
 * waited. */
#define RECHECK_LEAST_NSEC PHD_SEC
#define RECHECK_MOST_NSEC (30 * PHD_SEC)

/* With this much CPU time for each request, they are jobs, and the pauses between them are idle.
 * One such job does not end a light load, unless it takes as long as the second. */
#define JOB_NSEC (50 * PHD_MSEC)
#define LONG_JOB_NSEC (2 * PHD_SEC)

enum {
	/* A lack of samples means nothing until it has lasted this many sampling periods. */
	SILENT_PERIODS = 3,
	/* Timers take less than one part in this many of a CPU. */
	TIMER_PARTS = 200,
	/* With one part in this many, its wake-ups are requests, whatever else they look like. */
	SERVING_PARTS = 50,
	/* More than a timer's share is work, once the surveys that found it lead the others by the
	 * first of these. It then lasts until as many as the second have not. */
	BUSY_SURVEYS = 6,
	GRACE_SURVEYS = 4,
	/* The end of a stall is looked for after each such part of its length. */
	STALL_PARTS = 4,
};

void phd_idle_check_reset(struct phd_idle_check *check, uint64_t time_nsec)
{
	if (check->asleep || !check->woke_nsec)
		check->woke_nsec = time_nsec;
	check->busy_nsec = MAX(check->busy_nsec, time_nsec);
	check->asleep = check->unsampled = false;
}

static void add_samples(struct phd_idle_check *check, unsigned int count, uint64_t time_nsec)
{
	phd_idle_check_reset(check, time_nsec);
	check->ran_nsec = MAX(check->ran_nsec, time_nsec);
	check->samples = MIN(check->samples + count, PHD_WAKE_SAMPLES);
	check->new_samples = MIN(check->new_samples + count, PHD_WAKE_SAMPLES);

	/* Whatever waited has not held this work up. */
	if (check->new_samples == PHD_WAKE_SAMPLES) {
		check->since_nsec = MAX(check->since_nsec, time_nsec);
		check->wait = PHD_WAIT_NONE;
		check->blocked = false;
	}
}

void phd_idle_check_add_work(struct phd_idle_check *check, uint64_t time_nsec)
{
	add_samples(check, PHD_WAKE_SAMPLES, time_nsec);
}

void phd_idle_check_add_sample(struct phd_idle_check *check, const struct phd_sample *sample)
{
	add_samples(check, 1, sample->time_nsec);
	check->sampled_nsec += sample->span_nsec;
}

static bool is_at_work(const struct phd_idle_check *check)
{
	return check->samples == PHD_WAKE_SAMPLES || phd_request_gaps_are_steady(&check->gaps) ||
	       check->busy_surveys >= BUSY_SURVEYS;
}

/* Until it is known to be at work, gaps between requests do not keep its timers' samples together.
 */
static uint64_t idle_nsec(const struct phd_idle_check *check, uint64_t period_nsec)
{
	uint64_t after_nsec = MAX(check->settings->idle_after_nsec, SILENT_PERIODS * period_nsec);

	return MAX(MAX(check->busy_nsec, check->gaps.last_nsec) + after_nsec,
		   is_at_work(check) ? phd_request_gaps_end_nsec(&check->gaps) : 0);
}

static uint64_t next_while_awake(const struct phd_idle_check *check, uint64_t period_nsec)
{
	uint64_t wait_nsec = is_at_work(check) ? FIRST_SURVEY_NSEC : SURVEY_NSEC;
	uint64_t from_nsec = check->new_samples ? check->ran_nsec : check->busy_nsec;
	uint64_t next_nsec = MAX(from_nsec + MAX(wait_nsec, SILENT_PERIODS * period_nsec),
				 check->surveyed_nsec + SURVEY_NSEC);

	return MAX(MIN(next_nsec, idle_nsec(check, period_nsec)),
		   check->surveyed_nsec + CONFIRM_NSEC);
}

static uint64_t next_while_stalled(const struct phd_idle_check *check)
{
	uint64_t length_nsec = check->surveyed_nsec - check->onset_nsec;

	if (!check->blocked && length_nsec < 2 * STALL_NSEC)
		return MAX(check->onset_nsec + STALL_NSEC, check->surveyed_nsec + CONFIRM_NSEC);
	return check->surveyed_nsec + MIN(length_nsec / STALL_PARTS, RECHECK_MOST_NSEC);
}

uint64_t phd_idle_check_next_nsec(const struct phd_idle_check *check, uint64_t period_nsec,
				  bool may_miss_work, uint64_t *slack_nsec)
{
	uint64_t last_nsec = check->surveyed_nsec, next_nsec = UINT64_MAX;
	uint64_t onset_nsec =
		check->blocked ? check->onset_nsec : MAX(check->busy_nsec, check->gaps.last_nsec);
	uint64_t announce_nsec = onset_nsec + check->settings->min_phase_nsec;

	*slack_nsec = SLACK_NSEC;
	if (check->wait) {
		next_nsec = next_while_stalled(check);
		/* Each survey keeps the samples of timers from adding up to work. */
		if (check->new_samples)
			next_nsec = MIN(next_nsec, next_while_awake(check, period_nsec));
	} else if (!check->asleep) {
		return next_while_awake(check, period_nsec);
	} else if (phd_idle_check_is_watching(check) || check->learning) {
		next_nsec = last_nsec + (check->gaps.checks > 1 ? SURVEY_NSEC : WATCH_NSEC);
	} else if (may_miss_work) {
		next_nsec = last_nsec + MIN(MAX((last_nsec - onset_nsec) / 2, RECHECK_LEAST_NSEC),
					    RECHECK_MOST_NSEC);
		if (announce_nsec <= last_nsec || announce_nsec >= next_nsec)
			*slack_nsec = RECHECK_LEAST_NSEC;
	}

	/* A phase is announced by the record that finds it long enough. */
	return announce_nsec > last_nsec ? MIN(next_nsec, announce_nsec + PHD_USEC) : next_nsec;
}

bool phd_idle_check_is_due(const struct phd_idle_check *check, uint64_t period_nsec,
			   uint64_t now_nsec)
{
	return now_nsec >= phd_idle_check_next_nsec(check, period_nsec, false, &(uint64_t){ 0 }) ||
	       (check->asleep && now_nsec >= check->surveyed_nsec + SURVEY_NSEC);
}

struct phd_survey phd_idle_check_begin(const struct phd_idle_check *check, uint64_t now_nsec)
{
	return (struct phd_survey){ .now_nsec = now_nsec,
				    .pattern = check->settings->threads,
				    .since_nsec = check->since_nsec,
				    .has_requests = check->gaps.checks };
}

static uint64_t cpu_nsec_of(const struct phd_survey *survey)
{
	return strcmp(survey->pattern, "*") == 0 ? survey->cpu_nsec : survey->chosen_cpu_nsec;
}

/* Work in many short turns gives few samples, and may need no input. */
static void count_busy_surveys(struct phd_idle_check *check, bool busy, uint64_t window_nsec)
{
	unsigned int *count = &check->busy_surveys;

	if (window_nsec > WATCH_NSEC || check->new_samples == PHD_WAKE_SAMPLES)
		*count = 0;
	else if (busy)
		*count = *count + 1 < BUSY_SURVEYS ? *count + 1 : BUSY_SURVEYS + GRACE_SURVEYS;
	else if (*count && window_nsec >= SURVEY_NSEC)
		*count = *count == BUSY_SURVEYS ? 0 : *count - 1;
}

/* What is left over after many samples is only their error. */
static void take_cpu_time(struct phd_idle_check *check, const struct phd_survey *survey,
			  uint64_t period_nsec)
{
	uint64_t cpu_nsec = cpu_nsec_of(survey);
	uint64_t unsampled_nsec = cpu_nsec - MIN(cpu_nsec, check->sampled_nsec);
	uint64_t window_nsec = survey->now_nsec - (check->surveyed_nsec ?: check->woke_nsec);
	bool busy = cpu_nsec > MAX(window_nsec, SURVEY_NSEC) / TIMER_PARTS;

	count_busy_surveys(check, busy, window_nsec);
	busy = busy && check->new_samples < PHD_WAKE_SAMPLES;
	check->unsampled = busy && unsampled_nsec > SILENT_PERIODS * period_nsec;
	if (check->unsampled && !check->new_samples)
		check->since_nsec = survey->now_nsec;
	if (survey->runnable || check->unsampled || (busy && !check->new_samples) ||
	    check->busy_surveys >= BUSY_SURVEYS)
		check->busy_nsec = survey->now_nsec;
}

/* Spread over many workers, requests can be so few for each that they pass for its timer. The CPU
 * time that they take tells them apart. A job that has just woken the target does not. */
static uint64_t count_requests(const struct phd_idle_check *check, const struct phd_survey *survey)
{
	bool serving =
		check->new_samples && check->surveyed_nsec >= check->woke_nsec &&
		cpu_nsec_of(survey) > (survey->now_nsec - check->surveyed_nsec) / SERVING_PARTS;

	return MAX(survey->requests, serving ? survey->poll_wakeups : 0);
}

static void take_requests(struct phd_idle_check *check, const struct phd_survey *survey,
			  uint64_t requests, uint64_t time_nsec)
{
	struct phd_request_gaps *gaps = &check->gaps;
	uint64_t cpu_nsec = cpu_nsec_of(survey);
	bool job = cpu_nsec >= MAX(requests, 1) * JOB_NSEC &&
		   (!phd_request_gaps_are_steady(gaps) || cpu_nsec >= LONG_JOB_NSEC);

	if (job || (!check->wait && check->surveyed_nsec >= phd_request_gaps_expiry_nsec(gaps)))
		*gaps = (struct phd_request_gaps){ 0 };
	if (job || !requests)
		return;

	phd_request_gaps_add(gaps, requests, MAX(check->surveyed_nsec, check->woke_nsec),
			     time_nsec);
	check->since_nsec = MAX(check->since_nsec, time_nsec);
	check->watch_nsec = phd_request_gaps_expiry_nsec(gaps);
}

/* Returns true if a stall has ended. The time that it took is no gap between requests. */
static bool take_wait(struct phd_idle_check *check, const struct phd_survey *survey,
		      uint64_t onset_nsec)
{
	bool ended = check->blocked && survey->wait_nsec != check->wait_nsec;
	/* One that is stopped as it waits for work is still idle. */
	bool counts = survey->wait_nsec >= check->since_nsec &&
		      (!phd_wait_is_suspension(survey->wait) || check->wait || is_at_work(check));

	if (check->blocked && check->gaps.checks)
		check->gaps.last_nsec = survey->now_nsec;
	if (!survey->wait || !counts) {
		ended = check->blocked;
		check->wait = PHD_WAIT_NONE;
	} else if (!check->wait || survey->wait_nsec != check->wait_nsec) {
		check->wait = survey->wait;
		check->wait_nsec = survey->wait_nsec;
		check->onset_nsec = onset_nsec;
	}

	if (ended) {
		check->blocked = false;
		check->busy_nsec = survey->now_nsec;
	}
	return ended;
}

bool phd_idle_check_finish(struct phd_idle_check *check, const struct phd_survey *survey,
			   uint64_t period_nsec, struct phd_record *ret)
{
	uint64_t now_nsec = survey->now_nsec;
	uint64_t unseen_nsec = MIN(now_nsec - check->surveyed_nsec, SURVEY_NSEC);
	/* When it last ran. Without a sample, that is only known to lie between two surveys. */
	uint64_t ran_nsec = check->new_samples ? check->ran_nsec : now_nsec - unseen_nsec / 2;
	uint64_t requests = count_requests(check, survey);
	/* A survey that covers much work cannot tell what has happened since. Nor can one that
	 * covers requests, which may have gone on after the last sample. */
	bool conclusive = check->new_samples < PHD_WAKE_SAMPLES && !requests, went_on;

	if (!check->surveyed_nsec && survey->listening && !is_at_work(check))
		check->watch_nsec = now_nsec + FIRST_WATCH_NSEC;
	take_cpu_time(check, survey, period_nsec);
	take_requests(check, survey, requests, ran_nsec);
	went_on = take_wait(check, survey, ran_nsec) || requests;

	check->surveyed_nsec = now_nsec;
	check->learning = survey->learning;
	check->new_samples = check->sampled_nsec = 0;
	check->blocked |=
		check->wait && !survey->runnable &&
		now_nsec >= MAX(check->onset_nsec + STALL_NSEC, check->wait_nsec + CONFIRM_NSEC);
	check->asleep = check->blocked ||
			(conclusive && !check->wait && now_nsec >= idle_nsec(check, period_nsec));
	if (check->asleep)
		check->samples = 0;

	*ret = (struct phd_record){ .kind = PHD_RECORD_TICK, .time_nsec = now_nsec };
	if (check->blocked) {
		ret->kind = PHD_RECORD_BLOCKED;
		ret->blocked = (struct phd_blocked){ check->wait, now_nsec - check->onset_nsec };
	} else if (!check->asleep) {
		*ret = (struct phd_record){ .kind = PHD_RECORD_WORK, .time_nsec = ran_nsec };
		return (went_on && phd_request_gaps_are_steady(&check->gaps)) ||
		       check->busy_surveys == BUSY_SURVEYS + GRACE_SURVEYS;
	}
	return true;
}
