/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's totals, in Prometheus's text format. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "cli/client/client.h"
#include "cli/client/decode.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/events/print.h"
#include "cli/events/shorten-name.h"
#include "cli/phasectl/target-names.h"
#include "proc/clock.h"

enum {
	FUNCTION_WIDTH = 200
};

/* The results of GetTotals, in their order, and that of GetPhaseTotals */
enum part {
	PART_DAEMON,
	PART_RULES,
	PART_CLASSES,
	PART_PHASES,
};

/* A row of any part. The members of the other parts stay zero. */
struct totals {
	enum part part;
	const char *version, *rule, *class;
	uint64_t cpu_nsec, resident_bytes;
	uint64_t samples, lost, sampled_nsec, counted_nsec, memory_known_nsec, memory_wait_nsec;
	double coverage;
	uint64_t targets, time_nsec, transitions;
	uint64_t new_phases, visits;
	const char *phase_set;
	uint32_t phase;
	char *function;		  /* or NULL */
	struct json_object *json; /* the same row, which belongs to the whole object */
};

struct rows {
	struct totals *items;
	size_t count;
};

#define AT(member) offsetof(struct totals, member)

static const struct field fields[] = {
	{ "version", FIELD_TEXT, AT(version) },
	{ "rule", FIELD_TEXT, AT(rule) },
	{ "class", FIELD_TEXT, AT(class) },
	{ "cpu_usec", FIELD_TIME, AT(cpu_nsec) },
	{ "resident_bytes", FIELD_NUMBER, AT(resident_bytes) },
	{ "samples", FIELD_NUMBER, AT(samples) },
	{ "lost", FIELD_NUMBER, AT(lost) },
	{ "sampled_usec", FIELD_TIME, AT(sampled_nsec) },
	{ "counted_usec", FIELD_TIME, AT(counted_nsec) },
	{ "memory_known_usec", FIELD_TIME, AT(memory_known_nsec) },
	{ "memory_wait_usec", FIELD_TIME, AT(memory_wait_nsec) },
	{ "targets", FIELD_NUMBER, AT(targets) },
	{ "time_usec", FIELD_TIME, AT(time_nsec) },
	{ "transitions", FIELD_NUMBER, AT(transitions) },
	{ "new_phases", FIELD_NUMBER, AT(new_phases) },
	{ "phase_set", FIELD_TEXT, AT(phase_set) },
	{ "phase", FIELD_ID, AT(phase) },
	{ "visits", FIELD_NUMBER, AT(visits) },
	{ 0 },
};

/* A name that ends in _total is a counter's. */
static const struct metric {
	const char *name;
	enum part part;
	enum field_type type;
	size_t offset;
	const char *help;
} metrics[] = {
	{ "class_seconds_total", PART_CLASSES, FIELD_TIME, AT(time_nsec),
	  "Time that targets spent in phases of each class" },
	{ "transitions_total", PART_CLASSES, FIELD_NUMBER, AT(transitions),
	  "Transitions, by the class of the new phase" },
	{ "targets", PART_CLASSES, FIELD_NUMBER, AT(targets),
	  "Targets that are not paused, by their present class" },
	{ "phase_seconds_total", PART_PHASES, FIELD_TIME, AT(time_nsec),
	  "Time that targets spent in each of a rule's main phases" },
	{ "phase_visits_total", PART_PHASES, FIELD_NUMBER, AT(visits),
	  "Visits to each of a rule's main phases" },
	{ "new_phases_total", PART_RULES, FIELD_NUMBER, AT(new_phases),
	  "Phases that had never been seen before" },
	{ "samples_total", PART_RULES, FIELD_NUMBER, AT(samples), "Samples taken" },
	{ "lost_samples_total", PART_RULES, FIELD_NUMBER, AT(lost),
	  "Samples lost because a ring was full" },
	{ "sampled_seconds_total", PART_RULES, FIELD_TIME, AT(sampled_nsec),
	  "CPU time of the targets that the samples stand for" },
	{ "counted_seconds_total", PART_RULES, FIELD_TIME, AT(counted_nsec),
	  "The part of that time for which the counters ran" },
	{ "coverage_ratio", PART_RULES, FIELD_REAL, AT(coverage),
	  "Counted over sampled time, since the daemon started" },
	{ "memory_known_seconds_total", PART_RULES, FIELD_TIME, AT(memory_known_nsec),
	  "CPU time of the targets in phases that have a memory_share" },
	{ "memory_wait_seconds_total", PART_RULES, FIELD_TIME, AT(memory_wait_nsec),
	  "The part of that time which waited for memory, by counters or an estimate" },
	{ "cpu_seconds_total", PART_DAEMON, FIELD_TIME, AT(cpu_nsec),
	  "CPU time that the daemon has used" },
	{ "resident_memory_bytes", PART_DAEMON, FIELD_NUMBER, AT(resident_bytes),
	  "Resident memory of the daemon" },
};

