/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/table.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "phase/phase-set.h"

static void phase_free(struct phd_phase *phase)
{
	free(phase->code);
	free(phase->stacks);
	free(phase);
}
PHD_DEFINE_AUTO(struct phd_phase *, phase_free)

void phd_table_release(struct phd_table *table)
{
	for (unsigned int i = 0; i < table->count; i++)
		phase_free(table->phases[i]);
}

static void unlink_phase(struct phd_table *table, struct phd_phase *phase)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < table->count; i++)
		if (table->phases[i] != phase)
			table->phases[kept++] = table->phases[i];
	table->count = kept;
}

static void remove_phase(struct phd_table *table, struct phd_phase *phase)
{
	unlink_phase(table, phase);
	phase_free(phase);
}

static struct phd_phase *least_recent_phase(const struct phd_table *table)
{
	struct phd_phase *oldest = table->phases[1];

	for (unsigned int i = 2; i < table->count; i++)
		if (table->phases[i]->last_sequence < oldest->last_sequence)
			oldest = table->phases[i];
	return oldest;
}

struct phd_phase *phd_table_find(const struct phd_table *table,
				 const struct phd_behaviour *behaviour)
{
	for (unsigned int i = 0; i < table->count; i++)
		if (phd_behaviour_equal(&table->phases[i]->behaviour, behaviour))
			return table->phases[i];
	return NULL;
}

struct phd_phase *phd_table_find_id(const struct phd_table *table, uint32_t id)
{
	for (unsigned int i = 0; i < table->count; i++)
		if (table->phases[i]->id == id &&
		    table->phases[i]->behaviour.code != PHD_CODE_OF_OTHER_SET)
			return table->phases[i];
	return NULL;
}

static uint32_t choose_id(struct phd_table *table, const struct phd_behaviour *behaviour)
{
	table->additions++;
	if (table->set)
		return phd_phase_set_new_id(table->set);
	if (behaviour->code && behaviour->code <= table->fixed_ids)
		return behaviour->code;
	if (table->count)
		table->next_id = MAX(table->next_id, table->fixed_ids + 1);
	return table->next_id++;
}

static enum phd_class first_class(const struct phd_behaviour *behaviour)
{
	if (behaviour->running)
		return PHD_CLASS_UNKNOWN;
	return behaviour->wait ? PHD_CLASS_BLOCKED : PHD_CLASS_IDLE;
}

static void insert_phase(struct phd_table *table, struct phd_phase *phase)
{
	unsigned int at = table->count++;

	for (; at && table->phases[at - 1]->id > phase->id; at--)
		table->phases[at] = table->phases[at - 1];
	table->phases[at] = phase;
}

struct phd_phase *phd_table_get(struct phd_table *table, const struct phd_behaviour *behaviour)
{
	const struct phd_set_phase *remembered =
		table->set ? phd_phase_set_find(table->set, behaviour) : NULL;
	struct phd_phase *known = phd_table_find(table, behaviour);
	PHD_AUTO(phase_free) struct phd_phase *phase = NULL;

	if (!known && remembered)
		known = phd_table_find_id(table, remembered->id);
	if (known) {
		known->behaviour = *behaviour;
		return known;
	}

	phase = calloc(1, sizeof(*phase));
	if (!phase)
		return NULL;
	if (behaviour->running) {
		phase->code = phd_reservoir_new();
		if (!phase->code)
			return NULL;
	}
	if (table->count == PHD_PHASES_MAX)
		remove_phase(table, least_recent_phase(table));

	phase->id = remembered ? remembered->id : choose_id(table, behaviour);
	phase->remembered = remembered;
	phase->behaviour = *behaviour;
	phase->class = first_class(behaviour);
	insert_phase(table, phase);
	return PHD_TAKE(phase);
}

struct phd_phase *phd_table_find_code(const struct phd_table *table, uint64_t code)
{
	struct phd_phase *longest = NULL;

	for (unsigned int i = 1; i < table->count; i++) {
		struct phd_phase *phase = table->phases[i];

		if (phase->behaviour.running && phase->behaviour.code == code &&
		    (!longest || phase->time_nsec > longest->time_nsec))
			longest = phase;
	}
	return longest;
}

struct phd_phase *phd_table_last_running(const struct phd_table *table)
{
	struct phd_phase *last = NULL;

	for (unsigned int i = 1; i < table->count; i++) {
		struct phd_phase *phase = table->phases[i];

		if (phase->behaviour.running && phase->behaviour.code != PHD_CODE_OF_OTHER_SET &&
		    (!last || phase->last_sequence > last->last_sequence))
			last = phase;
	}
	return last;
}

void phd_table_renumber(struct phd_table *table, struct phd_phase *phase, uint32_t id)
{
	unlink_phase(table, phase);
	phase->id = id;
	insert_phase(table, phase);
}

/* A new set goes on from the ids so far, so that they too keep their one meaning. */
void phd_table_enter_set(struct phd_table *table, struct phd_phase_set *set)
{
	table->next_id = MAX(table->next_id, table->fixed_ids + 1);
	if (table->set)
		table->next_id = MAX(table->next_id, table->set->next_id);
	if (set && !set->trackers)
		set->next_id = table->next_id;
	else if (set)
		table->ids_clash = true;

	for (unsigned int i = 1; i < table->count; i++)
		table->phases[i]->behaviour.code = PHD_CODE_OF_OTHER_SET;
	table->set = set;
	table->fixed_ids = table->fixed_set = 0;
}

void phd_table_drop_clashes(struct phd_table *table)
{
	for (unsigned int i = table->count; table->ids_clash && i-- > 1;)
		if (table->phases[i]->behaviour.code == PHD_CODE_OF_OTHER_SET)
			remove_phase(table, table->phases[i]);
	table->ids_clash = false;
}

void phd_table_merge(struct phd_table *table, struct phd_phase *gone, struct phd_phase *kept)
{
	/* Either of them may be a mere pause or start-up, whose class says nothing of the rest. */
	if (gone->class_samples > kept->class_samples && gone->class_nsec > kept->class_nsec) {
		kept->class = gone->class;
		kept->class_samples = gone->class_samples;
		kept->class_nsec = gone->class_nsec;
	}
	kept->visits += gone->visits;
	kept->remembered |= gone->remembered;
	kept->time_nsec += gone->time_nsec;
	kept->left_nsec = MAX(kept->left_nsec, gone->left_nsec);
	kept->last_sequence = MAX(kept->last_sequence, gone->last_sequence);
	phd_totals_merge(&kept->totals, &gone->totals);
	phd_programs_merge(&kept->programs, &gone->programs);
	phd_reservoir_merge(kept->code, gone->code);
	phd_stack_set_absorb(&kept->stacks, &gone->stacks);
	remove_phase(table, gone);
}
