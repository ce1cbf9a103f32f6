/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/train/summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/json.h"
#include "cli/common/message.h"
#include "cli/common/strings.h"
#include "cli/common/table.h"
#include "cli/events/shorten-name.h"
#include "cli/events/summary.h"
#include "cli/phasectl/train/phase-names.h"
#include "model/file.h"

enum {
	ZONES_SHOWN = 3,
	NAME_WIDTH = 36,
};

#define LEAST_SHOWN_SHARE 0.1F

/* The files that a phase spends most time in */
struct top_files {
	size_t count;
	struct {
		const char *name; /* raw bytes */
		float share;
	} items[ZONES_SHOWN];
};

static void set_escaped(struct json_object *object, const char *key, const char *raw)
{
	char text[PHD_ESCAPED_SIZE(PATH_MAX)];

	json_set_text(object, key, phd_text_escape(text, sizeof(text), raw));
}

static const char *zone_name(const struct phd_trained_model *model, unsigned int zone)
{
	static const char *const names[PHD_ZONE_FILES] = { "", "[kernel]", "[generated]",
							   "[other]" };

	return zone < PHD_ZONE_FILES ? names[zone] : model->files[zone - PHD_ZONE_FILES].name;
}

static struct top_files find_top_files(const struct phd_trained_model *model, unsigned int id)
{
	bool shown[PHD_ZONE_FILES + PHD_MODEL_FILES_MAX] = { 0 };
	struct top_files top = { 0 };

	for (; top.count < ZONES_SHOWN; top.count++) {
		float most = LEAST_SHOWN_SHARE;
		unsigned int best = 0;

		for (unsigned int zone = 1; zone < PHD_ZONE_FILES + model->file_count; zone++) {
			if (shown[zone] || phd_model_zone_share(model, zone, id) <= most)
				continue;
			most = phd_model_zone_share(model, zone, id);
			best = zone;
		}
		if (!best)
			break;

		shown[best] = true;
		top.items[top.count].name = zone_name(model, best);
		top.items[top.count].share = most;
	}
	return top;
}

/* Of the time in all traces. Id 0 stands for the work that fits no phase. */
static double share_of(const struct phd_training *training, unsigned int id)
{
	double total_nsec = 0;

	for (unsigned int i = 0; i <= phd_model_phases(training->model); i++)
		total_nsec += (double)training->phases[i].time_nsec;
	return (double)training->phases[id].time_nsec / total_nsec;
}

static uint64_t mean_length_nsec(const struct phd_phase_usage *usage)
{
	return usage->time_nsec / (usage->visits ?: 1);
}

static struct json_object *describe_code(struct top_files top)
{
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < top.count; i++) {
		struct json_object *item = json_new_object();

		set_escaped(item, "file", top.items[i].name);
		json_set_real(item, "share", top.items[i].share);
		json_append(list, item);
	}
	return list;
}

static struct json_object *describe_phases(const struct phd_training *training,
					   const struct trained_names *names)
{
	const struct phd_trained_model *model = training->model;
	struct json_object *list = json_new_array();

	for (unsigned int id = 1; id <= phd_model_phases(model); id++) {
		const struct phd_phase_usage *usage = &training->phases[id];
		const struct functions *functions = trained_names_of_phase(names, id);
		struct json_object *phase = json_new_object();

		json_set_number(phase, "phase", id);
		json_set_real(phase, "share", share_of(training, id));
		json_set_number(phase, "visits", usage->visits);
		json_set_number(phase, "traces", usage->traces);
		json_set_time(phase, "mean_length", mean_length_nsec(usage));
		if (!model->classifier)
			json_set(phase, "code", describe_code(find_top_files(model, id)));
		if (functions) {
			json_set_text(phase, "name", functions->name);
			json_set(phase, "functions", functions_json(functions));
		}
		json_append(list, phase);
	}
	return list;
}

static struct json_object *describe_features(const struct phd_trained_model *model)
{
	struct json_object *list = json_new_array();

	for (unsigned int d = 0; d < model->classifier->mixture.dimensions; d++) {
		struct json_object *item = json_new_object();
		uint64_t key = model->classifier->features[d], site;

		json_append(list, item);
		if (phd_key_grain(key) == PHD_FEATURE_COUNTER) {
			json_set_text(item, "counter", phd_role_name(key >> PHD_GRAIN_BITS));
			continue;
		}
		site = phd_key_address(key);
		set_escaped(item, "file", zone_name(model, phd_site_zone(site)));
		json_set_number(item, "offset", site & PHD_SITE_ANYWHERE);
		json_set_number(item, "bytes", 1U << phd_grain_shift(phd_key_grain(key)));
	}
	return list;
}

static void print_json(const struct phd_training *training, const struct phd_trace_set *traces,
		       const struct trained_names *names)
{
	PHD_AUTO(json_object_put) struct json_object *object = json_new_object();
	struct json_object *folds = json_new_array();
	const struct phd_trained_model *model = training->model;
	char checksum[2 * sizeof(model->checksum) + 1];

	snprintf(checksum, sizeof(checksum), PHD_MODEL_CHECKSUM_FORMAT, model->checksum);
	json_set_text(object, "event", "trained");
	json_set_text(object, "model", checksum);
	set_escaped(object, "program", model->files->name);
	json_set_text(object, "method", model->classifier ? "mixture" : "profiles");
	json_set_number(object, "traces", phd_trace_set_count(traces));
	json_set_number(object, "processes", training->runs);
	json_set_number(object, "samples", training->samples);
	json_set(object, "phases", describe_phases(training, names));
	json_set_real(object, "novel_share", share_of(training, 0));
	if (model->classifier)
		json_set(object, "features", describe_features(model));

	for (const struct phd_fold *fold = training->folds;
	     fold < training->folds + training->fold_count; fold++) {
		struct json_object *item = json_new_object();

		set_escaped(item, "trace", phd_trace_set_name(traces, fold->trace));
		json_set_real(item, "swf", fold->swf);
		json_set_real(item, "same_id_share", fold->same_share);
		json_set_real(item, "novel_share", fold->novel_share);
		json_append(folds, item);
	}
	json_set(object, "validation", folds);
	json_print(object, stdout);
}

