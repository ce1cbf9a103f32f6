/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/event.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

struct event event_of_transition(uint32_t pid, const char *name,
				 const struct phd_transition *transition)
{
	return (struct event){ EVENT_TRANSITION,
			       pid,
			       name,
			       transition->onset_nsec,
			       transition->to,
			       transition->class,
			       .transition = transition };
}

struct event event_of_tracker(const struct phd_event *found, const char *name)
{
	switch (found->kind) {
	case PHD_EVENT_MERGE:
		return (struct event){ EVENT_MERGE, found->pid, name,
				       .merge = { found->merge.gone, found->merge.kept } };
	case PHD_EVENT_CLASS:
		return (struct event){ EVENT_CLASS,
				       found->pid,
				       name,
				       found->class.time_nsec,
				       found->class.phase,
				       found->class.class };
	case PHD_EVENT_POINT:
		return (struct event){ EVENT_POINT, found->pid, name, found->point->time_nsec,
				       .point = { found->point->series, found->point->value } };
	case PHD_EVENT_EXTENT:
		return (struct event){ EVENT_EXTENT,
				       found->pid,
				       name,
				       found->extent.bounds->end_nsec,
				       found->extent.phase,
				       .extent = *found->extent.bounds };
	case PHD_EVENT_TRANSITION:
		break;
	}
	return event_of_transition(found->pid, name, found->transition);
}

const char *event_kind_name(enum event_kind kind)
{
	static const char *const names[] = {
		[EVENT_TRANSITION] = "transition", [EVENT_MERGE] = "merge",
		[EVENT_CLASS] = "class",	   [EVENT_POINT] = "point",
		[EVENT_EXTENT] = "extent",	   [EVENT_NOTE] = "note",
		[EVENT_TARGET] = "target",	   [EVENT_PAUSED] = "paused",
		[EVENT_RESUMED] = "resumed",	   [EVENT_END] = "end",
		[EVENT_DAEMON] = "daemon",
	};

	return names[kind];
}

static void set_transition(struct json_object *object, const struct phd_transition *transition)
{
	json_set_number(object, "sequence", transition->sequence);
	json_set_time(object, "onset", transition->onset_nsec);
	json_set_time(object, "detected", transition->detected_nsec);
	json_set_number(object, "from", transition->from);
	json_set_number(object, "to", transition->to);
	json_set_text(object, "class", phd_class_name(transition->class));
	json_set_fields(object, phd_transition_details(transition));
}

static void set_extent(struct json_object *object, const struct event *event)
{
	if (event->phase)
		json_set_number(object, "phase", event->phase);
	json_set_time(object, "start", event->extent.start_nsec);
	json_set_time(object, "end", event->extent.end_nsec);
	json_set_number(object, "first_sample", event->extent.first);
	json_set_number(object, "last_sample", event->extent.end - 1);
}

static void set_phase(struct json_object *object, const char *time_key, const struct event *event)
{
	json_set_time(object, time_key, event->time_nsec);
	json_set_number(object, "phase", event->phase);
	json_set_text(object, "class", phd_class_name(event->class));
}

struct json_object *event_json(const struct event *event)
{
	struct json_object *object = json_event(event_kind_name(event->kind), event->pid);

	switch (event->kind) {
	case EVENT_TRANSITION:
		set_transition(object, event->transition);
		json_merge(object, event->unknown_details);
		break;
	case EVENT_MERGE:
		json_set_number(object, "gone", event->merge.gone);
		json_set_number(object, "kept", event->merge.kept);
		break;
	case EVENT_CLASS:
		set_phase(object, "time", event);
		break;
	case EVENT_POINT:
		json_set_text(object, "series", event->point.series);
		json_set_time(object, "time", event->time_nsec);
		json_set_real(object, "value", event->point.value);
		break;
	case EVENT_EXTENT:
		set_extent(object, event);
		break;
	case EVENT_NOTE:
		json_set_text(object, "text", event->note);
		break;
	case EVENT_TARGET:
		json_set_text(object, "name", event->name);
		json_set_number(object, "sequence", event->target.sequence);
		set_phase(object, "onset", event);
		json_set_flag(object, "paused", event->target.paused);
		break;
	case EVENT_PAUSED:
	case EVENT_RESUMED:
		json_set_time(object, "time", event->time_nsec);
		break;
	case EVENT_END:
		json_set_time(object, "time", event->time_nsec);
		json_set_text(object, "reason", event->reason);
		break;
	case EVENT_DAEMON:
		json_object_object_del(object, "pid");
		json_set_text(object, "state", event->daemon_started ? "started" : "stopped");
		break;
	}
	if (event->function)
		json_set_text(object, "function", event->function);
	return object;
}

char *format_rate(const char *name, double value, char text[DURATION_TEXT_MAX])
{
	if (isnan(value))
		snprintf(text, DURATION_TEXT_MAX, "-");
	else if (strcmp(name, "data_bytes") == 0)
		format_bytes(value, text);
	else
		format_quantity(value, text);
	return text;
}

double rates_find(const struct phd_rates *rates, const char *name)
{
	for (unsigned int i = 0; i < rates->count; i++)
		if (strcmp(rates->items[i].name, name) == 0)
			return rates->items[i].value;
	return NAN;
}

void rates_add_missing(struct phd_rates *rates, const struct phd_rates *more)
{
	struct phd_rate *items = rates->items;
	unsigned int next = 0;

	for (const struct phd_rate *rate = more->items; rate < more->items + more->count; rate++) {
		unsigned int at = 0;

		while (at < rates->count && strcmp(items[at].name, rate->name) != 0)
			at++;
		if (at < rates->count) {
			next = at + 1;
		} else if (rates->count < PHD_LENGTH(rates->items)) {
			memmove(&items[next + 1], &items[next],
				(rates->count++ - next) * sizeof(*items));
			items[next++] = *rate;
		}
	}
}
