/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <signal.h>
#include <string.h>

#include "base/units.h"
#include "cli/common/output.h"
#include "cli/phasectl/export/exporter.h"

struct job {
	const struct export_format *format;
	struct exporter exporter;
	bool found_target, found_phase;
};

static void job_release_at(struct job *job)
{
	free(job->exporter.phases.items);
	stack_table_release(&job->exporter.stacks);
}

static bool is_wanted(const struct job *job, const struct visited_target *target)
{
	return !job->exporter.pid || (pid_t)target->pid == job->exporter.pid;
}

static void on_record(void *userdata, struct visited_target *target,
		      const struct phd_record *record)
{
	struct job *job = userdata;

	if (job->format->record && is_wanted(job, target))
		job->format->record(&job->exporter, target, record);
}

static void on_end(void *userdata, struct visited_target *target, struct names *names)
{
	struct job *job = userdata;

	if (!is_wanted(job, target))
		return;

	job->found_target = true;
	for (size_t i = 0; i < target->visits.count; i++)
		job->found_phase |=
			exporter_wants_phase(&job->exporter, target->visits.items[i].phase);
	job->format->ended(&job->exporter, target, names);
}

static int choose_format(const char *name, struct job *job)
{
	static const struct export_format *const formats[] = { &perfetto_format, &pprof_format,
							       &folded_format };

	for (size_t i = 0; name && i < PHD_LENGTH(formats); i++)
		if (strcmp(formats[i]->name, name) == 0)
			job->format = formats[i];
	if (job->format)
		return 0;
	return name ? fail_usage("--format cannot be '%s'; give perfetto, pprof or folded", name)
		    : fail_usage("export needs a format; add --format perfetto, pprof or folded");
}

static int parse_options(const struct options *options, struct job *job)
{
	const char *const *given = options->values;
	PHD_AUTO(free) char *ids = given[OPTION_PHASE] ? need(strdup(given[OPTION_PHASE])) : NULL;
	int status = choose_format(given[OPTION_FORMAT], job);

	if (!status && job->format->binary && !given[OPTION_OUTPUT])
		return fail_usage("%s is a binary format; add --output FILE", job->format->name);
	if (!status && given[OPTION_PID])
		status = options_parse_pid(given[OPTION_PID], &job->exporter.pid);

	for (char *rest = ids; rest && !status;) {
		uint32_t id = 0;

		status = options_parse_phase(strsep(&rest, ","), "analyze", &id);
		need_ok(PHD_LIST_APPEND(&job->exporter.phases, id));
	}
	return status;
}

static int check_found(const struct job *job, const struct options *options, const char *name)
{
	const char *const *given = options->values;

	if (given[OPTION_PID] && !job->found_target)
		return fail("%s has no target with the PID %s; `phasectl analyze` lists them", name,
			    given[OPTION_PID]);
	if (given[OPTION_PHASE] && !job->found_phase)
		return fail("%s has no phase %s; `phasectl analyze` lists them", name,
			    given[OPTION_PHASE]);
	if (job->format->write_stacks && !job->exporter.stacks.entries)
		return fail("%s has no samples of code%s; --format perfetto needs none", name,
			    given[OPTION_PHASE] ? " in that phase" : "");
	return 0;
}

static int export(const struct options *options)
{
	PHD_AUTO(input_close) struct input input = { .fd = -1 };
	PHD_AUTO(output_release) struct output output = { 0 };
	PHD_AUTO(job_release) struct job job = { 0 };
	struct visit_listener listener = { on_record, on_end, &job };
	int status = parse_options(options, &job);

	status = status ?: input_open(&input, options->arguments[0]);
	status = status ?: output_open(&output, options, output_flags_for(&input));
	if (status)
		return status;

	signal(SIGXFSZ, SIG_IGN);
	job.exporter.stream = output.stream;
	stack_table_init(&job.exporter.stacks);
	status = visits_read(&input, options, &listener) ?: check_found(&job, options, input.name);
	if (!status && job.format->write_stacks)
		job.format->write_stacks(&job.exporter.stacks, output.stream);
	return status ?: output_finish(&output);
}

const struct verb verb_export = {
	.name = "export",
	.arguments = "FILE",
	.summary = "Write the phases in a file for Perfetto, for pprof or for a flame graph",
	.options = TAKES(FORMAT) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(PHASE) | TAKES(PID) |
		   TAKES(SET) | TAKES(DETECTOR) | TAKES(MODEL),
	.least_arguments = 1,
	.most_arguments = 1,
	.run = export,
};
