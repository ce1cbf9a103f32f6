/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds the daemon, and each user who is not root, to the configured limits. */
#pragma once

#include "source/threads.h"

struct manager;

/* Makes max-rate a real bound, which it is by default only for a target of several threads. */
void accounts_bind_rate(struct phd_settings *settings);

/* Returns -EDQUOT if there is no room for one more target with these settings. Otherwise `threads`
 * is the owner's quota, or NULL if there is none. */
int accounts_admit(struct manager *manager, uid_t owner, const struct phd_settings *settings,
		   struct phd_quota **threads, struct phd_error *error);

/* Takes new limits from the manager's config. They bind only what is attached from now on. */
void accounts_update(struct manager *manager);
void accounts_release(struct manager *manager);
