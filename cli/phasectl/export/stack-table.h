/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPU time by call stack and by phase, added up over processes of one name. Every function exits
 * when memory runs out. */
#pragma once

#include <uthash.h>

#include "cli/phasectl/visit-reader.h"
#include "parse/string-table.h"

/* A text is its number in the table's `texts`. */
struct stack_labels {
	uint32_t process, phase, phase_name;
};

struct stack_frame {
	uint32_t name, file;
};

struct stack_entry {
	UT_hash_handle hh;
	double cpu_nsec;
	uint32_t depth;

	/* The key */
	struct stack_labels labels;
	struct stack_frame frames[]; /* the outermost first */
};

struct stack_table {
	struct phd_string_table texts; /* printable; the first is "" */
	struct stack_entry *entries;   /* in the order in which they came */
	uint64_t first_nsec, last_nsec;
};

void stack_table_init(struct stack_table *table);
void stack_table_release(struct stack_table *table);

uint32_t stack_table_text(struct stack_table *table, const char *text);
void stack_table_add(struct stack_table *table, struct stack_labels labels,
		     const struct function *frames, uint32_t depth, double cpu_nsec);
