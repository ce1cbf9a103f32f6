/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/export/exporter.h"

#include <sys/param.h>

#include "cli/events/stacks.h"

bool exporter_wants_phase(const struct exporter *exporter, uint32_t id)
{
	for (size_t i = 0; i < exporter->phases.count; i++)
		if (exporter->phases.items[i] == id)
			return true;
	return !exporter->phases.count;
}

struct phase_time {
	uint64_t id;
	double cpu_nsec;
};

/* One for each visit, in order of id. Free it. */
static struct phase_time *list_times(const struct visited_target *target)
{
	struct phase_time *times = need(PHD_ZEROS(times, target->visits.count));

	for (size_t i = 0; i < target->visits.count; i++) {
		const struct target_visit *visit = &target->visits.items[i];

		times[i] = (struct phase_time){ visit->phase, visit->cpu_nsec };
	}
	PHD_SORT(times, target->visits.count);
	return times;
}

/* A phase has no stacks if it was forgotten or gave no samples, or is the idle one. Its time still
 * counts, so that the total is the target's. */
static void add_phase(struct stack_table *table, struct stack_labels labels, double cpu_nsec,
		      const struct phase_samples *samples, struct phd_symbolizer *symbolizer)
{
	PHD_AUTO(phase_stacks_free) struct phase_stacks *stacks = NULL;
	double sampled_nsec = 0;

	for (size_t i = 0; i < samples->count && !stacks; i++)
		if (samples->ids[i] == labels.phase)
			stacks = phase_stacks_new(samples, i, symbolizer);
	for (size_t i = 0; stacks && i < stacks->count; i++)
		sampled_nsec += stacks->items[i].cpu_nsec;

	if (!stacks || !sampled_nsec) {
		stack_table_add(table, labels, &(struct function){ NAMES_UNKNOWN, "" }, 1,
				cpu_nsec);
		return;
	}
	for (size_t i = 0; i < stacks->count; i++)
		stack_table_add(table, labels, stacks->items[i].frames, stacks->items[i].depth,
				cpu_nsec * stacks->items[i].cpu_nsec / sampled_nsec);
}

void exporter_add_stacks(struct exporter *exporter, const struct visited_target *target,
			 struct names *all_names)
{
	const struct phd_history *history = phd_tracker_history(target->tracker);
	PHD_AUTO(free) struct phase_samples *samples = phase_samples_copy(target->tracker, NULL);
	PHD_AUTO(phase_names_free) struct phase_names *names = names_of_samples(all_names, samples);
	PHD_AUTO(free) struct phase_time *times = list_times(target);
	struct stack_table *table = &exporter->stacks;

	if (!history->basis.source->addresses)
		return;

	table->first_nsec = MIN(table->first_nsec, history->start_nsec);
	table->last_nsec = MAX(table->last_nsec, history->now_nsec);
	for (size_t i = 0; i < target->visits.count; i++) {
		uint32_t id = (uint32_t)times[i].id;
		PHD_AUTO(free) char *name = NULL;

		if (i + 1 < target->visits.count && times[i + 1].id == id) {
			times[i + 1].cpu_nsec += times[i].cpu_nsec;
		} else if (times[i].cpu_nsec > 0 && exporter_wants_phase(exporter, id)) {
			name = visited_target_phase_name(target, names, id);
			add_phase(
				table,
				(struct stack_labels){
					stack_table_text(table, phd_tracker_name(target->tracker)),
					id, stack_table_text(table, name) },
				times[i].cpu_nsec, samples,
				names_symbolizer(all_names, target->pid));
		}
	}
}
