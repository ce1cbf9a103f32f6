/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's targets: who gets one, with which settings, and until when. */
#pragma once

#include "daemon/bus.h"
#include "daemon/discovery.h"
#include "daemon/store.h"
#include "daemon/target.h"

struct manager {
	sd_event *loop;
	bool user;
	struct config *config;

	struct bus bus;
	struct store store;
	struct discovery discovery;
	struct phd_plan_cache plans;
	struct target *by_pid, *by_serial;
	struct account *accounts;
	uint64_t last_serial;
};

/* The caller zeroes the manager and fills its first group of fields; it then owns `config`. */
void manager_init(struct manager *manager);

/* Fails where the kernel refuses all sampling, since the daemon could only refuse every call. */
int manager_check_sampling(struct manager *manager, struct phd_error *error);

/* Attaches to what the last daemon left and what the rules choose. */
void manager_take_up_work(struct manager *manager);

/* Ends every target, but leaves them stored. */
void manager_release(struct manager *manager);

/* Takes over `config`, and applies it to the targets that there are. */
void manager_reconfigure(struct manager *manager, struct config *config);

/* Takes over `process`, which must not be a target yet, also when it fails. */
int manager_attach(struct manager *manager, struct phd_process *process,
		   const struct request *request, struct target **ret, struct phd_error *error);
void manager_follow(struct target *parent, struct phd_process *child, bool newborn);

/* Ends the target and the children that it led to. No rule attaches to them again. */
void manager_detach(struct target *target);

/* Announces the end and frees the target. */
void manager_end(struct target *target, const char *reason);

int manager_set_paused(struct target *target, bool paused, struct phd_error *error);

/* The target of a living process, or NULL. */
struct target *manager_find(struct manager *manager, pid_t pid);
struct target *manager_find_serial(const struct manager *manager, uint64_t serial);
