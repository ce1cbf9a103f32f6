/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/history.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "phase/memory-source.h"
#include "phase/phase-set.h"

/* The class is reviewed over windows of at least this many samples and this long. One window is
 * noisy, so it changes only after several in a row. */
enum {
	CLASS_SAMPLES = 64,
	CLASS_ROWS = 2,
	CLASS_WINDOWS = 3,
	/* By then the rate detector has looked at the change at its coarsest scale. */
	CLASS_WINDOWS_CHANGING = 20,
};
#define CLASS_NSEC (100 * PHD_MSEC)

/* A phase that has lasted this long makes do with the stacks that it has. */
#define STACKS_NSEC (5 * PHD_SEC)

static void emit(const struct phd_history *history, struct phd_event event)
{
	event.pid = history->pid;
	history->sink.take(history->sink.userdata, &event);
}

static void add_samples(const struct phd_history *history, uint64_t first, uint64_t end,
			struct phd_totals *totals)
{
	for (uint64_t i = first; i < end; i++)
		phd_totals_add(totals, &history->basis, phd_ring_at(history->ring, i));
}

static void add_code(const struct phd_history *history, uint64_t end, struct phd_reservoir *code)
{
	for (uint64_t i = history->accounted; code && history->basis.source->addresses && i < end;
	     i++)
		phd_reservoir_add(code, phd_ring_at(history->ring, i));
}

int phd_history_start(struct phd_history *history, uint64_t now_nsec)
{
	history->phase = phd_table_get(&history->table, &(struct phd_behaviour){ 0 });
	if (!history->phase)
		return -ENOMEM;

	history->threads = (struct phd_thread_names){ history->ring, history->pid };
	history->phase->visits = 1;
	history->start_nsec = history->now_nsec = history->onset_nsec = now_nsec;
	return 0;
}

void phd_history_release(struct phd_history *history)
{
	phd_table_release(&history->table);
	phd_thread_names_release(&history->threads);
	free(history->candidate_code);
	free(history->candidate_stacks);
	phd_stack_queue_release(&history->stacks);
}

static struct phd_totals *running_totals(struct phd_history *history)
{
	return history->waiting ? &history->candidate_totals : &history->phase->totals;
}

static struct phd_visit_totals *running_visit(const struct phd_history *history)
{
	return history->waiting ? &history->tally->candidate : &history->tally->announced;
}

static void add_to_visit(const struct phd_history *history, uint64_t end,
			 struct phd_visit_totals *visit)
{
	phd_visit_totals_add(visit, &history->basis, &history->threads,
			     MAX(history->accounted, history->tally->first), end);
}

void phd_history_account(struct phd_history *history, uint64_t end)
{
	if (history->tally)
		add_to_visit(history, end, running_visit(history));
	add_samples(history, history->accounted, end, running_totals(history));
	phd_programs_add(history->waiting ? &history->candidate_programs
					  : &history->phase->programs,
			 &history->threads, history->accounted, end);
	if (history->waiting)
		phd_thread_names_charge(&history->threads, history->accounted, end);
	add_code(history, end, history->waiting ? history->candidate_code : history->phase->code);
	phd_stack_queue_move(&history->stacks, end,
			     history->waiting ? &history->candidate_stacks
					      : &history->phase->stacks);
	history->accounted = MAX(history->accounted, end);
}

/* A change is found some samples after its onset, so the time goes where the latest sample does. */
void phd_history_add_work(struct phd_history *history, uint64_t cpu_nsec)
{
	if (history->accounted < history->ring->end) {
		phd_ring_at(history->ring, history->ring->end - 1)->unsampled_nsec += cpu_nsec;
		return;
	}
	running_totals(history)->unsampled_nsec += (double)cpu_nsec;
	if (history->tally)
		running_visit(history)->totals.unsampled_nsec += (double)cpu_nsec;
}

static void give_candidate(struct phd_history *history, struct phd_phase *phase)
{
	phd_totals_merge(&phase->totals, &history->candidate_totals);
	phd_programs_merge(&phase->programs, &history->candidate_programs);
	phd_reservoir_merge(phase->code, history->candidate_code);
	phd_stack_set_absorb(&phase->stacks, &history->candidate_stacks);
	phd_thread_names_clear_charges(&history->threads);
}