static void add_share(struct libscols_table *table, double share)
{
	table_add_cell(table, isfinite(share) ? "%.1f%%" : "-", 100 * share);
}

static void add_code(struct libscols_table *table, struct top_files top)
{
	PHD_AUTO(strings_release) struct strings parts = { 0 };
	PHD_AUTO(free) char *text = NULL;
	char name[PHD_ESCAPED_SIZE(PATH_MAX)];

	for (size_t i = 0; i < top.count; i++)
		strings_add(&parts, "%s %.0f%%",
			    phd_text_escape(name, sizeof(name), top.items[i].name),
			    100.0 * top.items[i].share);
	text = strings_join(STRINGS(parts));
	table_add_cell(table, "%s", text);
}

static int by_time(const void *left, const void *right, void *userdata)
{
	const struct phd_phase_usage *phases = userdata;
	unsigned int a = *(const unsigned int *)left, b = *(const unsigned int *)right;

	return PHD_COMPARE(phases[b].time_nsec, phases[a].time_nsec) ?: PHD_COMPARE(a, b);
}

static void add_phase(struct libscols_table *table, const struct phd_training *training,
		      const struct functions *functions, unsigned int id)
{
	const struct phd_phase_usage *usage = &training->phases[id];
	char text[DURATION_TEXT_MAX];

	table_add_cell(table, "%u", id);
	table_take_cell(table, fit_name(functions ? functions->name : "-", NAME_WIDTH));
	add_share(table, share_of(training, id));
	table_add_cell(table, "%" PRIu64, usage->visits);
	table_add_cell(table, "%" PRIu64, usage->traces);
	table_add_cell(table, "%s", format_duration(seconds_of(mean_length_nsec(usage)), text));
	if (!training->model->classifier)
		add_code(table, find_top_files(training->model, id));
}

static void print_phase_table(const struct phd_training *training,
			      const struct trained_names *names)
{
	static const char *const totals[] = { "SHARE", "VISITS", "TRACES", "MEAN LENGTH" };
	unsigned int ids[PHD_LENGTH(training->phases)], count = phd_model_phases(training->model);
	struct libscols_table *table = table_new(stdout);

	table_add_column(table, "PHASE", SCOLS_FL_RIGHT);
	table_add_column(table, "NAME", 0);
	for (size_t i = 0; i < PHD_LENGTH(totals); i++)
		table_add_column(table, totals[i], SCOLS_FL_RIGHT);
	if (!training->model->classifier)
		table_add_column(table, "CODE", SCOLS_FL_TRUNC);

	for (unsigned int i = 0; i < count; i++)
		ids[i] = i + 1;
	qsort_r(ids, count, sizeof(*ids), by_time, (void *)training->phases);
	for (unsigned int i = 0; i < count; i++)
		add_phase(table, training, trained_names_of_phase(names, ids[i]), ids[i]);
	table_finish(table);
}

static void print_folds(const struct phd_training *training, const struct phd_trace_set *traces,
			bool verbose)
{
	char name[PHD_ESCAPED_SIZE(PATH_MAX)];
	struct libscols_table *table;

	if (!training->fold_count) {
		puts("\nCross-validation needs two traces or more.");
		return;
	}
	puts("\nTrained on the others, and held to what the working set finds in this one:");
	table = table_new(stdout);
	if (verbose)
		table_add_column(table, "SWF", SCOLS_FL_RIGHT);
	table_add_column(table, "SAME ID", SCOLS_FL_RIGHT);
	table_add_column(table, "NOVEL", SCOLS_FL_RIGHT);
	table_add_column(table, "TRACE", 0);

	for (unsigned int i = 0; i < training->fold_count; i++) {
		const struct phd_fold *fold = &training->folds[i];

		if (verbose)
			table_add_cell(table, isfinite(fold->swf) ? "%.3f" : "-", fold->swf);
		add_share(table, fold->same_share);
		add_share(table, fold->novel_share);
		table_add_cell(table, "%s",
			       phd_text_escape(name, sizeof(name),
					       phd_trace_set_name(traces, fold->trace)));
	}
	table_finish(table);
}

void summary_print(const struct phd_training *training, const struct phd_trace_set *traces,
		   const struct options *options)
{
	PHD_AUTO(trained_names_release) struct trained_names names = { 0 };
	const struct phd_trained_model *model = training->model;
	char name[PHD_ESCAPED_SIZE(PATH_MAX)];

	trained_names_find(&names, training->model, traces);
	if (options->values[OPTION_JSON]) {
		print_json(training, traces, &names);
		return;
	}
	printf("Learnt %u phase%s of %s from %" PRIu64 " samples", phd_model_phases(model),
	       phd_model_phases(model) > 1 ? "s" : "",
	       phd_text_escape(name, sizeof(name), model->files->name), training->samples);
	if (model->classifier)
		printf(", as a mixture over %u features", model->classifier->mixture.dimensions);
	printf("; %.1f%% of their time fits none.\n", 100 * share_of(training, 0));
	print_phase_table(training, &names);
	print_folds(training, traces, options->values[OPTION_VERBOSE]);
}
