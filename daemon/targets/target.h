/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process or a group that the daemon watches. It runs a session, and passes what that reports to
 * the observers. */
#pragma once

#include <uthash.h>

#include "daemon/config/config.h"
#include "daemon/log/log.h"
#include "daemon/targets/phase-totals.h"
#include "session/session.h"

struct target;

enum end_reason {
	END_EXITED,
	END_DETACHED,
	END_DENIED,
	END_FAILED,
	END_RECONFIGURED,
	END_STOPPING,
};

struct target_event {
	enum {
		TARGET_ADDED,
		TARGET_OPENED, /* its status no longer says `opening` */
		TARGET_PHASE,  /* the tracker has reported a transition, a class or a merge */
		TARGET_RENAMED,
		TARGET_PAUSE_CHANGED,
		TARGET_JOINED,	   /* a group has a new member */
		TARGET_LOST_MODEL, /* its rule's is for another build */
		TARGET_LOST_PID,   /* its one process has exited, and it is yet to end */
		TARGET_ENDED,	   /* it is freed next */
	} kind;
	const struct phd_event *phase;
	enum end_reason reason;

	/* If it ends because sampling has failed, a negative errno and its message */
	int code;
	const struct phd_error *error;
};

/* How the layers above this one learn of changes. An observer must not add or end a target. */
struct target_observer {
	void (*notify)(void *userdata, struct target *target, const struct target_event *event);
	void *userdata;
};

/* A target's own counts, as they were when the statistics last read them. */
struct target_counts {
	uint64_t observed_nsec, sequence, samples, lost;
	struct phd_usage usage;
	enum phd_class class;
	struct phase_key phase; /* the one that it is in */
	double memory_share;
};

struct target {
	struct manager *manager;
	const struct target_observer *observers;
	uint64_t serial;
	pid_t pid;			 /* of its first process, which a group can outlive */
	uint64_t start_nsec;		 /* of that process */
	uid_t owner;			 /* the user who asked for it, or PHD_ANYONE */
	char rule[RULE_NAME_MAX];	 /* empty if it was attached by hand */
	struct phd_settings given;	 /* by its owner */
	struct phd_trained_model *model; /* or NULL */
	char *model_note;		 /* why that is not in use, or NULL */
	struct quota *quota;		 /* or NULL */

	bool group;
	struct phd_match *match;  /* the rule's or the unit's, for a group that has one */
	struct quota *full_quota; /* the last that a process of the group did not fit in, or NULL */
	struct target *next_group;

	/* A family is a target and the descendants that were followed from it. */
	uint64_t family;       /* the serial of its first target */
	struct target *parent; /* the nearest ancestor that is still a target, or NULL */
	bool followed;	       /* it is not the first target */
	bool had_children;

	struct phd_session *session;
	struct member *members;
	const struct phd_process *process; /* NULL for a group */
	const struct phd_sampler_status *status;
	UT_hash_handle by_serial;

	/* The layers above keep these. They start zeroed. */
	struct target_counts counted;
	bool stored;   /* it has a file in the store */
	bool restored; /* it came from that file */
	bool lost_rule;
	struct pending_save *pending_save;
	struct recall *recall;
	struct signal_queue *signals;
	struct visit_recorder *recorder;
	struct sd_bus_message *attach_call; /* waits for the last threads to open, or is NULL */
};

/* Starts sampling. The caller has filled the fields before `session`. Of `listener`, only ended(),
 * child(), admit() and left() are used, with the target as their userdata. Takes over `process`,
 * also when it fails. */
int target_start(struct target *target, sd_event *loop, struct phd_process *process,
		 const struct phd_session_options *options, struct phd_session_listener listener,
		 struct phd_error *error);
void target_free(struct target *target);
PHD_DEFINE_AUTO(struct target *, target_free)

void target_notify(struct target *target, struct target_event event);

int target_set_paused(struct target *target, bool paused, struct phd_error *error);

/* Returns -ESTALE if the new settings would void what has been learnt. */
int target_configure(struct target *target, const struct phd_settings *settings,
		     struct phd_error *error);

static inline const struct phd_history *target_history(const struct target *target)
{
	return phd_tracker_history(phd_session_tracker(target->session));
}

/* The unit that it was attached to by hand, or "". */
static inline const char *target_unit(const struct target *target)
{
	return target->match && !*target->rule ? target->match->unit : "";
}

/* What it is doing, or why no transitions come. */
const char *target_activity(const struct target *target);

/* The word that the log and the signal Ended use. */
const char *end_reason_name(enum end_reason reason);

/* A target's tree is itself and those that were followed from it. `member` may be NULL. */
bool target_tree_includes(const struct target *root, const struct target *member);

/* Walks the tree from its root, with each parent before its children. Returns NULL at the end. */
struct target *target_tree_next(const struct target *root, const struct target *member);

#define target_log(target, priority, event, ...)                                        \
	log_entry(priority,                                                             \
		  (struct log_subject){ (event), (target)->pid, (target)->status->name, \
					(target)->rule },                               \
		  __VA_ARGS__)
