/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/decision.h"

#include <math.h>
#include <poll.h>
#include <string.h>

#include "base/units.h"
#include "cli/common/table.h"

static const char *explain(const char *reason)
{
	static const struct {
		const char *word, *text;
	} reasons[] = {
		{ "class", "not memory-bound" },
		{ "slight", "it waits for memory too little" },
		{ "short", "too short so far to pay back" },
		{ "measuring", "it is still being measured" },
		{ "budget", "it lost more than the budget when it was lowered" },
		{ "memory", "memory-bound targets have it to themselves" },
		{ "bystander", "others have over 10% of its busy time" },
		{ "vacant", "no memory-bound target runs there" },
		{ "step", "it has no lower step within the budget" },
		{ "boost", "its boost frequency is unknown" },
		{ "limited", "something else limits it" },
		{ "ignored", "the limit had no effect on its clock" },
		{ "changed", "something else has changed it" },
		{ "offline", "it is offline" },
		{ "refused", "the write failed" },
		{ "daemon", "the daemon has gone, or does not answer" },
		{ "stopping", "the governor is stopping" },
	};

	for (size_t i = 0; i < PHD_LENGTH(reasons); i++)
		if (strcmp(reasons[i].word, reason) == 0)
			return reasons[i].text;
	return reason;
}

/* To wait for a reader would leave the CPUs unchecked while they are lowered. */
static bool would_block(const struct printer *printer)
{
	struct pollfd output = { fileno(printer->stream), POLLOUT };

	return printer->live && poll(&output, 1, 0) == 0;
}

static void print_process(FILE *stream, const char *name, uint32_t pid)
{
	if (pid)
		fprintf(stream, "%s[%u]  ", name, pid);
}

static struct json_object *decision_json(const char *kind, uint64_t time_nsec, const char *action,
					 const char *reason)
{
	struct json_object *object = json_new_object();

	json_set_text(object, "event", kind);
	json_set_time(object, "time", time_nsec);
	json_set_text(object, "action", action);
	json_set_text(object, "reason", reason);
	return object;
}

const char *speed_reason(const struct process_speed *process)
{
	if (process->speed < 1)
		return "memory";
	if (!process->model.memory)
		return "class";
	if (isnan(process->model.memory_share))
		return "measuring";
	return slowdown_model_applies(&process->model) ? process->veto ?: "short" : "slight";
}

static struct json_object *speed_json(const struct process_speed *process, uint64_t time_nsec)
{
	const struct slowdown_model *model = &process->model;
	bool lowered = process->speed < 1;
	struct json_object *object = decision_json("speed", time_nsec, lowered ? "lower" : "keep",
						   speed_reason(process));

	json_set_number(object, "pid", process->pid);
	json_set_text(object, "name", process->name);
	json_set_number(object, "phase", process->phase);
	json_set_text(object, "class", phd_class_name(process->class));
	json_set_real(object, "speed", process->speed);
	if (model->memory && !isnan(model->memory_share))
		json_set_real(object, "memory_share", model->memory_share);
	if (lowered)
		json_set_real(object, "slowdown",
			      slowdown_at(process->speed, model->visit.memory_share));
	return object;
}

void print_speed(const struct printer *printer, const struct process_speed *process,
		 uint64_t time_nsec)
{
	const struct slowdown_model *model = &process->model;
	FILE *stream = printer->stream;

	if (would_block(printer))
		return;
	if (printer->json) {
		print_finish(printer, speed_json(process, time_nsec));
		return;
	}

	print_time(printer, time_nsec);
	print_process(stream, process->name, process->pid);
	fprintf(stream, "phase %2u  %-7s  ", process->phase, phd_class_name(process->class));
	if (process->speed < 1)
		fprintf(stream,
			"%.0f%% speed: waits for memory %.0f%% of the time, so about %.1f%% "
			"slower\n",
			100 * process->speed, 100 * model->memory_share,
			100 * slowdown_at(process->speed, model->visit.memory_share));
	else
		fprintf(stream, "full speed: %s\n", explain(speed_reason(process)));
	print_finish(printer, NULL);
}

void print_action(const struct printer *printer, const struct policy_action *action,
		  uint64_t time_nsec)
{
	struct json_object *object = NULL;
	FILE *stream = printer->stream;

	if (would_block(printer))
		return;

	if (printer->json) {
		object = decision_json("policy", time_nsec, action->action, action->reason);
		json_set_number(object, "policy", action->policy);
		json_set(object, "cpus", json_cpus(action->cpus));
		if (action->value) {
			json_set_text(object, "file", action->file);
			json_set_text(object, "value", action->value);
		}
	} else {
		print_time(printer, time_nsec);
		fprintf(stream, "policy%u (CPU", action->policy);
		for (int cpu = 0, count = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, action->cpus))
				fprintf(stream, "%s %d", count++ ? "," : "", cpu);
		fprintf(stream, ")  %s", action->action);
		if (action->value)
			fprintf(stream, " %s to %s", action->file, action->value);
		fprintf(stream, ": %s\n", explain(action->reason));
	}
	print_finish(printer, object);
}

void print_outcome(const struct printer *printer, const struct outcome *outcome)
{
	char lowered[DURATION_TEXT_MAX], duration[DURATION_TEXT_MAX];
	struct json_object *object;

	if (printer->json) {
		object = json_event("outcome", outcome->pid);
		json_set_text(object, "name", outcome->name);
		json_set_time(object, "duration", outcome->duration_nsec);
		json_set_time(object, "lowered", outcome->lowered_nsec);
		json_set_real(object, "slowdown", outcome->slowdown);
		print_finish(printer, object);
		return;
	}

	print_process(printer->stream, outcome->name, outcome->pid);
	format_duration(seconds_of(outcome->duration_nsec), duration);
	format_duration(seconds_of(outcome->lowered_nsec), lowered);
	if (outcome->lowered_nsec >= PHD_USEC)
		fprintf(printer->stream,
			"Lowered for %s of %s; the model says %.2f%% slower in all.\n", lowered,
			duration, 100 * outcome->slowdown);
	else
		fprintf(printer->stream, "Never lowered in %s.\n", duration);
}
