/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/print.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "cli/common/strings.h"
#include "cli/common/table.h"
#include "cli/events/memory-share.h"
#include "cli/events/shares.h"
#include "cli/events/shorten-name.h"

enum {
	FUNCTION_WIDTH = 40
};

double seconds_of(uint64_t nsec)
{
	uint64_t usec = nsec / PHD_USEC;

	return (double)usec / 1e6;
}

static void print_transition(FILE *stream, const struct event *event)
{
	const struct phd_transition *transition = event->transition;
	const struct phd_prediction *prediction = &transition->prediction;
	PHD_AUTO(free) char *detectors = strings_join(transition->detectors);
	PHD_AUTO(free) char *function = fit_name(event->function ?: "", FUNCTION_WIDTH);
	char text[DURATION_TEXT_MAX];

	fprintf(stream, "phase %2u -> %-2u  %-7s  after %-7s  by %s", transition->from,
		transition->to, phd_class_name(transition->class),
		format_duration(seconds_of(transition->last_length_nsec), text), detectors);
	if (transition->wait)
		fprintf(stream, "; wait: %s", transition->wait);
	if (*function)
		fprintf(stream, "; in %s", function);
	print_memory_share(stream, &transition->rates);
	if (transition->trained ? transition->novel : transition->first)
		fputs(transition->trained ? "; novel" : "; new", stream);
	if (prediction->known)
		fprintf(stream, "; expect %s, then phase %u",
			format_duration(seconds_of(prediction->length_nsec), text),
			prediction->next);
	print_workers(stream, event->pid, transition);
}

static void print_extent(FILE *stream, const struct event *event)
{
	if (event->phase)
		fprintf(stream, "phase %2u", event->phase);
	else
		fputs("phase  -", stream);
	fprintf(stream, " ends: samples %" PRIu64 " to %" PRIu64 ", from %.3f", event->extent.first,
		event->extent.end - 1, seconds_of(event->extent.start_nsec));
}

static void print_time_and_process(FILE *stream, const struct event *event)
{
	if (event->kind == EVENT_MERGE)
		fprintf(stream, "%12s  ", "");
	else
		fprintf(stream, "%12.3f  ", seconds_of(event->time_nsec));
	if (event->pid)
		fprintf(stream, "%s[%u]  ", event->name, event->pid);
}

static void print_text(FILE *stream, const struct event *event)
{
	if (event->kind != EVENT_NOTE && event->kind != EVENT_DAEMON)
		print_time_and_process(stream, event);

	switch (event->kind) {
	case EVENT_TRANSITION:
		print_transition(stream, event);
		break;
	case EVENT_MERGE:
		fprintf(stream, "phase %2u is merged into phase %u", event->merge.gone,
			event->merge.kept);
		break;
	case EVENT_CLASS:
		fprintf(stream, "phase %2u is now %s", event->phase, phd_class_name(event->class));
		break;
	case EVENT_POINT:
		fprintf(stream, "%s ", event->point.series);
		if (isfinite(event->point.value))
			fprintf(stream, "%.6g", event->point.value);
		break;
	case EVENT_EXTENT:
		print_extent(stream, event);
		break;
	case EVENT_NOTE:
		fprintf(stream, "Note: %s.", event->note);
		break;
	case EVENT_TARGET:
		fprintf(stream, "is in phase %u, %s%s", event->phase, phd_class_name(event->class),
			event->target.paused ? "; paused" : "");
		break;
	case EVENT_PAUSED:
	case EVENT_RESUMED:
		fputs(event_kind_name(event->kind), stream);
		break;
	case EVENT_END:
		fprintf(stream, "ended: %s", event->reason);
		break;
	case EVENT_DAEMON:
		fprintf(stream, "phased has %s.", event->daemon_started ? "started" : "stopped");
		break;
	}
	fputc('\n', stream);
}

void print_event(const struct printer *printer, const struct event *event)
{
	if (!printer->json)
		print_text(printer->stream, event);
	print_finish(printer, printer->json ? event_json(event) : NULL);
}

void print_attached(FILE *stream, uint32_t pid, const char *name, const char *const *events,
		    const char *const *notes)
{
	PHD_AUTO(free) char *counted = strings_join(events);

	fprintf(stream, "Attached to %s[%u], counting %s.\n", name, pid, counted);
	for (; notes && *notes; notes++)
		fprintf(stream, "Note: %s.\n", *notes);
}

void print_finish(const struct printer *printer, struct json_object *object)
{
	if (object)
		json_print(object, printer->stream);
	json_object_put(object);
	if (printer->live)
		fflush(printer->stream);
}