/* How long the announced visit had lasted at a time, by which `unobserved_nsec` had been missed. */
static uint64_t length_at(const struct phd_history *history, uint64_t time_nsec,
			  uint64_t unobserved_nsec)
{
	return time_nsec - history->onset_nsec - (unobserved_nsec - history->onset_unobserved_nsec);
}

static uint64_t present_length(const struct phd_history *history)
{
	return length_at(history, history->now_nsec, history->unobserved_nsec);
}

/* `totals` are those of all its visits, which have lasted `time_nsec`. */
static void classify_phase(const struct phd_history *history, struct phd_phase *phase,
			   const struct phd_totals *totals, uint64_t time_nsec)
{
	phase->class = phd_class_of(totals, &history->basis, phase->class);
	phase->class_samples = (uint64_t)totals->samples;
	phase->class_nsec = time_nsec;
}

/* Fills in what the candidate's samples show. Returns 0 or -ENOMEM. */
static int measure(struct phd_history *history, struct phd_phase *phase,
		   struct phd_transition *transition)
{
	const struct phd_visit *visit = &history->candidate;
	uint64_t end = visit->end ?: history->ring->end, end_nsec = history->now_nsec;
	uint64_t unobserved_nsec = history->unobserved_nsec, length_nsec;
	struct phd_totals totals = history->candidate_totals;

	for (uint64_t i = history->accounted; i < end; i++) {
		const struct phd_sample *sample = phd_ring_at(history->ring, i);

		end_nsec = sample->time_nsec;
		unobserved_nsec = MAX(sample->unobserved_nsec, visit->unobserved_nsec);
	}
	length_nsec = end_nsec -
		      MIN(end_nsec, visit->onset_nsec + unobserved_nsec - visit->unobserved_nsec);
	add_samples(history, history->accounted, end, &totals);
	phd_totals_rates(&totals, &history->basis, length_nsec, &transition->rates);
	transition->cpus = totals.cpus;
	phd_thread_names_charge(&history->threads, history->accounted, end);
	if (phd_thread_names_rank(&history->threads, totals.span_nsec, &transition->threads,
				  &transition->processes) < 0)
		return -ENOMEM;

	/* A few samples say less about a known phase than all its earlier visits do. */
	phd_totals_merge(&totals, &phase->totals);
	classify_phase(history, phase, &totals, phase->time_nsec + length_nsec);
	history->review.end = end;
	history->review.end_nsec = end_nsec;
	history->review.measured = phd_totals_measured(&totals);
	history->review.disagreements = 0;
	return 0;
}

static void format_set(char name[PHD_SET_NAME_SIZE], uint64_t set)
{
	if (set)
		snprintf(name, PHD_SET_NAME_SIZE, "%016" PRIx64, set);
}

static void name_set(struct phd_history *history, struct phd_transition *transition)
{
	const struct phd_table *table = &history->table;
	uint64_t own = table->set ? table->set->name : table->own_set;
	uint64_t lasting = table->fixed_set ?: own;

	format_set(history->phase_set, lasting);
	format_set(transition->phase_set, transition->to > table->fixed_ids ? own : lasting);
}

static int announce(struct phd_history *history)
{
	const struct phd_visit *visit = &history->candidate;
	struct phd_phase *phase = phd_table_get(&history->table, &visit->behaviour);
	/* An announced phase lasts for min-phase, even if its visit then proved shorter. */
	uint64_t length_nsec = length_at(history, visit->onset_nsec, visit->unobserved_nsec);
	uint64_t least_nsec = MAX(length_nsec, history->sequence ? history->min_phase_nsec : 0);
	uint64_t onset_nsec = visit->onset_nsec + least_nsec - length_nsec;
	struct phd_transition transition = {
		.sequence = history->sequence + 1,
		.onset_nsec = onset_nsec,
		.detected_nsec = history->now_nsec,
		.from = history->phase->id,
		.confidence = visit->confidence,
		.last_length_nsec = least_nsec,
	};

	if (!phase || (visit->behaviour.running && measure(history, phase, &transition) < 0))
		return -ENOMEM;

	memcpy(transition.detectors, visit->detectors, sizeof(transition.detectors));
	transition.to = phase->id;
	name_set(history, &transition);
	transition.class = phase->class;
	transition.wait = phd_wait_name(visit->behaviour.wait);
	transition.first = phase->visits++ == 0 && !phase->remembered;
	transition.trained = history->table.fixed_ids;
	transition.novel =
		transition.trained && visit->behaviour.code && phase->id > history->table.fixed_ids;
	transition.prediction =
		phd_forecast_enter(&history->forecast, phase->id, transition.last_length_nsec);

	give_candidate(history, phase);
	phase->last_sequence = history->sequence = transition.sequence;
	history->phase->time_nsec += transition.last_length_nsec;
	history->phase->left_nsec = onset_nsec;
	history->phase = phase;
	history->onset_nsec = history->left_nsec = history->returned_nsec = onset_nsec;
	history->onset_unobserved_nsec = visit->unobserved_nsec;
	history->waiting = false;

	emit(history,
	     (struct phd_event){ .kind = PHD_EVENT_TRANSITION, .transition = &transition });
	phd_table_drop_clashes(&history->table);
	if (history->tally)
		history->tally->announced = history->tally->candidate;
	return 0;
}

