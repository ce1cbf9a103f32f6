/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/import.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

enum {
	NAMED_BITS = 16
};

void phd_import_release(struct phd_import *import)
{
	PHD_HASH_FREE(import->processes, free);
	free(import->named);
	phd_input_release(&import->input);
}

void phd_import_notice(struct phd_import *import, enum phd_notice notice, const char *format, ...)
{
	char raw[sizeof(import->error->message)], text[sizeof(raw)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	import->listener->notice(import->listener->records.userdata, notice,
				 phd_text_escape(text, sizeof(text), raw));
}

void phd_import_locate_error(struct phd_import *import)
{
	import->refused = true;
	if (import->input.line_number)
		phd_error_format(import->error, -EBADMSG, "line %" PRIu64 ": %s",
				 import->input.line_number, import->error->message);
}

int phd_import_lines(struct phd_import *import, int (*take)(void *userdata, struct phd_span text),
		     void *userdata)
{
	struct phd_line line;
	int r;

	while ((r = phd_input_line(&import->input, &line, import->error)) > 0) {
		bool wanted = phd_line_has_data(line.text) ||
			      (import->wants_indented_comments && phd_span_peek(line.text) == ' ');

		r = wanted ? take(userdata, line.text) : 0;
		if (r)
			break;
	}
	if (r < 0 && import->refused && import->input.unterminated &&
	    (import->samples || import->has_queued_samples)) {
		phd_import_warn(import, "the last line is left out, as it seems cut short: %s",
				import->error->message);
		import->refused = false;
		return 0;
	}
	return MIN(r, 0);
}

struct phd_imported_process *phd_import_process(struct phd_import *import, uint32_t pid)
{
	if (!import->latest || import->latest->pid != pid)
		HASH_FIND(hh, import->processes, &pid, sizeof(pid), import->latest);
	return import->latest;
}

static int open_process(struct phd_import *import, uint32_t pid)
{
	struct phd_imported_process *process;

	if (HASH_COUNT(import->processes) == PHD_PROCESSES_MAX)
		return phd_import_refuse(import,
					 "more than the limit of %d processes; choose some, as "
					 "with `perf script --pid`",
					 PHD_PROCESSES_MAX);

	process = calloc(1, sizeof(*process) + import->state_size);
	if (process) {
		process->pid = pid;
		HASH_ADD(hh, import->processes, pid, sizeof(pid), process);
		if (process->hh.tbl)
			return 0;
	}
	free(process);
	return phd_error_set(import->error, -ENOMEM, "%m");
}

int phd_import_emit(struct phd_import *import, const struct phd_record *record)
{
	const struct phd_record_sink *sink =
		import->filter.take ? &import->filter : &import->listener->records;
	struct phd_imported_process *process;

	if (record->kind == PHD_RECORD_START) {
		int r = open_process(import, record->pid);

		if (r < 0)
			return r;
	}

	process = phd_import_process(import, record->pid);
	assert(process);
	process->time_nsec = MAX(process->time_nsec, record->time_nsec);
	import->samples += record->kind == PHD_RECORD_SAMPLE;

	if (record->kind == PHD_RECORD_END) {
		assert(import->processes);
		HASH_DEL(import->processes, process);
		free(process);
		import->latest = NULL;
	}
	return sink->take(sink->userdata, record, import->error);
}

int phd_import_start(struct phd_import *import, const struct phd_record *first, const char *name,
		     const struct phd_source *source)
{
	struct phd_record start = {
		.kind = PHD_RECORD_START,
		.pid = first->pid,
		.time_nsec = phd_sample_start_nsec(&first->sample),
		.start = { .name = name, .source = source },
	};

	return phd_import_emit(import, &start);
}

int phd_import_count_time(struct phd_import *import, uint64_t number, unsigned int parts,
			  uint64_t *ret_nsec)
{
	uint64_t interval_nsec = import->settings->interval_nsec;
	int64_t whole_nsec;

	if (__builtin_mul_overflow(number / parts, interval_nsec, &whole_nsec))
		return phd_import_refuse(import,
					 "the rows add up to 292 years; set a shorter interval");

	*ret_nsec = whole_nsec + number % parts * interval_nsec / parts;
	return 0;
}

int phd_import_emit_untimed(struct phd_import *import, uint32_t pid, struct phd_record record)
{
	record.pid = pid;
	record.time_nsec = phd_import_process(import, pid)->time_nsec;
	return phd_import_emit(import, &record);
}

int phd_import_mapping(struct phd_import *import, uint32_t pid, const struct phd_mapping *mapping)
{
	return phd_import_emit_untimed(
		import, pid, (struct phd_record){ PHD_RECORD_MAPPING, .mapping = *mapping });
}

bool phd_import_is_named(struct phd_import *import, uint64_t key, uint64_t text_hash)
{
	uint64_t hash = phd_hash_scatter(key + 1), *slot;

	if (!import->named)
		import->named = calloc(1 << NAMED_BITS, sizeof(*import->named));
	if (!import->named)
		return false;

	/* The key alone chooses the slot, so a new text replaces the one before. */
	slot = &import->named[hash >> (64 - NAMED_BITS)];
	if (*slot == (hash ^ text_hash))
		return true;
	*slot = hash ^ text_hash;
	return false;
}

int phd_import_symbol(struct phd_import *import, const struct phd_record *sample, uint64_t address,
		      struct phd_span name, struct phd_span path)
{
	char name_text[PHD_SYMBOL_TEXT_MAX], path_text[PHD_SYMBOL_TEXT_MAX];
	struct phd_record record = {
		.kind = PHD_RECORD_SYMBOL,
		.pid = sample->pid,
		.time_nsec = sample->time_nsec,
		.symbol = { address, phd_span_copy(name, name_text, sizeof(name_text)),
			    phd_span_copy(path, path_text, sizeof(path_text)) },
	};

	return phd_import_emit(import, &record);
}

int phd_import_address(struct phd_import *import, uint64_t address, unsigned int parts,
		       const struct phd_span *name)
{
	static const struct phd_source source = { .addresses = true };
	struct phd_record record = {
		.kind = PHD_RECORD_SAMPLE,
		.sample = { .span_nsec = import->settings->interval_nsec / parts,
			    .address = address,
			    .cpu = PHD_CPU_UNKNOWN },
	};
	int r = phd_import_count_time(import, import->samples + 1, parts, &record.time_nsec);

	if (r >= 0 && !import->samples)
		r = phd_import_start(import, &record, "", &source);
	if (r >= 0 && name && !phd_import_is_named(import, address, 0))
		r = phd_import_symbol(import, &record, address, *name, phd_span_of(""));
	return r < 0 ? r : phd_import_emit(import, &record);
}

int phd_import_finish(struct phd_import *import)
{
	int r = 0;

	while (import->processes && r >= 0)
		r = phd_import_emit_untimed(import, import->processes->pid,
					    (struct phd_record){ PHD_RECORD_END });
	return r;
}
