/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables for people. Every function exits when memory runs out. */
#pragma once

#include <libsmartcols.h>
#include <stdio.h>

#include "cli/common/strings.h"

#define TABLE_SEPARATOR "  "

enum {
	DURATION_TEXT_MAX = 32
};

/* `flags` are SCOLS_FL_ bits. */
struct libscols_table *table_new(FILE *stream);

/* That of the terminal, or SIZE_MAX for a file or a pipe. */
size_t table_width(const struct libscols_table *table);

void table_add_column(struct libscols_table *table, const char *heading, int flags);

/* Fills the next cell, from left to right; a full row is followed by a new one. */
#define table_add_cell(table, ...) table_take_cell(table, string_printf(__VA_ARGS__))
void table_take_cell(struct libscols_table *table, char *text);

/* Prints the table and frees it. */
void table_finish(struct libscols_table *table);

/* Each writes about three significant digits, and returns `text`. */
char *format_bytes(double bytes, char text[DURATION_TEXT_MAX]);
char *format_duration(double seconds, char text[DURATION_TEXT_MAX]);
char *format_quantity(double value, char text[DURATION_TEXT_MAX]);