/* A visit too short to announce counts as part of the phase that it interrupted. */
static void drop_candidate(struct phd_history *history)
{
	if (history->waiting)
		give_candidate(history, history->phase);
	if (history->waiting && history->tally)
		phd_visit_totals_merge(&history->tally->announced, &history->tally->candidate);
	history->waiting = false;
}

static int announce_if_due(struct phd_history *history)
{
	const struct phd_visit *visit = &history->candidate;
	uint64_t until_nsec = history->now_nsec, unobserved_nsec = history->unobserved_nsec;

	if (!history->waiting)
		return 0;
	if (visit->end) {
		const struct phd_sample *last = phd_ring_at(history->ring, visit->end - 1);

		until_nsec = last->time_nsec;
		unobserved_nsec = last->unobserved_nsec;
	}

	/* Short visits that never return to the announced phase must not leave it standing. */
	if (until_nsec + visit->unobserved_nsec >=
		    visit->onset_nsec + unobserved_nsec + history->min_phase_nsec ||
	    (visit->behaviour.running &&
	     until_nsec >= history->left_nsec + 2 * history->min_phase_nsec) ||
	    !history->min_phase_nsec)
		return announce(history);
	return 0;
}

/* A process that works for longer than it pauses is not idle, however short its turns are. */
static bool only_paused(const struct phd_history *history, uint64_t now_nsec)
{
	return !history->phase->behaviour.running && history->returned_nsec > history->left_nsec &&
	       now_nsec < 2 * history->returned_nsec - history->left_nsec;
}

/* Moves the onset to where it is neither before the last one nor in the future. */
static struct phd_visit fit_onset(const struct phd_history *history, struct phd_visit visit)
{
	const struct phd_visit *last = &history->candidate;
	uint64_t last_nsec = history->waiting ? last->onset_nsec : history->onset_nsec;
	uint64_t before_nsec =
		history->waiting ? last->unobserved_nsec : history->onset_unobserved_nsec;

	visit.unobserved_nsec = MAX(visit.unobserved_nsec, before_nsec);
	visit.onset_nsec = MAX(visit.onset_nsec, last_nsec + visit.unobserved_nsec - before_nsec);
	visit.onset_nsec = MIN(visit.onset_nsec, history->now_nsec - (history->unobserved_nsec -
								      visit.unobserved_nsec));
	return visit;
}

int phd_history_begin_visit(struct phd_history *history, const struct phd_visit *visit)
{
	struct phd_visit fitted = fit_onset(history, *visit);
	uint64_t onset_nsec = fitted.onset_nsec;

	if (history->waiting &&
	    phd_behaviour_equal(&visit->behaviour, &history->candidate.behaviour))
		return 0;
	if (history->waiting)
		history->returned_nsec = onset_nsec;
	else if (!only_paused(history, onset_nsec))
		history->left_nsec = onset_nsec;

	phd_history_account(history, visit->first);
	drop_candidate(history);
	if (phd_behaviour_equal(&visit->behaviour, &history->phase->behaviour))
		return 0;

	free(history->candidate_code);
	history->candidate_code = NULL;
	if (visit->behaviour.running && history->min_phase_nsec) {
		history->candidate_code = phd_reservoir_new();
		if (!history->candidate_code)
			return -ENOMEM;
	}

	history->waiting = true;
	history->candidate = fitted;
	history->candidate_totals = (struct phd_totals){ 0 };
	history->candidate_programs = (struct phd_programs){ 0 };
	if (history->tally)
		history->tally->candidate = (struct phd_visit_totals){ 0 };
	return announce_if_due(history);
}

