/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "phase/history-private.h"
#include "phase/phase-set.h"

void phd_history_emit(const struct phd_history *history, struct phd_event event)
{
	event.pid = history->pid;
	history->sink.take(history->sink.userdata, &event);
}

void phd_history_add_samples(const struct phd_history *history, uint64_t first, uint64_t end,
			     struct phd_totals *totals)
{
	for (uint64_t i = first; i < end; i++)
		phd_totals_add(totals, &history->basis, phd_ring_at(history->ring, i));
}

void phd_history_add_code(const struct phd_history *history, uint64_t end,
			  struct phd_reservoir *code)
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

void phd_history_add_to_visit(const struct phd_history *history, uint64_t end,
			      struct phd_visit_totals *visit)
{
	phd_visit_totals_add(visit, &history->basis, &history->threads,
			     MAX(history->accounted, history->tally->first), end);
}

void phd_history_account(struct phd_history *history, uint64_t end)
{
	if (history->tally)
		phd_history_add_to_visit(history, end, running_visit(history));
	phd_history_add_samples(history, history->accounted, end, running_totals(history));
	phd_programs_add(history->waiting ? &history->candidate_programs
					  : &history->phase->programs,
			 &history->threads, history->accounted, end);
	if (history->waiting)
		phd_thread_names_charge(&history->threads, history->accounted, end);
	phd_history_add_code(history, end,
			     history->waiting ? history->candidate_code : history->phase->code);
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

uint64_t phd_history_present_length(const struct phd_history *history)
{
	return length_at(history, history->now_nsec, history->unobserved_nsec);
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
	phd_history_add_samples(history, history->accounted, end, &totals);
	phd_totals_rates(&totals, &history->basis, length_nsec, &transition->rates);
	transition->cpus = totals.cpus;
	phd_thread_names_charge(&history->threads, history->accounted, end);
	if (phd_thread_names_rank(&history->threads, totals.span_nsec, &transition->threads,
				  &transition->processes) < 0)
		return -ENOMEM;

	/* A few samples say less about a known phase than all its earlier visits do. */
	phd_totals_merge(&totals, &phase->totals);
	phd_history_classify_phase(history, phase, &totals, phase->time_nsec + length_nsec);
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

	phd_history_emit(history, (struct phd_event){ .kind = PHD_EVENT_TRANSITION,
						      .transition = &transition });
	phd_table_drop_clashes(&history->table);
	if (history->tally)
		history->tally->announced = history->tally->candidate;
	return 0;
}

void phd_history_drop_candidate(struct phd_history *history)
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
	phd_history_drop_candidate(history);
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
