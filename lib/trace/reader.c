/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Detects a file's format from its first bytes or lines, and calls that format's importer. */
#include "trace/reader.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "trace/import.h"
#include "trace/unsupported.h"

/* The first that takes a line wins, so the formats that accept the most come last. */
static const struct phd_text_format *const formats[] = {
	&phd_perf_stat_format,	 &phd_simpoint_format, &phd_table_format,
	&phd_perf_script_format, &phd_symbols_format,
};

/* Gives the format, and the index of its first line of data. */
static bool detect_format(struct phd_lookahead *ahead, const struct phd_symbol_resolver *resolver,
			  const struct phd_text_format **ret, size_t *ret_index)
{
	const struct phd_lookahead_line *first = phd_lookahead_at(ahead, 0);

	if (first && resolver &&
	    resolver->knows(resolver->userdata, phd_span_trim(first->line.text))) {
		*ret = &phd_symbols_format;
		*ret_index = 0;
		return true;
	}

	for (size_t index = 0; index <= PHD_TITLE_LINES_MAX && phd_lookahead_at(ahead, index);
	     index++) {
		for (size_t i = 0; i < PHD_LENGTH(formats); i++) {
			if (formats[i]->detect(ahead, index)) {
				*ret = formats[i];
				*ret_index = index;
				return true;
			}
		}
	}
	return false;
}

static int explain(struct phd_lookahead *ahead, struct phd_error *error)
{
	if (ahead->status == -EILSEQ)
		return phd_error_set(error, -EBADMSG, "not a trace in a known format: %s",
				     error->message);
	if (ahead->status < 0)
		return ahead->status;

	for (size_t i = 0; i < PHD_LENGTH(formats); i++) {
		int r = formats[i]->explain ? formats[i]->explain(ahead, error) : 0;

		if (r < 0)
			return r;
	}
	return phd_unsupported_explain_text(ahead, error);
}

static int read_text(struct phd_import *import)
{
	PHD_AUTO(free) struct phd_lookahead *ahead = calloc(1, sizeof(*ahead));
	const struct phd_text_format *format;
	size_t index;
	int r;

	if (!ahead)
		return phd_error_set(import->error, -ENOMEM, "%m");

	phd_lookahead_start(ahead, &import->input, import->error);
	if (!detect_format(ahead, import->listener->resolver, &format, &index))
		return explain(ahead, import->error);
	if (ahead->status < 0)
		return ahead->status;

	phd_import_notice(import, PHD_NOTICE_FORMAT, "%s", format->name);
	if (index && !format->has_header)
		phd_import_warn(
			import, "line %" PRIu64 " is not %s data, which begins on line %" PRIu64,
			ahead->lines[0].line.number, format->name, ahead->lines[index].line.number);

	phd_lookahead_rewind(ahead, index);
	r = format->take_line ? phd_import_lines(import, format->take_line, import)
			      : format->read(import, ahead, index);
	if (r >= 0 && !import->samples)
		return phd_error_set(import->error, -ENODATA, "%s data with nothing measured in it",
				     format->name);
	return r;
}

static int read_any(struct phd_import *import)
{
	struct phd_span start;
	int r = phd_input_peek(&import->input, PHD_NATIVE_MAGIC_SIZE, &start, import->error);

	if (r < 0)
		return r;
	if (phd_span_empty(start))
		return phd_error_set(import->error, -ENODATA, "the input is empty");

	if (memcmp(start.at, PHD_NATIVE_MAGIC, phd_span_length(start)) == 0) {
		phd_import_notice(import, PHD_NOTICE_FORMAT, "native");
		return phd_native_read(import);
	}
	if (phd_span_equals(start, PHD_PERF_DATA_MAGIC)) {
		phd_import_notice(import, PHD_NOTICE_FORMAT, "perf.data");
		return phd_perf_data_read(import);
	}

	r = phd_unsupported_check_signature(start, import->error);
	if (r < 0)
		return r;

	phd_input_skip_bom(&import->input, start);
	return read_text(import);
}

int phd_trace_read(int fd, const struct phd_settings *settings,
		   const struct phd_reader_listener *listener, struct phd_error *error)
{
	struct phd_error unwanted;
	struct phd_import import = { .settings = settings,
				     .listener = listener,
				     .error = error ?: &unwanted };
	int r;

	if (phd_input_init(&import.input, fd) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	r = phd_input_decompress(&import.input, import.error) ?: read_any(&import);
	if (r == -EISDIR && faccessat(fd, "data", F_OK, 0) == 0)
		r = phd_import_refuse(&import, PHD_PERF_FOLDER_MESSAGE);
	if (import.input.cut_short)
		phd_import_warn(&import, "the compressed file was cut short");
	if (r >= 0)
		r = phd_import_finish(&import);
	phd_import_release(&import);
	return r;
}