int phd_history_advance(struct phd_history *history, uint64_t now_nsec)
{
	history->now_nsec = MAX(history->now_nsec, now_nsec);
	return announce_if_due(history);
}

void phd_history_skip(struct phd_history *history, uint64_t now_nsec)
{
	uint64_t gap_nsec = now_nsec - MIN(now_nsec, history->now_nsec);

	history->now_nsec += gap_nsec;
	history->unobserved_nsec += gap_nsec;
	history->left_nsec += gap_nsec;
	history->returned_nsec += gap_nsec;
}

uint64_t phd_history_observed_nsec(const struct phd_history *history, uint64_t now_nsec)
{
	return MAX(history->in_gap ? 0 : now_nsec, history->now_nsec) - history->start_nsec -
	       history->unobserved_nsec;
}

static void report_class(const struct phd_history *history, enum phd_class before)
{
	const struct phd_phase *phase = history->phase;

	if (phase->class != before)
		emit(history,
		     (struct phd_event){ .kind = PHD_EVENT_CLASS,
					 .class = { history->now_nsec, phase->id, phase->class } });
}

/* A class that rests on a few samples, often those of a start-up, is decided again each time that
 * the phase has doubled in length. */
static void revise_early_class(struct phd_history *history)
{
	struct phd_phase *phase = history->phase;
	uint64_t time_nsec = phase->time_nsec + present_length(history);
	enum phd_class before = phase->class;
	struct phd_totals totals;

	if (phase->class_samples >= (uint64_t)CLASS_WINDOWS * CLASS_SAMPLES ||
	    time_nsec < 2 * phase->class_nsec)
		return;

	totals = phase->totals;
	add_samples(history, history->accounted, history->ring->end, &totals);
	classify_phase(history, phase, &totals, time_nsec);
	report_class(history, before);
}

static void review_class(struct phd_history *history, bool changing)
{
	const struct phd_ring *ring = history->ring;
	uint64_t least = history->basis.source->addresses ? CLASS_SAMPLES : CLASS_ROWS;
	struct phd_phase *phase = history->phase;
	enum phd_class class, before = phase->class;
	struct phd_totals totals;

	if (ring->end < history->review.end + least ||
	    history->now_nsec < history->review.end_nsec + CLASS_NSEC)
		return;

	totals = (struct phd_totals){ 0 };
	add_samples(history, MAX(history->review.end, ring->first), ring->end, &totals);
	history->review.end = ring->end;
	history->review.end_nsec = history->now_nsec;

	/* A counter that was multiplexed out would look like a change. */
	if (history->review.measured & ~phd_totals_measured(&totals))
		return;
	history->review.measured = phd_totals_measured(&totals);

	class = phd_class_of(&totals, &history->basis, phase->class);
	history->review.disagreements =
		class == phase->class ? 0 : history->review.disagreements + 1;
	if (history->review.disagreements < (changing ? CLASS_WINDOWS_CHANGING : CLASS_WINDOWS))
		return;

	history->review.disagreements = 0;
	phase->class = class;
	phase->class_samples = UINT64_MAX;
	report_class(history, before);
}

void phd_history_classify(struct phd_history *history, bool changing)
{
	if (history->waiting || !history->phase->behaviour.running)
		return;
	if (history->basis.source->addresses)
		revise_early_class(history);
	review_class(history, changing);
}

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
	emit(history, event);
	report_class(history, before);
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
	emit(history, event);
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
	drop_candidate(history);
	history->forecast = (struct phd_forecast){ .score = history->forecast.score };
	phd_table_enter_set(&history->table, set);
}

