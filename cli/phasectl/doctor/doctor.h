/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `phasectl doctor` tries, and what it finds. */
#pragma once

#include "base/settings.h"

enum check_status {
	CHECK_OK,
	CHECK_SKIPPED,
	CHECK_WARNING
};

struct checks;
struct phd_event_set;
struct phd_sampler_status;

/* The text is worded like an error: what follows its last semicolon is the fix. */
PHD_PRINTF(4)
void checks_add(struct checks *checks, const char *name, enum check_status status,
		const char *format, ...);

/* Returns whether this user can sample a process without the daemon. */
bool check_sampling(struct checks *checks, const struct phd_settings *settings);

/* Parts of check_sampling(). The event set is that of the default settings, and the status that of
 * a sampler with one busy thread. */
void check_default_events(struct checks *checks, const struct phd_settings *defaults,
			  const struct phd_event_set *event_set);
void check_settings(struct checks *checks, const struct phd_settings *settings);
void check_limits(struct checks *checks, const struct phd_sampler_status *status);

/* Returns whether this user can use the daemon. */
bool check_service(struct checks *checks, bool user);

/* Samples loops whose behaviour is known, and prints what was found. Returns the exit status. */
int self_test(const struct phd_settings *settings, bool json);

struct json_object *describe_machine(void);
