/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/events/event-printer.h"
#include "cli/phasectl/correlate.h"
#include "cli/phasectl/jit-preview.h"
#include "cli/phasectl/model.h"

struct analyzer {
	struct printer printer;
	bool series, found_phase;
	const struct phd_trained_model *model;
	struct correlator correlator;
	struct jit_preview preview;
	struct phd_analysis *analysis;
	struct event_printer *queue;
};

static void on_event(void *userdata, const struct phd_event *event)
{
	struct analyzer *analyzer = userdata;

	analyzer->found_phase |= event->kind == PHD_EVENT_TRANSITION;
	if (event->kind != PHD_EVENT_POINT || analyzer->series)
		event_printer_add_event(analyzer->queue,
					phd_analysis_tracker(analyzer->analysis, event->pid),
					event);
}

static void on_end(void *userdata, const struct phd_tracker *tracker)
{
	const struct analyzer *analyzer = userdata;

	event_printer_add_end(analyzer->queue, tracker);
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct analyzer *analyzer = userdata;
	int r = phd_analysis_feed(analyzer->analysis, record, error);

	if (r < 0)
		return r;

	event_printer_add_record(analyzer->queue,
				 phd_analysis_tracker(analyzer->analysis, record->pid), record);
	jit_preview_take(&analyzer->preview, record, analyzer->queue);
	if (analyzer->correlator.text)
		r = correlator_feed(&analyzer->correlator, analyzer->analysis, &analyzer->printer,
				    record, error);
	return r;
}

static void print_source(const struct printer *printer, const struct trace_info *info)
{
	PHD_AUTO(free) char *counters = strings_join(STRINGS(info->counters));
	PHD_AUTO(free) char *ignored = strings_join(STRINGS(info->ignored));

	if (!printer->json)
		fprintf(printer->stream, "\nRead as %s%s%s%s%s.\n", info->format,
			*counters ? ", with " : "", counters, *ignored ? "; ignored " : "",
			ignored);
	print_finish(printer, printer->json ? trace_info_json(info) : NULL);
}

static int read_trace(struct analyzer *analyzer, const struct input *input,
		      const struct phd_settings *settings)
{
	struct phd_analysis_listener listener = { { on_event, analyzer }, on_end };
	struct phd_record_sink sink = { on_record, analyzer };
	PHD_AUTO(trace_info_release) struct trace_info info = { 0 };
	struct phd_error error;
	int status;

	need_ok(phd_analysis_new(settings, &listener, &analyzer->analysis));
	analyzer->queue = event_printer_new(&analyzer->printer, false);
	model_apply(analyzer->model, analyzer->analysis);
	if (!analyzer->printer.json)
		jit_preview_read(&analyzer->preview, input, settings);
	status = input_read_trace(input, settings, &sink, &info);
	if (!status && phd_analysis_check_model(analyzer->analysis, &error) < 0)
		status = fail("%s: %s", input->name, error.message);
	jit_preview_release_at(&analyzer->preview);
	correlator_release(&analyzer->correlator);
	phd_analysis_free(analyzer->analysis);
	event_printer_free(analyzer->queue);
	if (status)
		return status;

	if (!analyzer->found_phase && !analyzer->printer.json)
		puts("No phase was found.");
	print_source(&analyzer->printer, &info);
	return 0;
}

static int analyze(const struct options *options)
{
	const char *changes = options->values[OPTION_CORRELATE];
	PHD_AUTO(input_close) struct input input = { .fd = -1 };
	PHD_AUTO(phd_model_unref) struct phd_trained_model *model = NULL;
	struct phd_settings settings = options->settings;
	struct analyzer analyzer = { 0 };
	int status;

	analyzer.series = options->values[OPTION_SERIES] != NULL;
	if ((analyzer.series || changes) && options->values[OPTION_MODEL])
		return fail_usage("a model has no series; leave out --series and --correlate");
	if ((analyzer.series || changes) && !phd_settings_has(&settings, "detector"))
		phd_settings_set(&settings, "detector", "chunks", NULL);

	status = changes ? correlator_parse(&analyzer.correlator, changes, &settings) : 0;
	status = status ?: model_open(options, &model);
	status = status ?: input_open(&input, options->arguments[0]);
	if (status)
		return status;

	analyzer.model = model;
	analyzer.printer = printer_of_options(options, stdout, !input.regular);
	return read_trace(&analyzer, &input, &settings);
}

const struct verb verb_analyze = {
	.name = "analyze",
	.arguments = "FILE",
	.summary = "Find the phases in a recording, perf's text output or a table of counters",
	.options = TAKES(JSON) | TAKES(VERBOSE) | TAKES(SET) | TAKES(DETECTOR) | TAKES(MODEL) |
		   TAKES(SERIES) | TAKES(CORRELATE),
	.least_arguments = 1,
	.most_arguments = 1,
	.run = analyze,
};
