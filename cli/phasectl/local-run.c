/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/local-run.h"

#include <errno.h>
#include <signal.h>
#include <utlist.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/loop.h"
#include "cli/common/message.h"
#include "cli/common/strings.h"
#include "cli/phasectl/command.h"
#include "cli/phasectl/model.h"
#include "cli/phasectl/trace-metadata.h"
#include "perf/event-selection.h"
#include "session/session.h"
#include "symbols/unwinder.h"

/* A kill loses at most this much of a recording. */
#define FLUSH_NSEC (100 * PHD_MSEC)

struct sampled_process {
	struct local_run *run;
	pid_t pid;
	struct phd_session *session;
	struct annotator annotator;
	struct sampled_process *prev, *next;
};

/* The run goes on without its recording, which is readable up to here. */
static void stop_writing(struct local_run *run)
{
	run->writer = NULL;
	run->failed = true;
	if (!run->command)
		sd_event_exit(run->loop, 0);
}

static void commit_output(struct local_run *run)
{
	if (run->output.stream && output_commit(&run->output))
		stop_writing(run);
}

static void check_writing(struct local_run *run, int r, const struct phd_error *error)
{
	if (r >= 0)
		return;

	say("%s: %s; the recording stops here", run->output.name, error->message);
	stop_writing(run);
}

/* The command is running by now, so it goes on, and so does its recording. */
static void refuse_model(struct local_run *run, const struct phd_error *error)
{
	if (!run->model_refused)
		say("%s", error->message);
	run->model_refused = run->failed = true;
}

static void on_wrong_build(void *userdata, const struct phd_error *reason)
{
	refuse_model(((struct sampled_process *)userdata)->run, reason);
}

static const struct phd_tracker *tracker_of(const struct sampled_process *process)
{
	return process->session ? phd_session_tracker(process->session) : NULL;
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct sampled_process *process = userdata;
	struct local_run *run = process->run;

	if (run->writer)
		check_writing(run,
			      annotator_write(&process->annotator, &run->kernel, run->writer,
					      record, error),
			      error);
	event_printer_add_record(run->queue, tracker_of(process), record);
	return 0;
}

static void on_event(void *userdata, const struct phd_event *event)
{
	const struct sampled_process *process = userdata;

	event_printer_add_event(process->run->queue, tracker_of(process), event);
}

static void remove_process(struct sampled_process *process)
{
	DL_DELETE(process->run->processes, process);
	phd_session_free(process->session);
	annotator_release(&process->annotator);
	free(process);
}

static void on_end(void *userdata, int code, const struct phd_error *error)
{
	struct sampled_process *process = userdata;
	struct local_run *run = process->run;

	run->model_used |= phd_tracker_binding(tracker_of(process))->ran_program;
	event_printer_add_end(run->queue, tracker_of(process));
	if (code < 0)
		event_printer_add_note(run->queue, process->pid, error->message);
	remove_process(process);
}

static void on_left_out(void *userdata, const struct phd_error *reason)
{
	struct sampled_process *process = userdata;
	struct phd_error line;

	phd_error_format(&line, 0, "new threads are left out: %s", reason->message);
	event_printer_add_note(process->run->queue, process->pid, line.message);
}

static void on_child(void *userdata, struct phd_process *child, bool newborn);

static int add_process(struct local_run *run, struct phd_process *opened,
		       const struct phd_session *parent, bool newborn, struct phd_error *error)
{
	PHD_AUTO(free) struct sampled_process *process = need(calloc(1, sizeof(*process)));
	struct phd_session_listener listener = {
		.events = { on_event, process, model_warn },
		.ended = on_end,
		.child = on_child,
		.left_out = on_left_out,
		.record = on_record,
		.wrong_build = on_wrong_build,
	};
	struct phd_session_options options = {
		{ &run->settings, &run->event_set, PHD_ANYONE, newborn,
		  .keeps_full_rate = run->writer, .cpu_wide = run->cpu_wide, .takes_stacks = true,
		  .unwinder = run->unwinder },
		parent,
		run->model,
	};
	int r;

	process->run = run;
	process->pid = opened->pid;
	annotator_init(&process->annotator, opened->pid);
	r = phd_session_new(run->loop, opened, &options, &listener, &process->session, error);
	if (r < 0) {
		annotator_release(&process->annotator);
		return r;
	}

	DL_APPEND(run->processes, process);
	PHD_TAKE(process);
	return 0;
}

static void on_child(void *userdata, struct phd_process *child, bool newborn)
{
	struct local_run *run = ((struct sampled_process *)userdata)->run;
	struct phd_error error;
	pid_t pid = child->pid;
	struct sampled_process *known;
	int r = 0;

	DL_SEARCH_SCALAR(run->processes, known, pid, pid);
	if (pid == getpid() || known)
		phd_process_free(child);
	else
		r = add_process(run, child, ((struct sampled_process *)userdata)->session, newborn,
				&error);
	if (r < 0 && r != -ESRCH)
		event_printer_add_note(run->queue, pid, error.message);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *userdata)
{
	const struct local_run *run = userdata;

	if (!run->command)
		return sd_event_exit(run->loop, 0);

	/* What the terminal sends, the command has had too. */
	if (signal->ssi_code != SI_KERNEL && (pid_t)signal->ssi_pid != run->pid)
		kill(run->pid, (int)signal->ssi_signo);
	return 0;
}

