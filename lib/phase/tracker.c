/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/units.h"
#include "model/recognizer.h"
#include "phase/tracker-private.h"

/* Until a phase has been seen for this long, too little is known of it to suspect a change. */
#define LEARNT_NSEC (100 * PHD_MSEC)

enum {
	/* Bounds what a client's settings can make the daemon hold for one target. */
	LIVE_RING_SAMPLES = 1 << 16,
};

static int make(const struct phd_method_ops *method, const struct phd_trained_model *model,
		const struct phd_record *start, const struct phd_settings *settings,
		const struct phd_event_sink *sink, struct phd_tracker **ret,
		struct phd_error *error)
{
	PHD_AUTO(phd_tracker_free) struct phd_tracker *tracker = calloc(1, sizeof(*tracker));
	uint64_t limit;
	int r;

	if (!tracker)
		return phd_error_set(error, -ENOMEM, "%m");

	tracker->settings = *settings;
	tracker->source = *start->start.source;
	tracker->binding.model = model;
	phd_text_escape(tracker->name, sizeof(tracker->name), start->start.name);

	r = phd_method_check(method, settings, &limit, error)
		    ?: phd_tracker_create_detectors(tracker, method, error);
	if (r < 0)
		return r;
	if (model)
		phd_recognizer_bind(tracker->code.state, &tracker->binding);
	phd_ring_init(&tracker->ring, tracker->offline ? PHD_RING_UNBOUNDED_SAMPLES : limit);

	tracker->history.pid = start->pid;
	tracker->history.ring = &tracker->ring;
	tracker->history.sink = *sink;
	tracker->history.min_phase_nsec = settings->min_phase_nsec;
	tracker->history.table.fixed_ids = model ? phd_model_phases(model) : 0;
	phd_rate_basis_init(&tracker->history.basis, &tracker->source);
	if (phd_history_start(&tracker->history, start->time_nsec) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	*ret = PHD_TAKE(tracker);
	return 0;
}

int phd_tracker_new(const struct phd_record *start, const struct phd_settings *settings,
		    const struct phd_event_sink *sink, struct phd_tracker **ret,
		    struct phd_error *error)
{
	return phd_tracker_new_trained(NULL, start, settings, sink, ret, error);
}

int phd_tracker_new_with(const struct phd_method_ops *method, const struct phd_record *start,
			 const struct phd_settings *settings, const struct phd_event_sink *sink,
			 struct phd_tracker **ret, struct phd_error *error)
{
	return make(method, NULL, start, settings, sink, ret, error);
}

int phd_tracker_new_trained(const struct phd_trained_model *model, const struct phd_record *start,
			    const struct phd_settings *settings, const struct phd_event_sink *sink,
			    struct phd_tracker **ret, struct phd_error *error)
{
	/* A rate detector would split the model's phases by signatures that hold for one run. */
	static const struct phd_method_ops trained = { .code = &phd_recognizer_ops };

	return make(model ? &trained : phd_method_ops(settings->detector), model, start, settings,
		    sink, ret, error);
}

void phd_tracker_free(struct phd_tracker *tracker)
{
	phd_tracker_destroy_detectors(tracker);
	if (tracker->sharing)
		phd_site_map_release(&tracker->sharing->sites);
	free(tracker->sharing);
	phd_code_map_release(&tracker->code_map);
	phd_binding_release(&tracker->binding);
	phd_history_release(&tracker->history);
	phd_ring_release(&tracker->ring);
	free(tracker);
}

int phd_tracker_check_live(const struct phd_settings *settings, struct phd_error *error)
{
	const struct phd_method_ops *method = phd_method_ops(settings->detector);
	const struct phd_detector_ops *ops = method->rates;
	uint64_t limit;
	int r = phd_method_check(method, settings, &limit, error);

	if (r < 0)
		return r;
	if (limit > LIVE_RING_SAMPLES)
		return phd_error_set(
			error, -EINVAL,
			"these settings look back over more than %d samples, the most for a live "
			"process; use `phasectl record`, then `phasectl analyze`",
			LIVE_RING_SAMPLES);
	if (ops && ops->offline)
		return phd_error_set(error, -EINVAL,
				     "detector %s needs a whole series; use `phasectl record`, "
				     "then `phasectl analyze`",
				     ops->name);
	return phd_method_check_load(settings, error);
}

int phd_tracker_check_trained(const struct phd_settings *settings, struct phd_error *error)
{
	if (!phd_settings_has(settings, "detector"))
		return 0;
	return phd_error_set(error, -EINVAL,
			     "a model takes the place of the detector; give only one of them");
}

static void advance(struct phd_tracker *tracker, uint64_t now_nsec)
{
	tracker->failure = tracker->failure ?: phd_history_advance(&tracker->history, now_nsec);
}

/* Within a gap, only the time that samples stand for was observed. An imported file tells where
 * samples were lost, and the gap lasts until the next one. */
static void skip_gap(struct phd_tracker *tracker, uint64_t now_nsec)
{
	if (!tracker->history.in_gap && (!tracker->lost || tracker->source.ticks))
		return;

	phd_history_skip(&tracker->history, now_nsec);
	tracker->gap_end_nsec = tracker->history.now_nsec;
}

static int take_sample(struct phd_tracker *tracker, const struct phd_sample *sample,
		       struct phd_error *error)
{
	struct phd_sample *stored;
	int r;

