/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "base/hash.h"
#include "daemon/history/database.h"
#include "daemon/history/statement.h"
#include "proc/process.h"

enum {
	/* A page ends once its entries take this much memory. */
	PAGE_BYTES = 384 << 10,
	MERGE_DEPTH_MAX = 64,
};

/* The arguments are the name and the PID, and then the span and the cursor. */
#define CHOSEN                                                                                \
	"(?1 IS NULL OR +target IN (SELECT id FROM targets WHERE ?1 IN (name, rule, unit) OR" \
	"  name GLOB ?1 OR rule GLOB ?1 OR unit = ?1 || '.service')) AND"                     \
	" (?2 = 0 OR +target IN (SELECT id FROM targets WHERE pid = ?2) OR"                   \
	"  instr(char(10) || processes, char(10) || ?2 || ' '))"
#define SELECT_VISITS(index)                                                                   \
	"SELECT start_usec, target, end_usec, length_usec, visits, first, ongoing, phase_set," \
	" phase, class, wait, rates, processes, code FROM visits INDEXED BY " index            \
	" WHERE end_usec >= ?3 AND (start_usec > ?5 OR target > ?6) AND " CHOSEN

/* Only a long visit can reach into the span from far before it. */
static const char select_long[] =
	SELECT_VISITS("long_visits") " AND end_usec - start_usec > " HISTORY_LONG_USEC
				     " AND start_usec BETWEEN ?5 AND min(?3 - " HISTORY_LONG_USEC
				     " - 1, ?4) ORDER BY start_usec, target";
static const char select_near[] =
	SELECT_VISITS("visits_by_start") " AND start_usec BETWEEN max(?3 - " HISTORY_LONG_USEC
					 ", ?5) AND ?4 ORDER BY start_usec, target";

struct seen_target {
	int64_t id;
	struct history_entry *entry; /* NULL if its row is lost */
	UT_hash_handle hh;
};

struct seen_phase {
	struct phase_key {
		char phase_set[PHD_SET_NAME_SIZE];
		uint32_t phase;
	} key;
	uint32_t kept;		      /* what it has been merged into, or its own id */
	uint64_t visits, length_usec; /* for the totals */
	UT_hash_handle hh;
};

struct page {
	struct history_database *database;
	struct history_query query; /* a copy, until all has gone well */
	struct seen_target *targets;
	struct seen_phase *phases;
	size_t bytes;
};

#define COPY_TEXT(text, row, column) \
	phd_text_escape(text, sizeof(text), statement_text(row, column))

static void fail_unless(struct page *page, bool allocated)
{
	if (!allocated)
		page->database->status = SQLITE_NOMEM;
}

static void read_files(struct page *page, int64_t id, struct history_entry *entry)
{
	sqlite3_stmt *row = statement_start(
		page->database, "SELECT number, path, build_id FROM files WHERE target = ?", "i",
		id);

	while (statement_step(page->database, row)) {
		const void *build_id = sqlite3_column_blob(row, 2);

		fail_unless(page, history_entry_add_file(entry, sqlite3_column_int(row, 0),
							 statement_text(row, 1), build_id,
							 sqlite3_column_bytes(row, 2)) == 0);
	}
}

static struct history_entry *read_target(struct page *page, int64_t id)
{
	sqlite3_stmt *row = statement_start(
		page->database,
		"SELECT boot, run, serial, process_start_usec, pid, coalesce(reader, -1), name,"
		" rule FROM targets WHERE id = ?",
		"i", id);
	struct history_entry *entry;
	struct history_target target;

	if (!statement_step(page->database, row))
		return NULL;

	target = (struct history_target){ .run = sqlite3_column_int64(row, 1),
					  .serial = sqlite3_column_int64(row, 2),
					  .process_start_usec = sqlite3_column_int64(row, 3),
					  .pid = sqlite3_column_int64(row, 4),
					  .reader = sqlite3_column_int64(row, 5) };
	if (sqlite3_column_bytes(row, 0) == sizeof(target.boot))
		memcpy(&target.boot, sqlite3_column_blob(row, 0), sizeof(target.boot));
	COPY_TEXT(target.name, row, 6);
	COPY_TEXT(target.rule, row, 7);
	sqlite3_reset(row);

	target.key = id;
	entry = history_entry_new(&target);
	fail_unless(page, entry);
	if (!entry)
		return NULL;

	DL_APPEND(page->query.entries, entry);
	if (page->query.with_code)
		read_files(page, id, entry);
	page->bytes += entry->bytes;
	return entry;
}

static struct history_entry *get_entry(struct page *page, int64_t id)
{
	struct seen_target *seen;

	HASH_FIND(hh, page->targets, &id, sizeof(id), seen);
	if (seen)
		return seen->entry;

	seen = calloc(1, sizeof(*seen));
	if (seen) {
		seen->id = id;
		HASH_ADD(hh, page->targets, id, sizeof(id), seen);
	}
	if (seen && seen->hh.tbl)
		return seen->entry = read_target(page, id);
	free(seen);
	fail_unless(page, false);
	return NULL;
}

static uint32_t follow_merges(struct page *page, const struct phase_key *key)
{
	int64_t phase = key->phase, kept = phase;

	for (int depth = 0; kept && depth < MERGE_DEPTH_MAX; depth++) {
		phase = kept;
		kept = statement_run(page->database,
				     "SELECT kept FROM merges WHERE phase_set = ? AND gone = ?",
				     "si", key->phase_set, phase);
	}
	return phase;
}

/* The row has the set in this column, and the id in the next. */
static struct seen_phase *get_phase(struct page *page, sqlite3_stmt *row, int column)
{
	struct seen_phase *seen;
	struct phase_key key;

