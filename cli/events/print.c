/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "cli/common/strings.h"
#include "cli/common/table.h"
#include "cli/common/timestamp.h"
#include "cli/events/memory-share.h"
#include "cli/events/shares.h"
#include "cli/events/shorten-name.h"
#include "proc/clock.h"

enum {
	NAME_WIDTH = 48,
	/* Most names fit, with their ids, so that what follows them lines up. */
	LABEL_WIDTH = 34,
	TIME_WIDTH = 9,
};

double seconds_of(uint64_t nsec)
{
	uint64_t usec = nsec / PHD_USEC;

	return (double)usec / 1e6;
}

struct printer printer_of_options(const struct options *options, FILE *stream, bool live)
{
	return (struct printer){ stream, options->values[OPTION_JSON] != NULL, live,
				 options->values[OPTION_VERBOSE] != NULL };
}

void printer_take_record(struct printer *printer, const struct phd_record *record)
{
	if (record->kind != PHD_RECORD_START)
		return;

	printer->one_target = !printer->has_start;
	if (!printer->has_start)
		printer->start_nsec = record->pid ? record->time_nsec : 0;
	printer->has_start = true;
}

static double since_start(const struct printer *printer, uint64_t time_nsec)
{
	return seconds_of(time_nsec) - seconds_of(printer->start_nsec);
}

/* With the date, unless that is today's. */
static int print_time_of_day(FILE *stream, uint64_t time_nsec)
{
	int64_t now_usec = (int64_t)(phd_clock_nsec(CLOCK_REALTIME) / PHD_USEC);
	int64_t age_usec = (int64_t)(phd_now_nsec() - time_nsec) / (int64_t)PHD_USEC;
	char now[TIMESTAMP_TEXT_MAX], then[TIMESTAMP_TEXT_MAX];
	size_t date = strcspn(timestamp_format(now_usec, now), " ") + 1;

	timestamp_format(now_usec - age_usec, then);
	return fprintf(stream, "%s  ", strncmp(now, then, date) == 0 ? then + date : then);
}

int print_time(const struct printer *printer, uint64_t time_nsec)
{
	if (printer->has_start)
		return fprintf(printer->stream, "%*.3f  ", TIME_WIDTH,
			       since_start(printer, time_nsec));
	return print_time_of_day(printer->stream, time_nsec);
}

/* "compact (phase 2)". Free it. */
static char *label_of(const struct event *event, size_t name_width)
{
	const char *known = event->phase_name ?: event->function;
	PHD_AUTO(free) char *name = known ? fit_name(known, name_width) : NULL;

	if (event->phase == PHD_PHASE_IDLE)
		return string_printf("idle");
	if (event->class == PHD_CLASS_BLOCKED)
		return string_printf("blocked (phase %u)", event->phase);
	return name ? string_printf("%s (phase %u)", name, event->phase)
		    : string_printf("phase %u", event->phase);
}

/* The label says it if the phase is idle or blocked. */
static void print_class(FILE *stream, enum phd_class class)
{
	if (class != PHD_CLASS_UNKNOWN && class != PHD_CLASS_IDLE && class != PHD_CLASS_BLOCKED)
		fprintf(stream, "; %s", phd_class_name(class));
}

static void print_forecast(FILE *stream, const struct phd_prediction *prediction)
{
	char text[DURATION_TEXT_MAX];

	fprintf(stream, "; expect %s, then ",
		format_duration(seconds_of(prediction->length_nsec), text));
	if (prediction->next == PHD_PHASE_IDLE)
		fputs("idle", stream);
	else
		fprintf(stream, "phase %u", prediction->next);
}

/* What follows the label */
static void print_details(const struct printer *printer, const struct event *event, FILE *stream)
{
	const struct phd_transition *transition = event->transition;
	PHD_AUTO(free) char *detectors = strings_join(transition->detectors);
	char text[DURATION_TEXT_MAX];

	fprintf(stream, "  after %s",
		format_duration(seconds_of(transition->last_length_nsec), text));
	if (printer->verbose)
		fprintf(stream, " in phase %u; by %s", transition->from, detectors);
	print_class(stream, transition->class);
	if (transition->wait)
		fprintf(stream, "; wait: %s", transition->wait);
	if (printer->verbose || transition->class == PHD_CLASS_MEMORY)
		print_memory_share(stream, &transition->rates);
	if (transition->trained ? transition->novel : transition->first)
		fputs(transition->trained ? "; novel" : "; new", stream);
	if (transition->prediction.known)
		print_forecast(stream, &transition->prediction);
	print_workers(stream, event->pid, transition);
}

