/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "cli/client.h"
#include "cli/print.h"
#include "cli/table.h"
#include "cli/verb.h"
#include "source/clock.h"

static void add_row(struct libscols_table *table, struct json_object *target)
{
	double since_sec = (double)phd_now_nsec() / PHD_SEC - json_number(target, "onset");
	char text[DURATION_TEXT_MAX];

	table_add_cell(table, "%s", json_text(target, "pid"));
	table_add_cell(table, "%s", json_text(target, "name"));
	table_add_cell(table, "%s", json_text(target, "phase"));
	table_add_cell(table, "%s", json_text(target, "class"));
	table_add_cell(table, "%s", format_duration(since_sec, text));
	table_add_cell(table, "%s", json_text(target, "backend"));
	table_add_cell(table, "%.0f Hz", json_number(target, "rate"));
	table_add_cell(table, "%.0f%%", 100 * json_number(target, "coverage"));
	table_add_cell(table, "%s", json_text(target, "lost"));
	table_add_cell(table, "%s", json_text(target, "activity"));
}

static void print_table(struct json_object *targets)
{
	static const struct {
		const char *heading;
		int flags;
	} columns[] = {
		{ "PID", SCOLS_FL_RIGHT },   { "NAME" },
		{ "PHASE", SCOLS_FL_RIGHT }, { "CLASS" },
		{ "FOR", SCOLS_FL_RIGHT },   { "BACKEND" },
		{ "RATE", SCOLS_FL_RIGHT },  { "COVERAGE", SCOLS_FL_RIGHT },
		{ "LOST", SCOLS_FL_RIGHT },  { "ACTIVITY", SCOLS_FL_NOEXTREMES },
	};
	struct libscols_table *table = table_new(stdout);

	for (size_t i = 0; i < PHD_LENGTH(columns); i++)
		table_add_column(table, columns[i].heading, columns[i].flags);
	for (size_t i = 0; i < json_length(targets); i++)
		add_row(table, json_object_array_get_idx(targets, i));
	table_finish(table);
}

/* `remarks` maps each line to the PIDs that it is true of. */
static void add_remark(struct json_object *remarks, struct json_object *target, const char *label,
		       const char *text)
{
	char line[1024];

	if (!*text)
		return;

	snprintf(line, sizeof(line), "%s: %s", label, text);
	if (!json_get(remarks, line) &&
	    json_object_object_add(remarks, line, need(json_object_new_array())) < 0)
		need(NULL);
	json_append(json_get(remarks, line), json_object_get(json_get(target, "pid")));
}

static void add_remarks(struct json_object *remarks, struct json_object *target)
{
	PHD_AUTO(free) char *events = join(json_get(target, "events"));
	struct json_object *notes = json_get(target, "notes");
	struct json_object_iter setting;
	char text[2 * PHD_SETTING_TEXT_MAX];

	add_remark(remarks, target, "Events", events);
	add_remark(remarks, target, "Rule", json_text(target, "rule"));
	json_object_object_foreachC(json_get(target, "settings"), setting) {
		snprintf(text, sizeof(text), "%s=%s", setting.key,
			 json_object_get_string(setting.val));
		add_remark(remarks, target, "Setting", text);
	}
	for (size_t i = 0; i < json_length(notes); i++)
		add_remark(remarks, target, "Note",
			   json_object_get_string(json_object_array_get_idx(notes, i)));
}

/* Most targets are sampled alike, so each remark is made once. */
static void print_remarks(struct json_object *targets)
{
	PHD_AUTO(json_object_put) struct json_object *remarks = need(json_object_new_object());
	struct json_object_iter remark;

	for (size_t i = 0; i < json_length(targets); i++)
		add_remarks(remarks, json_object_array_get_idx(targets, i));

	putchar('\n');
	json_object_object_foreachC(remarks, remark) {
		PHD_AUTO(free) char *pids = join(remark.val);

		if (json_length(remark.val) == json_length(targets))
			puts(remark.key);
		else
			printf("%s (PID %s)\n", remark.key, pids);
	}
}

static int show_status(const struct options *options)
{
	PHD_AUTO(json_object_put) struct json_object *result = need(json_object_new_object());
	PHD_AUTO(client_close) struct client client = { 0 };
	struct json_object *targets;
	int status =
		client_open(&client, options) ?: client_get_targets(&client, options, &targets);

	if (status)
		return status;

	json_set(result, "targets", targets);
	if (options->values[OPTION_JSON]) {
		print_json(stdout, result);
	} else if (json_length(targets)) {
		print_table(targets);
		print_remarks(targets);
	} else {
		puts("No targets. Use `phasectl attach PID`, or put a rule in phased.conf.");
	}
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
