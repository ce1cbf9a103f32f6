/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides why no samples come: the target may be idle, lightly loaded, blocked, waiting for a CPU,
 * or working where it is not sampled. It says when to survey the threads, and takes the result. It
 * does no I/O and reads no clock. */
#pragma once

#include "perf/request-gaps.h"
#include "record/record.h"

/* What a target's threads have done since the last survey. */
struct phd_survey {
	/* What to look for */
	uint64_t now_nsec;
	const char *pattern; /* of the threads that count */
	uint64_t since_nsec; /* a wait that was found before this has held nothing up */
	bool has_requests;

	/* What was found */
	unsigned int reads;
	uint64_t cpu_nsec, chosen_cpu_nsec; /* of all threads, and of the known ones that count */
	uint64_t requests;
	uint64_t poll_wakeups; /* by requests and by timers */
	bool runnable;
	bool listening;	    /* one waits for input */
	bool learning;	    /* further surveys may show that its wake-ups are requests */
	enum phd_wait wait; /* in which one has stopped in the middle of its work, if any */
	uint64_t wait_nsec; /* when that was first found */
};

/* Zero it and set `settings` to start. */
struct phd_idle_check {
	const struct phd_settings *settings;
	bool asleep;	/* it is idle or blocked, so no samples are to be expected */
	bool learning;	/* as in the last survey */
	bool unsampled; /* it is using CPU time that gives no samples */

	uint64_t busy_nsec; /* when it was last known, or assumed, to be running */
	uint64_t ran_nsec;  /* of the last sample, or other measured work */
	uint64_t surveyed_nsec;
	uint64_t woke_nsec;  /* when it was last found to be no longer asleep */
	uint64_t watch_nsec; /* until then it is surveyed even if it is asleep */
	uint64_t since_nsec; /* as in a survey */

	unsigned int samples;	   /* since it was last asleep */
	unsigned int new_samples;  /* since the last survey */
	uint64_t sampled_nsec;	   /* the CPU time that those stand for */
	unsigned int busy_surveys; /* that found it using a CPU, less those that did not */

	struct phd_request_gaps gaps;

	/* A stall, which is suspected until it has lasted */
	enum phd_wait wait;
	uint64_t onset_nsec, wait_nsec;
	bool blocked;
};

/* The target may have been working up to this time. */
void phd_idle_check_reset(struct phd_idle_check *check, uint64_t time_nsec);

/* It has been at work up to this time, as is known without samples. */
void phd_idle_check_add_work(struct phd_idle_check *check, uint64_t time_nsec);
void phd_idle_check_add_sample(struct phd_idle_check *check, const struct phd_sample *sample);

/* When the next survey is due if no sample comes, or UINT64_MAX, and how much later would do.
 * `may_miss_work` says that the target could work without giving one. */
uint64_t phd_idle_check_next_nsec(const struct phd_idle_check *check, uint64_t period_nsec,
				  bool may_miss_work, uint64_t *slack_nsec);

/* Whether one is due now. If the target is asleep, anything that wakes the caller is a reason. */
bool phd_idle_check_is_due(const struct phd_idle_check *check, uint64_t period_nsec,
			   uint64_t now_nsec);

/* Returns a survey with its first group of fields filled. */
struct phd_survey phd_idle_check_begin(const struct phd_idle_check *check, uint64_t now_nsec);

/* Returns true if the tracker must be given `*ret`: a TICK, WORK or BLOCKED record without its PID.
 */
bool phd_idle_check_finish(struct phd_idle_check *check, const struct phd_survey *survey,
			   uint64_t period_nsec, struct phd_record *ret);

/* It seems asleep, but may yet prove to have a light load. */
static inline bool phd_idle_check_is_watching(const struct phd_idle_check *check)
{
	return check->surveyed_nsec < check->watch_nsec;
}
