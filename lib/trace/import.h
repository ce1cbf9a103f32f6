/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every importer works with: the input, the listener and the open processes. */
#pragma once

#include <errno.h>
#include <uthash.h>

#include "base/cleanup.h"
#include "trace/listener.h"
#include "trace/lookahead.h"

enum {
	PHD_PROCESSES_MAX = 4096,
	PHD_SYMBOL_TEXT_MAX = 4096, /* longer names are cut */
};

#define PHD_NATIVE_MAGIC "\x89PHASED\n"
#define PHD_NATIVE_MAGIC_SIZE (sizeof(PHD_NATIVE_MAGIC) - 1)
#define PHD_PERF_DATA_MAGIC "PERFILE2"
#define PHD_PERF_FOLDER_MESSAGE                                              \
	"a perf.data that `perf record --threads` or --kcore has split up; " \
	"use `perf script -F +pid -i FOLDER | phasectl analyze -`"

struct phd_imported_process {
	uint32_t pid;
	uint64_t time_nsec; /* of its latest record */
	UT_hash_handle hh;
	uint64_t state[]; /* the importer's own, zeroed at the START */
};

struct phd_import {
	struct phd_input input;
	const struct phd_settings *settings;
	const struct phd_reader_listener *listener;
	struct phd_record_sink
		filter;		 /* if it is set, it gets the records, and feeds the listener */
	struct phd_error *error; /* never NULL */
	struct phd_imported_process *processes; /* in the order of their STARTs */
	struct phd_imported_process *latest;
	size_t state_size; /* of each process */
	uint64_t samples;
	uint64_t *named;	 /* a cache of the keys that phd_import_is_named() has seen */
	bool has_queued_samples; /* samples have been read that may not have been emitted yet */
	bool wants_indented_comments; /* a thread's name may begin with # */
	bool refused; /* the failure is the input's, not the listener's or the system's */
};

/* One row of the table in reader.c. */
struct phd_text_format {
	const char *name;
	/* Whether this line of the lookahead is the format's first line of data. */
	bool (*detect)(struct phd_lookahead *ahead, size_t index);
	/* Imports from that line on. A format with no state has only `take_line`, which gets the
	 * import as its userdata. */
	int (*read)(struct phd_import *import, struct phd_lookahead *ahead, size_t index);
	int (*take_line)(void *userdata, struct phd_span text);
	/* May be NULL. If the lines are nearly in this format, fails with what is wrong. */
	int (*explain)(struct phd_lookahead *ahead, struct phd_error *error);
	bool has_header; /* so the lines above it are not data */
};

extern const struct phd_text_format phd_perf_script_format, phd_perf_stat_format,
	phd_simpoint_format, phd_symbols_format, phd_table_format;

/* For both, the input is at the first byte of a file that begins with the magic number. */
int phd_native_read(struct phd_import *import);
int phd_perf_data_read(struct phd_import *import);

void phd_import_release(struct phd_import *import);

PHD_PRINTF(3)
void phd_import_notice(struct phd_import *import, enum phd_notice notice, const char *format, ...);

#define phd_import_warn(import, ...) phd_import_notice(import, PHD_NOTICE_WARNING, __VA_ARGS__)

/* Warns unless `*warned`, which it then sets. */
#define phd_import_warn_once(import, warned, ...) \
	(*(warned) ? (void)0 : (*(warned) = true, phd_import_warn(import, __VA_ARGS__)))

/* Sets an error about the current line, and yields -EBADMSG. */
#define phd_import_refuse(import, ...)                             \
	(phd_error_format((import)->error, -EBADMSG, __VA_ARGS__), \
	 phd_import_locate_error(import), -EBADMSG)

/* Puts the current line's number before the error's message. */
void phd_import_locate_error(struct phd_import *import);

/* Calls `take` for each line with data, until it returns other than 0. If it refuses a last line
 * that has no line end, the file was cut short, which is only a warning. */
int phd_import_lines(struct phd_import *import, int (*take)(void *userdata, struct phd_span text),
		     void *userdata);

/* NULL unless the process has started and not ended. */
struct phd_imported_process *phd_import_process(struct phd_import *import, uint32_t pid);

/* Hands the record to the listener. A START must be the first of its process, and only a START. */
int phd_import_emit(struct phd_import *import, const struct phd_record *record);

/* Emits the START of an imported process, at the beginning of its first sample's span. */
int phd_import_start(struct phd_import *import, const struct phd_record *first, const char *name,
		     const struct phd_source *source);

/* The time of row `number`, from 1, in a file with no times; `parts` rows take one `interval`. */
int phd_import_count_time(struct phd_import *import, uint64_t number, unsigned int parts,
			  uint64_t *ret_nsec);

/* Emits a sample of a profile that has no times; `parts` of them take one `interval`. `name` is
 * that of its symbol, or NULL. */
int phd_import_address(struct phd_import *import, uint64_t address, unsigned int parts,
		       const struct phd_span *name);

/* Both emit a record of an open process, at the time of its latest one. */
int phd_import_emit_untimed(struct phd_import *import, uint32_t pid, struct phd_record record);
int phd_import_mapping(struct phd_import *import, uint32_t pid, const struct phd_mapping *mapping);

/* Whether a cache shows that this key last came with this text, so that most samples need no SYMBOL
 * record. */
bool phd_import_is_named(struct phd_import *import, uint64_t key, uint64_t text_hash);

/* Emits a SYMBOL for an address of the sample that comes next. */
int phd_import_symbol(struct phd_import *import, const struct phd_record *sample, uint64_t address,
		      struct phd_span name, struct phd_span path);

/* Emits an END for each open process. */
int phd_import_finish(struct phd_import *import);
