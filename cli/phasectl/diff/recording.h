/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What diff keeps of one file: its visits, and its phases in clusters. A cluster is all the phases,
 * of any process, that their functions do not tell apart. */
#pragma once

#include "cli/phasectl/diff/function-table.h"
#include "cli/phasectl/diff/profile.h"
#include "cli/phasectl/visit-reader.h"

/* Profiles that are nearer than this are of the same work. */
#define SAME_WORK_DISTANCE 0.03

enum side {
	BEFORE,
	AFTER,
	SIDES,
};

struct cluster {
	struct profile profile; /* of CPU time, or of all the time of a blocked phase */
	uint32_t caller;	/* the function that stacks have named it by, or PHD_NONE */
	bool blocked;
	uint32_t pair; /* see pairing.h */

	/* Those of its largest phase, which has this much time */
	double named_nsec;
	char *name;
	struct json_object *functions;
};

struct recorded_visit {
	double onset_nsec, length_nsec, cpu_nsec;
	double resolution_nsec; /* the time from one sample to the next */
	float memory_share;	/* or NAN */
	uint32_t cluster;	/* PHD_NONE if it is idle, or the phase was forgotten */
	uint32_t target, phase;
	bool running;	/* neither idle nor blocked */
	bool continues; /* in a comparison: it is part of the visit before it */
};

/* Zero it, and set the table. */
struct recording {
	struct function_table *functions;
	const char *name;
	PHD_LIST(struct cluster) clusters;
	PHD_LIST(struct recorded_visit) visits; /* a target's are together, in order of time */
	double first_nsec, last_nsec;
	double forgotten_nsec;
	bool has_addresses;
	bool whole;	    /* it holds a command from its start, and so up to its exit */
	double launch_nsec; /* the CPU time that an exec may still take to come */
};

/* Returns an exit status. */
int recording_read(struct recording *recording, const struct input *input,
		   const struct options *options);
void recording_release(struct recording *recording);

/* The time in which none of its processes was running a phase */
double recording_idle_nsec(const struct recording *recording);

/* The sum of its clusters' profiles. Release it. */
struct profile recording_profile(const struct recording *recording);

/* The distance of their profiles, and more if stacks show that they run under other callers */
double cluster_distance(const struct cluster *a, const struct cluster *b);
