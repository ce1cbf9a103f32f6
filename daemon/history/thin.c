/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the database within its age and its size. The rows of one rule, or of one user's other
 * targets, at one level make a pool. While the file is too large, the largest pools are cut down to
 * the same count, oldest first, so that a busy target costs a quiet one nothing. What is cut moves
 * up a level, where the short visits to one phase within one step of a grid of time become one row.
 * A rare visit has a step to itself, and stays as it was. The top level's rows are dropped.
 *
 * A round reads the table twice, and cuts a tenth of its rows. */
#include <sys/param.h>
#include <uthash.h>

#include "base/hash.h"
#include "base/units.h"
#include "daemon/history/database.h"
#include "daemon/history/statement.h"

/* The step of the grid on which the rows of each level but the top are joined */
static const int64_t steps_usec[] = { INT64_C(60000000), INT64_C(3600000000) };

enum {
	LEVELS = PHD_LENGTH(steps_usec) + 1,
	CUT_PARTS = 10,
	/* Bounds the memory of a round, and the log of each of its transactions. */
	GROUPS_MAX = 2048,
	TRANSACTION_ROWS = 256,
	EXPIRY_PERIOD_MSEC = 60000,
	/* The write-ahead log and its index count towards the size. */
	LOG_BYTES = 2 << 20,
};

#define POOL_COLUMNS "SELECT coalesce(nullif(rule, ''), char(10) || reader, ''), level, visits.id"
#define POOL_TABLES \
	" FROM visits NOT INDEXED LEFT JOIN targets ON targets.id = target WHERE NOT ongoing"

struct pool {
	char source[RULE_NAME_MAX];
	int64_t rows[LEVELS], excess[LEVELS];
	UT_hash_handle hh;
};

/* Visits that become one row. The longest keeps its rates, processes and code. */
struct group {
	uint64_t key;
	int64_t id, longest_usec;
	UT_hash_handle hh;
};

struct round {
	struct history_database *database;
	bool (*between)(void *userdata);
	void *userdata;
	struct pool *pools;
	struct group *groups;
	int64_t excess; /* over all pools */
};

static struct pool *get_pool(struct round *round, const char *source)
{
	size_t length = strnlen(source, RULE_NAME_MAX - 1);
	struct pool *pool;

	HASH_FIND(hh, round->pools, source, length, pool);
	if (pool)
		return pool;

	pool = calloc(1, sizeof(*pool));
	if (pool) {
		memcpy(pool->source, source, length);
		HASH_ADD(hh, round->pools, source, length, pool);
	}
	if (pool && pool->hh.tbl)
		return pool;
	free(pool);
	round->database->status = SQLITE_NOMEM;
	return NULL;
}

static int level_of(sqlite3_stmt *row)
{
	return MIN(MAX(sqlite3_column_int(row, 1), 0), LEVELS - 1);
}

static int64_t set_excess(struct round *round, int64_t allowed)
{
	round->excess = 0;
	for (struct pool *pool = round->pools; pool; pool = pool->hh.next)
		for (int level = 0; level < LEVELS; level++)
			round->excess += pool->excess[level] = MAX(pool->rows[level] - allowed, 0);
	return round->excess;
}

static void plan(struct round *round)
{
	sqlite3_stmt *row = statement_start(round->database, POOL_COLUMNS POOL_TABLES, "");
	int64_t rows = 0, low = 0;

	for (; statement_step(round->database, row); rows++) {
		struct pool *pool = get_pool(round, statement_text(row, 0));

		if (pool)
			pool->rows[level_of(row)]++;
	}
	for (int64_t high = rows; high - low > 1;) {
		int64_t middle = low + (high - low) / 2;

		*(set_excess(round, middle) > rows / CUT_PARTS ? &low : &high) = middle;
	}
	set_excess(round, low);
}

static struct group *get_group(struct round *round, uint64_t key)
{
	struct group *group;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it hashes bytes */
	HASH_FIND(hh, round->groups, &key, sizeof(key), group);
	if (group)
		return group;
	if (HASH_COUNT(round->groups) == GROUPS_MAX)
		PHD_HASH_FREE(round->groups, free);

	group = calloc(1, sizeof(*group));
	if (group) {
		group->key = key;
		HASH_ADD(hh, round->groups, key, sizeof(key), group);
	}
	if (group && group->hh.tbl)
		return group;
	free(group);
	return NULL;
}

static void drop(struct history_database *database, int64_t id)
{
	statement_run(database, "DELETE FROM visits WHERE id = ?", "i", id);
}

static void join(struct history_database *database, int64_t gone, int64_t kept, int64_t level)
{
	statement_run(database,
		      "UPDATE visits SET (level, start_usec, end_usec, length_usec, visits) ="
		      " (SELECT ?3, min(start_usec, visits.start_usec),"
		      "  max(end_usec, visits.end_usec), length_usec + visits.length_usec,"
		      "  visits + visits.visits FROM visits AS gone WHERE id = ?1) WHERE id = ?2",
		      "iii", gone, kept, level);
	drop(database, gone);
}

/* Returns NULL for a row that must stay on its own. */
static struct group *group_of(struct round *round, int64_t id, int level, int64_t *length_usec)
{
	sqlite3_stmt *row = statement_start(
		round->database,
		"SELECT printf('%d %d %d %s %d %s', ?2, start_usec / ?2, target, phase_set, phase,"
		" class), length_usec / max(visits, 1) FROM visits"
		" WHERE id = ?1 AND NOT first AND end_usec - start_usec < ?2",
		"ii", id, steps_usec[level]);
	const char *key;
	uint64_t hash;

