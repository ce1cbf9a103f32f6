/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/table.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "cli/common/message.h"

struct libscols_table *table_new(FILE *stream)
{
	struct libscols_table *table = need(scols_new_table());

	scols_table_set_stream(table, stream);
	scols_table_set_column_separator(table, TABLE_SEPARATOR);
	/* Cells hold printable text already. */
	scols_table_enable_noencoding(table, true);
	if (!isatty(fileno(stream)))
		scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	return table;
}

size_t table_width(const struct libscols_table *table)
{
	return isatty(fileno(scols_table_get_stream(table))) ? scols_table_get_termwidth(table)
							     : SIZE_MAX;
}

void table_add_column(struct libscols_table *table, const char *heading, int flags)
{
	need(scols_table_new_column(table, heading, 0, flags));
}

static struct libscols_cell *next_cell(struct libscols_table *table)
{
	size_t rows = scols_table_get_nlines(table);
	struct libscols_line *row = rows ? scols_table_get_line(table, rows - 1) : NULL;

	for (size_t i = 0; row && i < scols_table_get_ncols(table); i++)
		if (!scols_cell_get_data(scols_line_get_cell(row, i)))
			return scols_line_get_cell(row, i);
	return scols_line_get_cell(need(scols_table_new_line(table, NULL)), 0);
}

void table_take_cell(struct libscols_table *table, char *text)
{
	scols_cell_refer_data(next_cell(table), text);
}

void table_finish(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}

char *format_bytes(double bytes, char text[DURATION_TEXT_MAX])
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", NULL };
	const char *const *unit = units;

	for (; bytes >= 999.5 && unit[1]; unit++)
		bytes /= 1024;
	snprintf(text, DURATION_TEXT_MAX, "%.*g %s", bytes < 10 ? 2 : 3, bytes, *unit);
	return text;
}

char *format_duration(double seconds, char text[DURATION_TEXT_MAX])
{
	if (seconds < 0.9995)
		snprintf(text, DURATION_TEXT_MAX, "%.3g ms", round(1e4 * seconds) / 10);
	else if (seconds < 600)
		snprintf(text, DURATION_TEXT_MAX, "%.3g s", seconds);
	else if (seconds < 36000)
		snprintf(text, DURATION_TEXT_MAX, "%.3g min", seconds / 60);
	else
		snprintf(text, DURATION_TEXT_MAX, "%.0f h", seconds / 3600);
	return text;
}

char *format_quantity(double value, char text[DURATION_TEXT_MAX])
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", NULL };
	const char *const *prefix = prefixes;

	for (; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	snprintf(text, DURATION_TEXT_MAX, "%.3g%s", value < 1 ? round(1e4 * value) / 1e4 : value,
		 *prefix);
	return text;
}