	memset(&key, 0, sizeof(key));
	COPY_TEXT(key.phase_set, row, column);
	key.phase = sqlite3_column_int64(row, column + 1);
	HASH_FIND(hh, page->phases, &key, sizeof(key), seen);
	if (seen)
		return seen;

	seen = calloc(1, sizeof(*seen));
	if (seen) {
		memcpy(&seen->key, &key, sizeof(key));
		seen->kept = follow_merges(page, &key);
		HASH_ADD(hh, page->phases, key, sizeof(key), seen);
	}
	if (seen && seen->hh.tbl)
		return seen;
	free(seen);
	fail_unless(page, false);
	return NULL;
}

/* A phase that has none gets an empty list, so that it is looked up once a page. */
static void read_stacks(struct page *page, struct history_entry *entry,
			const struct seen_phase *phase)
{
	struct history_stacks stacks = { .phase = phase->kept };
	const void *frames = NULL;
	sqlite3_stmt *row;

	for (size_t i = 0; i < entry->stacks.count; i++)
		if (entry->stacks.items[i].phase == phase->kept &&
		    strcmp(entry->stacks.items[i].phase_set, phase->key.phase_set) == 0)
			return;

	memcpy(stacks.phase_set, phase->key.phase_set, PHD_SET_NAME_SIZE);
	row = statement_start(page->database,
			      "SELECT frames FROM stacks WHERE target = ? AND phase_set = ? AND"
			      " phase IN (?, ?) ORDER BY length(frames) DESC",
			      "isii", entry->target.key, stacks.phase_set, (int64_t)phase->kept,
			      (int64_t)phase->key.phase);
	if (statement_step(page->database, row)) {
		frames = sqlite3_column_blob(row, 0);
		stacks.count = sqlite3_column_bytes(row, 0) / sizeof(*stacks.frames);
	}
	fail_unless(page, history_entry_add_stacks(entry, stacks, frames) == 0);
	sqlite3_reset(row);
}

static void read_visit(struct page *page, sqlite3_stmt *row)
{
	struct history_entry *entry = get_entry(page, sqlite3_column_int64(row, 1));
	const struct seen_phase *phase = get_phase(page, row, 7);
	size_t count = page->query.with_code ? sqlite3_column_bytes(row, 13) / sizeof(uint64_t) : 0;
	struct history_visit visit;

	if (!entry || !phase)
		return;

	/* A phase that proved to be another one was not new. */
	visit = (struct history_visit){
		.start_usec = sqlite3_column_int64(row, 0),
		.end_usec = sqlite3_column_int64(row, 2),
		.length_usec = sqlite3_column_int64(row, 3),
		.visits = MAX(sqlite3_column_int64(row, 4), 1),
		.phase = phase->kept,
		.first = sqlite3_column_int(row, 5) && phase->kept == phase->key.phase,
		.ongoing = sqlite3_column_int(row, 6),
		.rates = strdup(statement_text(row, 11)),
		.processes = strdup(statement_text(row, 12)),
		.code = PHD_ZEROS(visit.code, count),
	};
	memcpy(visit.phase_set, phase->key.phase_set, PHD_SET_NAME_SIZE);
	COPY_TEXT(visit.class, row, 9);
	COPY_TEXT(visit.wait, row, 10);
	if (visit.code && count) {
		memcpy(visit.code, sqlite3_column_blob(row, 13), count * sizeof(uint64_t));
		visit.code_count = count;
	}

	page->bytes -= entry->bytes;
	if (count)
		read_stacks(page, entry, phase);
	fail_unless(page, history_entry_add_visit(entry, &visit) == 0);
	page->bytes += entry->bytes;
}

static void read_visits(struct page *page, const char *sql)
{
	struct history_query *query = &page->query;
	sqlite3_stmt *row = statement_start(
		page->database, sql, "siiiii", query->name, (int64_t)query->pid, query->since_usec,
		query->until_usec, query->after.start_usec, query->after.target);

	while (!query->more && statement_step(page->database, row)) {
		query->after = (struct history_cursor){ sqlite3_column_int64(row, 0),
							sqlite3_column_int64(row, 1) };
		read_visit(page, row);
		query->more = page->bytes > PAGE_BYTES;
	}
	sqlite3_reset(row);
}

/* A phase that others were merged into has several totals. */
static void read_totals(struct page *page)
{
	sqlite3_stmt *row = statement_start(
		page->database,
		"SELECT phase_set, phase, visits, length_usec FROM visits WHERE phase AND " CHOSEN,
		"si", page->query.name, (int64_t)page->query.pid);

	while (statement_step(page->database, row)) {
		struct seen_phase *phase = get_phase(page, row, 0);

		if (phase) {
			phase->visits += sqlite3_column_int64(row, 2);
			phase->length_usec += sqlite3_column_int64(row, 3);
		}
	}
	for (const struct seen_phase *phase = page->phases; phase; phase = phase->hh.next) {
		struct history_total total = { "", phase->kept, phase->visits, phase->length_usec };

		memcpy(total.phase_set, phase->key.phase_set, PHD_SET_NAME_SIZE);
		fail_unless(page, PHD_LIST_APPEND(&page->query.totals, total) == 0);
	}
}

int history_select(struct history_database *database, struct history_query *query,
		   struct phd_error *error)
{
	struct page page = { database, *query };
	int r;

	if (query->with_totals)
		read_totals(&page);
	read_visits(&page, select_long);
	read_visits(&page, select_near);
	PHD_HASH_FREE(page.targets, free);
	PHD_HASH_FREE(page.phases, free);

	r = statement_check(database, error);
	if (r < 0) {
		history_entries_free(page.query.entries);
		free(page.query.totals.items);
		return r;
	}
	*query = page.query;
	return 0;
}
