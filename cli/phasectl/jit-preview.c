/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/jit-preview.h"

#include <string.h>

#include "cli/common/message.h"
#include "symbols/perf-map.h"

static bool starts_program(const struct phd_record *record)
{
	return record->kind == PHD_RECORD_START || record->kind == PHD_RECORD_EXEC;
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	const struct phd_mapping *mapping = &record->mapping;
	struct jit_preview *preview = userdata;

	if (starts_program(record))
		need_ok(PHD_APPEND(preview->programs.items, preview->programs.count, record->pid,
				   record->time_nsec));
	if (record->kind != PHD_RECORD_MAPPING ||
	    strncmp(mapping->path, PHD_JIT_PREFIX, strlen(PHD_JIT_PREFIX)) != 0)
		return 0;

	for (size_t i = preview->programs.count; i--;)
		if (preview->programs.items[i].pid == record->pid)
			return phd_symbol_table_add(&preview->programs.items[i].entries,
						    mapping->start, mapping->length, mapping->path);
	return 0;
}

void jit_preview_read(struct jit_preview *preview, const struct input *input,
		      const struct phd_settings *settings)
{
	size_t kept = 0;

	input_preview_recording(input, settings, &(struct phd_record_sink){ on_record, preview });
	for (size_t i = 0; i < preview->programs.count; i++)
		if (preview->programs.items[i].entries.block_count)
			preview->programs.items[kept++] = preview->programs.items[i];
	preview->programs.count = kept;
}

void jit_preview_release_at(struct jit_preview *preview)
{
	for (size_t i = 0; i < preview->programs.count; i++)
		phd_symbol_table_release(&preview->programs.items[i].entries);
	free(preview->programs.items);
}

static void give_entries(const struct previewed_program *program, struct event_printer *queue)
{
	struct phd_record record = { PHD_RECORD_MAPPING, program->pid,
				     .time_nsec = program->time_nsec };

	for (size_t i = 0; i < program->entries.count; i++) {
		const struct phd_symbol_range *entry = &program->entries.all[i];

		record.mapping = (struct phd_mapping){ entry->start, entry->end - entry->start, 0,
						       entry->name };
		event_printer_add_record(queue, NULL, &record);
	}
}

void jit_preview_take(const struct jit_preview *preview, const struct phd_record *record,
		      struct event_printer *queue)
{
	for (size_t i = 0; starts_program(record) && i < preview->programs.count; i++)
		if (preview->programs.items[i].pid == record->pid &&
		    preview->programs.items[i].time_nsec == record->time_nsec)
			give_entries(&preview->programs.items[i], queue);
}
