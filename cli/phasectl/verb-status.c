/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/client/client.h"
#include "cli/common/options.h"
#include "cli/common/table.h"
#include "cli/events/memory-share.h"
#include "cli/events/print.h"
#include "proc/clock.h"

enum column {
	PID,
	NAME,
	PROCESSES,
	PHASE,
	CLASS,
	FOR,
	BACKEND,
	RATE,
	COVERAGE,
	LOST,
	ACTIVITY,
	COLUMN_COUNT
};

static const struct {
	const char *heading;
	int flags;
} columns[] = {
	[PID] = { "PID", SCOLS_FL_RIGHT },
	[NAME] = { "NAME" },
	[PROCESSES] = { "PROCS", SCOLS_FL_RIGHT },
	[PHASE] = { "PHASE", SCOLS_FL_RIGHT },
	[CLASS] = { "CLASS" },
	[FOR] = { "FOR", SCOLS_FL_RIGHT },
	[BACKEND] = { "BACKEND" },
	[RATE] = { "RATE", SCOLS_FL_RIGHT },
	[COVERAGE] = { "COVERAGE", SCOLS_FL_RIGHT },
	[LOST] = { "LOST", SCOLS_FL_RIGHT },
	[ACTIVITY] = { "ACTIVITY" },
};

/* Adds a row, in the order of enum column. */
static void add_cells(struct strings *cells, const struct target *target)
{
	uint64_t now_nsec = phd_now_nsec();
	char text[DURATION_TEXT_MAX];

	strings_add(cells, "%u", target->pid);
	strings_add(cells, "%s", target->name);
	strings_add(cells, "%zu", target->pids.count);
	strings_add(cells, "%u", target->phase);
	strings_add(cells, "%s", phd_class_name(target->class));
	strings_add(
		cells, "%s",
		format_duration(seconds_of(now_nsec - MIN(now_nsec, target->onset_nsec)), text));
	strings_add(cells, "%s", target->backend);
	strings_add(cells, "%.0f Hz", target->rate_hz);
	strings_add(cells, "%.0f%%", 100 * target->coverage);
	strings_add(cells, "%" PRIu64, target->lost);
	strings_add(cells, "%s", target->activity);
}

/* No character takes more cells than bytes. */
static size_t width_of(const struct strings *cells, enum column column)
{
	size_t width = strlen(columns[column].heading);

	for (size_t row = 0; row < cells->count; row += COLUMN_COUNT)
		width = MAX(width, strlen(cells->items[row + column]));
	return width;
}

/* Returns how many of the columns, which end with PID, fit in `width` after that one. */
static size_t count_fitting(const struct strings *cells, const enum column *chosen, size_t width)
{
	size_t used = width_of(cells, PID), count = 0;

	while (chosen[count] != PID &&
	       (used += strlen(TABLE_SEPARATOR) + width_of(cells, chosen[count])) <= width)
		count++;
	return count;
}

/* Those that the terminal has no room for go in further tables. */
static void print_columns(const struct strings *cells, const enum column *chosen)
{
	for (size_t count; *chosen != PID; chosen += count) {
		struct libscols_table *table = table_new(stdout);
		size_t fitting = count_fitting(cells, chosen, table_width(table));

		count = MAX(fitting, 1);
		table_add_column(table, columns[PID].heading, columns[PID].flags);
		for (size_t i = 0; i < count; i++)
			table_add_column(table, columns[chosen[i]].heading,
					 columns[chosen[i]].flags | (fitting ? 0 : SCOLS_FL_WRAP));
		for (size_t row = 0; row < cells->count; row += COLUMN_COUNT) {
			table_add_cell(table, "%s", cells->items[row + PID]);
			for (size_t i = 0; i < count; i++)
				table_add_cell(table, "%s", cells->items[row + chosen[i]]);
		}
		table_finish(table);
		putchar('\n');
	}
}

static void print_table(const struct targets *targets)
{
	static const enum column all[] = { NAME, PHASE,	   CLASS, FOR,	    PROCESSES, BACKEND,
					   RATE, COVERAGE, LOST,  ACTIVITY, PID };
	static const enum column state[] = { NAME, PHASE, CLASS, FOR, ACTIVITY, PID };
	static const enum column sampling[] = { PROCESSES, BACKEND, RATE, COVERAGE, LOST, PID };
	PHD_AUTO(strings_release) struct strings cells = { 0 };
	struct libscols_table *probe = table_new(stdout);
	size_t width = table_width(probe);

	scols_unref_table(probe);
	for (size_t i = 0; i < targets->count; i++)
		add_cells(&cells, targets->items[i]);

	if (all[count_fitting(&cells, all, width)] == PID) {
		print_columns(&cells, all);
		return;
	}
	print_columns(&cells, state);
	print_columns(&cells, sampling);
}

/* A line below the table, and the targets that it is true of */
struct footnote {
	char *line;
	struct strings pids;
	UT_hash_handle hh;
};

