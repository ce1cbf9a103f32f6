/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads of a process, each with its groups open. */
#pragma once

#include <systemd/sd-event.h>
#include <uthash.h>

#include "source/group.h"
#include "source/process.h"

/* A number of threads that several processes share. */
struct phd_quota {
	uint64_t used, most;
};

/* A group, and what wakes the loop when it has something to read. */
struct phd_tap {
	struct phd_group group;
	struct phd_thread *thread;
	sd_event_source *readable;
	struct phd_tap *next_pending;
};

struct phd_thread {
	struct phd_threads *threads;
	pid_t tid;
	bool chosen;  /* its name matches; the others only tell of forks and new names */
	bool gone;    /* to be closed once its records are read */
	bool listed;  /* found by the scan under way */
	bool sampled; /* since the last survey */
	struct phd_thread *prev, *next;
	UT_hash_handle hh; /* by id, until it is gone */
	unsigned int tap_count;
	struct phd_tap taps[];
};

struct phd_threads {
	const struct phd_process *process;
	const struct phd_plan *plan;
	const char *pattern;
	uid_t owner;		 /* of every thread that may be sampled */
	struct phd_quota *quota; /* or NULL */
	struct phd_group_options options;
	sd_event *loop;
	void (*wake)(void *userdata);
	void *userdata;

	struct phd_thread *list, *table;
	bool changed;	      /* some have come or gone since the last tidy */
	bool unsure;	      /* records were lost */
	bool leaderless;      /* the main thread has exited */
	unsigned int refused; /* threads that could not be opened at the last scan */
	int refusal_code;
	struct phd_error refusal;
};

/* What the chosen threads did while they gave no samples. */
struct phd_survey {
	bool runnable;
	struct phd_usage most; /* of the thread that used most CPU time */
};

/* The caller zeroes `threads` and fills the first group of fields. Opens every thread or none. */
int phd_threads_open(struct phd_threads *threads, struct phd_error *error);
void phd_threads_close(struct phd_threads *threads);

/* These take what the records tell. None closes a thread. */
void phd_threads_add(struct phd_threads *threads, pid_t tid);
void phd_threads_rename(struct phd_threads *threads, pid_t tid, const char *name);
void phd_threads_exit(struct phd_thread *thread);
void phd_threads_exec(struct phd_thread *thread, const char *name);

/* Closes the threads that are gone, and opens those that no record told of. Returns true if the
 * main thread came back after all had gone, which only an exec can do. */
bool phd_threads_tidy(struct phd_threads *threads);

/* Links the taps that have records through next_pending, and returns the first. */
struct phd_tap *phd_threads_pending(struct phd_threads *threads);

/* Makes the next record call wake(). Returns false if there is one already. */
bool phd_threads_listen(struct phd_threads *threads);

void phd_threads_set_period(struct phd_threads *threads, uint64_t period);

/* Unless it is `thorough`, a survey of many threads takes in only those that were sampled. */
struct phd_survey phd_threads_survey(struct phd_threads *threads, bool thorough);

unsigned int phd_threads_count_chosen(const struct phd_threads *threads);
