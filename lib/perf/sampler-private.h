/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of a sampler share:
 *
 *	sampler.c		its life: start, pause, resume and end
 *	sampler-members.c	its processes, as they come and go
 *	sampler-children.c	the children that it finds
 *	sampler-poll.c		what it does each time that its timer fires
 *	sampler-drain.c		reads the threads' rings or the CPUs' clocks
 *	sampler-records.c	the records that it delivers
 *	sampler-memory.c	gives samples their memory estimates
 *	sampler-stacks.c	takes call stacks while a phase is new
 *	sampler-titles.c	tells the subcommands of a program apart
 *	sampler-idle.c		what it means that no samples come
 *	sampler-rate.c		carries out what rate-control.c decides
 *	sampler-notes.c		where it falls short, for people */
#pragma once

#include "base/text.h"
#include "base/token-bucket.h"
#include "base/units.h"
#include "perf/idle-check.h"
#include "perf/memory-estimator.h"
#include "perf/sampler.h"
#include "perf/stack-event.h"
#include "perf/switch-meter.h"
#include "proc/build-id.h"
#include "record/code-pool.h"

/* Events that are opened this much too late have missed work that matters. */
#define PHD_SAMPLER_LATE_NSEC (100 * PHD_MSEC)

/* What is known of counters that do not run, since the last sample */
struct phd_starvation {
	uint64_t unchecked_nsec; /* CPU time since the events were last read */
	uint64_t enabled_nsec;	 /* CPU time without counters */
	unsigned int checks;
};

struct phd_stack_sampling {
	struct phd_stack_event event;
	pid_t next_pid,
		next_tid; /* of the latest sample; the first is 0 if none came in this poll */
	/* Since the event was opened: its stacks, and the CPU time of the other threads */
	uint64_t taken, others_nsec;
	unsigned int level;  /* of its present period, as in struct phd_stack */
	uint64_t retry_nsec; /* it could not be opened, and is not tried again before this */
};

struct phd_sampler {
	sd_event *loop;
	struct phd_settings settings;
	struct phd_event_set event_set, whole_event_set;
	struct phd_sampler_listener listener;
	struct phd_sampler_options options; /* but for those two, and `parent` */

	struct phd_member *by_pid; /* the status has their list */
	struct phd_code_pool pool;
	struct phd_named_thread *named; /* those that THREAD records have told of, or NULL */
	struct phd_digest_cache own_digests, *digests;
	struct phd_memory_estimator *estimator; /* NULL until a sample has had registers */
	struct phd_stack_sampling stacks;
	struct phd_error left_out;

	struct phd_rate_control rate;
	enum phd_rate_mode mode; /* that is in force */
	struct phd_switch_meter meter;
	struct phd_idle_check idle_check;
	struct phd_sampler_status status;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];

	sd_event_source *timer, *exit;
	struct phd_token_bucket cpu_limit;     /* the timer waits while this is empty */
	uint64_t retry_nsec, retry_delay_nsec; /* when to try the whole event set again, or 0 */

	struct phd_cpu_wide_client cpu_wide;
	int failure; /* of a CPU-wide record, which may have come in another sampler's poll */
	struct phd_error failure_error;

	/* While it polls */
	uint64_t polled_cpu_nsec, polled_children_nsec;
	pid_t polled_pid; /* the newest, when children were last looked for */
	/* After that: a thread that has stopped switching, and its CPU time since */
	pid_t stalled_tid;
	uint64_t stalled_nsec;

	/* For the idle check */
	struct phd_starvation starved;
	uint64_t surveyed_cpu_nsec; /* of all members, at the last survey */
	uint64_t learn_nsec;	    /* when next to read where the latest sampled thread waits */
	unsigned int learns;
	pid_t sampled_pid;
	bool misses_threads; /* some may be at work without events */

	uint64_t record_nsec; /* of the latest that was delivered */
	uint64_t exit_nsec;   /* of the last member that has exited, if that is known */
	uint64_t cpu_nsec;    /* of all members, at the last reading */
	/* That and the status's enabled time when phd_sampler_count_process_time() began to count.
	 * The first is 0 while it does not. */
	uint64_t base_cpu_nsec, base_enabled_nsec;

	bool polling;	  /* the timer is set to read the rings soon */
	bool scan_is_due; /* children may have started unreported */
	pid_t scan_after; /* with PIDs after this one, or with any if it is 0 */
	bool in_gap;
	bool gathering; /* those that a group's first scan finds get no events until it ends */
};

