/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/visit-reader.h"

#include <string.h>

#include "base/hash.h"
#include "cli/phasectl/model.h"

struct running_target {
	struct visited_target target;
	struct target_visit current;
	struct phd_visit_tally tally;
	UT_hash_handle hh;
};

struct reader {
	const struct visit_listener *listener;
	struct phd_analysis *analysis;
	struct names names;
	struct running_target *running; /* by PID */
	struct running_target *latest;	/* that of the current record */
	uint32_t started;
};

static void running_target_free(struct running_target *running)
{
	free(running->target.visits.items);
	free(running->target.state);
	free(running);
}

static void end_visit(struct running_target *running, uint64_t end_nsec, uint64_t length_nsec,
		      const struct phd_totals *totals)
{
	const struct phd_history *history = phd_tracker_history(running->target.tracker);
	struct target_visit *visit = &running->current;

	visit->end_nsec = end_nsec;
	visit->length_nsec = length_nsec;
	visit->cpu_nsec = totals->span_nsec + totals->unsampled_nsec;
	visit->sampled_nsec = totals->span_nsec;
	visit->samples = totals->samples;
	visit->memory_share = (float)phd_totals_memory_share(totals, &history->basis);
	if (length_nsec)
		need_ok(PHD_LIST_APPEND(&running->target.visits, *visit));
}

static void merge(struct running_target *running, uint32_t gone, uint32_t kept)
{
	if (running->current.phase == gone)
		running->current.phase = kept;
	for (size_t i = 0; i < running->target.visits.count; i++)
		if (running->target.visits.items[i].phase == gone)
			running->target.visits.items[i].phase = kept;
}

static void on_event(void *userdata, const struct phd_event *event)
{
	struct running_target *running = ((struct reader *)userdata)->latest;

	if (event->kind == PHD_EVENT_MERGE) {
		merge(running, event->merge.gone, event->merge.kept);
	} else if (event->kind == PHD_EVENT_CLASS) {
		running->current.class = event->class.class;
	} else if (event->kind == PHD_EVENT_TRANSITION) {
		const struct phd_transition *transition = event->transition;

		end_visit(running, transition->onset_nsec, transition->last_length_nsec,
			  &running->tally.announced.totals);
		running->current = (struct target_visit){ .onset_nsec = transition->onset_nsec,
							  .phase = transition->to,
							  .class = transition->class };
	}
}

static void on_end(void *userdata, const struct phd_tracker *tracker)
{
	struct reader *reader = userdata;
	struct running_target *running = PHD_TAKE(reader->latest);
	const struct phd_history *history = phd_tracker_history(tracker);
	uint64_t unobserved_nsec = history->unobserved_nsec - history->onset_unobserved_nsec;
	struct phd_visit_totals last;

	phd_history_visit_totals(history, &last);
	end_visit(running, history->now_nsec,
		  history->now_nsec - history->onset_nsec - unobserved_nsec, &last.totals);
	reader->listener->ended(reader->listener->userdata, &running->target, &reader->names);

	HASH_DEL(reader->running, running);
	running_target_free(running);
}

static void start(struct reader *reader, const struct phd_record *record)
{
	struct running_target *running = need(calloc(1, sizeof(*running)));

	running->target.pid = record->pid;
	running->target.number = reader->started++;
	running->target.tracker = phd_analysis_tracker(reader->analysis, record->pid);
	running->current.onset_nsec = record->time_nsec;
	running->current.class = PHD_CLASS_IDLE;
	phd_analysis_set_tally(reader->analysis, record->pid, &running->tally);

	HASH_ADD(hh, reader->running, target.pid, sizeof(record->pid), running);
	need(running->hh.tbl);
	reader->latest = running;
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct reader *reader = userdata;
	int r;

	if (!reader->latest || reader->latest->target.pid != record->pid)
		HASH_FIND(hh, reader->running, &record->pid, sizeof(record->pid), reader->latest);

	r = phd_analysis_feed(reader->analysis, record, error);
	if (r < 0)
		return r;

	names_take(&reader->names, record);
	if (record->kind == PHD_RECORD_START)
		start(reader, record);
	if (reader->latest && reader->listener->record)
		reader->listener->record(reader->listener->userdata, &reader->latest->target,
					 record);
	return 0;
}

int visits_read(const struct input *input, const struct options *options,
		const struct visit_listener *listener)
{
	PHD_AUTO(phd_model_unref) struct phd_trained_model *model = NULL;
	struct reader reader = { listener };
	struct phd_analysis_listener events = { { on_event, &reader }, on_end };
	struct phd_record_sink sink = { on_record, &reader };
	struct phd_error error;
	int status = model_open(options, &model);

	need_ok(phd_analysis_new(&options->settings, &events, &reader.analysis));
	model_apply(model, reader.analysis);
	status = status ?: input_read_trace(input, &options->settings, &sink, NULL);
	if (!status && phd_analysis_check_model(reader.analysis, &error) < 0)
		status = fail("%s: %s", input->name, error.message);

	phd_analysis_free(reader.analysis);
	PHD_HASH_FREE(reader.running, running_target_free);
	names_release(&reader.names);
	return status;
}

const struct phd_phase *visited_target_phase(const struct visited_target *target, uint32_t id)
{
	return phd_table_find_id(&phd_tracker_history(target->tracker)->table, id);
}

char *visited_target_phase_name(const struct visited_target *target,
				const struct phase_names *names, uint32_t id)
{
	const struct functions *functions = names_of_phase(names, id);
	const struct phd_phase *phase = visited_target_phase(target, id);

	if (functions)
		return need(strdup(functions->name));
	if (id == PHD_PHASE_IDLE)
		return need(strdup(phd_class_name(PHD_CLASS_IDLE)));
	if (phase && phase->behaviour.wait)
		return string_printf("%s: %s", phd_class_name(PHD_CLASS_BLOCKED),
				     phd_wait_name(phase->behaviour.wait));
	return string_printf("phase %u", id);
}
