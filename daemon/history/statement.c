/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history/statement.h"

#include <stdarg.h>
#include <uthash.h>

#include "base/hash.h"

struct cached_statement {
	const char *sql;
	sqlite3_stmt *statement;
	UT_hash_handle hh;
};

static void free_cached(struct cached_statement *cached)
{
	sqlite3_finalize(cached->statement);
	free(cached);
}

void statement_forget_all(struct history_database *database)
{
	PHD_HASH_FREE(database->statements, free_cached);
}

static sqlite3_stmt *prepare(struct history_database *database, const char *sql)
{
	struct cached_statement *cached;

	HASH_FIND_PTR(database->statements, &sql, cached);
	if (cached)
		return cached->statement;

	cached = calloc(1, sizeof(*cached));
	database->status =
		cached ? sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
					    &cached->statement, NULL)
		       : SQLITE_NOMEM;
	if (database->status) {
		free(cached);
		return NULL;
	}

	cached->sql = sql;
	HASH_ADD_PTR(database->statements, sql, cached);
	if (cached->hh.tbl)
		return cached->statement;
	free_cached(cached);
	database->status = SQLITE_NOMEM;
	return NULL;
}

sqlite3_stmt *statement_start(struct history_database *database, const char *sql, const char *types,
			      ...)
{
	sqlite3_stmt *statement = database->status ? NULL : prepare(database, sql);
	va_list arguments;

	if (!statement)
		return NULL;

	sqlite3_reset(statement);
	va_start(arguments, types);
	for (int i = 1; types[i - 1]; i++) {
		if (types[i - 1] == 'i') {
			sqlite3_bind_int64(statement, i, va_arg(arguments, int64_t));
		} else if (types[i - 1] == 's') {
			sqlite3_bind_text(statement, i, va_arg(arguments, const char *), -1,
					  SQLITE_STATIC);
		} else {
			const void *bytes = va_arg(arguments, const void *);

			sqlite3_bind_blob64(statement, i, bytes, va_arg(arguments, size_t),
					    SQLITE_STATIC);
		}
	}
	va_end(arguments);
	return statement;
}

bool statement_step(struct history_database *database, sqlite3_stmt *statement)
{
	int status = database->status ?: sqlite3_step(statement);

	if (status == SQLITE_ROW)
		return true;
	if (status != SQLITE_DONE)
		database->status = status;
	sqlite3_reset(statement);
	return false;
}

int64_t statement_finish(struct history_database *database, sqlite3_stmt *statement)
{
	int64_t value = 0;

	while (statement_step(database, statement))
		value = sqlite3_column_int64(statement, 0);
	return value;
}

void statement_run_once(struct history_database *database, const char *sql)
{
	database->status =
		database->status ?: sqlite3_exec(database->handle, sql, NULL, NULL, NULL);
}

int statement_check(struct history_database *database, struct phd_error *error)
{
	int status = database->status;
	/* Our statements are sound, so a plain error means that a table or a column has gone. */
	bool damaged = status == SQLITE_CORRUPT || status == SQLITE_NOTADB ||
		       status == SQLITE_ERROR || status == SQLITE_CONSTRAINT;

	database->status = 0;
	return status ? phd_error_set(error, damaged ? -EBADMSG : -ENOSPC,
				      "cannot use the history in %s: %s", database->path,
				      sqlite3_errstr(status))
		      : 0;
}
