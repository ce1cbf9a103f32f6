/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/targets/phase-totals.h"

#include "claim.h"

static void visit(struct phase_totals *totals, struct phase_key key, uint64_t time_nsec)
{
	struct phase_total *total = phase_totals_get(totals, &key);

	total->time_nsec += time_nsec;
	total->visits++;
}

CLAIM(a_flood_of_phases_is_bounded_and_leaves_the_main_ones_their_totals)
{
	struct phase_totals totals = { 0 };

	visit(&totals, (struct phase_key){ "a", 1 }, 1000);
	for (uint32_t id = 2; id < 4 * PHASE_TOTALS_MAX; id++)
		visit(&totals, (struct phase_key){ "a", id }, 1);
	visit(&totals, (struct phase_key){ "a", 1 }, 1000);

	ck_assert_uint_eq(totals.count, PHASE_TOTALS_MAX);
	ck_assert_uint_eq(phase_totals_report(&totals), MAIN_PHASES_MAX);
	ck_assert_uint_eq(totals.items[0].key.id, 1);
	ck_assert_uint_eq(totals.items[0].time_nsec, 2000);
	ck_assert_uint_eq(totals.items[0].visits, 2);
	free(totals.items);
}

CLAIM(a_new_builds_phase_comes_before_an_old_ones_and_is_not_summed_with_it)
{
	struct phase_totals totals = { 0 };

	for (uint32_t id = 1; id <= PHASE_TOTALS_MAX; id++)
		visit(&totals, (struct phase_key){ "old", id }, 1000);
	visit(&totals, (struct phase_key){ "new", 1 }, 1);
	phase_totals_mark_live(&totals, NULL);
	phase_totals_mark_live(&totals, "new");

	phase_totals_report(&totals);
	ck_assert_str_eq(totals.items[0].key.set, "new");
	ck_assert_uint_eq(totals.items[0].time_nsec, 1);
	free(totals.items);
}

CLAIM(a_merge_passes_on_only_what_was_not_reported)
{
	struct phase_totals totals = { 0 };

	visit(&totals, (struct phase_key){ "a", 1 }, 100);
	visit(&totals, (struct phase_key){ "a", 2 }, 20);
	phase_totals_report(&totals);
	visit(&totals, (struct phase_key){ "a", 2 }, 3);
	phase_totals_merge(&totals, &(struct phase_key){ "a", 2 }, 1);

	ck_assert_uint_eq(phase_totals_report(&totals), 1);
	ck_assert_uint_eq(totals.items[0].time_nsec, 103);
	ck_assert_uint_eq(totals.items[0].visits, 2);
	free(totals.items);
}