/* Returns the row as JSON too. */
static struct json_object *read_row(sd_bus_message *reply, enum part part, struct rows *rows)
{
	struct json_object *object = json_new_object();
	struct totals row = { part, .coverage = NAN, .phase_set = "", .json = object };

	decode_properties(reply, fields, &row, object);
	if (row.sampled_nsec) {
		row.coverage = (double)row.counted_nsec / (double)row.sampled_nsec;
		json_set_real(object, "coverage", row.coverage);
	}
	need_ok(PHD_LIST_APPEND(rows, row));
	return object;
}

static struct json_object *read_rows(sd_bus_message *reply, enum part part, struct rows *rows)
{
	struct json_object *array = json_new_array();

	if (sd_bus_message_enter_container(reply, 'a', "a{sv}") <= 0)
		return array;
	while (sd_bus_message_at_end(reply, false) == 0)
		json_append(array, read_row(reply, part, rows));
	sd_bus_message_exit_container(reply);
	return array;
}

static void rows_release_at(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->items[i].function);
	free(rows->items);
}

static bool lacks_name(const struct totals *row, const struct target *target)
{
	return row->part == PART_PHASES && !row->function && row->class &&
	       strcmp(row->class, phd_class_name(PHD_CLASS_BLOCKED)) != 0 &&
	       strcmp(row->rule ?: "", target->rule) == 0 &&
	       strcmp(row->phase_set, target->phase_set) == 0;
}

static void name_by_target(struct rows *rows, struct names *names, const struct client *client,
			   const struct target *target)
{
	PHD_AUTO(phase_names_free) struct phase_names *found = NULL;

	for (struct totals *row = rows->items; row < rows->items + rows->count; row++) {
		const struct functions *functions;

		if (!lacks_name(row, target))
			continue;
		found = found ?: names_of_target(names, client, target);
		if (!found)
			return;
		functions = names_of_phase(found, row->phase);
		if (!functions)
			continue;
		row->function = fit_name(functions->items[0].name, FUNCTION_WIDTH);
		json_set_text(row->json, "function", row->function);
	}
}

static int name_phases(struct rows *rows, const struct client *client)
{
	PHD_AUTO(targets_release) struct targets targets = { 0 };
	struct names names = { 0 };
	int status = client_get_targets(client, &(struct options){ 0 }, &targets);

	for (size_t i = 0; i < targets.count; i++)
		name_by_target(rows, &names, client, targets.items[i]);
	names_release(&names);
	return status;
}

