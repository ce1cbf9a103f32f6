/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <sys/param.h>

#include "phase/tracker-private.h"

#define ASSUMED_CONFIDENCE 0.5

enum {
	/* How long one detector's change may wait for the other to decide. */
	HOLD_SAMPLES = 200,
};

/* Long enough for a second activity to be confirmed, however many samples that takes. */
#define UNDECIDED_CODE_NSEC PHD_SEC

static bool follows(const struct phd_tracker *tracker)
{
	return tracker->rates.ops && tracker->rates.ops->follow;
}

static bool suspects_change(const struct phd_detector *detector)
{
	const struct phd_detector_ops *ops = detector->ops;

	return ops && ops->suspects_change && ops->suspects_change(detector->state);
}

bool phd_tracker_suspects_change(const struct phd_tracker *tracker)
{
	const struct phd_detector_ops *ops = tracker->rates.ops;

	return suspects_change(&tracker->code) ||
	       (ops && ops->needs_full_rate && ops->needs_full_rate(tracker->rates.state));
}

static bool is_undecided(const struct phd_detector *detector)
{
	const struct phd_detector_ops *ops = detector->ops;

	return ops && ops->is_undecided && ops->is_undecided(detector->state);
}

/* The rate detector's answer is costly, so it is asked only while the class is in question. */
void phd_tracker_classify(struct phd_tracker *tracker)
{
	phd_history_classify(&tracker->history,
			     tracker->history.review.disagreements &&
				     (tracker->holding || suspects_change(&tracker->rates)));
}

static void begin_visit(struct phd_tracker *tracker, const struct phd_visit *visit)
{
	tracker->holding = PHD_HOLDING_NOTHING;
	tracker->named = visit->behaviour.running;
	tracker->wait = visit->behaviour.wait;
	tracker->visit_first = visit->first;
	tracker->failure = tracker->failure ?: phd_history_begin_visit(&tracker->history, visit);
}

static void hold(struct phd_tracker *tracker, const struct phd_visit *visit, enum phd_holding what)
{
	if (!tracker->holding) {
		tracker->held_at = tracker->ring.end;
		tracker->held_nsec = tracker->history.now_nsec;
	}
	tracker->held = *visit;
	tracker->holding = what;
}

static void release(struct phd_tracker *tracker)
{
	tracker->held.first = MAX(tracker->held.first, tracker->ring.first);
	begin_visit(tracker, &tracker->held);
}

/* A change of code is certain, whatever comes next. A change of rates is part of what does. */
static void end_hold(struct phd_tracker *tracker)
{
	if (tracker->holding == PHD_HOLDING_CODE)
		release(tracker);
	tracker->holding = PHD_HOLDING_NOTHING;
}

static bool must_wait(const struct phd_tracker *tracker)
{
	bool recent = tracker->ring.end <= tracker->held_at + HOLD_SAMPLES;

	if (tracker->holding == PHD_HOLDING_CODE)
		return recent && is_undecided(&tracker->rates);
	return (recent && suspects_change(&tracker->code)) ||
	       (tracker->history.now_nsec <= tracker->held_nsec + UNDECIDED_CODE_NSEC &&
		is_undecided(&tracker->code));
}

static void release_if_decided(struct phd_tracker *tracker)
{
	if (!must_wait(tracker))
		release(tracker);
}

void phd_tracker_begin_visit(struct phd_tracker *tracker, const struct phd_visit *visit)
{
	end_hold(tracker);
	begin_visit(tracker, visit);
}

static struct phd_visit visit_of(const struct phd_tracker *tracker, const struct phd_change *change,
				 const struct phd_detector *detector)
{
	uint64_t first = MAX(change->onset, tracker->ring.first);
	const struct phd_sample *sample = phd_ring_at(&tracker->ring, first);

	return (struct phd_visit){
		.behaviour = { .running = true, .code = tracker->code_label },
		.onset_nsec = sample->time_nsec - MIN(sample->time_nsec, sample->span_nsec),
		.unobserved_nsec = sample->unobserved_nsec,
		.first = first,
		.end = change->end,
		.confidence = change->confidence,
		.detectors = { detector->name },
	};
}

/* The first phase of all has no code until its first sample. */
static struct phd_behaviour likeliest_behaviour(const struct phd_table *table)
{
	const struct phd_phase *last = phd_table_last_running(table);
	const struct phd_set_phase *usual = table->set ? phd_phase_set_main(table->set) : NULL;

	if (last)
		return last->behaviour;
	return usual ? usual->behaviour : (struct phd_behaviour){ .running = true };
}

/* A model's label is the phase's id, and so is a remembered phase's, which an announced phase
 * cannot take over. */
static bool takes_first_code(const struct phd_tracker *tracker)
{
	const struct phd_phase_set *set = tracker->history.table.set;

	return tracker->named && !tracker->code_label && !tracker->binding.model &&
	       !(set && phd_phase_set_find(set, &(struct phd_behaviour){ .running = true }));
}

void phd_tracker_assume_last_phase(struct phd_tracker *tracker)
{
	struct phd_visit visit = { .onset_nsec = tracker->history.now_nsec,
				   .unobserved_nsec = tracker->history.unobserved_nsec,
				   .first = tracker->ring.end };

	if (tracker->awake)
		visit = visit_of(tracker, &(struct phd_change){ .onset = tracker->since_idle },
				 &tracker->code);
	visit.behaviour = likeliest_behaviour(&tracker->history.table);
	visit.confidence = ASSUMED_CONFIDENCE;
	visit.detectors[0] = "idle";
	tracker->code_label = visit.behaviour.code;
	phd_tracker_begin_visit(tracker, &visit);
}

