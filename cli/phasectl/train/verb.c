/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "base/units.h"
#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/phasectl/train/summary.h"
#include "model/file.h"
#include "proc/process.h"

enum {
	FEATURES = 12,
	CLUSTERS = 8,
};

/* One line on a terminal, which is written over; no `task` clears it. */
static void show_progress(const char *task, unsigned int step, unsigned int steps)
{
	if (!isatty(STDERR_FILENO))
		return;

	fputs("\r\033[K", stderr);
	if (task)
		fprintf(stderr, steps > 1 ? "%s, %u of %u\r" : "%s\r", task, step + 1, steps);
}

static int get_parameters(const struct options *options, struct phd_training_parameters *parameters)
{
	bool tuned = options->values[OPTION_FEATURES] || options->values[OPTION_CLUSTERS] ||
		     options->values[OPTION_INTERVAL];
	uint64_t features = FEATURES, clusters = CLUSTERS;
	int status;

	*parameters = (struct phd_training_parameters){
		options->values[OPTION_MIXTURE] != NULL, { .seed = 1 }, 10 * PHD_MSEC, show_progress
	};
	if (tuned && !parameters->mixture)
		return fail_usage("--features, --clusters and --interval need --mixture");

	status = options_get_whole(options, OPTION_FEATURES, 1, PHD_MIXTURE_DIMENSIONS_MAX,
				   &features)
			 ?: options_get_whole(options, OPTION_CLUSTERS, 1, PHD_MIXTURE_CLUSTERS_MAX,
					      &clusters);
	status = status
			 ?: options_get_whole(options, OPTION_SEED, 0, UINT32_MAX,
					      &parameters->selection.seed);
	status = status
			 ?: options_get_duration(options, OPTION_INTERVAL,
						 &parameters->interval_nsec);
	if (parameters->interval_nsec < PHD_INTERVAL_LEAST_NSEC ||
	    parameters->interval_nsec > PHD_INTERVAL_MOST_NSEC)
		return fail_usage("--interval cannot be '%s'; give from 1ms to 10s",
				  options->values[OPTION_INTERVAL]);

	parameters->selection.features = features;
	parameters->selection.clusters = clusters;
	return status;
}

static int add_trace(struct phd_trace_set *traces, const char *path,
		     const struct phd_settings *settings)
{
	PHD_AUTO(input_close) struct input input = { .fd = -1 };
	struct phd_error error;
	int status = input_open(&input, path);

	if (status)
		return status;
	if (phd_trace_set_begin(traces, input.name, &error) < 0)
		return fail("%s: %s", input.name, error.message);

	status = input_read_trace(&input, settings,
				  &(struct phd_record_sink){ phd_trace_set_take, traces }, NULL);
	if (!status && phd_trace_set_end(traces, &error) < 0)
		return fail("%s: %s", input.name, error.message);
	return status;
}

static int learn(const struct options *options, const struct phd_training_parameters *parameters,
		 struct phd_trace_set *traces, struct phd_training *training)
{
	struct phd_error error;
	int status = 0, r;

	phd_raise_limits();
	for (int i = 0; i < options->argument_count && !status; i++) {
		show_progress("Reading", i, options->argument_count);
		status = add_trace(traces, options->arguments[i], &options->settings);
	}
	if (status)
		return status;

	r = phd_train(training, traces, parameters, &error);
	show_progress(NULL, 0, 0);
	return r < 0 ? fail("%s", error.message) : 0;
}

static int save(struct phd_trained_model *model, struct output *output)
{
	PHD_AUTO(free) char *bytes = need(malloc(PHD_MODEL_BYTES_MAX));

	return output_write(output, bytes, phd_model_encode(model, bytes, &model->checksum));
}

static int train(const struct options *options)
{
	PHD_AUTO(phd_trace_set_free) struct phd_trace_set *traces = NULL;
	PHD_AUTO(phd_training_release) struct phd_training training = { 0 };
	const char *path = options->values[OPTION_OUTPUT];
	PHD_AUTO(output_release) struct output output = { 0 };
	struct phd_training_parameters parameters;
	int status = get_parameters(options, &parameters);

	if (status)
		return status;
	if (!path || strcmp(path, "-") == 0)
		return fail_usage("usage: phasectl train --output MODEL FILE...");
	if (phd_trace_set_new(&traces) < 0)
		need(NULL);

	status = output_open(&output, options, 0);
	status = status ?: learn(options, &parameters, traces, &training);
	status = status ?: save(training.model, &output);
	if (!status)
		summary_print(&training, traces, options);
	return status;
}

const struct verb verb_train = {
	.name = "train",
	.arguments = "--output MODEL FILE...",
	.summary = "Learn a program's phases from recordings, for ids that hold in every run",
	.options = TAKES(JSON) | TAKES(VERBOSE) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(MIXTURE) |
		   TAKES(FEATURES) | TAKES(CLUSTERS) | TAKES(INTERVAL) | TAKES(SEED),
	.least_arguments = 1,
	.most_arguments = ANY_NUMBER,
	.run = train,
};
