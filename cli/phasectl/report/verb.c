/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/phasectl/model.h"
#include "cli/phasectl/report/document.h"
#include "cli/phasectl/report/from-history.h"

static int make_page(const struct input *input, const struct options *options, char **ret)
{
	PHD_AUTO(phd_model_unref) struct phd_trained_model *model = NULL;
	PHD_AUTO(collector_free) struct collector *collector = collector_new(&options->settings);
	PHD_AUTO(trace_info_release) struct trace_info info = { 0 };
	struct phd_record_sink sink = { collector_take, collector };
	struct phd_error error;
	int status = model_open(options, &model);

	model_apply(model, collector->analysis);
	status = status ?: input_read_trace(input, &options->settings, &sink, &info);
	if (status)
		return status;
	if (phd_analysis_check_model(collector->analysis, &error) < 0)
		return fail("%s: %s", input->name, error.message);

	/* Pages get shared, so the path's folders are left out. */
	*ret = document_make(collector, basename(input->name), &info);
	return 0;
}

static int report_trace(const struct options *options)
{
	PHD_AUTO(input_close) struct input input = { .fd = -1 };
	PHD_AUTO(output_release) struct output output = { 0 };
	PHD_AUTO(free) char *page = NULL;
	int status;

	if (!options->argument_count)
		return fail_usage("report needs a FILE, or --since or --until for the history");

	/* A refusal comes before a pipe is used up. */
	status = input_open(&input, options->arguments[0]);
	status = status ?: output_open(&output, options, output_flags_for(&input));
	status = status ?: make_page(&input, options, &page);
	return status ?: output_write(&output, page, strlen(page));
}

static int report_history(const struct options *options)
{
	PHD_AUTO(collector_free) struct collector *collector = collector_new(&options->settings);
	PHD_AUTO(output_release) struct output output = { 0 };
	PHD_AUTO(free) char *page = NULL;
	int status;

	if (options->values[OPTION_SET] || options->values[OPTION_DETECTOR] ||
	    options->values[OPTION_MODEL])
		return fail_usage("--set, --detector and --model cannot change the history");

	status = output_open(&output, options, OUTPUT_PRIVATE)
			 ?: collector_read_history(collector, options);
	if (status)
		return status;

	page = document_make(collector, options->argument_count ? options->arguments[0] : "", NULL);
	return output_write(&output, page, strlen(page));
}

static int report(const struct options *options)
{
	if (!options->values[OPTION_OUTPUT])
		return fail_usage("report needs a name for the page; add --output PAGE.html");
	if (options->values[OPTION_SINCE] || options->values[OPTION_UNTIL])
		return report_history(options);
	return report_trace(options);
}

const struct verb verb_report = {
	.name = "report",
	.arguments = "(FILE | --since TIME [NAME|PID])",
	.summary = "Draw the phases in a file or a span of history, as one HTML page",
	.options = TAKES(OUTPUT) | TAKES(FORCE) | TAKES(SET) | TAKES(DETECTOR) | TAKES(MODEL) |
		   HISTORY_OPTIONS,
	.most_arguments = 1,
	.run = report,
};