static int on_flush(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct local_run *run = userdata;
	struct phd_error error;

	if (!run->writer)
		return 0;

	check_writing(run, phd_writer_flush(run->writer, &error), &error);
	loop_set_timer(source, FLUSH_NSEC);
	return 0;
}

/* The loop ends when the process of `pidfd` exits. */
static int make_loop(struct local_run *run, int pidfd)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
	int status = loop_new(&run->loop);

	/* A report or a trace that cannot be written must not end the command. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < PHD_LENGTH(signals) && !status; i++)
		status = loop_catch(run->loop, signals[i], on_signal, run);
	status = status ?: loop_add_input(run->loop, pidfd, NULL, NULL, NULL);
	return status ?: loop_add_timer(run->loop, 0, on_flush, run, NULL);
}

/* No event can be queued yet, so this one is printed directly. */
static void print_start(struct local_run *run)
{
	const struct phd_sampler_status *status = phd_session_status(run->processes->session);
	const struct printer *printer = &run->printer;
	PHD_AUTO(strings_release) struct strings lines = { 0 };
	struct json_object *object = NULL;
	const char *events[PHD_COUNTERS_MAX + 2];
	struct phd_notes notes;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];

	phd_sampler_notes(status, &notes);
	for (unsigned int i = 0; i < notes.count; i++)
		strings_add(&lines, "%s", notes.lines[i].message);
	phd_event_set_event_names(status->event_set, events);
	phd_text_escape(name, sizeof(name), run->command ? basename(*run->command) : status->name);

	if (printer->json) {
		object = json_event("attached", run->pid);
		json_set_text(object, "name", name);
		json_set_text(object, "backend", phd_event_set_backend_name(status->event_set));
		json_set(object, "events", json_names(events));
		json_set(object, "notes", json_names(STRINGS(lines)));
	} else {
		print_attached(printer->stream, run->pid, name, events, STRINGS(lines));
	}
	print_finish(printer, object);
}

static int sample(struct local_run *run, struct command *command)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = NULL;
	PHD_AUTO(close) int pidfd = -1;
	struct phd_error error;
	int status;

	if (phd_process_open(run->pid, &process, &error) < 0)
		return fail("%s", error.message);

	pidfd = dup(process->pidfd);
	status = make_loop(run, pidfd);
	if (!status && add_process(run, PHD_TAKE(process), NULL, command, &error) < 0)
		status = fail("%s", error.message);
	if (!status && command)
		status = command_release(command);
	if (status)
		return status;

	/* A recording that is cut short is still good. A report replaces another only when whole.
	 */
	if (run->writer || !output_replaces_file(&run->output))
		commit_output(run);
	print_start(run);
	while (sd_event_get_exit_code(run->loop, &status) < 0 &&
	       sd_event_run(run->loop, UINT64_MAX) >= 0)
		;

	/* The last records of one may add another. */
	while (run->processes)
		on_end(run->processes, phd_session_stop(run->processes->session, &error), &error);
	if (run->writer)
		check_writing(run, phd_writer_finish(run->writer, &error), &error);
	if (run->model && !run->model_used) {
		phd_binding_error_other_program(run->model, "no process that was sampled ran",
						&error);
		refuse_model(run, &error);
	}
	return 0;
}

int local_run_init(struct local_run *run, const struct options *options)
{
	struct phd_settings *settings = &run->settings;
	const char *pid = options->values[OPTION_PID];
	struct phd_error error;
	int status = pid ? options_parse_pid(pid, &run->pid) : 0;

	*settings = options->settings;
	run->printer = printer_of_options(options, NULL, true);
	run->command = pid ? NULL : options->arguments;
	if (!pid)
		phd_settings_prefer_group(settings);
	if (!pid && !phd_settings_has(settings, "children"))
		phd_settings_set(settings, "children", "yes", NULL);

	status = status ?: model_open(options, &run->model);
	if (status)
		return status;
	if (phd_tracker_check_live(settings, &error) < 0 || phd_check_events(settings, &error) < 0)
		return fail_usage("%s", error.message);
	return phd_select_events(settings, &run->event_set, &error) < 0 ? fail("%s", error.message)
									: 0;
}

void local_run_release_at(struct local_run *run)
{
	output_release_at(&run->output);
	phd_model_unref_at(&run->model);
}

int local_run_sample(struct local_run *run, FILE *stream)
{
	struct command command;
	int status, closed, outcome = 0;

	/* Each event goes out in one write, so that the command's own lines do not cut into it. */
	setvbuf(stream, NULL, _IOFBF, BUFSIZ);
	run->printer.stream = stream;

	if (run->command) {
		status = command_prepare(&command, run->command);
		if (status)
			return status;
		run->pid = command.pid;
	}

	phd_raise_limits();
	run->cpu_wide = phd_cpu_wide_new();
	run->unwinder = need(phd_unwinder_new());
	run->queue = event_printer_new(&run->printer, true);
	status = sample(run, run->command ? &command : NULL);
	while (run->processes)
		remove_process(run->processes);
	if (run->cpu_wide)
		phd_cpu_wide_free(run->cpu_wide);
	phd_unwinder_free(run->unwinder);
	event_printer_free(run->queue);
	if (!status && run->output.replacement && (fflush(stream) != 0 || ferror(stream)))
		status = fail("cannot write all of %s", run->output.name);
	if (!status && !run->failed)
		commit_output(run);
	sd_event_unref(run->loop);

	if (run->command)
		outcome = command_wait(&command);
	closed = output_close(&run->output);
	return command_pass_on(status ?: outcome ?: (run->failed || closed));
}
