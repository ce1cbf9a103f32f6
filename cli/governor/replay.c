/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/modes.h"

#include <sys/param.h>
#include <uthash.h>

#include "cli/common/input.h"
#include "cli/common/message.h"
#include "phase/analysis.h"

struct process {
	struct process_speed decided;
	uint64_t accounted_nsec, step_nsec, review_nsec;
	double lowered_nsec, lost_nsec;
	UT_hash_handle hh;
};

struct replay {
	const struct governor_config *config;
	struct printer printer;
	struct phd_analysis *analysis;
	struct process *processes;
};

static struct process *process_of(struct replay *replay, uint32_t pid)
{
	struct process *process;

	HASH_FIND(hh, replay->processes, &pid, sizeof(pid), process);
	if (process)
		return process;

	process = need(malloc(sizeof(*process)));
	*process = (struct process){ { .pid = pid, .speed = 1 }, .step_nsec = UINT64_MAX };
	HASH_ADD(hh, replay->processes, decided.pid, sizeof(pid), process);
	need(process->hh.tbl);
	return process;
}

static void remove_process(struct replay *replay, struct process *process)
{
	HASH_DEL(replay->processes, process);
	free(process);
}

/* Adds up what the present speed has cost until then. */
static void account(struct process *process, uint64_t until_nsec)
{
	const struct process_speed *decided = &process->decided;
	double nsec = (double)(until_nsec - MIN(until_nsec, process->accounted_nsec));

	if (decided->speed < 1) {
		process->lowered_nsec += nsec;
		process->lost_nsec +=
			nsec * slowdown_at(decided->speed, decided->model.visit.memory_share);
	}
	process->accounted_nsec = MAX(until_nsec, process->accounted_nsec);
}

static void decide(const struct replay *replay, struct process *process, uint64_t now_nsec)
{
	const struct governor_config *config = replay->config;
	struct process_speed *decided = &process->decided;

	decided->name = phd_tracker_name(phd_analysis_tracker(replay->analysis, decided->pid));
	decided->speed = slowdown_model_speed(&decided->model, config->budget, now_nsec);
	process->step_nsec =
		slowdown_model_next_step_nsec(&decided->model, config->budget, now_nsec);
	print_speed(&config->printer, decided, now_nsec);
}

static void advance(const struct replay *replay, struct process *process, uint64_t now_nsec)
{
	while (process->step_nsec < now_nsec) {
		account(process, process->step_nsec);
		decide(replay, process, process->step_nsec);
	}
	account(process, now_nsec);
}

static struct phase_update update_of(const struct phd_transition *transition)
{
	const struct phd_prediction *prediction = &transition->prediction;

	return (struct phase_update){
		.memory = transition->class == PHD_CLASS_MEMORY,
		.time_nsec = transition->detected_nsec,
		.onset_nsec = transition->onset_nsec,
		.expected_length_nsec = prediction->known ? prediction->length_nsec : 0,
		.memory_share = rates_find(&transition->rates, "memory_share"),
	};
}

static void apply_update(const struct replay *replay, struct process *process,
			 struct phase_update update, uint32_t phase, enum phd_class class)
{
	struct process_speed *decided = &process->decided;
	const struct memory_period *visit = &decided->model.visit;
	double share = visit->memory_share;

	advance(replay, process, update.time_nsec);
	slowdown_model_update(&decided->model, &update);

	/* Since its onset, the new phase has run at the old one's speed. */
	if (class != PHD_CLASS_IDLE && class != PHD_CLASS_BLOCKED)
		process->lost_nsec +=
			(double)(update.time_nsec - MIN(update.time_nsec, update.onset_nsec)) *
			(slowdown_at(decided->speed, update.memory ? visit->memory_share : 0) -
			 slowdown_at(decided->speed, share));

	decided->phase = phase;
	decided->class = class;
	process->review_nsec = update.time_nsec + REVIEW_NSEC;
	decide(replay, process, update.time_nsec);
}

/* That of the present phase, over all its visits. */
static double memory_share_of(const struct phd_history *history)
{
	struct phd_phase_summary summary;
	unsigned int index = 0;

	while (history->table.phases[index] != history->phase)
		index++;
	phd_history_summarise(history, index, history->now_nsec, &summary);
	return rates_find(&summary.rates, "memory_share");
}

static void review(const struct replay *replay, struct process *process)
{
	const struct phd_history *history =
		phd_tracker_history(phd_analysis_tracker(replay->analysis, process->decided.pid));

	if (!process->decided.model.memory || history->now_nsec < process->review_nsec)
		return;

	process->review_nsec = history->now_nsec + REVIEW_NSEC;
	advance(replay, process, history->now_nsec);
	if (slowdown_model_revise(&process->decided.model, memory_share_of(history)))
		decide(replay, process, history->now_nsec);
}

static void on_event(void *userdata, const struct phd_event *event)
{
	struct replay *replay = userdata;
	struct process *process = process_of(replay, event->pid);

	if (event->kind == PHD_EVENT_TRANSITION)
		apply_update(replay, process, update_of(event->transition), event->transition->to,
			     event->transition->class);
	else if (event->kind == PHD_EVENT_CLASS)
		apply_update(replay, process,
			     phase_update_of_class(event->class.class == PHD_CLASS_MEMORY,
						   event->class.time_nsec),
			     event->class.phase, event->class.class);
	else if (event->kind == PHD_EVENT_MERGE && process->decided.phase == event->merge.gone)
		process->decided.phase = event->merge.kept;
}

static void on_end(void *userdata, const struct phd_tracker *tracker)
{
	const struct phd_history *history = phd_tracker_history(tracker);
	uint64_t duration_nsec = history->now_nsec - history->start_nsec;
	struct replay *replay = userdata;
	struct process *process = process_of(replay, history->pid);

	advance(replay, process, history->now_nsec);
	print_outcome(&replay->printer,
		      &(struct outcome){ history->pid, phd_tracker_name(tracker), duration_nsec,
					 (uint64_t)process->lowered_nsec,
					 process->lost_nsec / (double)MAX(duration_nsec, 1) });
	remove_process(replay, process);
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct replay *replay = userdata;
	struct process *process;
	int r = phd_analysis_feed(replay->analysis, record, error);

	printer_take_record(&replay->printer, record);
	HASH_FIND(hh, replay->processes, &record->pid, sizeof(record->pid), process);
	if (r >= 0 && process)
		review(replay, process);
	return r;
}

int govern_replay(const struct governor_config *config, const struct options *options)
{
	struct replay replay = { config, config->printer };
	struct phd_analysis_listener listener = { { on_event, &replay }, on_end };
	PHD_AUTO(input_close) struct input input = { .fd = -1, .in_time_order = true };
	int status = input_open(&input, options->arguments[0]);

	if (status)
		return status;
	need_ok(phd_analysis_new(&options->settings, &listener, &replay.analysis));

	if (!input.regular)
		setlinebuf(config->printer.stream);
	status = input_read_trace(&input, &options->settings,
				  &(struct phd_record_sink){ on_record, &replay }, NULL);
	phd_analysis_free(replay.analysis);
	while (replay.processes)
		remove_process(&replay, replay.processes);
	return status;
}
