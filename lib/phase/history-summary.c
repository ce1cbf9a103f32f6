/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes the phases so far, with the samples that are still in the ring. It changes nothing. */
#include <stdio.h>
#include <sys/param.h>

#include "base/units.h"
#include "phase/history-private.h"
#include "phase/memory-source.h"

/* A phase that has lasted this long makes do with the stacks that it has. */
#define STACKS_NSEC (5 * PHD_SEC)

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
		phd_history_add_samples(history, history->accounted, history->ring->end, &totals);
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
		phd_history_add_samples(history, history->accounted, history->ring->end, &totals);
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
		phd_history_add_code(history, end, ret);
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

	if (!phase->behaviour.running ||
	    phase->time_nsec + phd_history_present_length(history) > STACKS_NSEC)
		return PHD_STACKS_ENOUGH;
	return (phase->stacks ? phd_stack_set_offered(phase->stacks) : 0) + history->stacks.count;
}

void phd_history_visit_totals(const struct phd_history *history, struct phd_visit_totals *ret)
{
	*ret = history->tally->announced;
	if (!history->waiting)
		phd_history_add_to_visit(history, history->ring->end, ret);
}
