/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's phases. When the table is full it forgets the one unused for longest; an id is never
 * given a second meaning. */
#pragma once

#include "phase/behaviour.h"
#include "phase/class.h"
#include "phase/programs.h"
#include "phase/sample-reservoir.h"
#include "phase/stack-set.h"

/* In place of the code of a phase whose id is from a set that the process has left */
#define PHD_CODE_OF_OTHER_SET UINT64_MAX

struct phd_phase {
	uint32_t id;
	struct phd_behaviour behaviour;
	enum phd_class class;
	uint64_t class_samples, class_nsec; /* how much had been seen of it when that was decided */
	uint64_t visits;
	bool remembered;	/* it was known before this process visited it */
	uint64_t time_nsec;	/* of the visits that have ended */
	uint64_t left_nsec;	/* when the last of those ended */
	uint64_t last_sequence; /* of the transition that entered it last */
	struct phd_totals totals;
	struct phd_programs programs;
	struct phd_reservoir *code;   /* NULL unless it is running */
	struct phd_stack_set *stacks; /* NULL until it has one */
};

/* Zero it to start. Phases are in order of id, and keep their addresses until they are removed. */
struct phd_table {
	struct phd_phase *phases[PHD_PHASES_MAX];
	unsigned int count;
	uint32_t next_id;
	uint32_t fixed_ids; /* a code label up to this, from a model, is its phase's id too */
	uint64_t fixed_set, own_set; /* name the sets of those ids and of the others, unless 0 */
	struct phd_phase_set *set;   /* which gives the ids, in place of `own_set`, or NULL */
	bool ids_clash;		     /* it may give those of the phases from other sets */
	uint64_t additions;	     /* of phases that it did not have */
};

void phd_table_release(struct phd_table *table);

/* NULL if there is no such phase. */
struct phd_phase *phd_table_find(const struct phd_table *table,
				 const struct phd_behaviour *behaviour);

/* Finds or adds the phase; the first to be added must be idle. NULL when out of memory. */
struct phd_phase *phd_table_get(struct phd_table *table, const struct phd_behaviour *behaviour);

/* The phase of this code in which most time was spent, or NULL. */
struct phd_phase *phd_table_find_code(const struct phd_table *table, uint64_t code);

/* The running phase that was entered last, or NULL. */
struct phd_phase *phd_table_last_running(const struct phd_table *table);

/* NULL if no phase of the present set has the id. */
struct phd_phase *phd_table_find_id(const struct phd_table *table, uint32_t id);

/* No phase may have the new id. */
void phd_table_renumber(struct phd_table *table, struct phd_phase *phase, uint32_t id);

/* No behaviour leads to the phases that it has any more. Ids come from `set`, unless it is NULL. */
void phd_table_enter_set(struct phd_table *table, struct phd_phase_set *set);

/* Removes the phases of other sets, if the present one may give their ids. */
void phd_table_drop_clashes(struct phd_table *table);

/* Adds what is known of `gone` to `kept`, and frees it. */
void phd_table_merge(struct phd_table *table, struct phd_phase *gone, struct phd_phase *kept);
