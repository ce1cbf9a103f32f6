/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "detect/working-set/shared-phases.h"

#include <errno.h>
#include <sys/param.h>

#include "detect/working-set/working-set-private.h"
#include "detect/working-set/working-set.h"

const struct phd_known_phases *phd_shared_phases_known(const void *detector)
{
	return &((const struct working_set *)detector)->state->known;
}

int phd_shared_phases_join(void *detector, uint64_t last_label, uint64_t first_label)
{
	struct working_set *set = detector;

	if (phd_working_set_start(set) < 0)
		return -ENOMEM;

	set->state->known.labels = last_label;
	set->state->known.first_label = first_label;
	return 0;
}

bool phd_shared_phases_has(const struct phd_shared_phases *shared, uint64_t label)
{
	for (unsigned int number = 1; number <= shared->saved.count; number++)
		if (shared->phases[number].label == label)
			return true;
	return false;
}

/* The sums rest on the phases as they were, and the paths on blocks that may now be evicted. */
static void begin_change(struct state *state)
{
	if (state->known.current)
		phd_working_set_release_paths(state, 0);
}

/* The column that the saved phase should be copied to, or 0. */
static unsigned int choose_column(const struct phd_shared_phases *shared, unsigned int number,
				  const struct phd_known_phases *known, uint64_t own_start,
				  uint64_t own_end)
{
	const struct phd_known_phase *phase = &shared->phases[number];
	const struct phd_histogram *histogram = &known->histogram;
	unsigned int column = phd_known_phases_find(known, phase->label);
	unsigned int samples = shared->saved.blocks->counts[phd_saved_column(number)];

	if (!column) {
		column = phd_known_phases_least_used(known);
		return column != known->current && known->phases[column].used < phase->used ? column
											    : 0;
	}
	if (column == known->current ||
	    (phase->used <= known->phases[column].used &&
	     samples <= phd_histogram_total(histogram, column)) ||
	    phd_blocks_count_range(histogram->blocks, histogram->count, column, own_start, own_end))
		return 0;
	return column;
}

int phd_shared_phases_take(const struct phd_shared_phases *shared, void *detector,
			   uint64_t own_start, uint64_t own_end)
{
	struct state *state = ((struct working_set *)detector)->state;
	struct phd_known_phases *known = &state->known;

	for (unsigned int number = 1; number <= shared->saved.count; number++) {
		unsigned int column = choose_column(shared, number, known, own_start, own_end);
		bool is_new = known->phases[column].label != shared->phases[number].label;

		if (!column)
			continue;

		begin_change(state);
		if (phd_known_phases_copy(known, column, &shared->phases[number], &shared->saved,
					  number) < 0)
			return -ENOMEM;
		if (is_new && known->current)
			phd_known_phases_merge_duplicate(known, column);
	}
	return 0;
}

int phd_shared_phases_give(struct phd_shared_phases *shared, const void *detector)
{
	const struct phd_known_phases *known = phd_shared_phases_known(detector);
	struct phd_saved_phases saved = { 0 };
	unsigned int columns[PHD_SAVED_PHASES_MAX];
	int r = phd_working_set_save(detector, &saved);

	if (r < 0) {
		phd_saved_phases_release(&saved);
		return r == -ENODATA ? 0 : r;
	}

	phd_saved_phases_release(&shared->saved);
	shared->saved = saved;
	for (unsigned int number = phd_known_phases_list(known, columns); number > 0; number--)
		shared->phases[number] = known->phases[columns[number - 1]];
	return 0;
}

void phd_shared_phases_merge(void *detector, uint64_t gone, uint64_t kept)
{
	struct state *state = ((struct working_set *)detector)->state;
	unsigned int from = phd_known_phases_find(&state->known, gone);
	unsigned int to = phd_known_phases_find(&state->known, kept);

	if (!from || !to)
		return;

	begin_change(state);
	phd_known_phases_merge(&state->known, from, to);
}

void phd_shared_phases_replace(void *detector, uint64_t gone, uint64_t kept)
{
	struct state *state = ((struct working_set *)detector)->state;

	begin_change(state);
	phd_histogram_clear(&state->known.histogram, phd_known_phases_find(&state->known, kept));
	phd_shared_phases_merge(detector, gone, kept);
}