static void on_code_change(void *userdata, const struct phd_change *change)
{
	struct phd_tracker *tracker = userdata;
	bool first_code = change->label && takes_first_code(tracker);
	struct phd_visit visit;
	bool stepped = false;

	if (!tracker->awake)
		return;

	tracker->code_label = change->label;
	visit = visit_of(tracker, change, tracker->code.ops ? &tracker->code : &tracker->rates);
	if (follows(tracker)) {
		visit.behaviour.signature = tracker->rates.ops->follow(
			tracker->rates.state, visit.first, change->label, &stepped);
		if (tracker->named && (stepped || tracker->holding == PHD_HOLDING_RATES))
			visit.detectors[1] = tracker->rates.ops->name;
	}
	if (first_code)
		phd_history_merge(&tracker->history, 0, change->label, &visit.behaviour.signature);

	end_hold(tracker);
	if (tracker->named && is_undecided(&tracker->rates))
		hold(tracker, &visit, PHD_HOLDING_CODE);
	else
		begin_visit(tracker, &visit);
}

static void on_rate_change(void *userdata, const struct phd_change *change)
{
	struct phd_tracker *tracker = userdata;
	struct phd_visit visit;

	if (!tracker->named && !tracker->offline)
		return;

	if (tracker->holding == PHD_HOLDING_CODE) {
		tracker->held.behaviour.signature = change->label;
		tracker->held.detectors[1] = tracker->rates.name;
	} else {
		visit = visit_of(tracker, change, &tracker->rates);
		visit.behaviour.signature = change->label;
		hold(tracker, &visit, PHD_HOLDING_RATES);
	}
	release_if_decided(tracker);
}

static void on_merge(void *userdata, uint64_t gone, uint64_t kept)
{
	struct phd_tracker *tracker = userdata;
	bool running = tracker->named && tracker->code_label == gone;
	uint64_t signature = 0;

	if (running) {
		end_hold(tracker);
		tracker->code_label = kept;
		if (follows(tracker))
			signature = tracker->rates.ops->follow(
				tracker->rates.state,
				MAX(tracker->visit_first, tracker->ring.first), kept,
				&(bool){ false });
	}
	phd_history_merge(&tracker->history, gone, kept, running ? &signature : NULL);
}

static void on_point(void *userdata, const struct phd_point *point)
{
	const struct phd_history *history = &((struct phd_tracker *)userdata)->history;
	struct phd_event event = { .kind = PHD_EVENT_POINT, .pid = history->pid, .point = point };

	history->sink.take(history->sink.userdata, &event);
}

static void on_extent(void *userdata, const struct phd_extent *extent)
{
	const struct phd_history *history = &((struct phd_tracker *)userdata)->history;
	const struct phd_phase *phase = phd_table_find_code(&history->table, extent->label);
	struct phd_event event = { .kind = PHD_EVENT_EXTENT,
				   .pid = history->pid,
				   .extent = { extent, phase ? phase->id : 0 } };

	history->sink.take(history->sink.userdata, &event);
}

static int create_detector(struct phd_tracker *tracker, struct phd_detector *detector,
			   const struct phd_detector_ops *ops, struct phd_error *error)
{
	int r;

	if (!ops)
		return -ENODATA;

	detector->context = (struct phd_detector_context){
		.ring = &tracker->ring,
		.source = &tracker->source,
		.settings = &tracker->settings,
		.findings = { detector == &tracker->code ? on_code_change : on_rate_change,
			      on_merge, on_point, tracker, on_extent },
	};
	r = ops->create(&detector->context, &detector->state, error);
	if (r < 0)
		return r;

	detector->ops = ops;
	detector->name = ops->name;
	tracker->offline |= ops->offline;
	return 0;
}

/* A method runs if the source suits either of its detectors. */
int phd_tracker_create_detectors(struct phd_tracker *tracker, const struct phd_method_ops *method,
				 struct phd_error *error)
{
	int r = create_detector(tracker, &tracker->code, method->code, error);

	if (r < 0 && r != -ENODATA)
		return r;

	r = create_detector(tracker, &tracker->rates, method->rates, error);
	return r == -ENODATA && tracker->code.ops ? 0 : r;
}

static void destroy_detector(struct phd_detector *detector)
{
	if (detector->ops)
		detector->ops->destroy(detector->state);
	detector->ops = NULL;
}

void phd_tracker_destroy_detectors(struct phd_tracker *tracker)
{
	destroy_detector(&tracker->code);
	destroy_detector(&tracker->rates);
}

int phd_tracker_restart_detectors(struct phd_tracker *tracker, struct phd_phase_set *set,
				  struct phd_error *error)
{
	end_hold(tracker);
	if (!set || set != tracker->history.table.set) {
		phd_history_enter_set(&tracker->history, set);
		tracker->code_label = tracker->named ? PHD_CODE_OF_OTHER_SET : 0;
	}
	if (tracker->awake)
		tracker->since_idle = tracker->ring.end;
	tracker->awake = false;

	phd_tracker_destroy_detectors(tracker);
	return phd_tracker_create_detectors(tracker, phd_method_ops(tracker->settings.detector),
					    error);
}

void phd_tracker_resume(struct phd_tracker *tracker, uint64_t onset)
{
	if (tracker->code.ops)
		tracker->code.ops->resume(tracker->code.state, onset);
	else if (!tracker->offline)
		on_code_change(tracker, &(struct phd_change){ .onset = onset, .confidence = 1 });
}

int phd_tracker_observe(struct phd_tracker *tracker, uint64_t index, struct phd_error *error)
{
	int r = 0;

	if (tracker->code.ops)
		r = tracker->code.ops->observe(tracker->code.state, index, error);
	if (r >= 0 && tracker->rates.ops)
		r = tracker->rates.ops->observe(tracker->rates.state, index, error);

	if (tracker->holding)
		release_if_decided(tracker);
	return r;
}
