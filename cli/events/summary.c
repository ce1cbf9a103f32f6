/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/list.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "cli/common/table.h"
#include "cli/common/timestamp.h"
#include "cli/events/memory-share.h"
#include "cli/events/shares.h"
#include "cli/events/shorten-name.h"

#define QUANTITY_WIDTH strlen("0.0001")
#define TOTALS_WIDTH strlen("PHASE  unknown  100.0%  VISITS  MEAN LENGTH")
#define LAST_SEEN_WIDTH strlen(TABLE_SEPARATOR "Jan 02 03:12")

enum {
	/* Where no terminal sets a width */
	NAMES_WIDTH = 100,
	NAME_WIDTH_MAX = 36,
	NAME_WIDTH_MIN = 8,
	/* So that a short summary fits on a screen */
	BRIEF_PHASES_MAX = 8,
};

/* What the tables are made of */
struct listing {
	FILE *stream;
	const struct phd_phase_summary *phases; /* the largest first */
	size_t count;
	const struct phase_names *names;
	struct phd_rates rates;
	size_t name_width;  /* 0 if no phase has a name, or there is no room for one */
	bool last_seen_due; /* the phases have such times, and no table has shown them yet */
};

/* The rates that any of the phases has. Only their names matter. */
static struct phd_rates all_rates(const struct phd_phase_summary *phases, size_t count)
{
	struct phd_rates all = { 0 };

	for (const struct phd_phase_summary *phase = phases; phase < phases + count; phase++)
		rates_add_missing(&all, &phase->rates);
	return all;
}

/* Of the columns that a table starts with */
static size_t leading_width(const struct listing *listing, bool totals)
{
	if (!totals)
		return strlen("PHASE");
	return TOTALS_WIDTH +
	       (listing->name_width ? strlen(TABLE_SEPARATOR) + listing->name_width : 0);
}

/* Where the rates from `first` on stop fitting in `width`. Without the totals, at least one fits.
 */
static unsigned int end_of_fitting(const struct listing *listing, unsigned int first, bool totals,
				   size_t width)
{
	size_t used = leading_width(listing, totals);
	unsigned int end = first;

	for (; end < listing->rates.count; end++) {
		used += strlen(TABLE_SEPARATOR) +
			MAX(strlen(listing->rates.items[end].name), QUANTITY_WIDTH);
		if (used > width && (totals || end > first))
			break;
	}
	return end;
}

static const char *name_of(const struct listing *listing, const struct phd_phase_summary *phase)
{
	const struct functions *functions = names_of_phase(listing->names, phase->id);

	return functions ? functions->name : "";
}

static size_t fit_name_column(const struct listing *listing, size_t width)
{
	size_t room = width - MIN(width, TOTALS_WIDTH + strlen(TABLE_SEPARATOR)), longest = 0;

	for (size_t i = 0; i < listing->count; i++)
		longest = MAX(longest, strlen(name_of(listing, &listing->phases[i])));
	if (!longest || room < NAME_WIDTH_MIN)
		return 0;
	return MIN(MAX(longest, strlen("NAME")), MIN(room, NAME_WIDTH_MAX));
}

static void add_total_columns(struct libscols_table *table, const struct listing *listing)
{
	if (listing->name_width)
		table_add_column(table, "NAME", 0);
	table_add_column(table, "CLASS", 0);
	table_add_column(table, "SHARE", SCOLS_FL_RIGHT);
	table_add_column(table, "VISITS", SCOLS_FL_RIGHT);
	table_add_column(table, "MEAN LENGTH", SCOLS_FL_RIGHT);
}

static void add_totals(struct libscols_table *table, const struct listing *listing,
		       const struct phd_phase_summary *phase)
{
	const char *name = name_of(listing, phase);
	char text[DURATION_TEXT_MAX];

	if (listing->name_width)
		table_take_cell(table, fit_name(*name ? name : "-", listing->name_width));
	table_add_cell(table, "%s", phd_class_name(phase->class));
	table_add_cell(table, "%.1f%%", 100 * phase->share);
	table_add_cell(table, "%" PRIu64, phase->visits);
	table_add_cell(table, "%s",
		       format_duration(seconds_of(phase->time_nsec / phase->visits), text));
}

