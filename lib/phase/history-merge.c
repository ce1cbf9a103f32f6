/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Merges phases that prove to be the same, and keeps their ids in step with the set's. */
#include "phase/history-private.h"
#include "phase/phase-set.h"

static void merge_phase(struct phd_history *history, struct phd_phase *gone, struct phd_phase *kept)
{
	struct phd_event event = { .kind = PHD_EVENT_MERGE, .merge = { gone->id, kept->id } };
	enum phd_class before = history->phase->class;

	if (history->phase == gone)
		history->phase = kept;
	if (history->table.set)
		phd_phase_set_merge_ids(history->table.set, gone->id, kept->id);
	phd_forecast_rename(&history->forecast, gone->id, kept->id);
	phd_table_merge(&history->table, gone, kept);
	phd_history_emit(history, event);
	phd_history_report_class(history, before);
}

static void renumber(struct phd_history *history, struct phd_phase *phase, uint32_t id)
{
	struct phd_event event = { .kind = PHD_EVENT_MERGE, .merge = { phase->id, id } };
	struct phd_phase *same = phd_table_find_id(&history->table, id);

	if (same) {
		merge_phase(history, phase, same);
		return;
	}
	phd_forecast_rename(&history->forecast, phase->id, id);
	phd_table_renumber(&history->table, phase, id);
	phd_history_emit(history, event);
}

/* A phase that the set knows nothing of is left for its tracker to give. */
static uint32_t id_in_set(struct phd_phase_set *set, const struct phd_phase *phase)
{
	if (phase->behaviour.code == PHD_CODE_OF_OTHER_SET)
		return phase->id;
	if (!phd_phase_set_find(set, &phase->behaviour) && !phd_phase_set_has_id(set, phase->id))
		return phd_set_merges_resolve(&set->merged_ids, phase->id);
	return phd_phase_set_enter(set, &(struct phd_set_phase){ phase->id, phase->behaviour });
}

void phd_history_follow_set(struct phd_history *history)
{
	struct phd_table *table = &history->table;

	for (unsigned int i = 1; table->set && i < table->count; i++) {
		uint32_t id = id_in_set(table->set, table->phases[i]);

		if (id != table->phases[i]->id) {
			renumber(history, table->phases[i], id);
			i = 0;
		}
	}
}

void phd_history_enter_set(struct phd_history *history, struct phd_phase_set *set)
{
	phd_history_drop_candidate(history);
	history->forecast = (struct phd_forecast){ .score = history->forecast.score };
	phd_table_enter_set(&history->table, set);
}

/* The set may have phases of that code which this process has not visited. */
static void merge_in_set(struct phd_history *history, uint64_t gone, uint64_t kept)
{
	struct phd_set_merge ids;

	phd_history_follow_set(history);
	while (gone && phd_phase_set_merge_code(history->table.set, gone, kept, &ids))
		phd_history_emit(history, (struct phd_event){ .kind = PHD_EVENT_MERGE,
							      .merge = { ids.gone, ids.kept } });
}

/* The phase joins `into`; if there is none, it takes over the labels and no event is emitted. */
static void relabel(struct phd_history *history, struct phd_phase *phase, struct phd_phase *into,
		    struct phd_behaviour behaviour)
{
	if (into)
		merge_phase(history, phase, into);
	else
		phase->behaviour = behaviour;
}

void phd_history_merge(struct phd_history *history, uint64_t gone, uint64_t kept,
		       const uint64_t *signature)
{
	struct phd_behaviour *candidate = &history->candidate.behaviour;
	struct phd_table *table = &history->table;
	struct phd_phase *phase;

	if (signature) {
		struct phd_behaviour running = { true, kept, *signature };

		phase = phd_table_find(table,
				       history->waiting ? candidate : &history->phase->behaviour);
		if (phase)
			relabel(history, phase, phd_table_find(table, &running), running);
		*candidate = running;
	}

	/* Nothing says which of the signatures of `kept` the others of `gone` would have had. */
	while ((phase = phd_table_find_code(table, gone)))
		relabel(history, phase, phd_table_find_code(table, kept),
			(struct phd_behaviour){ true, kept, phase->behaviour.signature });

	if (table->set)
		merge_in_set(history, gone, kept);
	if (phd_behaviour_equal(candidate, &history->phase->behaviour))
		phd_history_drop_candidate(history);
}
