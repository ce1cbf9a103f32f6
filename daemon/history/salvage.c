/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies each table in the order of its ids, and steps over the pages that cannot be read. The
 * first page has only the header and the schema, so a new file's can stand in for it. */
#include <fcntl.h>
#include <inttypes.h>

#include "base/units.h"
#include "daemon/history/database.h"
#include "daemon/history/statement.h"

enum {
	/* The header's count of pages, and its list of free ones. With none, SQLite goes by the
	 * size of the file. */
	HEADER_COUNTS_OFFSET = 28,
	HEADER_COUNTS_BYTES = 12,
	/* Each failure steps further, by this fraction of the way so far. */
	STEP_PARTS = 8,
};

static const struct table {
	const char *select, *insert;
} tables[] = {
#define TABLE(name, values)                                                  \
	{                                                                    \
		"SELECT * FROM " name " WHERE id >= ? ORDER BY id",          \
			"INSERT OR IGNORE INTO " name " VALUES (" values ")" \
	}
	TABLE("clock", "?, ?, ?, ?"),
	TABLE("targets", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"),
	TABLE("files", "?, ?, ?, ?, ?"),
	TABLE("stacks", "?, ?, ?, ?, ?"),
	TABLE("merges", "?, ?, ?, ?, ?"),
	TABLE("visits", "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"),
};

static void copy_row(sqlite3_stmt *row, struct history_database *to, const struct table *table)
{
	sqlite3_stmt *insert = statement_start(to, table->insert, "");

	for (int i = 0; insert && i < sqlite3_column_count(row); i++)
		sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
	statement_finish(to, insert);
}

static void copy_table(struct history_database *from, struct history_database *to,
		       const struct table *table)
{
	int64_t next = 0, skipped = 0;

	do {
		sqlite3_stmt *row = statement_start(from, table->select, "i", next + skipped);

		while (statement_step(from, row)) {
			int64_t id = sqlite3_column_int64(row, 0);

			if (id < next + skipped || id > INT64_MAX / 4)
				continue;
			copy_row(row, to, table);
			next = id + 1;
			skipped = 0;
		}
		skipped += 1 + skipped / STEP_PARTS;
	} while (statement_check(from, NULL) < 0 && skipped < INT64_MAX / 4);
}

/* A visit can still tell its time and its phase, although nothing says whose it was. */
static void replace_lost_targets(struct history_database *database)
{
	statement_run_once(database, "INSERT INTO targets (id, name, uptime_msec)"
				     " SELECT target, '[unknown]', max(uptime_msec) FROM visits"
				     " WHERE target NOT IN (SELECT id FROM targets) AND"
				     " typeof(target) = 'integer' GROUP BY target");
}

static void remove_log(const char *path)
{
	char name[PATH_MAX + 64];

	snprintf(name, sizeof(name), "%s-wal", path);
	unlink(name);
	snprintf(name, sizeof(name), "%s-shm", path);
	unlink(name);
}

static void replace_first_page(const char *path, const char *sound_path)
{
	PHD_AUTO(close) int sound = open(sound_path, O_RDONLY | O_CLOEXEC);
	PHD_AUTO(close) int damaged = open(path, O_WRONLY | O_CLOEXEC);
	char page[HISTORY_PAGE_BYTES];

	if (read(sound, page, sizeof(page)) != sizeof(page))
		return;
	memset(page + HEADER_COUNTS_OFFSET, 0, HEADER_COUNTS_BYTES);
	if (write(damaged, page, sizeof(page)) < 0)
		return;
}

/* With a writable schema, SQLite also reads a file that has been cut short. */
static int open_damaged(struct history_database *database, struct phd_error *error)
{
	int r = history_database_connect(database, error);

	if (r < 0)
		return r;
	statement_run_once(database, "PRAGMA writable_schema = ON; PRAGMA cache_size = -192");
	for (size_t i = 0; i < PHD_LENGTH(tables); i++)
		statement_start(database, tables[i].select, "");
	return statement_check(database, error);
}

static int copy_all(struct history_database *from, struct history_database *to,
		    struct phd_error *error)
{
	int r = history_database_open(to, error);

	history_database_close(to);
	if (r >= 0 && (r = open_damaged(from, error)) == -EBADMSG) {
		history_database_close(from);
		replace_first_page(from->path, to->path);
		r = open_damaged(from, error);
	}
	if (r < 0 && r != -EBADMSG)
		return r;

	r = history_database_connect(to, error);
	if (r < 0)
		return r;
	statement_run_once(to, "PRAGMA cache_size = -192; PRAGMA journal_mode = OFF; BEGIN");
	for (size_t i = 0; from->handle && i < PHD_LENGTH(tables); i++)
		copy_table(from, to, &tables[i]);
	replace_lost_targets(to);
	statement_run_once(to, "COMMIT");
	return statement_check(to, error);
}

int history_salvage(struct history_database *database, struct phd_error *note)
{
	struct history_database copy = { .handle = NULL };
	int64_t visits;
	int r;

	history_database_close(database);
	stpcpy(stpcpy(copy.path, database->path), ".new");
	unlink(copy.path);
	remove_log(copy.path);

	r = copy_all(database, &copy, note);
	visits = r < 0 ? 0 : statement_run(&copy, "SELECT sum(visits) FROM visits", "");
	history_database_close(database);
	history_database_close(&copy);
	remove_log(copy.path);
	if (r >= 0) {
		remove_log(database->path);
		r = rename(copy.path, database->path) < 0
			    ? phd_error_set(note, -errno, "cannot replace %s: %m", database->path)
			    : 0;
	}
	if (r < 0) {
		unlink(copy.path);
		return r;
	}
	return phd_error_set(note, 0, "%s was damaged; %" PRId64 " visits were saved from it",
			     database->path, visits);
}
