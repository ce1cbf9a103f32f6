/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/unsupported.h"

#include "base/units.h"

#define PIPED(what, command) what "; use `" command " | phasectl analyze -`"
#define UTF_16 PIPED("text in UTF-16", "iconv -f UTF-16 -t UTF-8 FILE")
#define REFLOWED "not perf stat -j's layout; keep each object on a line of its own"
#define TOTALS "perf stat's totals, with no intervals; run perf stat with -I 100"

struct pattern {
	const char *text, *message;
};

static const struct pattern signatures[] = {
	{ "2ELIFREP", PIPED("a big-endian perf.data", "perf script -F +pid -i FILE") },
	{ "BZh", PIPED("compressed with bzip2", "bzip2 -dc FILE") },
	{ "\x04\x22\x4d\x18", PIPED("compressed with lz4", "lz4 -dc FILE") },
	{ "PK\3\4",
	  PIPED("a zip archive or a spreadsheet", "unzip -p FILE") ", or save it as CSV" },
	{ "\xff\xfe", UTF_16 },
	{ "\xfe\xff", UTF_16 },
	{ "\177ELF", "a program, not a trace; sample it with `phasectl run -- FILE`" },
	{ "\x89PHASED", "a recording that was copied as text; copy it again as binary" },
};

static const struct pattern phrases[] = {
	{ "Performance counter stats for", TOTALS },
	{ "\"interval\":", REFLOWED },
	{ "\"interval\" :", REFLOWED },
	{ "\"counter-value\"", TOTALS },
	{ ",100.00,", TOTALS },
	{ "# Overhead", PIPED("perf report's totals, with no times", "perf script -F +pid") },
};

int phd_unsupported_check_signature(struct phd_span start, struct phd_error *error)
{
	for (size_t i = 0; i < PHD_LENGTH(signatures); i++)
		if (phd_span_starts_with(start, signatures[i].text))
			return phd_error_set(error, -EBADMSG, "%s", signatures[i].message);
	return 0;
}

int phd_unsupported_explain_text(struct phd_lookahead *ahead, struct phd_error *error)
{
	const struct phd_line *first = &ahead->lines[0].line;

	if (!ahead->count && !ahead->input->ended)
		return phd_error_set(error, -ENODATA,
				     "no data in the first %d MiB; remove the comments",
				     PHD_LOOKAHEAD_BYTES >> 20);
	if (!ahead->count)
		return phd_error_set(error, -ENODATA,
				     "the input has only comments and empty lines");

	for (size_t i = 0; i < PHD_LENGTH(phrases); i++)
		if (phd_span_find((struct phd_span){ ahead->input->buffer, ahead->input->at },
				  phrases[i].text))
			return phd_error_set(error, -EBADMSG, "%s", phrases[i].message);

	return phd_error_set(error, -EBADMSG,
			     "not a trace in a known format: line %" PRIu64
			     " is '%.*s'; a table needs a header and a column for each event, and "
			     "a list of symbols may need `symbol` as its first line",
			     first->number, PHD_SPAN_QUOTE(phd_span_trim(first->text)));
}