/* Prints one table, with the rates from `first` on that fit. Returns the first that did not. */
static unsigned int print_rates(struct listing *listing, unsigned int first, bool totals)
{
	struct libscols_table *table = table_new(listing->stream);
	const struct phd_rate *rates = listing->rates.items;
	char text[DURATION_TEXT_MAX], time[TIMESTAMP_TEXT_MAX];
	size_t width = table_width(table);
	unsigned int end;
	bool last_seen;

	listing->name_width = fit_name_column(listing, width);
	last_seen = listing->last_seen_due &&
		    (!totals || leading_width(listing, totals) + LAST_SEEN_WIDTH <= width);
	listing->last_seen_due &= !last_seen;
	end = end_of_fitting(listing, first, totals,
			     width - MIN(width, last_seen ? LAST_SEEN_WIDTH : 0));
	table_add_column(table, "PHASE", SCOLS_FL_RIGHT);
	if (totals)
		add_total_columns(table, listing);
	if (last_seen)
		table_add_column(table, "LAST SEEN", SCOLS_FL_RIGHT);
	for (unsigned int i = first; i < end; i++)
		table_add_column(table, rates[i].name, SCOLS_FL_RIGHT);

	for (size_t row = 0; row < listing->count; row++) {
		const struct phd_phase_summary *phase = &listing->phases[row];

		table_add_cell(table, "%u", phase->id);
		if (totals)
			add_totals(table, listing, phase);
		if (last_seen)
			table_add_cell(
				table, "%s",
				timestamp_format_briefly(phase->last_seen_nsec / 1000, time));
		for (unsigned int i = first; i < end; i++)
			table_add_cell(table, "%s",
				       format_rate(rates[i].name,
						   rates_find(&phase->rates, rates[i].name), text));
	}
	table_finish(table);
	return end;
}

static char *programs_of(const struct phd_phase_summary *phase, const struct phase_names *names,
			 size_t width)
{
	return fit_programs(&phase->programs, width);
}

static char *functions_of(const struct phd_phase_summary *phase, const struct phase_names *names,
			  size_t width)
{
	return fit_functions(names_of_phase(names, phase->id), width);
}

static char *waits_of(const struct phd_phase_summary *phase, const struct phase_names *names,
		      size_t width)
{
	return fit_functions(names_of_waits(names, phase), width);
}

static void print_names(const struct listing *listing, const char *heading,
			__typeof__(functions_of) *text_of)
{
	struct libscols_table *table = table_new(listing->stream);
	size_t width = table_width(table) == SIZE_MAX ? NAMES_WIDTH : table_width(table);

	width -= MIN(width, strlen("PHASE" TABLE_SEPARATOR) + 1);
	table_add_column(table, "PHASE", SCOLS_FL_RIGHT);
	table_add_column(table, heading, 0);
	for (size_t i = 0; i < listing->count; i++) {
		PHD_AUTO(free) char *text = text_of(&listing->phases[i], listing->names, width);

		if (*text) {
			table_add_cell(table, "%u", listing->phases[i].id);
			table_add_cell(table, "%s", text);
		}
	}
	if (scols_table_get_nlines(table))
		fputc('\n', listing->stream);
	table_finish(table);
}

static int by_time(const void *left, const void *right)
{
	const struct phd_phase_summary *a = left, *b = right;

	return PHD_COMPARE(b->time_nsec, a->time_nsec) ?: PHD_COMPARE(a->id, b->id);
}

struct phd_phase_summary *phases_largest_first(const struct phd_phase_summary *phases, size_t count)
{
	struct phd_phase_summary *sorted = need(calloc(count + 1, sizeof(*sorted)));

	for (size_t i = 0; i < count; i++)
		sorted[i] = phases[i];
	qsort(sorted, count, sizeof(*sorted), by_time);
	return sorted;
}

static void print_omitted(FILE *stream, const struct phd_phase_summary *phases, size_t count)
{
	double share = 0;

	for (size_t i = 0; i < count; i++)
		share += phases[i].share;
	if (count)
		fprintf(stream,
			"%zu smaller phases had %.1f%% of the time; --verbose lists them.\n", count,
			100 * share);
}

void print_phases(FILE *stream, const struct phd_phase_summary *phases, size_t count,
		  const struct phase_names *names, bool brief)
{
	PHD_AUTO(free) struct phd_phase_summary *sorted = phases_largest_first(phases, count);
	size_t shown = brief && count > BRIEF_PHASES_MAX + 1 ? BRIEF_PHASES_MAX : count;
	struct listing listing = { stream, sorted, shown, names, all_rates(sorted, shown) };
	unsigned int printed;

	listing.last_seen_due = count && phases->last_seen_nsec;
	printed = print_rates(&listing, 0, true);
	print_omitted(stream, sorted + shown, count - shown);
	while (!brief && (printed < listing.rates.count || listing.last_seen_due)) {
		fputc('\n', stream);
		printed = print_rates(&listing, printed, false);
	}
	print_memory_sources(stream, sorted, shown);
	if (!brief && phases_have_programs(phases, count))
		print_names(&listing, "PROGRAMS", programs_of);
	print_names(&listing, "FUNCTIONS", functions_of);
	print_names(&listing, "WAITING FOR MEMORY", waits_of);
	if (names && names->missing)
		fprintf(stream, "%s\n", names->missing);
}

