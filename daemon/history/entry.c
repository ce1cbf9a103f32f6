/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history/entry.h"

#include <sys/param.h>

struct history_entry *history_entry_new(const struct history_target *target)
{
	struct history_entry *entry = malloc(sizeof(*entry));

	if (entry)
		*entry = (struct history_entry){ *target, .bytes = sizeof(*entry) };
	return entry;
}

static void release_visit(const struct history_visit *visit)
{
	free(visit->rates);
	free(visit->processes);
	free(visit->code);
}

void history_entries_free(struct history_entry *list)
{
	while (list) {
		PHD_AUTO(free) struct history_entry *entry = list;

		list = entry->next;
		for (size_t i = 0; i < entry->files.count; i++)
			free(entry->files.items[i].path);
		for (size_t i = 0; i < entry->visits.count; i++)
			release_visit(&entry->visits.items[i]);
		for (size_t i = 0; i < entry->stacks.count; i++)
			free(entry->stacks.items[i].frames);
		free(entry->stacks.items);
		free(entry->files.items);
		free(entry->merges.items);
		free(entry->visits.items);
	}
}

int history_entry_add_visit(struct history_entry *entry, const struct history_visit *visit)
{
	if (PHD_LIST_APPEND(&entry->visits, *visit) < 0) {
		release_visit(visit);
		return -ENOMEM;
	}
	entry->bytes += sizeof(*visit) + strlen(visit->rates ?: "") +
			strlen(visit->processes ?: "") + visit->code_count * sizeof(*visit->code);
	return 0;
}

int history_entry_add_file(struct history_entry *entry, uint16_t number, const char *path,
			   const void *build_id, size_t build_id_size)
{
	struct history_file file = { number, MIN(build_id_size, PHD_BUILD_ID_MAX) };

	for (size_t i = 0; i < entry->files.count; i++)
		if (entry->files.items[i].number == number)
			return 0;

	if (file.build_id_size)
		memcpy(file.build_id, build_id, file.build_id_size);
	file.path = strdup(path);
	if (!file.path || PHD_LIST_APPEND(&entry->files, file) < 0) {
		free(file.path);
		return -ENOMEM;
	}
	entry->bytes += sizeof(file) + strlen(path);
	return 0;
}

int history_entry_add_stacks(struct history_entry *entry, struct history_stacks stacks,
			     const void *frames)
{
	size_t size = stacks.count * sizeof(*stacks.frames);

	stacks.frames = malloc(size + 1);
	if (!stacks.frames || PHD_LIST_APPEND(&entry->stacks, stacks) < 0) {
		free(stacks.frames);
		return -ENOMEM;
	}
	if (size)
		memcpy(stacks.frames, frames, size);
	entry->bytes += sizeof(stacks) + size;
	return 0;
}
