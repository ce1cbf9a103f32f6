/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/export/stack-table.h"

#include "base/hash.h"

void stack_table_init(struct stack_table *table)
{
	*table = (struct stack_table){ .first_nsec = UINT64_MAX };
	stack_table_text(table, "");
}

void stack_table_release(struct stack_table *table)
{
	PHD_HASH_FREE(table->entries, free);
	phd_string_table_release(&table->texts);
}

uint32_t stack_table_text(struct stack_table *table, const char *text)
{
	uint32_t number = 0;

	need_ok(phd_string_table_intern(&table->texts, phd_span_of(text), &number));
	return number;
}

void stack_table_add(struct stack_table *table, struct stack_labels labels,
		     const struct function *frames, uint32_t depth, double cpu_nsec)
{
	size_t frames_size = depth * sizeof(struct stack_frame);
	PHD_AUTO(free) struct stack_entry *added = need(calloc(1, sizeof(*added) + frames_size));
	struct stack_entry *entry;

	added->depth = depth;
	added->labels = labels;
	for (uint32_t i = 0; i < depth; i++)
		added->frames[i] = (struct stack_frame){ stack_table_text(table, frames[i].name),
							 stack_table_text(table, frames[i].file) };

	HASH_FIND(hh, table->entries, &added->labels, sizeof(labels) + frames_size, entry);
	if (!entry) {
		entry = PHD_TAKE(added);
		HASH_ADD(hh, table->entries, labels, sizeof(labels) + frames_size, entry);
		need(entry->hh.tbl);
	}
	entry->cpu_nsec += cpu_nsec;
}
