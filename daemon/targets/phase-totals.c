/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/targets/phase-totals.h"

#include <string.h>
#include <sys/param.h>

/* An earlier build's phases, however long they ran, must give way to those of the running one. */
static int by_importance(const void *left, const void *right)
{
	const struct phase_total *a = left, *b = right;

	return PHD_COMPARE(b->live, a->live) ?: PHD_COMPARE(b->time_nsec, a->time_nsec);
}

static struct phase_total *find(const struct phase_totals *totals, const struct phase_key *key)
{
	for (size_t i = 0; i < totals->count; i++)
		if (totals->items[i].key.id == key->id &&
		    strcmp(totals->items[i].key.set, key->set) == 0)
			return &totals->items[i];
	return NULL;
}

struct phase_total *phase_totals_get(struct phase_totals *totals, const struct phase_key *key)
{
	struct phase_total *total = find(totals, key);

	if (total)
		return total;

	if (totals->count == PHASE_TOTALS_MAX) {
		PHD_LIST_SORT(totals, by_importance);
		totals->count--;
	}
	if (PHD_LIST_APPEND(totals, (struct phase_total){ *key, .live = true }) < 0)
		return NULL;
	return PHD_LIST_LAST(totals);
}

/* What was reported under the old id stays there, or a reader that sums both would have it twice.
 */
void phase_totals_merge(struct phase_totals *totals, const struct phase_key *gone, uint32_t kept)
{
	struct phase_total *found = find(totals, gone), old, *total;

	if (!found)
		return;

	old = *found;
	*found = totals->items[--totals->count];
	old.key.id = kept;
	total = phase_totals_get(totals, &old.key);
	if (!total)
		return;
	total->class = total->class ?: old.class;
	total->time_nsec += old.time_nsec - old.reported_nsec;
	total->visits += old.visits - old.reported_visits;
}

void phase_totals_mark_live(struct phase_totals *totals, const char *set)
{
	for (struct phase_total *total = totals->items; total < totals->items + totals->count;
	     total++)
		total->live = set && (total->live || strcmp(total->key.set, set) == 0);
}

size_t phase_totals_report(struct phase_totals *totals)
{
	size_t count = MIN(totals->count, MAIN_PHASES_MAX);

	PHD_LIST_SORT(totals, by_importance);
	for (size_t i = 0; i < count; i++) {
		totals->items[i].reported_nsec = totals->items[i].time_nsec;
		totals->items[i].reported_visits = totals->items[i].visits;
	}
	return count;
}
