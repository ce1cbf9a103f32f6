/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the phases in a file as `analyze` does, and hands over all of a target's visits at its end,
 * when the merges and the names are known. */
#pragma once

#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/events/names.h"

struct target_visit {
	uint64_t onset_nsec, end_nsec;
	uint64_t length_nsec; /* the part of that time which was observed */
	double cpu_nsec, sampled_nsec, samples;
	float memory_share; /* or NAN */
	uint32_t phase;	    /* after any merges */
	enum phd_class class;
};

struct visited_target {
	uint32_t pid;
	uint32_t number; /* from 0, in the order of their starts */
	const struct phd_tracker *tracker;
	PHD_LIST(struct target_visit) visits;
	void *state; /* the listener's; it is freed with the target */
};

struct visit_listener {
	/* Takes each record but the END, after the tracker has. It may be NULL. */
	void (*record)(void *userdata, struct visited_target *target,
		       const struct phd_record *record);
	void (*ended)(void *userdata, struct visited_target *target, struct names *names);
	void *userdata;
};

/* Heeds the settings and --model in `options`. Returns an exit status. */
int visits_read(const struct input *input, const struct options *options,
		const struct visit_listener *listener);

/* NULL if the tracker has forgotten the phase. */
const struct phd_phase *visited_target_phase(const struct visited_target *target, uint32_t id);

/* What to call a phase: by its functions, else "idle", "blocked: disk" or "phase 3". Free it. */
char *visited_target_phase_name(const struct visited_target *target,
				const struct phase_names *names, uint32_t id);
