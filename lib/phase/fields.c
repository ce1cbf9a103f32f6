/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/fields.h"

#include "base/units.h"

#define ADD(fields, name_, type_, member, value) \
	add(&(fields),                           \
	    (struct phd_field){ .name = (name_), .type = PHD_FIELD_##type_, .member = (value) })

static void add(struct phd_fields *fields, struct phd_field field)
{
	assert(fields->count < PHD_LENGTH(fields->items));
	fields->items[fields->count++] = field;
}

struct phd_fields phd_transition_details(const struct phd_transition *transition)
{
	const struct phd_prediction *prediction = &transition->prediction;
	struct phd_fields fields = { 0 };

	ADD(fields, "confidence", REAL, real, transition->confidence);
	ADD(fields, "detectors", NAMES, names, transition->detectors);
	if (transition->wait)
		ADD(fields, "wait", TEXT, text, transition->wait);
	ADD(fields, "first", FLAG, number, transition->first);
	if (transition->trained)
		ADD(fields, "novel", FLAG, number, transition->novel);
	if (*transition->phase_set)
		ADD(fields, "phase_set", TEXT, text, transition->phase_set);
	ADD(fields, "last_length_usec", NUMBER, number, transition->last_length_nsec / PHD_USEC);
	if (prediction->known) {
		ADD(fields, "expected_length_usec", NUMBER, number,
		    prediction->length_nsec / PHD_USEC);
		ADD(fields, "next", ID, number, prediction->next);
	}
	ADD(fields, "rates", RATES, rates, &transition->rates);
	ADD(fields, "cpus", CPUS, cpus, &transition->cpus);
	if (transition->processes.count)
		ADD(fields, "processes", SHARES, shares, &transition->processes);
	if (transition->threads.count)
		ADD(fields, "threads", SHARES, shares, &transition->threads);
	return fields;
}

struct phd_fields phd_phase_fields(const struct phd_phase_summary *phase)
{
	struct phd_fields fields = { 0 };

	ADD(fields, "phase", ID, number, phase->id);
	ADD(fields, "class", TEXT, text, phd_class_name(phase->class));
	ADD(fields, "share", REAL, real, phase->share);
	ADD(fields, "visits", NUMBER, number, phase->visits);
	ADD(fields, "time_usec", NUMBER, number, phase->time_nsec / PHD_USEC);
	ADD(fields, "mean_length_usec", NUMBER, number,
	    phase->time_nsec / phase->visits / PHD_USEC);
	if (phase->last_seen_nsec)
		ADD(fields, "last_seen_usec", NUMBER, number, phase->last_seen_nsec / PHD_USEC);
	ADD(fields, "rates", RATES, rates, &phase->rates);
	if (*phase->memory_source)
		ADD(fields, "memory_source", TEXT, text, phase->memory_source);
	if (phase->programs.count)
		ADD(fields, "programs", SHARES, shares, &phase->programs);
	return fields;
}

struct phd_fields phd_share_fields(const struct phd_share *share)
{
	struct phd_fields fields = { 0 };

	if (share->tid)
		ADD(fields, "tid", ID, number, share->tid);
	if (share->pid)
		ADD(fields, "pid", ID, number, share->pid);
	if (*share->name)
		ADD(fields, "name", TEXT, text, share->name);
	ADD(fields, "share", REAL, real, share->share);
	return fields;
}

static double share(uint64_t part, uint64_t whole)
{
	return (double)part / (double)whole;
}

struct phd_fields phd_forecast_fields(const struct phd_forecast_score *score)
{
	struct phd_fields fields = { 0 };

	ADD(fields, "predictions", NUMBER, number, score->predictions);
	if (!score->length_nsec)
		return fields;

	ADD(fields, "next_accuracy", REAL, real,
	    share(score->forecast.next_hits, score->predictions));
	ADD(fields, "length_error", REAL, real,
	    share(score->forecast.length_error_nsec, score->length_nsec));
	ADD(fields, "same_as_last_next_accuracy", REAL, real,
	    share(score->same_as_last.next_hits, score->predictions));
	ADD(fields, "same_as_last_length_error", REAL, real,
	    share(score->same_as_last.length_error_nsec, score->length_nsec));
	return fields;
}
