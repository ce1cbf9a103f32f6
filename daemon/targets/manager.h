/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of targets: it admits them, follows their children and ends them. */
#pragma once

#include "daemon/targets/detached.h"
#include "daemon/targets/members.h"
#include "daemon/targets/refusals.h"
#include "perf/event-selection.h"

/* Zero it and fill the first group of fields to start. */
struct manager {
	sd_event *loop;
	bool user_mode;				 /* phased --user */
	struct config *config;			 /* the daemon's */
	const struct target_observer *observers; /* ends with one that is zeroed */

	struct target *by_serial;
	struct target *groups; /* the newest first */
	struct member *members;
	uint64_t last_serial;
	struct quota *quotas;
	struct detached_children detached;
	struct refusals refusals;
	struct phd_event_set_cache event_sets;
	struct phd_cpu_wide *cpu_wide;	 /* made for the first target */
	struct phd_digest_cache digests; /* of the targets that have no quota */
};

/* Who or what asks for a target. */
struct request {
	struct phd_settings settings;	 /* those that were given */
	uid_t owner;			 /* the user who asks, or PHD_ANYONE */
	const struct rule *rule;	 /* or NULL */
	struct phd_trained_model *model; /* borrowed, or NULL; a rule has its own */
	struct target *parent;		 /* if it is a followed child */
	bool newborn;

	/* For a group that is attached by hand */
	const char *unit; /* whose later processes it takes in too, or NULL */
	pid_t first_pid;  /* with the start time, if it is being restored; or else 0 */
	uint64_t first_start_nsec;

	/* If set, this is called once nothing else can refuse the target, and before any observer
	 * learns of it. A failure refuses it. */
	int (*confirm)(void *userdata, struct target *target, struct phd_error *error);
	void *userdata;
};

/* Fails where the kernel refuses all sampling, since the daemon could only refuse every call. */
int manager_check_sampling(struct manager *manager, struct phd_error *error);

/* Ends every target, with END_STOPPING. */
void manager_release(struct manager *manager);

/* Those of `rule`, or the defaults if it is NULL, with the given ones on top. */
struct phd_settings manager_settings_for(const struct manager *manager, const struct rule *rule,
					 const struct phd_settings *given, uid_t owner);

/* Enters the process as a member of the group, within its user's limits. Those do not bind one that
 * root has `named` in a call. */
int manager_admit(struct target *group, struct phd_process *process, bool named,
		  struct phd_error *error);

/* Undoes that, if the process is the target's. */
void manager_forget(struct target *target, pid_t pid);

/* The processes that a group of this owner takes from a unit. */
int manager_match_unit(const struct manager *manager, const char *unit, uid_t owner,
		       struct phd_match *ret, struct phd_error *error);

/* Takes over `process`, which must not be in any target yet, also when it fails. */
int manager_attach(struct manager *manager, struct phd_process *process,
		   const struct request *request, struct target **ret, struct phd_error *error);

/* Takes over `child`. Returns its new target, or NULL. */
struct target *manager_follow(struct target *parent, struct phd_process *child, bool newborn);

/* Ends the target and frees it. Its children stay. */
void manager_end(struct target *target, enum end_reason reason);

/* These two act on the target's whole tree. */
void manager_detach(struct target *target);
int manager_set_paused(struct target *target, bool paused, struct phd_error *error);

/* The target that a living process belongs to, or NULL. */
struct target *manager_find(struct manager *manager, pid_t pid);
struct target *manager_find_serial(const struct manager *manager, uint64_t serial);