/* What is left of a terminal's line, or SIZE_MAX if lines are to be whole */
static size_t room_after(const struct printer *printer, size_t used)
{
	struct winsize size;

	if (printer->verbose || ioctl(fileno(printer->stream), TIOCGWINSZ, &size) < 0 ||
	    !size.ws_col)
		return SIZE_MAX;
	return size.ws_col - MIN(size.ws_col, used);
}

/* Leaves out the last details that do not fit. The first stays, and the name makes room for it. */
static void print_transition(const struct printer *printer, const struct event *event, size_t room)
{
	PHD_AUTO(free) char *details = NULL;
	PHD_AUTO(free) char *label = NULL;
	size_t size, id_width = snprintf(NULL, 0, " (phase %u)", event->phase), width;
	FILE *stream = need(open_memstream(&details, &size));

	print_details(printer, event, stream);
	fclose(stream);

	width = room - MIN(room, strcspn(need(details), ";"));
	label = label_of(event, MIN(width - MIN(width, id_width), NAME_WIDTH));
	width = MAX(MIN(width, LABEL_WIDTH), strlen(label));
	while (width + strlen(details) > room && strchr(details, ';'))
		*strrchr(details, ';') = '\0';
	fprintf(printer->stream, "%-*s%s", (int)width, label, details);
}

static void print_extent(const struct printer *printer, const struct event *event)
{
	if (event->phase)
		fprintf(printer->stream, "phase %u", event->phase);
	else
		fputs("a short phase", printer->stream);
	fprintf(printer->stream, " ends: samples %" PRIu64 " to %" PRIu64 ", from %.3f",
		event->extent.first, event->extent.end - 1,
		since_start(printer, event->extent.start_nsec));
}

/* Returns their width. */
static size_t print_time_and_process(const struct printer *printer, const struct event *event)
{
	int width;

	if (event->kind != EVENT_MERGE)
		width = print_time(printer, event->time_nsec);
	else if (printer->has_start)
		width = fprintf(printer->stream, "%*s  ", TIME_WIDTH, "");
	else
		width = print_time(printer, phd_now_nsec());
	if (event->pid && !printer->one_target)
		width += fprintf(printer->stream, "%s[%u]  ", event->name, event->pid);
	return MAX(width, 0);
}

static void print_text(const struct printer *printer, const struct event *event)
{
	PHD_AUTO(free) char *label = label_of(event, NAME_WIDTH);
	FILE *stream = printer->stream;
	size_t used = 0;

	if (event->kind != EVENT_NOTE && event->kind != EVENT_DAEMON)
		used = print_time_and_process(printer, event);

	switch (event->kind) {
	case EVENT_TRANSITION:
		print_transition(printer, event, room_after(printer, used));
		break;
	case EVENT_MERGE:
		fprintf(stream, "phase %u is merged into phase %u", event->merge.gone,
			event->merge.kept);
		break;
	case EVENT_CLASS:
		fprintf(stream, "%s is now of class %s", label, phd_class_name(event->class));
		break;
	case EVENT_POINT:
		fprintf(stream, "%s ", event->point.series);
		if (isfinite(event->point.value))
			fprintf(stream, "%.6g", event->point.value);
		break;
	case EVENT_EXTENT:
		print_extent(printer, event);
		break;
	case EVENT_NOTE:
		fprintf(stream, "Note: %s.", event->note);
		break;
	case EVENT_TARGET:
		fprintf(stream, "%-*s  since then", LABEL_WIDTH, label);
		print_class(stream, event->class);
		fputs(event->target.paused ? "; paused" : "", stream);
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
	if (!printer->json && (printer->verbose || event->kind != EVENT_MERGE))
		print_text(printer, event);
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
