/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may do what to a target. The bus's policy has already kept out all but root and the group.
 * A caller is a user id, or PHD_ANYONE for one who may do all. Each check returns 0 or refuses. */
#pragma once

#include "base/bus.h"
#include "daemon/targets/target.h"

int access_identify(sd_bus_message *call, bool user_mode, uid_t *ret, struct phd_error *error);

/* A caller in another PID namespace would mean another process by the same number. */
int access_check_pid_namespace(sd_bus_message *call, struct phd_error *error);

/* Whether the caller may have the process sampled, with the daemon's rights and these settings. */
int access_check_attach(uid_t caller, const struct phd_process *process,
			const struct phd_settings *settings, struct phd_error *error);

/* A group is root's and its owner's alone, since only one that a user has attached is known never
 * to have held another's process. */
int access_check_group(uid_t caller, uid_t owner, pid_t pid, struct phd_error *error);

/* Whether the caller may read the target's addresses. */
int access_check_code(uid_t caller, const struct target *target, struct phd_error *error);
bool access_may_see_kernel(uid_t caller, bool user_mode);

/* Whether the caller may attach to, detach, pause or resume a process that is a target already. */
int access_check_control(uid_t caller, const struct target *target, struct phd_error *error);
