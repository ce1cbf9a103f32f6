/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Folded stacks, as flame graph tools read them: a line has the frames with semicolons between
 * them, a space, and a weight. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "cli/phasectl/export/exporter.h"

/* The format has no escapes. A number after the last frame's last space would be taken for the
 * first weight of a differential graph. */
static void write_text(const struct stack_table *table, uint32_t number, FILE *stream)
{
	const char *text = phd_string_table_get(&table->texts, number);

	for (const char *at = text; *at; at++) {
		bool before_number = *at == ' ' && !at[1 + strspn(at + 1, "0123456789.")];

		putc_unlocked(*at == ';' ? ':' : before_number ? '_' : *at, stream);
	}
}

static void write_stack(const struct stack_table *table, const struct stack_entry *entry,
			FILE *stream)
{
	if (entry->labels.process) {
		write_text(table, entry->labels.process, stream);
		putc(';', stream);
	}
	fprintf(stream, "[phase %" PRIu32 "]", entry->labels.phase);
	for (uint32_t i = 0; i < entry->depth; i++) {
		putc(';', stream);
		write_text(table, entry->frames[i].name, stream);
	}
	fprintf(stream, " %.0f\n", fmax(entry->cpu_nsec / PHD_USEC, 1));
}

static void write_stacks(struct stack_table *table, FILE *stream)
{
	for (const struct stack_entry *entry = table->entries; entry; entry = entry->hh.next)
		write_stack(table, entry, stream);
}

const struct export_format folded_format = {
	.name = "folded",
	.ended = exporter_add_stacks,
	.write_stacks = write_stacks,
};