struct json_object *functions_json(const struct functions *functions)
{
	struct json_object *array = json_new_array();

	for (unsigned int i = 0; i < functions->count; i++) {
		const struct function *function = &functions->items[i];
		struct json_object *object = json_new_object();

		json_set_text(object, "name", function->name);
		if (*function->file)
			json_set_text(object, "file", function->file);
		if (function->has_offset)
			json_set_number(object, "offset", function->offset);
		json_set_real(object, "share", function->share);
		json_append(array, object);
	}
	return array;
}

struct json_object *phases_json(const struct phd_phase_summary *phases, size_t count,
				const struct phase_names *names)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < count; i++) {
		const struct functions *functions = names_of_phase(names, phases[i].id);
		const struct functions *waits = names_of_waits(names, &phases[i]);
		struct json_object *object = json_new_object();

		json_set_fields(object, phd_phase_fields(&phases[i]));
		if (functions) {
			json_set_text(object, "name", functions->name);
			json_set(object, "functions", functions_json(functions));
		}
		if (waits)
			json_set(object, "memory_functions", functions_json(waits));
		json_append(array, object);
	}
	return array;
}

struct summary *summary_of_tracker(const struct phd_tracker *tracker)
{
	const struct phd_history *history = phd_tracker_history(tracker);
	struct summary *summary =
		need(malloc(sizeof(*summary) + history->table.count * sizeof(*summary->phases)));

	*summary = (struct summary){ .pid = history->pid,
				     .samples = history->ring->end,
				     .transitions = history->sequence,
				     .duration_nsec = history->now_nsec - history->start_nsec,
				     .unobserved_nsec = history->unobserved_nsec,
				     .forecast = history->forecast.score,
				     .count = history->table.count };
	for (unsigned int i = 0; i < history->table.count; i++)
		phd_history_summarise(history, i, 0, &summary->phases[i]);
	return summary;
}

static struct json_object *summary_json(const struct summary *summary, const char *name,
					const struct phase_names *names)
{
	struct json_object *object = json_event("summary", summary->pid);
	struct json_object *forecast = json_new_object();

	json_set_text(object, "name", name);
	json_set_number(object, "samples", summary->samples);
	json_set_time(object, "duration", summary->duration_nsec);
	if (summary->unobserved_nsec)
		json_set_time(object, "unobserved", summary->unobserved_nsec);
	json_set_number(object, "transitions", summary->transitions);
	json_set(object, "phases", phases_json(summary->phases, summary->count, names));
	if (names && names->missing)
		json_set_text(object, "missing_names", names->missing);
	json_set_fields(forecast, phd_forecast_fields(&summary->forecast));
	json_set(object, "forecast", forecast);
	return object;
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100 * ((double)part / (double)whole);
}

static void print_text(const struct printer *printer, const struct summary *summary,
		       const char *name, const struct phase_names *names)
{
	const struct phd_forecast_score *score = &summary->forecast;
	FILE *stream = printer->stream;
	char text[DURATION_TEXT_MAX];

	fputc('\n', stream);
	if (summary->pid)
		fprintf(stream, "%s[%u]: ", name, summary->pid);
	fprintf(stream, "%" PRIu64 " samples in %s, %" PRIu64 " transition%s\n", summary->samples,
		format_duration(seconds_of(summary->duration_nsec), text), summary->transitions,
		summary->transitions > 1 ? "s" : "");
	if (summary->unobserved_nsec)
		fprintf(stream, "%s were not observed, and count for no phase.\n",
			format_duration(seconds_of(summary->unobserved_nsec), text));
	print_phases(stream, summary->phases, summary->count, names, !printer->verbose);
	if (printer->verbose && score->length_nsec)
		fprintf(stream,
			"Of %" PRIu64 " forecasts, %.0f%% named the next phase (same as last time: "
			"%.0f%%); lengths were off by %.0f%% (%.0f%%).\n",
			score->predictions, percent(score->forecast.next_hits, score->predictions),
			percent(score->same_as_last.next_hits, score->predictions),
			percent(score->forecast.length_error_nsec, score->length_nsec),
			percent(score->same_as_last.length_error_nsec, score->length_nsec));
}

void print_summary(const struct printer *printer, const struct summary *summary, const char *name,
		   const struct phase_names *names)
{
	/* A shell script starts many processes that end before they have a phase. */
	if (!printer->json && summary->transitions)
		print_text(printer, summary, name, names);
	print_finish(printer, printer->json ? summary_json(summary, name, names) : NULL);
}
