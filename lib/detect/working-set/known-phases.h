/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The phases that a process has shown, each a column of the histogram. The sequential test must
 * name a phase from a handful of samples; a review, with a whole visit in hand, corrects its
 * mistakes. When all columns are taken, the least recently used phase is forgotten. */
#pragma once

#include "detect/detector.h"
#include "detect/working-set/saved-phases.h"

/* Differences as phd_histogram_compare() gives them. Visits to one job mostly lie within this of
 * each other, and similar jobs, such as two commands of one server, a little further apart. */
#define PHD_SAME_DIFFERENCE 0.08F

struct phd_known_phase {
	uint64_t label;		 /* 0 if the column is vacant */
	uint64_t used;		 /* the value of `uses` when it was last entered or created */
	bool recurs;		 /* a later visit has confirmed it */
	float min_duration_msec; /* how long it must last to be named, after false starts */
	float longest_visit_msec;
	bool gc_pause;	     /* it has been a long stop of the main thread */
	uint64_t base_label; /* it is that phase and a second activity, so the two never merge */
};

/* Zero it and set `findings`; once the histogram holds a path, create and enter the first phase. */
struct phd_known_phases {
	const struct phd_findings *findings;
	struct phd_histogram histogram;
	struct phd_known_phase phases[PHD_COLUMNS];
	unsigned int current, end; /* columns from `end` on have never been used */
	uint64_t labels, uses;
	uint64_t first_label;	   /* of the phase to start in, or 0 */
	unsigned int saved_labels; /* those up to this are of phases that were loaded */
	bool reviewed;		   /* the present visit has been, at least once */
	float last_difference;	   /* from its phase, at that review */
};

/* Before any phase is created: takes the saved phases, with their numbers as labels, and enters one
 * of them. phd_saved_phases_load() says which are left out. Returns 0 or -ENOMEM. */
int phd_known_phases_load(struct phd_known_phases *known, const struct phd_saved_phases *saved,
			  uint64_t first_address);

/* Gives the phases' columns in the order of their labels, and returns their number. */
unsigned int phd_known_phases_list(const struct phd_known_phases *known,
				   unsigned int columns[PHD_SAVED_PHASES_MAX]);

/* Numbers the phases in the order of their labels. Returns 0 or -ENOMEM. */
int phd_known_phases_save(const struct phd_known_phases *known, struct phd_saved_phases *saved);

/* The column of the phase that has this label, or 0. */
unsigned int phd_known_phases_find(const struct phd_known_phases *known, uint64_t label);

/* A column that is vacant, if there is one. */
unsigned int phd_known_phases_least_used(const struct phd_known_phases *known);

/* Puts a saved phase in the place of whatever the column has. Returns 0 or -ENOMEM. */
int phd_known_phases_copy(struct phd_known_phases *known, unsigned int column,
			  const struct phd_known_phase *phase, const struct phd_saved_phases *saved,
			  unsigned int number);

/* Both are for use between reviews. The second merges the phase with any that is the same. */
void phd_known_phases_merge(struct phd_known_phases *known, unsigned int gone, unsigned int kept);
void phd_known_phases_merge_duplicate(struct phd_known_phases *known, unsigned int column);

/* Enters the first phase of all, which is new unless there is one with `first_label`. */
void phd_known_phases_begin(struct phd_known_phases *known);

/* Returns the column of a new, empty phase. The two phases last touched are safe from it. */
unsigned int phd_known_phases_create(struct phd_known_phases *known);
void phd_known_phases_touch(struct phd_known_phases *known, unsigned int column);

/* The phase, other than the current one, that the samples in the scratch column are most like, if
 * they are enough like it, and more than like the current one; or else 0. Also gives their
 * difference from the current one. */
unsigned int phd_known_phases_match(const struct phd_known_phases *known, float *ret_difference);

/* Begins a visit. */
void phd_known_phases_enter(struct phd_known_phases *known, unsigned int column);

/* Adds a sample to the current phase. */
void phd_known_phases_learn(struct phd_known_phases *known, const struct phd_path *path);

/* The visit has gone on long enough, since it began or was last reviewed, for a review. */
bool phd_known_phases_review_due(const struct phd_known_phases *known);

/* Compares the visit, since its last review, with every phase. If it was not the current phase
 * after all, its samples move to the right one or to a new one; if two phases prove the same they
 * merge, unless one is `next`. Returns the phase that holds the samples. */
unsigned int phd_known_phases_review(struct phd_known_phases *known, unsigned int next);