static inline bool phd_sampler_has_threads(const struct phd_sampler *sampler)
{
	return !sampler->status.paused && phd_rate_mode_opens_threads(sampler->mode);
}

/* The end of a slice of work that begins now. */
uint64_t phd_sampler_deadline_nsec(const struct phd_sampler *sampler);

/* sampler-members.c */

/* Whether its registers and stacks may be taken. Events that are open follow at the next poll. */
bool phd_member_review_dumpable(struct phd_member *member, pid_t tid);

/* Takes over `process`, also when it fails, and opens nothing. */
int phd_member_new(struct phd_sampler *sampler, struct phd_process *process,
		   struct phd_member **ret, struct phd_error *error);
void phd_member_free(struct phd_member *member);
struct phd_member *phd_member_find(const struct phd_sampler *sampler, pid_t pid);

/* Takes over a further process of a group, also when it fails, and samples it. */
int phd_member_join(struct phd_sampler *sampler, struct phd_process *process,
		    const struct phd_member *parent, bool newborn, struct phd_error *error);

/* Opens all of its threads or none. Past the deadline, it leaves them to the polls that follow. */
int phd_member_open_threads(struct phd_member *member, uint64_t deadline_nsec,
			    struct phd_error *error);

/* In a group, the member is removed at the next poll, and this returns 0. Otherwise `code`. */
int phd_member_fail(struct phd_member *member, int code, const struct phd_error *cause,
		    struct phd_error *error);

/* Tells that a process of a group is not sampled, unless it has only exited. */
void phd_sampler_leave_out(struct phd_sampler *sampler, int code, const struct phd_error *cause);

/* Removes the members of a group that have exited. Call it once their records are read. */
void phd_sampler_reap(struct phd_sampler *sampler);

/* The CPU time of its members, past and present. It is never 0, and never falls. */
uint64_t phd_sampler_cpu_nsec(struct phd_sampler *sampler);

/* sampler-children.c. None does anything without the setting `children` or `group`. */

void phd_member_follow_descendants(struct phd_member *member, const struct phd_member *parent);

/* `parent` is NULL if it has gone. */
void phd_sampler_take_child(struct phd_sampler *sampler, struct phd_member *parent, pid_t pid,
			    uint64_t born_nsec);

/* Has the next scan look for children with PIDs after this one, or with any if it is 0. */
void phd_sampler_need_scan(struct phd_sampler *sampler, pid_t after);

/* Returns false if it ran out of time. */
bool phd_sampler_scan_children(struct phd_sampler *sampler);

/* sampler-poll.c */

/* Both call ended() if that is due, and the sampler is then gone. */
void phd_sampler_poll(struct phd_sampler *sampler);
void phd_member_exit(struct phd_member *member);

/* Closes all that is open, and starts again. The second tries all that the event set first had. */
int phd_sampler_reopen(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error);
int phd_sampler_reopen_whole(struct phd_sampler *sampler, struct phd_error *error);

/* A time of UINT64_MAX is never. */
void phd_sampler_set_timer(struct phd_sampler *sampler, uint64_t time_nsec, uint64_t slack_nsec);

/* sampler-drain.c */

/* Delivers what is in the active threads' rings. Returns -EAGAIN if the deadline has left some. */
int phd_sampler_drain(struct phd_sampler *sampler, uint64_t now_nsec, uint64_t deadline_nsec,
		      struct phd_error *error);

/* The same for all rings, however long it takes. */
int phd_sampler_flush(struct phd_sampler *sampler, struct phd_error *error);

void phd_sampler_take_cpu_wide(void *userdata, const struct phd_cpu_wide_record *record);

/* sampler-records.c */

/* Gives the record the first PID, and a time that is not before the last one's. */
int phd_sampler_deliver(struct phd_sampler *sampler, struct phd_record *record,
			struct phd_error *error);

/* Delivers a record that has nothing but a time. */
int phd_sampler_mark(struct phd_sampler *sampler, enum phd_record_kind kind, uint64_t time_nsec,
		     struct phd_error *error);