/* The set may have phases of that code which this process has not visited. */
static void merge_in_set(struct phd_history *history, uint64_t gone, uint64_t kept)
{
	struct phd_set_merge ids;

	phd_history_follow_set(history);
	while (gone && phd_phase_set_merge_code(history->table.set, gone, kept, &ids))
		emit(history, (struct phd_event){ .kind = PHD_EVENT_MERGE,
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
		drop_candidate(history);
}

static struct phd_programs programs_of(const struct phd_history *history,
				       const struct phd_phase *phase)
{
	struct phd_programs programs = phase->programs;

	if (phase == history->phase)
		phd_programs_add(&programs, &history->threads, history->accounted,
				 history->ring->end);
	if (phase == history->phase && history->waiting)
		phd_programs_merge(&programs, &history->candidate_programs);
	return programs;
}

void phd_history_programs(const struct phd_history *history, unsigned int index,
			  struct phd_shares *ret)
{
	struct phd_programs programs = programs_of(history, history->table.phases[index]);
	double cpu_nsec = 0;

	for (unsigned int i = 0; i < programs.count; i++)
		cpu_nsec += programs.items[i].cpu_nsec;
	phd_programs_rank(&programs, cpu_nsec, ret);
}

void phd_history_summarise(const struct phd_history *history, unsigned int index, uint64_t now_nsec,
			   struct phd_phase_summary *ret)
{
	const struct phd_phase *phase = history->table.phases[index];
	uint64_t observed_nsec = phd_history_observed_nsec(history, now_nsec);
	struct phd_programs programs = programs_of(history, phase);
	struct phd_totals totals = phase->totals;

	*ret = (struct phd_phase_summary){ .id = phase->id,
					   .class = phase->class,
					   .visits = phase->visits,
					   .time_nsec = phase->time_nsec };
	if (phase == history->phase) {
		ret->time_nsec += observed_nsec - (history->onset_nsec - history->start_nsec -
						   history->onset_unobserved_nsec);
		add_samples(history, history->accounted, history->ring->end, &totals);
		if (history->waiting)
			phd_totals_merge(&totals, &history->candidate_totals);
	}
	if (observed_nsec)
		ret->share = (double)ret->time_nsec / (double)observed_nsec;
	if (!phase->behaviour.running)
		return;

	phd_totals_rates(&totals, &history->basis, ret->time_nsec, &ret->rates);
	snprintf(ret->memory_source, sizeof(ret->memory_source), "%s",
		 phd_memory_source_used(&totals, &history->basis));
	phd_programs_rank(&programs, totals.span_nsec, &ret->programs);
	ret->class = phd_class_of(&totals, &history->basis, PHD_CLASS_UNKNOWN);
}

double phd_history_memory_share(const struct phd_history *history)
{
	struct phd_totals totals = history->phase->totals;

	if (!history->waiting)
		add_samples(history, history->accounted, history->ring->end, &totals);
	return phd_totals_memory_share(&totals, &history->basis);
}

uint64_t phd_history_last_seen_nsec(const struct phd_history *history, unsigned int index,
				    uint64_t now_nsec)
{
	const struct phd_phase *phase = history->table.phases[index];

	if (phase != history->phase)
		return phase->left_nsec;
	return MAX(history->in_gap ? 0 : now_nsec, history->now_nsec);
}

void phd_history_reservoir(const struct phd_history *history, unsigned int index, uint64_t end,
			   struct phd_reservoir *ret)
{
	const struct phd_phase *phase = history->table.phases[index];

	*ret = *phase->code;
	/* A visit that is waiting will most likely be another phase. */
	if (phase == history->phase && !history->waiting)
		add_code(history, end, ret);
}

void phd_history_stacks(const struct phd_history *history, unsigned int index, uint64_t end,
			struct phd_stack_set *ret)
{
	const struct phd_phase *phase = history->table.phases[index];

	phd_stack_set_init(ret);
	phd_stack_set_merge(ret, phase->stacks);
	if (phase == history->phase && !history->waiting)
		phd_stack_queue_copy(&history->stacks, 0, end, ret);
	phd_stack_set_even_out(ret);
}

unsigned int phd_history_count_stacks(const struct phd_history *history)
{
	const struct phd_phase *phase = history->phase;

	if (!phase->behaviour.running || phase->time_nsec + present_length(history) > STACKS_NSEC)
		return PHD_STACKS_ENOUGH;
	return (phase->stacks ? phd_stack_set_offered(phase->stacks) : 0) + history->stacks.count;
}

void phd_history_visit_totals(const struct phd_history *history, struct phd_visit_totals *ret)
{
	*ret = history->tally->announced;
	if (!history->waiting)
		add_to_visit(history, history->ring->end, ret);
}
