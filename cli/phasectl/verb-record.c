/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "cli/common/same-file.h"
#include "cli/phasectl/local-run.h"

static int check_usage(const struct options *options)
{
	const char *path = options->values[OPTION_OUTPUT], *pid = options->values[OPTION_PID];

	if (!path || !pid == !options->argument_count)
		return fail_usage(
			"usage: phasectl record --output FILE (-- COMMAND... | --pid PID)");
	if (strcmp(path, "-") == 0 && (!pid || isatty(STDOUT_FILENO)))
		return fail_usage("standard output is the %s; give --output a file",
				  pid ? "terminal" : "command's");
	return 0;
}

/* Text in the middle of a trace would make the rest of it unreadable. */
static int refuse_shared(const struct output *output, bool has_command)
{
	struct stat file;

	if (fstat(fileno(output->stream), &file) < 0 || !S_ISREG(file.st_mode))
		return 0;
	if (same_file_fd(&file, STDERR_FILENO) ||
	    (has_command && same_file_fd(&file, STDOUT_FILENO)))
		return fail_usage("%s also takes what is printed; give --output a file of its own",
				  output->name);
	return 0;
}

static int record(const struct options *options)
{
	PHD_AUTO(local_run_release) struct local_run run = { 0 };
	PHD_AUTO(phd_writer_free) struct phd_writer *writer = NULL;
	int status = check_usage(options) ?: local_run_init(&run, options);
	struct phd_error error;

	status = status ?: output_open(&run.output, options, OUTPUT_PRIVATE | OUTPUT_SAMPLED);
	status = status ?: refuse_shared(&run.output, run.command);
	if (status)
		return status;
	if (phd_writer_new(fileno(run.output.stream), &writer, &error) < 0)
		return fail("%s: %s", run.output.name, error.message);

	run.writer = writer;
	return local_run_sample(&run, stderr);
}

const struct verb verb_record = {
	.name = "record",
	.arguments = "--output FILE (-- COMMAND... | --pid PID)",
	.summary = "Record a trace that analyze replays to the same transitions",
	.options = TAKES(JSON) | TAKES(VERBOSE) | TAKES(SET) | TAKES(DETECTOR) | TAKES(MODEL) |
		   TAKES(CHILDREN) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(PID),
	.most_arguments = ANY_NUMBER,
	.takes_command = true,
	.run = record,
};