/* Delivers the START, then the mappings. */
int phd_member_deliver_start(struct phd_member *member, uint64_t now_nsec, struct phd_error *error);

/* It has made an exec. Without a `name` from the kernel, its name and mappings are read now. */
int phd_member_take_exec(struct phd_member *member, const char *name, uint64_t time_nsec,
			 struct phd_error *error);
void phd_member_take_name(struct phd_member *member, pid_t tid, const char *name);

/* A record sink, whose userdata is the member. */
int phd_member_take_mapping(void *userdata, const struct phd_record *record,
			    struct phd_error *error);

/* Delivers those that the kernel may not have reported. */
int phd_member_deliver_mappings(struct phd_member *member, uint64_t now_nsec,
				struct phd_error *error);

/* Delivers a sample, after whatever explains it. `member` is NULL if the process has gone. Returns
 * 1 if its thread is not chosen. */
int phd_sampler_deliver_sample(struct phd_sampler *sampler, struct phd_member *member,
			       struct phd_record *record, struct phd_build_place place,
			       struct phd_error *error);

/* The threads had no events for a while, so anything may have changed. */
int phd_sampler_resynchronise(struct phd_sampler *sampler, uint64_t now_nsec,
			      struct phd_error *error);

/* sampler-memory.c */

/* Call it before the sample's address is pooled. */
void phd_member_estimate_memory(struct phd_member *member, const struct phd_registers *registers,
				struct phd_sample *sample);

/* sampler-stacks.c */

/* Call it before each sample: delivers the stacks up to then. `sampled` is NULL if it has gone. */
int phd_sampler_deliver_stacks(struct phd_sampler *sampler, const struct phd_member *sampled,
			       const struct phd_sample *sample, struct phd_error *error);

/* Delivers a stack that the CPU-wide filter has taken. */
int phd_member_take_chain(struct phd_member *member, const struct phd_cpu_wide_record *record,
			  struct phd_error *error);

/* Sets how stacks are taken, and how often, once the rings are read. */
void phd_sampler_update_stacks(struct phd_sampler *sampler, uint64_t now_nsec);

/* Its code has gone, so the stacks that are unread mean nothing. */
void phd_member_stop_stacks(const struct phd_member *member);

/* sampler-titles.c */

/* What THREAD records call its program. */
const char *phd_member_title(struct phd_member *member);

/* sampler-idle.c */

/* While `missing` is true, the coverage is of all the CPU time that the members use. */
void phd_sampler_count_process_time(struct phd_sampler *sampler, bool missing);

/* Between these, the process may work without giving samples. Each does nothing a second time. */
int phd_sampler_begin_gap(struct phd_sampler *sampler, uint64_t time_nsec, struct phd_error *error);
int phd_sampler_end_gap(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error);

/* `member` is NULL if the process has gone. */
void phd_sampler_note_sample(struct phd_sampler *sampler, struct phd_member *member,
			     const struct phd_sample *sample);

/* Call the first after the rings are read, and the second once the threads are up to date. */
void phd_sampler_count_missed_threads(struct phd_sampler *sampler, uint64_t now_nsec);
int phd_sampler_check_idle(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error);

/* When the idle check needs a poll, or UINT64_MAX. */
uint64_t phd_sampler_next_check_nsec(struct phd_sampler *sampler, uint64_t *slack_nsec);

/* sampler-rate.c */

/* A thread that has once had an event switches more slowly for a second after it is closed. So this
 * has rate control choose its mode by the members as they are, before they have had any. */
void phd_sampler_review_first(struct phd_sampler *sampler);

/* Starts rate control afresh, and opens what it chooses. */
int phd_sampler_open(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error);

/* Closes the events that it shares with other samplers, and the stack event. */
void phd_sampler_leave_shared_events(struct phd_sampler *sampler);

/* Closes the threads that it has time for, or `all`. Returns true if none is left. */
bool phd_sampler_close_threads(struct phd_sampler *sampler, bool all);

int phd_sampler_update_rate(struct phd_sampler *sampler, uint64_t now_nsec,
			    struct phd_error *error);

/* The kernel lowers its cap by itself when interrupts take too long. */
void phd_sampler_read_kernel_cap(struct phd_sampler *sampler);
