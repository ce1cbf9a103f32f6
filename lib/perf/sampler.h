/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples a process, or with the setting `group` it and all its descendants, on an event loop until
 * they have exited, and delivers one stream of records. While they work, their rings are read on a
 * timer; while they sleep, the rings wake the loop. */
#pragma once

#include <systemd/sd-event.h>

#include "perf/cpu-wide.h"
#include "perf/member.h"
#include "perf/rate-control.h"
#include "record/stack-dump.h"

struct phd_sampler;

/* The callbacks share the sink's userdata. */
struct phd_sampler_listener {
	struct phd_record_sink records;

	/* The age of the process's phase, or 0 while it is idle or a change may be under way.
	 * Without it, the rate stays full. */
	uint64_t (*steady_nsec)(void *userdata);

	/* After the END record: the last process has exited if `code` is 0, and otherwise cannot be
	 * sampled any longer. Free the sampler here, and in no other callback. */
	void (*ended)(void *userdata, int code, const struct phd_error *error);

	/* With the setting `children` and no group: takes over a child, or a descendant whose
	 * parents have exited, possibly not for the first time. */
	void (*child)(void *userdata, struct phd_process *child, bool newborn);

	/* With the option `shares_loop`: the status no longer says `opening`. If opening fails,
	 * ended() is called instead. */
	void (*opened)(void *userdata);

	/* Called the first time that a new thread is left out, with the reason. */
	void (*left_out)(void *userdata, const struct phd_error *reason);

	/* In a group, and optional. The first may refuse a descendant with a negative errno, or set
	 * its quota. The second tells of one that has exited, was dropped or failed to join. */
	int (*admit)(void *userdata, struct phd_process *process);
	void (*left)(void *userdata, pid_t pid);

	/* With the option `takes_stacks`: how many the phase has, or PHD_STACKS_ENOUGH. */
	unsigned int (*count_stacks)(void *userdata);
};

struct phd_sampler_options {
	const struct phd_settings *settings;
	const struct phd_event_set *event_set;
	uid_t owner;	      /* whose process it must be and remain, or PHD_ANYONE */
	bool newborn;	      /* it was started moments ago */
	bool keeps_full_rate; /* for 2 s into a steady phase, as for a recording */
	bool lazy_mappings;   /* those that it has at the start come only with its first sample */
	/* Other users' targets are on the loop too, so it works in short slices, and its CPU time
	 * is limited. */
	bool shares_loop;
	bool outlives_members; /* a group to which the caller adds what it finds, orphans too */
	const struct phd_sampler *parent; /* whose listener took the process over, or NULL */

	/* It may be NULL, and otherwise outlives the sampler. */
	struct phd_cpu_wide *cpu_wide;

	bool takes_stacks;	       /* unless the setting `stacks` is off */
	struct phd_unwinder *unwinder; /* the same; without it, stacks need frame pointers */
};

struct phd_sampler_status {
	const char *name;	    /* printable */
	pid_t pid;		    /* of its first process */
	struct phd_member *members; /* the oldest first */
	const struct phd_settings *settings;
	const struct phd_event_set *event_set;
	const struct phd_rate_control *rate;
	uint64_t samples, lost;
	struct phd_usage usage;
	const struct phd_error *left_out; /* why a descendant last was, or NULL */
	const char *cpu_wide_refusal;	  /* why the kernel has refused that, or NULL */
	uint16_t cpu_wide_measured;	  /* the counters that such samples have had */
	bool opening, paused;
	bool asleep;
	bool watching;	 /* if so, it may yet prove to have a light load */
	bool lost_forks; /* records of its descendants have been lost */
	bool unsampled;	 /* it is using CPU time that gives no samples */
};

/* Takes over `process`, also when it fails, and copies the options. The START record is delivered
 * before it returns. */
int phd_sampler_new(sd_event *loop, struct phd_process *process,
		    const struct phd_sampler_options *options,
		    const struct phd_sampler_listener *listener, struct phd_sampler **ret,
		    struct phd_error *error);

/* Makes no more calls to the listener. With `shares_loop`, many threads are closed a slice at a
 * time, so the quota must last until the loop has exited. */
void phd_sampler_free(struct phd_sampler *sampler);
PHD_DEFINE_AUTO(struct phd_sampler *, phd_sampler_free)

/* Takes over `process`, also when it fails, as a member of a group. -EEXIST if it is one. */
int phd_sampler_add(struct phd_sampler *sampler, struct phd_process *process,
		    struct phd_error *error);

/* Drops a member, if there is such a one, without calling left(). */
void phd_sampler_remove(struct phd_sampler *sampler, pid_t pid);

/* Delivers the last records and the END, without calling ended(). Free the sampler next. */
int phd_sampler_stop(struct phd_sampler *sampler, struct phd_error *error);

/* Closes every event, and so frees the counters for others. */
int phd_sampler_pause(struct phd_sampler *sampler, struct phd_error *error);

/* Opens them again, all that the event set first had. If that fails, the sampler stays paused. */
int phd_sampler_resume(struct phd_sampler *sampler, struct phd_error *error);

/* Takes settings that differ only in those marked `live`. */
int phd_sampler_configure(struct phd_sampler *sampler, const struct phd_settings *settings,
			  struct phd_error *error);

/* Has the loop read the quiet threads' rings next, whether or not they poll ready. */
void phd_sampler_wake(struct phd_sampler *sampler);

/* Valid as long as the sampler, and always up to date. */
const struct phd_sampler_status *phd_sampler_status(const struct phd_sampler *sampler);

/* The threads that are sampled. */
unsigned int phd_sampler_count_threads(const struct phd_sampler_status *status);

/* Where sampling falls short of what was asked, for people. */
void phd_sampler_notes(const struct phd_sampler_status *status, struct phd_notes *ret);
