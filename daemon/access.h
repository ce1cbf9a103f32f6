/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may do what to a target. The bus's policy has already kept out all but root and the group. */
#pragma once

#include <systemd/sd-bus.h>

#include "daemon/target.h"

struct caller {
	uid_t user; /* PHD_ANYONE for one who may do all */
	pid_t pid;  /* 0 if unknown */
};

int access_identify(const struct manager *manager, sd_bus_message *call, struct caller *ret,
		    struct phd_error *error);

/* Whether the caller may attach to, detach, pause or resume a process that is a target already. */
int access_check_control(const struct caller *caller, const struct target *target,
			 struct phd_error *error);

/* A caller in another PID namespace would mean another process by the same number. */
int access_check_numbering(const struct caller *caller, struct phd_error *error);
