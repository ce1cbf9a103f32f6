/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of the phases of one of the daemon's targets. */
#pragma once

#include "cli/client/client.h"
#include "cli/events/names.h"

#define NAMES_METHOD "ListStacks" /* of io.phased1.Target; it takes no arguments */

/* Whether the PID is that of the process whose start time the daemon has given. */
bool is_same_process(pid_t pid, uint64_t start_usec);

/* Both return NULL if the caller may not see the target, or it has ended. The second is for those
 * who call NAMES_METHOD themselves, and takes an error reply too. */
struct phase_names *names_of_target(struct names *names, const struct client *client,
				    const struct target *target);
struct phase_names *names_of_reply(struct names *names, pid_t pid, sd_bus_message *reply);

/* Where a target's phases spend their time, before any of it is named. Zero it to start. */
struct target_code {
	struct phase_samples *samples;
	struct phd_symbolizer *symbolizer;
};

/* Reads a reply to NAMES_METHOD or a method like it. Returns false where the above return NULL. */
bool target_code_read(struct target_code *code, struct names *names, pid_t pid,
		      sd_bus_message *reply);
void target_code_release_at(struct target_code *code);
