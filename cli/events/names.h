/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names each phase by the functions that set it apart from its process's others. Symbols are read
 * with the caller's own rights. Every function exits when memory runs out. */
#pragma once

#include "cli/events/functions.h"
#include "phase/tracker.h"

/* Zero it to start. It keeps the files that it has read, so use one for all processes. */
struct names {
	bool live; /* the records are of processes that run here and now */
	struct phd_elf_cache elf_cache;
	struct named_process *processes;
};

/* A copy of some phases' samples, which can be symbolized later or on another thread. Free it. */
struct phase_samples {
	uint32_t pid;
	uint64_t age_nsec; /* of the tracker; UINT64_MAX if the names must be the very latest */
	uint32_t entered;  /* the phase of a transition, or 0 */
	bool named;	   /* that has been named before, so there are no stacks */
	size_t count;
	uint32_t ids[PHD_PHASES_MAX];
	const struct phd_name *callers; /* if they are ranked already, one for each; or NULL */
	struct phd_phase_program *programs;
	struct phd_stack_set *stacks; /* both have one for each reservoir, in the same allocation */
	struct phd_reservoir reservoirs[];
};

/* The functions of each phase of one process */
struct phase_names {
	struct phase_names *waits; /* with shares of the time that waits for memory; may be NULL */
	char *missing; /* as in missing-names.h; NULL for the two phases of a transition */
	size_t count;
	struct functions phases[];
};

void names_release(struct names *names);

/* Takes each record, after the analysis has. */
void names_take(struct names *names, const struct phd_record *record);

/* Names a tracker's phases, at the latest when the analysis reports its end. */
struct phase_names *names_of_tracker(struct names *names, const struct phd_tracker *tracker);

/* Knows the process's code up to its latest record, and lasts until its END. */
struct phd_symbolizer *names_symbolizer(const struct names *names, uint32_t pid);

/* The same in two steps. Given the `transition` that the tracker is reporting, the first copies
 * only what is needed to name the phase that it enters. */
struct phase_samples *phase_samples_copy(const struct phd_tracker *tracker,
					 const struct phd_transition *transition);
struct phase_names *names_of_samples(struct names *names, const struct phase_samples *samples);

/* An empty one, with room for `capacity` phases */
struct phase_samples *phase_samples_new(uint32_t pid, size_t capacity);

/* The second ranks each phase's functions by their shares alone, with no regard to the other
 * phases. It finds neither the functions that wait, nor why names are missing. */
typedef struct phase_names *phase_namer(const struct phase_samples *samples,
					struct phd_symbolizer *symbolizer);
phase_namer phase_samples_symbolize, phase_samples_rank_by_share;

/* NULL if the phase has no functions, or `names` is NULL. */
const struct functions *names_of_phase(const struct phase_names *names, uint32_t id);

/* Those that wait for memory, or NULL if too little of the phase does. `names` may be NULL. */
const struct functions *names_of_waits(const struct phase_names *names,
				       const struct phd_phase_summary *phase);

/* It takes NULL too. */
void phase_names_free(struct phase_names *names);
PHD_DEFINE_AUTO(struct phase_names *, phase_names_free)