	if (!statement_step(round->database, row))
		return NULL;

	key = statement_text(row, 0);
	hash = phd_hash_bytes(key, strlen(key));
	*length_usec = sqlite3_column_int64(row, 1);
	sqlite3_reset(row);
	return get_group(round, hash);
}

static void move_up(struct round *round, int64_t id, int level)
{
	int64_t length_usec = 0;
	struct group *group = group_of(round, id, level, &length_usec);

	if (group && group->id && length_usec <= group->longest_usec) {
		join(round->database, id, group->id, level + 1);
		return;
	}

	if (group && group->id)
		join(round->database, group->id, id, level + 1);
	else
		statement_run(round->database, "UPDATE visits SET level = ? WHERE id = ?", "ii",
			      (int64_t)level + 1, id);
	if (group) {
		group->id = id;
		group->longest_usec = length_usec;
	}
}

/* Cuts the next rows after `*id`, and moves that on. */
static void cut_some(struct round *round, int64_t *id)
{
	sqlite3_stmt *row = statement_start(
		round->database, POOL_COLUMNS POOL_TABLES " AND visits.id > ? ORDER BY visits.id",
		"i", *id);
	int64_t ids[TRANSACTION_ROWS];
	int levels[TRANSACTION_ROWS];
	size_t count = 0;

	while (count < TRANSACTION_ROWS && round->excess && statement_step(round->database, row)) {
		struct pool *pool = get_pool(round, statement_text(row, 0));

		if (!pool || !pool->excess[level_of(row)])
			continue;
		pool->excess[level_of(row)]--;
		round->excess--;
		levels[count] = level_of(row);
		*id = ids[count++] = sqlite3_column_int64(row, 2);
	}
	sqlite3_reset(row);
	if (count < TRANSACTION_ROWS)
		round->excess = 0;

	for (size_t i = 0; i < count; i++)
		if (levels[i] == LEVELS - 1)
			drop(round->database, ids[i]);
		else
			move_up(round, ids[i], levels[i]);
}

/* Returns 1 if it has cut anything, unless it was told to stop. */
static int run_round(struct round round, struct phd_error *error)
{
	struct history_database *database = round.database;
	bool going = true;
	int64_t id = 0;
	int r;

	plan(&round);
	r = statement_check(database, error);
	while (r >= 0 && going && round.excess) {
		r = history_database_begin(database, error);
		if (r >= 0)
			cut_some(&round, &id);
		r = history_database_finish(database, r ?: statement_check(database, error), error);
		going = round.between(round.userdata);
	}
	PHD_HASH_FREE(round.pools, free);
	PHD_HASH_FREE(round.groups, free);
	return r ?: going && id;
}

/* A living target's next entry brings its row back. */
static void drop_unused(struct history_database *database)
{
	statement_run_once(database,
			   "BEGIN IMMEDIATE;"
			   "DELETE FROM targets WHERE id NOT IN (SELECT target FROM visits);"
			   "DELETE FROM files WHERE target NOT IN (SELECT id FROM targets);"
			   "DELETE FROM stacks WHERE target NOT IN (SELECT id FROM targets);"
			   "DELETE FROM merges WHERE target NOT IN (SELECT id FROM targets)");
}

/* The ids of visits are in the order of their uptimes. */
static int expire(struct history_database *database, struct phd_error *error)
{
	int64_t oldest_msec = database->uptime_msec - (int64_t)database->limits.age_msec;

	database->expired_msec = database->uptime_msec;
	do
		statement_run(database,
			      "DELETE FROM visits WHERE uptime_msec < ?1 AND"
			      " id IN (SELECT id FROM visits ORDER BY id LIMIT ?2)",
			      "ii", oldest_msec, (int64_t)TRANSACTION_ROWS);
	while (!database->status && sqlite3_changes(database->handle));

	if (!statement_run(database, "SELECT 1 FROM targets WHERE uptime_msec < ? LIMIT 1", "i",
			   oldest_msec))
		return statement_check(database, error);
	drop_unused(database);
	return history_database_finish(database, statement_check(database, error), error);
}

static uint64_t count_bytes(struct history_database *database, bool with_free_pages)
{
	int64_t pages = statement_run(database, "PRAGMA page_count", "");

	if (!with_free_pages)
		pages -= statement_run(database, "PRAGMA freelist_count", "");
	return pages * HISTORY_PAGE_BYTES;
}

int history_thin(struct history_database *database, bool (*between)(void *userdata), void *userdata,
		 struct phd_error *error)
{
	uint64_t limit = database->limits.bytes - MIN(LOG_BYTES, database->limits.bytes * 2 / 5);
	int r = 0;

	if (!database->expired_msec ||
	    database->uptime_msec >= database->expired_msec + EXPIRY_PERIOD_MSEC)
		r = expire(database, error);
	if (r < 0 || count_bytes(database, true) <= limit)
		return r ?: statement_check(database, error);

	/* Free pages are used again, so this leaves room for a while. */
	while (count_bytes(database, false) > limit - limit / 16 &&
	       (r = run_round((struct round){ database, between, userdata }, error)) > 0) {
		drop_unused(database);
		r = history_database_finish(database, statement_check(database, error), error);
		if (r < 0)
			return r;
	}
	for (int64_t free = statement_run(database, "PRAGMA freelist_count", "");
	     r >= 0 && free > 0 && count_bytes(database, true) > limit; free -= 16)
		statement_run(database, "PRAGMA incremental_vacuum(16)", "");
	/* Only that makes the file shorter. */
	statement_run(database, "PRAGMA wal_checkpoint(TRUNCATE)", "");
	return r < 0 ? r : statement_check(database, error);
}
