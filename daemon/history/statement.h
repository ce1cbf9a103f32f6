/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs SQL. Once a statement has failed, the rest do nothing until statement_check(). */
#pragma once

#include "daemon/history/connection.h"

/* Prepares a string constant, once, and binds an argument for each letter of `types`: i for an
 * int64_t, s for a string or NULL, and b for a pointer and a size_t. What they point to must last
 * until the statement is done. Returns NULL after a failure. */
sqlite3_stmt *statement_start(struct history_database *database, const char *sql, const char *types,
			      ...);

/* Returns whether there is another row. A statement that is left early must be reset. */
bool statement_step(struct history_database *database, sqlite3_stmt *statement);

/* Runs it to its end, and returns the first column of its last row, or 0. */
int64_t statement_finish(struct history_database *database, sqlite3_stmt *statement);
#define statement_run(database, ...) \
	statement_finish(database, statement_start(database, __VA_ARGS__))

/* Any number of statements, without arguments, that are not worth keeping. */
void statement_run_once(struct history_database *database, const char *sql);

/* Returns 0 or a negative errno, and forgets the failure. */
int statement_check(struct history_database *database, struct phd_error *error);

void statement_forget_all(struct history_database *database);

/* Never NULL */
static inline const char *statement_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column) ?: "";
}
