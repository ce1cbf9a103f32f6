/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A week can have a great many visits, so each line is printed as it comes, in fixed columns. */
#include "cli/phasectl/history/print.h"

#include <inttypes.h>

#include "cli/common/table.h"
#include "cli/common/timestamp.h"
#include "cli/events/shares.h"
#include "cli/events/shorten-name.h"
#include "cli/events/summary.h"

#define VISIT_COLUMNS "%-23s  %8s  %-22s  %5s  "
#define SUM_COLUMNS "%-15s  %-8.8s  %5s  %-7s  %6s  %8s  %6s  %-19.19s"

enum {
	FUNCTIONS_WIDTH = 72
};

static const char *format_length(uint64_t usec, char text[DURATION_TEXT_MAX])
{
	return format_duration((double)usec / 1e6, text);
}

static void set_functions(struct json_object *object, const struct functions *functions)
{
	json_set(object, "functions", functions ? functions_json(functions) : json_new_array());
}

static void print_visit_json(const struct past_visit *visit, const struct functions *functions)
{
	PHD_AUTO(json_object_put)
	struct json_object *object = json_event("visit", visit->target->pid);
	const struct phd_fields fields = { 2,
					   { { "rates", PHD_FIELD_RATES, .rates = &visit->rates },
					     { "processes", PHD_FIELD_SHARES,
					       .shares = &visit->processes } } };

	json_set_text(object, "name", visit->target->name);
	if (*visit->target->rule)
		json_set_text(object, "rule", visit->target->rule);
	json_set(object, "start_usec", need(json_object_new_int64(visit->start_usec)));
	json_set(object, "end_usec", need(json_object_new_int64(visit->end_usec)));
	json_set_time(object, "length", visit->length_usec * 1000);
	json_set_number(object, "visits", visit->visits);
	json_set_text(object, "phase_set", visit->phase_set);
	json_set_number(object, "phase", visit->phase);
	json_set_text(object, "class", phd_class_name(visit->class));
	if (*visit->wait)
		json_set_text(object, "wait", visit->wait);
	json_set_flag(object, "first", visit->first);
	json_set_flag(object, "ongoing", visit->ongoing);
	json_set_fields(object, fields);
	set_functions(object, functions);
	json_print(object, stdout);
}

void print_visit_heading(void)
{
	printf(VISIT_COLUMNS "%-7s  %s\n", "START", "LENGTH", "TARGET", "PHASE", "CLASS",
	       "FUNCTIONS");
}

static void print_class_and_functions(enum phd_class class, const struct functions *functions)
{
	PHD_AUTO(free) char *names = fit_functions(functions, FUNCTIONS_WIDTH);

	printf(*names ? "%-7s  %s" : "%s%s", phd_class_name(class), names);
}

void print_visit(const struct past_visit *visit, const struct functions *functions, bool json)
{
	char time[TIMESTAMP_TEXT_MAX], length[DURATION_TEXT_MAX], target[2 * PHD_NAME_MAX],
		phase[16];

	if (json) {
		print_visit_json(visit, functions);
		return;
	}

	snprintf(target, sizeof(target), "%s[%u]", visit->target->name, visit->target->pid);
	snprintf(phase, sizeof(phase), "%u", visit->phase);
	printf(VISIT_COLUMNS, timestamp_format(visit->start_usec, time),
	       format_length(visit->length_usec, length), target, phase);
	print_class_and_functions(visit->class, functions);
	if (*visit->wait)
		printf("; wait: %s", visit->wait);
	if (visit->first)
		fputs("; new", stdout);
	if (visit->visits > 1)
		printf("; %" PRIu64 " visits until %.19s", visit->visits,
		       timestamp_format(visit->end_usec, time));
	print_processes(stdout, visit->target->pid, &visit->processes);
	puts(visit->ongoing ? "; ongoing" : "");
}

void print_sum_heading(void)
{
	printf(SUM_COLUMNS "  FUNCTIONS\n", "NAME", "SET", "PHASE", "CLASS", "SHARE", "TIME",
	       "VISITS", "LAST SEEN");
}

static void print_sum_json(const struct phase_sum *sum, const struct phd_phase_summary *summary,
			   const struct functions *functions)
{
	PHD_AUTO(json_object_put) struct json_object *object = json_new_object();

	json_set_text(object, "event", "sum");
	json_set_text(object, "name", sum->key.name);
	json_set_text(object, "phase_set", sum->key.phase_set);
	json_set_fields(object, phd_phase_fields(summary));
	json_set_flag(object, "first", sum->first);
	set_functions(object, functions);
	json_print(object, stdout);
}

void print_sum(const struct phase_sum *sum, double share, const struct functions *functions,
	       bool json)
{
	char time[TIMESTAMP_TEXT_MAX], length[DURATION_TEXT_MAX], phase[16], percent[16],
		visits[24];
	PHD_AUTO(free) char *names = fit_functions(functions, FUNCTIONS_WIDTH);
	struct phd_phase_summary summary = sum_summarise(sum);

	summary.share = share;
	if (json) {
		print_sum_json(sum, &summary, functions);
		return;
	}

	snprintf(phase, sizeof(phase), "%u", summary.id);
	snprintf(percent, sizeof(percent), "%.1f%%", 100 * share);
	snprintf(visits, sizeof(visits), "%" PRIu64, summary.visits);
	printf(SUM_COLUMNS "%s%s%s\n", sum->key.name,
	       *sum->key.phase_set ? sum->key.phase_set : "-", phase, phd_class_name(summary.class),
	       percent, format_length(sum->length_usec, length), visits,
	       timestamp_format(sum->last_usec, time), *names ? "  " : "", names,
	       sum->first ? "; new" : "");
}
