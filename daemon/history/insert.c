/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history/database.h"
#include "daemon/history/statement.h"
#include "proc/process.h"

static int64_t insert_target(struct history_database *database, const struct history_target *target)
{
	int64_t id =
		statement_run(database, "SELECT id FROM targets WHERE key = ?", "i", target->key);

	if (id) {
		statement_run(database,
			      "DELETE FROM visits WHERE target = ?1 AND ongoing AND"
			      " id = (SELECT ongoing_visit FROM targets WHERE id = ?1)",
			      "i", id);
		return id;
	}

	statement_run(database,
		      "INSERT INTO targets (key, boot, run, serial, pid, process_start_usec, name,"
		      " rule, unit) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		      "ibiiiisss", target->key, &target->boot, sizeof(target->boot), target->run,
		      target->serial, (int64_t)target->pid, target->process_start_usec,
		      target->name, target->rule, target->unit);
	return sqlite3_last_insert_rowid(database->handle);
}

static int64_t insert_visit(struct history_database *database, int64_t target,
			    const struct history_visit *visit)
{
	statement_run(database,
		      "INSERT INTO visits VALUES (NULL, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		      " nullif(?, ''), ?, ?, ?)",
		      "iiiiiiiisissssb", target, (int64_t)visit->ongoing, database->uptime_msec,
		      visit->start_usec, visit->end_usec, visit->length_usec, visit->visits,
		      (int64_t)visit->first, visit->phase_set, (int64_t)visit->phase, visit->class,
		      visit->wait, visit->rates, visit->processes, visit->code,
		      visit->code_count * sizeof(*visit->code));
	return visit->ongoing ? sqlite3_last_insert_rowid(database->handle) : 0;
}

static void insert_entry(struct history_database *database, const struct history_entry *entry)
{
	int64_t id = insert_target(database, &entry->target), ongoing = 0;
	uid_t reader = entry->target.reader;

	for (size_t i = 0; i < entry->files.count; i++) {
		const struct history_file *file = &entry->files.items[i];

		statement_run(database, "INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, ?, ?)",
			      "iibb", id, (int64_t)file->number, file->path, strlen(file->path),
			      file->build_id, (size_t)file->build_id_size);
	}
	for (size_t i = 0; i < entry->stacks.count; i++) {
		const struct history_stacks *stacks = &entry->stacks.items[i];

		statement_run(database, "REPLACE INTO stacks VALUES (NULL, ?, ?, ?, ?)", "isib", id,
			      stacks->phase_set, (int64_t)stacks->phase, stacks->frames,
			      stacks->count * sizeof(*stacks->frames));
	}
	for (size_t i = 0; i < entry->merges.count; i++) {
		const struct history_merge *merge = &entry->merges.items[i];

		statement_run(database, "REPLACE INTO merges VALUES (NULL, ?, ?, ?, ?)", "isii", id,
			      merge->phase_set, (int64_t)merge->gone, (int64_t)merge->kept);
	}
	for (size_t i = 0; i < entry->visits.count; i++)
		ongoing = insert_visit(database, id, &entry->visits.items[i]);

	statement_run(database,
		      "UPDATE targets SET reader = nullif(?, -1), ongoing_visit = nullif(?, 0),"
		      " uptime_msec = ? WHERE id = ?",
		      "iiii", reader == PHD_ANYONE ? INT64_C(-1) : reader, ongoing,
		      database->uptime_msec, id);
}

int history_insert(struct history_database *database, const struct history_entry *entries,
		   struct phd_error *error)
{
	for (const struct history_entry *entry = entries; entry; entry = entry->next)
		insert_entry(database, entry);
	return statement_check(database, error);
}
