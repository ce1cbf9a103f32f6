/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/diff/profile.h"

#include <math.h>

#include "cli/common/message.h"

/* A profile of a few samples would otherwise be like any other. */
#define SAMPLING_DISTANCE_MAX 0.15

void profile_release_at(struct profile *profile)
{
	free(profile->entries.items);
}

void profile_put(struct profile *profile, uint32_t function, double nsec)
{
	need_ok(PHD_LIST_APPEND(&profile->entries, (struct profile_entry){ function, nsec }));
	profile->nsec += nsec;
}

void profile_sort(struct profile *profile)
{
	struct profile_entry *entries = profile->entries.items;
	size_t kept = 0;

	PHD_SORT(entries, profile->entries.count);
	for (size_t i = 0; i < profile->entries.count; i++) {
		if (kept && entries[kept - 1].function == entries[i].function)
			entries[kept - 1].nsec += entries[i].nsec;
		else
			entries[kept++] = entries[i];
	}
	profile->entries.count = kept;
}

static struct profile_entry *find(const struct profile *profile, size_t count, uint64_t function)
{
	uint32_t at = PHD_FLOOR(profile->entries.items, count, function);

	return at != PHD_NONE && profile->entries.items[at].function == function
		       ? &profile->entries.items[at]
		       : NULL;
}

void profile_add(struct profile *profile, const struct profile *other)
{
	size_t count = profile->entries.count;

	for (size_t i = 0; i < other->entries.count; i++) {
		const struct profile_entry *entry = &other->entries.items[i];
		struct profile_entry *known = find(profile, count, entry->function);

		if (known)
			known->nsec += entry->nsec;
		else
			need_ok(PHD_LIST_APPEND(&profile->entries, *entry));
	}
	profile->nsec += other->nsec;
	profile->samples += other->samples;
	if (profile->entries.count > count)
		profile_sort(profile);
}

static double sampling_distance(const struct profile *profile)
{
	return profile->samples ? (double)(profile->entries.count - 1) / (8 * profile->samples) : 0;
}

/* The squared Hellinger distance, less what sampling alone would give. Its square roots let a small
 * function that only one has count for more than a small change in an interpreter's loop. */
double profile_distance(const struct profile *a, const struct profile *b)
{
	const struct profile *shorter = a->entries.count < b->entries.count ? a : b;
	const struct profile *longer = shorter == a ? b : a;
	double overlap = 0;

	for (size_t i = 0; i < shorter->entries.count; i++) {
		const struct profile_entry *entry = &shorter->entries.items[i];
		const struct profile_entry *other =
			find(longer, longer->entries.count, entry->function);

		if (other)
			overlap += sqrt(entry->nsec * other->nsec);
	}
	if (!overlap)
		return 1;
	return 1 - overlap / sqrt(a->nsec * b->nsec) -
	       fmin(sampling_distance(a) + sampling_distance(b), SAMPLING_DISTANCE_MAX);
}
