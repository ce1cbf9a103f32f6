/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/local-run.h"

static int run_command(const struct options *options)
{
	PHD_AUTO(local_run_release) struct local_run run = { 0 };
	int status = local_run_init(&run, options);

	if (!status && options->values[OPTION_OUTPUT])
		status = output_open(&run.output, options, OUTPUT_SAMPLED);
	return status ?: local_run_sample(&run, run.output.stream ?: stderr);
}

const struct verb verb_run = {
	.name = "run",
	.arguments = "-- COMMAND...",
	.summary = "Run a command and report its phases and its children's, without the daemon",
	.options = TAKES(JSON) | TAKES(VERBOSE) | TAKES(SET) | TAKES(DETECTOR) | TAKES(MODEL) |
		   TAKES(OUTPUT) | TAKES(FORCE),
	.least_arguments = 1,
	.most_arguments = ANY_NUMBER,
	.takes_command = true,
	.run = run_command,
};