static void describe(FILE *stream, const char *name, const char *help)
{
	fprintf(stream, "# HELP phased_%s %s.\n# TYPE phased_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

static void print_label(FILE *stream, const char *before, const char *name, const char *value)
{
	fprintf(stream, "%s%s=\"", before, name);
	for (; *value; value++)
		fprintf(stream, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
	fputc('"', stream);
}

static void print_phase_labels(FILE *stream, const struct totals *row)
{
	print_label(stream, ",", "phase_set", row->phase_set);
	fprintf(stream, ",phase=\"%u\"", row->phase);
}

/* A class or a name that changes would start a counter anew, so they have a series of their own. */
static void print_phase_info(FILE *stream, const struct totals *row)
{
	print_label(stream, "phased_phase_info{", "rule", row->rule ?: "");
	print_phase_labels(stream, row);
	print_label(stream, ",", "class", row->class ?: "");
	if (row->function)
		print_label(stream, ",", "function", row->function);
	fputs("} 1\n", stream);
}

static void print_row(FILE *stream, const struct metric *metric, const struct totals *row)
{
	const void *value = (const char *)row + metric->offset;

	if (row->part != metric->part ||
	    (metric->type == FIELD_REAL && isnan(*(const double *)value)))
		return;

	fprintf(stream, "phased_%s", metric->name);
	if (row->rule) {
		print_label(stream, "{", "rule", row->rule);
		if (row->part == PART_PHASES)
			print_phase_labels(stream, row);
		else if (row->class)
			print_label(stream, ",", "class", row->class);
		fputc('}', stream);
	}
	if (metric->type == FIELD_REAL)
		fprintf(stream, " %.6g\n", *(const double *)value);
	else if (metric->type == FIELD_TIME)
		fprintf(stream, " %.6f\n", seconds_of(*(const uint64_t *)value));
	else
		fprintf(stream, " %" PRIu64 "\n", *(const uint64_t *)value);
}

static void print_metrics(FILE *stream, const struct rows *rows)
{
	describe(stream, "up", "Whether the daemon answered");
	fprintf(stream, "phased_up %d\n", rows->count > 0);
	if (!rows->count)
		return;

	describe(stream, "last_update_timestamp_seconds", "When these figures were read");
	fprintf(stream, "phased_last_update_timestamp_seconds %.3f\n",
		seconds_of(phd_clock_nsec(CLOCK_REALTIME)));

	describe(stream, "build_info", "The version of the daemon");
	print_label(stream, "phased_build_info{", "version", rows->items[0].version ?: "");
	fputs("} 1\n", stream);

	for (size_t i = 0; i < PHD_LENGTH(metrics); i++) {
		describe(stream, metrics[i].name, metrics[i].help);
		for (size_t k = 0; k < rows->count; k++)
			print_row(stream, &metrics[i], &rows->items[k]);
	}

	describe(stream, "phase_info", "What each of a rule's main phases is");
	for (size_t k = 0; k < rows->count; k++)
		if (rows->items[k].part == PART_PHASES)
			print_phase_info(stream, &rows->items[k]);
}

/* The file is written even on failure. A collector that still found the last figures would take a
 * dead daemon for an idle one. */
static int write_metrics(struct output *output, const struct options *options)
{
	PHD_AUTO(client_close) struct client client = { 0 };
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	PHD_AUTO(json_object_put) struct json_object *object = json_new_object();
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *phases = NULL;
	PHD_AUTO(rows_release) struct rows rows = { 0 };
	int status =
		client_open(&client, options) ?: client_get_totals(&client, "GetTotals", &reply);
	PHD_AUTO(free) char *text = NULL;
	size_t size;
	FILE *stream = need(open_memstream(&text, &size));

	status = status ?: client_get_totals(&client, "GetPhaseTotals", &phases);
	if (!status) {
		json_set(object, "daemon", read_row(reply, PART_DAEMON, &rows));
		json_set(object, "rules", read_rows(reply, PART_RULES, &rows));
		json_set(object, "classes", read_rows(reply, PART_CLASSES, &rows));
		json_set(object, "phases", read_rows(phases, PART_PHASES, &rows));
		if (options->values[OPTION_FUNCTIONS])
			status = name_phases(&rows, &client);
	}
	if (!options->values[OPTION_JSON])
		print_metrics(stream, &rows);
	else if (rows.count)
		json_print(object, stream);
	fclose(stream);
	return output_write(output, need(text), size) ?: status;
}

static int metrics_main(const struct options *options)
{
	PHD_AUTO(output_release) struct output output = { 0 };

	return output_open(&output, options, 0) ?: write_metrics(&output, options);
}

const struct verb verb_metrics = {
	.name = "metrics",
	.arguments = "",
	.summary = "Print the daemon's totals for Prometheus",
	.options = TAKES(USER) | TAKES(JSON) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(FUNCTIONS),
	.run = metrics_main,
};
