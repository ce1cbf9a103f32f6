/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers the functions of two recordings, so that one function has one number in both builds. */
#pragma once

#include "parse/string-table.h"
#include "symbols/symbolizer.h"

/* Zero it to start. Every function exits when memory runs out. */
struct function_table {
	struct phd_string_table raw_names, names, files;
	PHD_LIST(uint32_t) by_raw_name;
	PHD_LIST(struct function_entry {
		uint32_t file; /* in `files`, which have no folders */
		bool named;    /* otherwise it is known only by its place in the file */
	})
	entries;
};

void function_table_release(struct function_table *table);

uint32_t function_table_add(struct function_table *table, const struct phd_name *name);

/* For time that is no function's, such as that of a blocked phase */
uint32_t function_table_add_word(struct function_table *table, const char *word);
