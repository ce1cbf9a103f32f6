/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One thread, with its groups open. */
#pragma once

#include <systemd/sd-event.h>
#include <uthash.h>

#include "perf/event-group.h"
#include "perf/papi.h"
#include "proc/process.h"

/* However many threads a process starts, the sampler must still be able to answer calls. */
enum {
	PHD_SPARE_DESCRIPTORS = 32
};

enum {
	PHD_THREAD_NAME_MAX = 16
};

struct phd_thread;

/* What the threads of one process have in common. */
struct phd_thread_context {
	const struct phd_process *process;
	struct phd_event_set *event_set;
	const char *pattern;
	uid_t owner; /* of every thread that may be sampled */
	struct phd_event_group_options options;
	sd_event *loop;
	/* A ring has something to read, or the thread is gone. */
	void (*notify)(struct phd_thread *thread, bool gone);
};

/* A group, and what wakes the loop for it. */
struct phd_thread_group {
	struct phd_event_group group; /* first, so that a pointer to it leads here */
	struct phd_thread *thread;
	sd_event_source *readable;
};

struct phd_thread {
	const struct phd_thread_context *context;
	pid_t tid;
	uint64_t period;
	bool busy;	    /* its rings are large, and wake nobody until they are half full */
	unsigned int muted; /* as in its groups' options */
	bool chosen;	    /* its name matches; the others only report forks and new names */
	bool enabled;
	struct phd_papi *papi; /* or NULL */
	char name[PHD_THREAD_NAME_MAX];

	/* For struct phd_thread_table */
	struct phd_thread_table *threads;
	struct phd_thread *prev, *next, *prev_active, *next_active;
	UT_hash_handle hh; /* by id, until it is gone */
	bool gone;	   /* to be closed once its records are read */
	bool replaced;
	bool sampled;	      /* since the last check */
	unsigned int samples; /* in this window; one that spans milliseconds counts for each */
	unsigned int side_band[PHD_SIDE_BANDS]; /* records in this window */
	uint64_t read_nsec;
	uint64_t mute_nsec, unmute_nsec; /* the length of its latest muting, and the end */

	unsigned int group_count;
	struct phd_thread_group groups[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define FOR_EACH_GROUP(entry, thread)                           \
	for (struct phd_thread_group *entry = (thread)->groups; \
	     (entry) < (thread)->groups + (thread)->group_count; (entry)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Starts sampling and listening. Returns -ESRCH, with no message, for a thread that is not or no
 * longer there, and -ERESTART once it has dropped an event that failed from the event set. `papi`
 * is NULL, or the set that the thread has already: a second would not fit. */
int phd_thread_open(const struct phd_thread_context *context, pid_t tid, bool busy,
		    unsigned int muted, struct phd_papi *papi, struct phd_thread **ret,
		    struct phd_error *error);
void phd_thread_free(struct phd_thread *thread);
PHD_DEFINE_AUTO(struct phd_thread *, phd_thread_free)

void phd_thread_rename(struct phd_thread *thread, const char *name);

/* Takes up the context's period. */
void phd_thread_apply_period(struct phd_thread *thread);

void phd_thread_enable(struct phd_thread *thread, bool enabled);

bool phd_thread_has_records(struct phd_thread *thread);
bool phd_thread_ring_is_filling(struct phd_thread *thread);

/* Has notify() called once more. Returns false if that cannot be relied on for the next record. */
bool phd_thread_listen(struct phd_thread *thread);
