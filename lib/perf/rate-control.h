/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides how a target is sampled, how often, and how often its rings are read. It is a state
 * machine that does no I/O and reads no clock; sampler-rate.c carries its decisions out, and
 * phased.conf(5) has its tables.
 *
 * The mode follows from what the target's context switches cost. The period follows from the age of
 * its phase, and is never shorter than the full one: that which was asked for, within the caps. */
#pragma once

#include "base/settings.h"

/* What decides the full period */
enum phd_rate_cap {
	PHD_RATE_CAP_NONE,
	PHD_RATE_CAP_MAX_RATE,
	PHD_RATE_CAP_KERNEL,
	PHD_RATE_CAP_COST
};

enum phd_rate_mode {
	PHD_RATE_MODE_THREADS,	/* each thread has events, which every switch stops and starts */
	PHD_RATE_MODE_CPU_WIDE, /* a clock on each CPU */
	PHD_RATE_MODE_POLLING,	/* no events; only the switches are counted */
	PHD_RATE_MODE_PROBING,	/* events on each thread for a moment, and then polling again */
};

/* What the target did since the last review, whether or not it was sampled. */
struct phd_rate_window {
	uint64_t wall_nsec, cpu_nsec;
	uint64_t switches;
};

/* A moving average of CPU time and of switches */
struct phd_rate_average {
	double cpu_nsec, switches;
};

struct phd_rate_control {
	const struct phd_settings *settings;
	bool cycles; /* the leader counts them, and otherwise nanoseconds */
	/* The leader's count in a nanosecond, at the highest clock speed seen. It never falls, so a
	 * governor does not change the period. */
	double leader_per_nsec;
	uint64_t kernel_max_hz;
	bool cpu_wide_allowed;
	bool keeps_full_rate; /* for 2 s into a phase, and steady-rate after that */
	bool samples_kernel;
	double switch_nsec; /* what counters on the PMU add to a switch away and back */

	/* The caller keeps these up to date. */
	double sample_nsec;   /* what a sample takes from its thread; 0 until measured */
	uint64_t fork_nsec;   /* when a thread or a child last started */
	unsigned int started; /* threads and members, since the last review */
	unsigned int opened;  /* threads that a probe has opened, likewise */

	enum phd_rate_mode mode;
	double factor; /* the period now, over the full one */
	uint64_t read_nsec;

	struct {
		uint64_t period; /* in the leader's unit */
		enum phd_rate_cap cap;
		uint64_t since_nsec, samples, cpu_nsec; /* since its last review */
		double leader_count;
	} full;
	double load;		    /* in CPUs, within the range that changes the steady period */
	uint64_t steady_after_nsec; /* UINT64_MAX if the rate never falls in a steady phase */
	uint64_t steady_nsec;	    /* as last given */
	uint64_t unsteady_nsec;	    /* when a change last seemed to be under way */

	uint64_t reviewed_nsec, samples;
	uint64_t mode_nsec, mode_samples; /* as they were when the mode began */
	double mode_debt_nsec;
	uint64_t cpus;		  /* a bit for each that it has lately run on, modulo 64 */
	bool full_exceeds_budget; /* the full rate would have, in the last window */
	double debt_nsec;	  /* what its switches have cost beyond the budget */
	double excess_nsec;	  /* what they would have at the least, in PHD_RATE_MODE_THREADS */
	uint64_t cheap_nsec, linger_nsec;      /* for how long CPU-wide sampling was not needed, and
						  has to be */
	struct phd_rate_average recent, usual; /* while polling */
};

/* The caller fills the first group of fields and zeroes the rest. */
void phd_rate_start(struct phd_rate_control *rate, uint64_t now_nsec);

/* `cycles` is 0 where they were not measured. */
void phd_rate_add_sample(struct phd_rate_control *rate, uint64_t span_nsec, double cycles,
			 unsigned int cpu);

bool phd_rate_review_is_due(const struct phd_rate_control *rate, uint64_t now_nsec);

/* Whether to measure a sample's cost before this review. */
bool phd_rate_needs_sample_cost(const struct phd_rate_control *rate,
				const struct phd_rate_window *window);

/* Chooses the mode. The second is for a first window, which was taken with no events open. */
void phd_rate_review(struct phd_rate_control *rate, const struct phd_rate_window *window,
		     uint64_t now_nsec);
void phd_rate_review_first(struct phd_rate_control *rate, const struct phd_rate_window *window,
			   uint64_t now_nsec);

/* CPU-wide sampling has failed, and is not to be chosen again. */
void phd_rate_refuse_cpu_wide(struct phd_rate_control *rate, uint64_t now_nsec);

/* Chooses the periods of sampling and of reading, and ends a probe. `steady_nsec` is the age of the
 * phase, or 0 if a change may be under way. */
void phd_rate_update(struct phd_rate_control *rate, uint64_t steady_nsec, bool asleep,
		     uint64_t now_nsec);

/* The CPU time between a thread's samples: now, and at the full rate. */
uint64_t phd_rate_period_nsec(const struct phd_rate_control *rate);
uint64_t phd_rate_full_period_nsec(const struct phd_rate_control *rate);

/* The former, in the leader's unit. */
uint64_t phd_rate_period(const struct phd_rate_control *rate);

/* When to read the active threads' rings next. */
uint64_t phd_rate_next_read_nsec(const struct phd_rate_control *rate, uint64_t now_nsec);

/* That may be too long for a quiet thread's first record to wait. */
bool phd_rate_reads_seldom(const struct phd_rate_control *rate);

/* Whether the budget has lengthened the period. */
bool phd_rate_is_over_budget(const struct phd_rate_control *rate);

static inline bool phd_rate_mode_opens_threads(enum phd_rate_mode mode)
{
	return mode == PHD_RATE_MODE_THREADS || mode == PHD_RATE_MODE_PROBING;
}
