/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides the class of the present phase, and reviews it while the visit lasts. */
#include <sys/param.h>

#include "base/units.h"
#include "phase/history-private.h"

/* The class is reviewed over windows of at least this many samples and this long. One window is
 * noisy, so it changes only after several in a row. */
enum {
	CLASS_SAMPLES = 64,
	CLASS_ROWS = 2,
	CLASS_WINDOWS = 3,
	/* By then the rate detector has looked at the change at its coarsest scale. */
	CLASS_WINDOWS_CHANGING = 20,
};
#define CLASS_NSEC (100 * PHD_MSEC)

void phd_history_classify_phase(const struct phd_history *history, struct phd_phase *phase,
				const struct phd_totals *totals, uint64_t time_nsec)
{
	phase->class = phd_class_of(totals, &history->basis, phase->class);
	phase->class_samples = (uint64_t)totals->samples;
	phase->class_nsec = time_nsec;
}

void phd_history_report_class(const struct phd_history *history, enum phd_class before)
{
	const struct phd_phase *phase = history->phase;

	if (phase->class != before)
		phd_history_emit(history,
				 (struct phd_event){
					 .kind = PHD_EVENT_CLASS,
					 .class = { history->now_nsec, phase->id, phase->class } });
}

/* A class that rests on a few samples, often those of a start-up, is decided again each time that
 * the phase has doubled in length. */
static void revise_early_class(struct phd_history *history)
{
	struct phd_phase *phase = history->phase;
	uint64_t time_nsec = phase->time_nsec + phd_history_present_length(history);
	enum phd_class before = phase->class;
	struct phd_totals totals;

	if (phase->class_samples >= (uint64_t)CLASS_WINDOWS * CLASS_SAMPLES ||
	    time_nsec < 2 * phase->class_nsec)
		return;

	totals = phase->totals;
	phd_history_add_samples(history, history->accounted, history->ring->end, &totals);
	phd_history_classify_phase(history, phase, &totals, time_nsec);
	phd_history_report_class(history, before);
}

static void review_class(struct phd_history *history, bool changing)
{
	const struct phd_ring *ring = history->ring;
	uint64_t least = history->basis.source->addresses ? CLASS_SAMPLES : CLASS_ROWS;
	struct phd_phase *phase = history->phase;
	enum phd_class class, before = phase->class;
	struct phd_totals totals;

	if (ring->end < history->review.end + least ||
	    history->now_nsec < history->review.end_nsec + CLASS_NSEC)
		return;

	totals = (struct phd_totals){ 0 };
	phd_history_add_samples(history, MAX(history->review.end, ring->first), ring->end, &totals);
	history->review.end = ring->end;
	history->review.end_nsec = history->now_nsec;

	/* A counter that was multiplexed out would look like a change. */
	if (history->review.measured & ~phd_totals_measured(&totals))
		return;
	history->review.measured = phd_totals_measured(&totals);

	class = phd_class_of(&totals, &history->basis, phase->class);
	history->review.disagreements =
		class == phase->class ? 0 : history->review.disagreements + 1;
	if (history->review.disagreements < (changing ? CLASS_WINDOWS_CHANGING : CLASS_WINDOWS))
		return;

	history->review.disagreements = 0;
	phase->class = class;
	phase->class_samples = UINT64_MAX;
	phd_history_report_class(history, before);
}

void phd_history_classify(struct phd_history *history, bool changing)
{
	if (history->waiting || !history->phase->behaviour.running)
		return;
	if (history->basis.source->addresses)
		revise_early_class(history);
	review_class(history, changing);
}
