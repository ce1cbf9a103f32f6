/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/diff/unnamed-code.h"

#include <math.h>

#include "base/text.h"

/* A file is pooled if one recording has no name for so much of its time, in places at which the
 * other recording never ran. */
#define UNMATCHED_SHARE 0.5
#define WARNING_SHARE 0.25

struct file_time {
	double nsec, unmatched_nsec;
};

static void add_up_files(const struct function_table *table, const struct profile *own,
			 const struct profile *other, struct file_time *files)
{
	PHD_AUTO(free) bool *in_other = need(PHD_ZEROS(in_other, table->entries.count));

	for (size_t i = 0; i < other->entries.count; i++)
		in_other[other->entries.items[i].function] = true;
	for (size_t i = 0; i < own->entries.count; i++) {
		const struct profile_entry *entry = &own->entries.items[i];
		const struct function_entry *function = &table->entries.items[entry->function];

		files[function->file].nsec += entry->nsec;
		if (!function->named && !in_other[entry->function])
			files[function->file].unmatched_nsec += entry->nsec;
	}
}

static void warn(const struct recording *recording, uint32_t file)
{
	const char *name = phd_string_table_get(&recording->functions->files, file);
	char text[PHD_ESCAPED_SIZE(NAME_MAX)];

	say("warning: %s has no function names for %s, so phases there are paired only by their "
	    "order; keep each build, with its symbols, where it was recorded",
	    recording->name, *name ? phd_text_escape(text, sizeof(text), name) : "its code");
}

static void choose_files(const struct recording recordings[SIDES], bool *pooled)
{
	const struct function_table *table = recordings->functions;
	PHD_AUTO(profile_release) struct profile before = recording_profile(&recordings[BEFORE]);
	PHD_AUTO(profile_release) struct profile after = recording_profile(&recordings[AFTER]);
	const struct profile *all[SIDES] = { &before, &after };

	for (int side = 0; side < SIDES; side++) {
		PHD_AUTO(free)
		struct file_time *files = need(PHD_ZEROS(files, table->files.strings.count));

		add_up_files(table, all[side], all[!side], files);
		for (uint32_t i = 0; i < table->files.strings.count; i++) {
			if (files[i].unmatched_nsec <= UNMATCHED_SHARE * files[i].nsec)
				continue;
			if (files[i].unmatched_nsec > WARNING_SHARE * all[side]->nsec)
				warn(&recordings[side], i);
			pooled[i] = true;
		}
	}
}

static void pool_files(struct profile *profile, const struct function_table *table,
		       const bool *pooled, uint32_t pool)
{
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint64_t *function = &profile->entries.items[i].function;

		if (pooled[table->entries.items[*function].file])
			*function = pool;
	}
	profile_sort(profile);
}

void unnamed_code_pool(struct recording recordings[SIDES])
{
	struct function_table *table = recordings->functions;
	uint32_t pool = function_table_add_word(table, "[unnamed]");
	PHD_AUTO(free) bool *pooled = need(PHD_ZEROS(pooled, table->files.strings.count));

	choose_files(recordings, pooled);
	for (int side = 0; side < SIDES; side++)
		for (size_t i = 0; i < recordings[side].clusters.count; i++)
			pool_files(&recordings[side].clusters.items[i].profile, table, pooled,
				   pool);
}
