/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "score/row-reader.h"

#include <stdlib.h>

#include "base/units.h"
#include "parse/number.h"
#include "trace/table/titles.h"
#include "trace/unsupported.h"

static const struct phd_time_column in_seconds = { .exponent = 9, .seconds = 1 };

void phd_row_reader_release_at(struct phd_row_reader *rows)
{
	free(rows->cells);
	if (rows->input.buffer)
		phd_input_release(&rows->input);
}

int phd_row_reader_open(struct phd_row_reader *rows, int fd, struct phd_error *error)
{
	struct phd_span start = { 0 };
	int r;

	rows->error = error;
	rows->cells = calloc(1, sizeof(*rows->cells));
	if (!rows->cells || phd_input_init(&rows->input, fd) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	r = phd_input_decompress(&rows->input, error)
		    ?: phd_input_peek(&rows->input, 8, &start, error);
	if (r < 0)
		return r;
	if (phd_unsupported_check_signature(start, NULL) < 0)
		return phd_error_set(error, -EBADMSG,
				     "an archive, binary or in UTF-16; give it as text in UTF-8");
	phd_input_skip_bom(&rows->input, start);

	/* Excel's hint of the separator */
	r = phd_row_reader_next(rows);
	return r > 0 && phd_span_starts_with(rows->line.text, "sep=") ? phd_row_reader_next(rows)
								      : r;
}

int phd_row_reader_next(struct phd_row_reader *rows)
{
	int r;

	do
		r = phd_input_line(&rows->input, &rows->line, rows->error);
	while (r > 0 && !phd_line_has_data(rows->line.text));
	if (r <= 0 || !rows->separator)
		return r;

	rows->at_header = false;
	phd_cells_split(rows->cells, rows->line.text, rows->separator);
	for (size_t i = rows->width; *rows->separator && i < rows->cells->count; i++)
		if (!phd_span_empty(phd_cell(rows->cells, i)))
			return phd_row_reader_refuse(rows,
						     "more cells than the first row has; put "
						     "quotes around any that hold the separator");
	return 1;
}

/* Times have fractions more often than groups of digits, so the last mark is the decimal one. */
static bool parse_time(struct phd_span text, struct phd_time_column column, uint64_t *ret)
{
	struct phd_number number;
	char mark = '.';

	for (const char *at = text.at; at < text.end; at++)
		if (*at == '.' || *at == ',')
			mark = *at;

	if (!phd_number_parse(text, mark, &number))
		return phd_clock_parse(text, ret);
	return phd_number_to_nsec(&number, column.exponent, ret) &&
	       !__builtin_mul_overflow(*ret, column.seconds, ret) && *ret <= INT64_MAX;
}

void phd_row_reader_find_separator(struct phd_row_reader *rows, size_t columns)
{
	static const char *const separators[] = { "\t", ";", ",", "" };
	uint64_t time_nsec;

	for (size_t i = 0; i < PHD_LENGTH(separators); i++) {
		bool timed;

		phd_cells_split(rows->cells, rows->line.text, separators[i]);
		timed = parse_time(phd_cell(rows->cells, 0), in_seconds, &time_nsec);
		if (rows->cells->count > 1 && (timed || !rows->separator))
			rows->separator = separators[i];
		if (rows->cells->count > 1 && timed)
			break;
	}

	rows->separator = rows->separator ?: separators[0];
	phd_cells_split(rows->cells, rows->line.text, rows->separator);
	rows->width = rows->cells->count;
	rows->at_header = !parse_time(phd_cell(rows->cells, 0), in_seconds, &time_nsec);
	if (!*rows->separator && !rows->at_header)
		rows->width = MIN(rows->width, columns);
}

size_t phd_row_reader_find(const struct phd_row_reader *rows, const char *names)
{
	for (size_t i = 0; rows->at_header && i < rows->width; i++)
		if (phd_span_is_one_of(phd_cell(rows->cells, i), names))
			return i;
	return PHD_NO_COLUMN;
}

struct phd_time_column phd_row_reader_find_time(const struct phd_row_reader *rows,
						const char *names)
{
	struct phd_time_column column = in_seconds;

	for (size_t i = 0; !names && rows->at_header && i < rows->width; i++) {
		struct phd_column_title title =
			phd_column_title_of(phd_cell(rows->cells, i), phd_span_of(""));

		if (title.kind == PHD_TABLE_COLUMN_TIME)
			return (struct phd_time_column){ i, title.exponent, title.seconds };
	}
	column.index = names ? phd_row_reader_find(rows, names) : PHD_NO_COLUMN;
	return column;
}

struct phd_span phd_row_reader_text(const struct phd_row_reader *rows, size_t column)
{
	struct phd_span text = phd_cell(rows->cells, column);

	if (!*rows->separator && column + 1 == rows->width && rows->cells->count > rows->width)
		text.end = rows->line.text.end;
	return text;
}

int phd_row_reader_time(const struct phd_row_reader *rows, struct phd_time_column column,
			uint64_t *ret)
{
	struct phd_span text = phd_cell(rows->cells, column.index);

	if (!parse_time(text, column, ret))
		return phd_row_reader_refuse(
			rows, "'%.*s' is not a time; give seconds on the trace's clock",
			PHD_SPAN_QUOTE(text));
	return 0;
}
