/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A policy's value that the governor has changed and must put back. The earlier value is in a file
 * of the state folder from before the change until after it is undone. */
#pragma once

#include "base/error.h"
#include "cli/governor/cpufreq.h"

/* Both folders are open. `state` is -1 in a dry run, which writes nothing anywhere. */
struct folders {
	int cpufreq, state;
	const char *cpufreq_path, *state_path;
};

static inline bool is_dry_run(const struct folders *folders)
{
	return folders->state < 0;
}

struct saved_value {
	const struct folders *folders;
	const struct cpufreq_attribute *attribute;
	unsigned int policy;
	bool active; /* the policy has our value, and `earlier` is to be restored */
	struct cpufreq_value earlier;
	struct cpufreq_value written,
		previous; /* ours: a policy may still show the one before the last */
	bool shown;	  /* `written` is known to have shown */

	/* A limit that is someone's or the kernel's. Finding out overwrites it, so it is saved too.
	 */
	unsigned long probed_khz;
};

enum saved_state {
	SAVED_IN_FORCE, /* or there is nothing to tell by */
	SAVED_PENDING,	/* the value that was written has yet to show */
	SAVED_CHANGED,	/* another one shows */
};

/* Whether a file's name is that of a policy. */
bool policy_parse_name(const char *name, unsigned int *ret);

/* Returns a descriptor of the policy's folder, or a negative errno. */
int policy_open_folder(const struct folders *folders, unsigned int policy);

/* Reads the value that an earlier governor left to be restored, if there is one. The
 * caller has set `folders` and `policy`. */
bool saved_value_load(struct saved_value *saved);

enum saved_state saved_value_check(struct saved_value *saved);

/* Unless it is `active`, the caller sets `earlier`. Returns 1, and writes nothing, if the value has
 * been changed meanwhile. */
int saved_value_lower(struct saved_value *saved, const struct cpufreq_value *value,
		      struct phd_error *error);

/* Returns 1 if someone else has set a value meanwhile. That one stays, as `earlier`. */
int saved_value_restore(struct saved_value *saved, struct phd_error *error);

/* Waits until a value that was restored has replaced ours. */
void saved_value_await(const struct saved_value *saved);

/* For a policy that is not `active`, and shows the limit `earlier`. Returns 1 if someone has set
 * that, and it stays. If it is the kernel's, the policy is left with no limit of its own. */
int saved_value_probe(struct saved_value *saved, struct phd_error *error);

/* Restores every value that the state folder holds, with a message for each. Gives an exit status.
 */
int saved_values_restore(const struct folders *folders);