	skip_gap(tracker, sample->time_nsec - MIN(sample->time_nsec, sample->span_nsec));
	phd_tracker_check_gap(tracker, sample->time_nsec, sample->span_nsec);
	tracker->lost = tracker->ticked = false;
	r = tracker->awake ? phd_tracker_choose_set(tracker, error) : 0;
	if (r < 0)
		return r;

	if (phd_ring_full(&tracker->ring)) {
		if (tracker->offline)
			return phd_error_set(error, -E2BIG,
					     "detector %s takes at most %d samples; cut the trace",
					     tracker->rates.ops->name, PHD_RING_UNBOUNDED_SAMPLES);
		phd_history_account(&tracker->history, tracker->ring.first + 1);
	}
	if (phd_ring_push(&tracker->ring, sample) < 0 ||
	    phd_thread_names_label(&tracker->history.threads) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	stored = phd_ring_at(&tracker->ring, tracker->ring.end - 1);
	stored->time_nsec = MAX(sample->time_nsec, tracker->history.now_nsec);
	stored->unsampled_nsec = 0;
	stored->unobserved_nsec = tracker->history.unobserved_nsec;
	stored->mapped_code = sample->kernel
				      ? sample->address
				      : phd_code_map_translate(&tracker->code_map, sample->address);
	phd_tracker_locate(tracker, stored);
	advance(tracker, stored->time_nsec);

	r = tracker->awake ? phd_tracker_observe(tracker, tracker->ring.end - 1, error)
			   : phd_tracker_wake(tracker, false, error);
	phd_tracker_classify(tracker);
	return r;
}

static int take_stack(struct phd_tracker *tracker, const struct phd_record *record,
		      struct phd_error *error)
{
	uint64_t frames[PHD_STACK_DEPTH_MAX];
	struct phd_stack stack = { frames, .level = record->stack.level };

	if (!tracker->ring.end)
		return 0;

	for (unsigned int i = 0; i < record->stack.depth; i++) {
		uint64_t address = record->stack.frames[i];

		/* A function that calls itself counts once. */
		if (!i || address != record->stack.frames[i - 1])
			frames[stack.depth++] =
				address >> 63 ? address
					      : phd_code_map_translate(&tracker->code_map, address);
	}
	if (phd_stack_queue_push(&tracker->history.stacks, tracker->ring.end - 1, record->time_nsec,
				 &stack) < 0)
		return phd_error_set(error, -ENOMEM, "%m");
	return 0;
}

static int finish(struct phd_detector *detector, struct phd_error *error)
{
	if (!detector->ops || !detector->ops->finish)
		return 0;
	return detector->ops->finish(detector->state, error);
}

static int follow_code(struct phd_tracker *tracker, const struct phd_record *record,
		       struct phd_error *error)
{
	const struct phd_event_sink *sink = &tracker->history.sink;
	struct phd_error warning;
	int r;

	if (phd_code_map_take(&tracker->code_map, record) < 0 ||
	    phd_tracker_follow_files(tracker, record->kind) < 0)
		return phd_error_set(error, -ENOMEM, "%m");

	r = tracker->binding.model ? phd_binding_take(&tracker->binding, record, &warning) : 0;
	if (r > 0 && sink->warning)
		sink->warning(sink->userdata, record->pid, warning.message);
	return r < 0 ? phd_error_set(error, r, "%s", warning.message) : 0;
}

int phd_tracker_feed(struct phd_tracker *tracker, const struct phd_record *record,
		     struct phd_error *error)
{
	int r = 0;