static void add_footnote(struct footnote **footnotes, const struct target *target,
			 const char *label, const char *text)
{
	PHD_AUTO(free) char *line = string_printf("%s: %s", label, text);
	struct footnote *footnote;

	if (!*text)
		return;

	HASH_FIND_STR(*footnotes, line, footnote);
	if (!footnote) {
		footnote = need(calloc(1, sizeof(*footnote)));
		footnote->line = PHD_TAKE(line);
		HASH_ADD_STR(*footnotes, line, footnote);
		need(footnote->hh.tbl);
	}
	strings_add(&footnote->pids, "%u", target->pid);
}

static void add_footnotes(struct footnote **footnotes, const struct target *target)
{
	PHD_AUTO(free) char *events = strings_join(STRINGS(target->events));

	add_footnote(footnotes, target, "Events", events);
	add_footnote(footnotes, target, "memory_share", memory_source_text(target->memory_source));
	add_footnote(footnotes, target, "Rule", target->rule);
	for (size_t i = 0; i < target->settings.count; i++)
		add_footnote(footnotes, target, "Setting", target->settings.items[i]);
	for (size_t i = 0; i < target->notes.count; i++)
		add_footnote(footnotes, target, "Note", target->notes.items[i]);
}

/* Most targets are sampled alike, so each line is printed once. */
static void print_footnotes(const struct targets *targets)
{
	struct footnote *footnotes = NULL, *footnote, *next;

	for (size_t i = 0; i < targets->count; i++)
		add_footnotes(&footnotes, targets->items[i]);

	HASH_ITER(hh, footnotes, footnote, next) {
		PHD_AUTO(free) char *pids = strings_join(STRINGS(footnote->pids));

		if (footnote->pids.count == targets->count)
			puts(footnote->line);
		else
			printf("%s (PID %s)\n", footnote->line, pids);
		HASH_DEL(footnotes, footnote);
		strings_release_at(&footnote->pids);
		free(footnote->line);
		free(footnote);
	}
}

/* A process that a rule matches, but could not take. Its texts are in the daemon's reply. */
struct refusal {
	uint32_t pid;
	const char *name, *rule, *reason;
};

struct refusals {
	sd_bus_message *reply;
	PHD_LIST(struct refusal) list;
};

static void refusals_release_at(struct refusals *refusals)
{
	sd_bus_message_unref(refusals->reply);
	free(refusals->list.items);
}

static void get_refusals(const struct client *client, struct refusals *refusals)
{
	sd_bus_message *reply = refusals->reply = client_get_refused(client);
	struct refusal each;

	if (!reply || sd_bus_message_enter_container(reply, 'a', "(usss)") <= 0)
		return;
	while (sd_bus_message_read(reply, "(usss)", &each.pid, &each.name, &each.rule,
				   &each.reason) > 0)
		need_ok(PHD_LIST_APPEND(&refusals->list, each));
}

static void print_refusals(const struct refusals *refusals)
{
	for (size_t i = 0; i < refusals->list.count; i++) {
		const struct refusal *each = &refusals->list.items[i];

		printf("Not watched: PID %u (%s), of rule %s: %s\n", each->pid, each->name,
		       each->rule, each->reason);
	}
}

static struct json_object *json_refusals(const struct refusals *refusals)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < refusals->list.count; i++) {
		const struct refusal *each = &refusals->list.items[i];
		struct json_object *object = json_new_object();

		json_set_number(object, "pid", each->pid);
		json_set_text(object, "name", each->name);
		json_set_text(object, "rule", each->rule);
		json_set_text(object, "reason", each->reason);
		json_append(array, object);
	}
	return array;
}

static void print_json(const struct targets *targets, const struct refusals *refusals)
{
	PHD_AUTO(json_object_put) struct json_object *result = json_new_object();
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < targets->count; i++)
		json_append(array, json_object_get(targets->items[i]->json));
	json_set(result, "targets", array);
	json_set(result, "refused", json_refusals(refusals));
	json_print(result, stdout);
}

static int show_status(const struct options *options)
{
	PHD_AUTO(client_close) struct client client = { 0 };
	PHD_AUTO(targets_release) struct targets targets = { 0 };
	PHD_AUTO(refusals_release) struct refusals refusals = { 0 };
	int status =
		client_open(&client, options) ?: client_get_targets(&client, options, &targets);

	if (status)
		return status;

	if (!options->argument_count)
		get_refusals(&client, &refusals);
	if (options->values[OPTION_JSON]) {
		print_json(&targets, &refusals);
		return 0;
	}

	if (targets.count) {
		print_table(&targets);
		print_footnotes(&targets);
	} else if (!refusals.list.count) {
		puts("No targets. Use `phasectl attach PID`, or put a rule in phased.conf.");
	}
	print_refusals(&refusals);
	return 0;
}

const struct verb verb_status = {
	.name = "status",
	.arguments = "[PID]...",
	.summary = "Show the daemon's targets, their phases and how they are sampled",
	.options = TAKES(USER) | TAKES(JSON),
	.most_arguments = ANY_NUMBER,
	.run = show_status,
};
