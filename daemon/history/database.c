/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Age is measured on the uptime: the time for which the machine has been on, summed over its boots.
 * The wall clock only labels visits, so no step of it can make them expire. */
#include "daemon/history/database.h"

#include <fcntl.h>
#include <sys/param.h>

#include "daemon/history/statement.h"
#include "proc/clock.h"

enum {
	SCHEMA_VERSION = 1,
	BUSY_TIMEOUT_MSEC = 1000,
};

/* This is released: a change needs a new version, and code that upgrades the old one. It must fit
 * in the first page, for salvage.c. */
static const char schema[] =
	"PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; BEGIN;"
	"CREATE TABLE clock (id INTEGER PRIMARY KEY, boot BLOB, offset_msec INT, uptime_msec INT);"
	"CREATE TABLE targets (id INTEGER PRIMARY KEY, key INT UNIQUE, boot BLOB, run INT,"
	" serial INT, pid INT, process_start_usec INT, reader INT, name TEXT, rule TEXT,"
	" unit TEXT, ongoing_visit INT, uptime_msec INT);"
	"CREATE TABLE files (id INTEGER PRIMARY KEY, target INT, number INT, path BLOB,"
	" build_id BLOB, UNIQUE (target, number));"
	"CREATE TABLE stacks (id INTEGER PRIMARY KEY, target INT, phase_set TEXT, phase INT,"
	" frames BLOB, UNIQUE (target, phase_set, phase));"
	"CREATE TABLE merges (id INTEGER PRIMARY KEY, target INT, phase_set TEXT, gone INT,"
	" kept INT, UNIQUE (phase_set, gone));"
	"CREATE TABLE visits (id INTEGER PRIMARY KEY, target INT, level INT, ongoing INT,"
	" uptime_msec INT, start_usec INT, end_usec INT, length_usec INT, visits INT, first INT,"
	" phase_set TEXT, phase INT, class TEXT, wait TEXT, rates TEXT, processes TEXT, code BLOB);"
	"CREATE INDEX visits_by_start ON visits (start_usec, target, end_usec);"
	"CREATE INDEX long_visits ON visits (start_usec, target, end_usec)"
	" WHERE end_usec - start_usec > " HISTORY_LONG_USEC ";"
	"PRAGMA user_version = 1; COMMIT";

/* A commit then waits for no disk, and survives the daemon's death. */
static const char pragmas[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
			      "PRAGMA cache_size = -192; PRAGMA temp_store = MEMORY;"
			      "PRAGMA wal_autocheckpoint = 48; PRAGMA journal_size_limit = 262144";

void history_database_init(struct history_database *database, const char *folder)
{
	*database = (struct history_database){ .handle = NULL };
	snprintf(database->path, sizeof(database->path), "%s/history.db", folder);
}

void history_database_close(struct history_database *database)
{
	statement_forget_all(database);
	sqlite3_close(PHD_TAKE(database->handle));
}

int history_database_connect(struct history_database *database, struct phd_error *error)
{
	/* SQLite would let everyone read a file that it makes. Its others get this one's mode. */
	int fd = open(database->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return phd_error_set(error, -ENOSPC, "cannot use the history in %s: %s",
				     database->path, strerror(errno));
	close(fd);

	database->status = sqlite3_open_v2(database->path, &database->handle,
					   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
	if (database->status)
		history_database_close(database);
	else
		sqlite3_busy_timeout(database->handle, BUSY_TIMEOUT_MSEC);
	return statement_check(database, error);
}

static int prepare_file(struct history_database *database, struct phd_error *error)
{
	int64_t version = statement_run(database, "PRAGMA user_version", "");

	if (version > SCHEMA_VERSION)
		return phd_error_set(error, -EOPNOTSUPP,
				     "%s is from a later version of phased; upgrade, or remove it",
				     database->path);
	if (!version)
		statement_run_once(database, schema);
	statement_run_once(database, pragmas);

	/* The log keeps its blocks through a restart, which may find the disk full. */
	sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){ 1 });
	return statement_check(database, error);
}

int history_database_open(struct history_database *database, struct phd_error *error)
{
	int moved = false, r;

	if (database->handle)
		sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	if (database->handle && !moved)
		return 0;

	history_database_close(database);
	r = history_database_connect(database, error) ?: prepare_file(database, error);
	if (r < 0)
		history_database_close(database);
	return r;
}

/* The visits that a crash left in progress lasted until the last transaction. */
static void resume(struct history_database *database, const sd_id128_t *boot)
{
	statement_run_once(
		database,
		"UPDATE visits SET ongoing = 0,"
		" end_usec = end_usec + 1000 * max(clock.uptime_msec - visits.uptime_msec, 0),"
		" length_usec = length_usec + 1000 * max(clock.uptime_msec - visits.uptime_msec, 0)"
		" FROM clock WHERE visits.id IN (SELECT ongoing_visit FROM targets) AND ongoing");
	database->offset_msec = statement_run(
		database,
		"SELECT coalesce((SELECT iif(boot = ?, offset_msec, uptime_msec) FROM clock),"
		" (SELECT max(uptime_msec) FROM targets))",
		"b", boot, sizeof(*boot));
}

int history_database_begin(struct history_database *database, struct phd_error *error)
{
	sd_id128_t boot = SD_ID128_NULL;

	sd_id128_get_boot(&boot);
	statement_run(database, "BEGIN IMMEDIATE", "");
	if (!database->resumed)
		resume(database, &boot);
	database->uptime_msec =
		database->offset_msec + (int64_t)(phd_clock_nsec(CLOCK_BOOTTIME) / PHD_MSEC);
	statement_run(database, "REPLACE INTO clock VALUES (1, ?, ?, ?)", "bii", &boot,
		      sizeof(boot), database->offset_msec, database->uptime_msec);
	return statement_check(database, error);
}

int history_database_finish(struct history_database *database, int code, struct phd_error *error)
{
	if (code >= 0) {
		statement_run(database, "COMMIT", "");
		code = statement_check(database, error);
	}
	if (code >= 0)
		database->resumed = true;
	else if (database->handle)
		sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	return code;
}