	switch (record->kind) {
	case PHD_RECORD_SAMPLE:
		r = take_sample(tracker, &record->sample, error);
		break;
	case PHD_RECORD_TICK:
		phd_tracker_take_tick(tracker, record->time_nsec);
		advance(tracker, record->time_nsec);
		break;
	case PHD_RECORD_BLOCKED:
		r = phd_tracker_choose_set(tracker, error);
		phd_tracker_take_blocked(tracker, record);
		advance(tracker, record->time_nsec);
		break;
	case PHD_RECORD_LOSS:
		tracker->lost = true;
		break;
	case PHD_RECORD_GAP:
	case PHD_RECORD_GAP_END:
		skip_gap(tracker, record->time_nsec);
		advance(tracker, record->time_nsec);
		tracker->history.in_gap = record->kind == PHD_RECORD_GAP;
		break;
	case PHD_RECORD_EXEC:
		phd_text_escape(tracker->name, sizeof(tracker->name), record->name);
		r = follow_code(tracker, record, error);
		break;
	case PHD_RECORD_MAPPING:
	case PHD_RECORD_SYMBOL:
		r = follow_code(tracker, record, error);
		break;
	case PHD_RECORD_END:
		skip_gap(tracker, record->time_nsec);
		phd_tracker_check_gap(tracker, record->time_nsec, 0);
		r = finish(&tracker->code, error) ?: finish(&tracker->rates, error);
		advance(tracker, record->time_nsec);
		break;
	case PHD_RECORD_THREAD:
		if (phd_thread_names_take(&tracker->history.threads, &record->thread) < 0)
			r = phd_error_set(error, -ENOMEM, "%m");
		break;
	case PHD_RECORD_WORK:
		r = phd_tracker_choose_set(tracker, error)
			    ?: phd_tracker_take_work(tracker, record->time_nsec, error);
		advance(tracker, record->time_nsec);
		phd_history_add_work(&tracker->history, record->cpu_nsec);
		break;
	case PHD_RECORD_STACK:
		r = take_stack(tracker, record, error);
		break;
	case PHD_RECORD_START:
		break;
	}
	if (r >= 0)
		tracker->failure =
			tracker->failure ?: phd_tracker_follow_set(tracker, record->kind);
	return r >= 0 && tracker->failure ? phd_error_set(error, tracker->failure, "%m") : r;
}

int phd_tracker_drop_model(struct phd_tracker *tracker, struct phd_error *error)
{
	phd_binding_release(&tracker->binding);
	tracker->binding = (struct phd_binding){ 0 };
	return phd_tracker_restart_detectors(tracker, NULL, error);
}

void phd_tracker_name_set(struct phd_tracker *tracker, uint64_t name)
{
	tracker->history.table.own_set = name;
	tracker->history.table.fixed_set =
		tracker->binding.model ? tracker->binding.model->checksum : 0;
}

void phd_tracker_configure(struct phd_tracker *tracker, const struct phd_settings *settings)
{
	tracker->settings = *settings;
	tracker->history.min_phase_nsec = settings->min_phase_nsec;
}

void phd_tracker_set_tally(struct phd_tracker *tracker, struct phd_visit_tally *tally)
{
	tracker->history.tally = tally;
}

uint64_t phd_tracker_steady_nsec(const struct phd_tracker *tracker)
{
	const struct phd_history *history = &tracker->history;
	uint64_t age_nsec = history->now_nsec - (history->waiting ? history->candidate.onset_nsec
								  : history->onset_nsec);

	if (!tracker->named || tracker->holding || phd_tracker_suspects_change(tracker))
		return 0;
	return age_nsec + (history->waiting ? 0 : history->phase->time_nsec) < LEARNT_NSEC
		       ? 0
		       : age_nsec;
}

const struct phd_settings *phd_tracker_settings(const struct phd_tracker *tracker)
{
	return &tracker->settings;
}

const struct phd_history *phd_tracker_history(const struct phd_tracker *tracker)
{
	return &tracker->history;
}

const struct phd_binding *phd_tracker_binding(const struct phd_tracker *tracker)
{
	return &tracker->binding;
}

const struct phd_code_map *phd_tracker_code_map(const struct phd_tracker *tracker)
{
	return &tracker->code_map;
}

void phd_tracker_program(const struct phd_tracker *tracker, unsigned int index,
			 struct phd_phase_program *ret)
{
	struct phd_shares programs = { 0 };

	if (tracker->settings.group)
		phd_history_programs(&tracker->history, index, &programs);
	snprintf(ret->name, sizeof(ret->name), "%.*s", PHD_NAME_MAX - 1,
		 programs.count ? programs.items[0].name : tracker->name);
	ret->other = programs.count && strcmp(ret->name, tracker->name) != 0;
}

const char *phd_tracker_name(const struct phd_tracker *tracker)
{
	return tracker->name;
}
