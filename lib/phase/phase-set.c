/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/phase-set.h"

#include <sys/param.h>

#include "base/hash.h"
#include "model/build.h"

void phd_phase_set_init(struct phd_phase_set *set, uint64_t name)
{
	*set = (struct phd_phase_set){
		.name = name, .next_id = 1, .changes = name, .id_limit = UINT32_MAX
	};
}

void phd_phase_set_release(struct phd_phase_set *set)
{
	phd_saved_phases_release(&set->code.saved);
	free(set->signatures.items);
	free(set->builds.items);
}

/* The copy may be started from more than once, so the new name must not follow from it alone. The
 * count of changes is not saved, and starts from a random number. */
uint32_t phd_phase_set_new_id(struct phd_phase_set *set)
{
	if (set->next_id >= set->id_limit) {
		set->name = phd_hash_mix(set->name + set->changes) ?: 1;
		set->id_limit = UINT32_MAX;
	}
	return set->next_id++;
}

static unsigned int find_behaviour(const struct phd_phase_set *set,
				   const struct phd_behaviour *behaviour)
{
	unsigned int at = 0;

	while (at < set->phase_count && !phd_behaviour_equal(&set->phases[at].behaviour, behaviour))
		at++;
	return at;
}

static unsigned int find_id(const struct phd_phase_set *set, uint32_t id)
{
	unsigned int at = 0;

	while (at < set->phase_count && set->phases[at].id != id)
		at++;
	return at;
}

const struct phd_set_phase *phd_phase_set_find(const struct phd_phase_set *set,
					       const struct phd_behaviour *behaviour)
{
	unsigned int at = find_behaviour(set, behaviour);

	return at < set->phase_count ? &set->phases[at] : NULL;
}

bool phd_phase_set_has_id(const struct phd_phase_set *set, uint32_t id)
{
	return find_id(set, id) < set->phase_count;
}

/* Among the running phases of `*code`, or of any code if that is NULL */
static const struct phd_set_phase *longest(const struct phd_phase_set *set, const uint64_t *code)
{
	const struct phd_set_phase *found = NULL;

	for (const struct phd_set_phase *each = set->phases; each < set->phases + set->phase_count;
	     each++)
		if (each->behaviour.running && (!code || each->behaviour.code == *code) &&
		    (!found || each->time_nsec > found->time_nsec))
			found = each;
	return found;
}

const struct phd_set_phase *phd_phase_set_main(const struct phd_phase_set *set)
{
	return longest(set, NULL);
}

static void remove_at(struct phd_phase_set *set, unsigned int at)
{
	if (at < set->phase_count)
		set->phases[at] = set->phases[--set->phase_count];
}

uint64_t phd_set_merges_resolve(const struct phd_set_merges *merges, uint64_t value)
{
	for (unsigned int i = 0; i < PHD_SET_MERGES_MAX; i++)
		if (merges->items[i].gone == value)
			return merges->items[i].kept;
	return value;
}

/* No `kept` is ever gone, so one step resolves a value. */
static void add_merge(struct phd_set_merges *merges, uint64_t gone, uint64_t kept)
{
	gone = phd_set_merges_resolve(merges, gone);
	kept = phd_set_merges_resolve(merges, kept);
	if (gone == kept)
		return;

	for (unsigned int i = 0; i < PHD_SET_MERGES_MAX; i++)
		if (merges->items[i].kept == gone)
			merges->items[i].kept = kept;
	merges->items[merges->next] = (struct phd_set_merge){ gone, kept };
	merges->next = (merges->next + 1) % PHD_SET_MERGES_MAX;
}

void phd_phase_set_merge_ids(struct phd_phase_set *set, uint32_t gone, uint32_t kept)
{
	gone = phd_set_merges_resolve(&set->merged_ids, gone);
	if (gone == phd_set_merges_resolve(&set->merged_ids, kept))
		return;

	remove_at(set, find_id(set, gone));
	add_merge(&set->merged_ids, gone, kept);
}

static unsigned int shortest(const struct phd_phase_set *set)
{
	unsigned int found = 0;

	for (unsigned int i = 1; i < set->phase_count; i++)
		if (set->phases[i].time_nsec < set->phases[found].time_nsec)
			found = i;
	return found;
}

uint32_t phd_phase_set_enter(struct phd_phase_set *set, const struct phd_set_phase *phase)
{
	const struct phd_set_phase *same = phd_phase_set_find(set, &phase->behaviour);
	struct phd_set_phase entered = *phase;
	unsigned int at;

	entered.id = phd_set_merges_resolve(&set->merged_ids, phase->id);
	if (same && same->id != entered.id) {
		uint32_t later = MAX(same->id, entered.id);

		entered.time_nsec = MAX(entered.time_nsec, same->time_nsec);
		entered.id = MIN(same->id, entered.id);
		phd_phase_set_merge_ids(set, later, entered.id);
	} else if (entered.id != phase->id && !same) {
		/* The tracker has yet to learn of the merge that has renamed its code. */
		return entered.id;
	}

	at = find_id(set, entered.id);
	if (at < set->phase_count)
		entered.time_nsec = MAX(entered.time_nsec, set->phases[at].time_nsec);
	else
		at = at < PHD_PHASES_MAX ? set->phase_count++ : shortest(set);
	set->phases[at] = entered;
	return entered.id;
}

bool phd_phase_set_merge_code(struct phd_phase_set *set, uint64_t gone, uint64_t kept,
			      struct phd_set_merge *ret)
{
	const struct phd_set_phase *phase;

	add_merge(&set->merged_code, gone, kept);
	while ((phase = longest(set, &gone))) {
		const struct phd_set_phase *into = longest(set, &kept);
		unsigned int at = phase - set->phases;

		if (into) {
			*ret = (struct phd_set_merge){ phase->id, into->id };
			add_merge(&set->merged_ids, ret->gone, ret->kept);
			remove_at(set, at);
			return true;
		}
		set->phases[at].behaviour.code = kept;
	}
	return false;
}

bool phd_phase_set_knows(const struct phd_phase_set *set, const struct phd_behaviour *behaviour)
{
	if (behaviour->code && !phd_shared_phases_has(&set->code, behaviour->code))
		return false;

	for (size_t i = 0; behaviour->signature && i < set->signatures.count; i++)
		if (set->signatures.items[i].code == behaviour->code &&
		    set->signatures.items[i].label == behaviour->signature)
			return true;
	return !behaviour->signature;
}

void phd_phase_set_prune(struct phd_phase_set *set)
{
	for (unsigned int at = set->phase_count; at-- > 0;)
		if (!phd_phase_set_knows(set, &set->phases[at].behaviour))
			remove_at(set, at);
}

const struct phd_build *phd_phase_set_find_build(const struct phd_phase_set *set,
						 const struct phd_build *build)
{
	unsigned int at = 0;

	if (phd_build_find(set->builds.items, set->builds.count, build, &at) == PHD_BUILD_UNRELATED)
		return NULL;
	return &set->builds.items[at];
}

bool phd_phase_set_conflicts(const struct phd_phase_set *set, const struct phd_build *build)
{
	const struct phd_build *own = phd_phase_set_find_build(set, build);

	return own && phd_build_compare(own, build) == PHD_BUILD_OTHER;
}
