/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records that tell of mappings, names, forks, exits and losses */
#include <sys/mman.h>

#include "trace/perf-data/importer.h"

#define KERNEL_FILE "[kernel.kallsyms]"

/* Takes the fields that only MMAP2 has, and returns whether the memory is executable. */
static bool take_file_id(struct phd_perf_record *record, struct phd_mapping *mapping)
{
	uint8_t size = phd_perf_fields_number(&record->fields, 4);
	struct phd_span id = phd_perf_fields_take(&record->fields, 1, PHD_BUILD_ID_MAX);

	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping->build_id_size = MIN(size, phd_span_length(id));
		memcpy(mapping->build_id, id.at, mapping->build_id_size);
	}
	return phd_perf_fields_number(&record->fields, 8) & PROT_EXEC;
}

static int take_mapping(struct phd_perf_data *data, struct phd_perf_record record)
{
	uint32_t pid = phd_perf_fields_number(&record.fields, 8);
	bool code = !(record.misc & PERF_RECORD_MISC_MMAP_DATA);
	struct phd_mapping mapping = { 0 };
	char path[PATH_MAX];

	mapping.start = phd_perf_fields_number(&record.fields, 8);
	mapping.length = phd_perf_fields_number(&record.fields, 8);
	mapping.offset = phd_perf_fields_number(&record.fields, 8);
	if (record.type == PERF_RECORD_MMAP2)
		code = take_file_id(&record, &mapping);
	mapping.path = phd_span_copy(phd_perf_fields_last_text(&record.fields), path, sizeof(path));
	if (record.fields.overrun)
		return phd_perf_refuse_record(data->import);
	if (!*path || (!code && pid != UINT32_MAX))
		return 0;

	if (!mapping.build_id_size)
		phd_perf_header_identify(&data->header, pid == UINT32_MAX ? KERNEL_FILE : path,
					 &mapping);
	return phd_script_maps_add(&data->script.tasks.maps, data->import, pid, &mapping);
}

static int take_name(struct phd_perf_data *data, struct phd_perf_record record)
{
	struct phd_script_tasks *tasks = &data->script.tasks;
	uint32_t pid = phd_perf_fields_number(&record.fields, 4);
	uint32_t tid = phd_perf_fields_number(&record.fields, 4);
	struct phd_span name = phd_perf_fields_last_text(&record.fields);
	char text[PHD_PERF_COMM_SIZE];

	if (phd_perf_threads_name(&data->threads, pid, tid, name) < 0)
		return phd_error_set(data->import->error, -ENOMEM, "%m");
	if (!(record.misc & PERF_RECORD_MISC_COMM_EXEC))
		return 0;

	phd_script_maps_exec(&tasks->maps, pid);
	return phd_tasks_exec(tasks, pid, phd_span_copy(name, text, sizeof(text)));
}

static int take_fork_or_exit(struct phd_perf_data *data, struct phd_perf_record record)
{
	struct phd_script_tasks *tasks = &data->script.tasks;
	uint32_t pid = phd_perf_fields_number(&record.fields, 4);
	uint32_t parent = phd_perf_fields_number(&record.fields, 4);
	uint32_t tid = phd_perf_fields_number(&record.fields, 4);
	const struct phd_perf_thread *creator =
		phd_perf_threads_find(data->threads, phd_perf_fields_number(&record.fields, 4));
	char name[PHD_PERF_COMM_SIZE] = "";

	if (record.type == PERF_RECORD_EXIT)
		return phd_perf_threads_exit(&data->threads, pid, tid) ? phd_tasks_exit(tasks, pid)
								       : 0;

	if (creator)
		memcpy(name, creator->name, sizeof(name));
	if (phd_perf_threads_name(&data->threads, pid, tid, phd_span_of(name)) < 0)
		return phd_error_set(data->import->error, -ENOMEM, "%m");

	/* perf makes up a fork for each process that ran before it, and then lists its mappings. */
	if (record.misc & PERF_RECORD_MISC_FORK_EXEC)
		return 0;
	return phd_script_maps_fork(&tasks->maps, data->import, pid, parent);
}

int phd_perf_data_take_side_band(struct phd_perf_data *data, struct phd_perf_record record)
{
	switch (record.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_mapping(data, record);
	case PERF_RECORD_COMM:
		return take_name(data, record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return take_fork_or_exit(data, record);
	case PERF_RECORD_LOST:
		phd_perf_fields_take(&record.fields, 1, sizeof(uint64_t));
		return phd_tasks_emit_loss(&data->script.tasks,
					   phd_perf_fields_number(&record.fields, 8));
	default:
		return 0;
	}
}
