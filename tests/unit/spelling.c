/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spelling.h"

#include <check.h>
#include <ctype.h>
#include <string.h>

struct rig *spelling_start(const char *assignments)
{
	struct rig *rig = rig_new(assignments);

	rig->settings.detector = PHD_METHOD_CHUNKS;
	rig->source = (struct phd_source){ .addresses = true };
	rig_start(rig);
	return rig;
}

void spelling_feed(struct rig *rig, const char *text)
{
	for (; *text; text++)
		if (isalpha(*text))
			rig_run(rig, &(struct job){ .base = *text }, 1);
}

struct rig *spelling_run(const char *assignments, const char *text)
{
	struct rig *rig = spelling_start(assignments);

	spelling_feed(rig, text);
	rig_end(rig);
	return rig;
}

const char *spelling_structure(struct rig *rig, const char *text)
{
	size_t used = 0, phase = 0;
	uint64_t sample = 0;

	free(rig->text);
	rig->text = calloc(strlen(text) + 2 * rig->extent_count + 1, 1);
	ck_assert_ptr_nonnull(rig->text);

	for (; *text; text++) {
		const struct phd_extent *extent =
			phase < rig->extent_count ? &rig->extents[phase] : NULL;

		if (!isalpha(*text))
			continue;
		if (extent && extent->first == sample)
			rig->text[used++] = '[';
		rig->text[used++] = *text;
		sample++;
		if (extent && extent->end == sample) {
			rig->text[used++] = ']';
			phase++;
		}
	}
	ck_assert_uint_eq(phase, rig->extent_count);
	return rig->text;
}
