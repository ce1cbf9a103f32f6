/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/diff/print.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"
#include "cli/common/table.h"
#include "cli/events/shorten-name.h"
#include "cli/phasectl/diff/changes.h"

enum {
	NAME_WIDTH_MIN = 20,
	NAME_WIDTH_MAX = 60,
	OTHER_COLUMNS_WIDTH = 56,
	/* Later rows are left out, unless they have a change. */
	ROWS_MAX = 20,
};

static const char *const sides[SIDES] = { "before", "after" };

static void set_changes(struct json_object *object, unsigned int changes)
{
	const char *names[CHANGE_COUNT + 1] = { 0 };

	for (int change = 0, count = 0; change < CHANGE_COUNT; change++)
		if (changes >> change & 1)
			names[count++] = change_name(change);
	json_set_flag(object, "significant", changes);
	json_set(object, "changes", json_names(names));
}

static struct json_object *series_json(const struct series *series)
{
	struct json_object *object = json_new_object();

	json_set_number(object, "visits", series->visits.count);
	json_set_time(object, "time", (uint64_t)series->length_nsec);
	json_set_time(object, "mean_length", (uint64_t)series_mean_nsec(series));
	json_set_time(object, "cpu_time", (uint64_t)series->cpu_nsec);
	if (!isnan(series->memory_share))
		json_set_real(object, "memory_share", series->memory_share);
	return object;
}

static struct json_object *comparison_json(const struct comparison *comparison)
{
	struct json_object *object = json_new_object();
	bool paired = comparison_is_paired(comparison);

	json_set_text(object, "event", paired ? "difference" : "unpaired");
	json_set_text(object, "name", comparison->cluster->name);
	set_changes(object, comparison->changes);
	if (paired) {
		json_set_real(object, "mean_length_ratio", comparison_length_ratio(comparison));
		json_set_real(object, "length_noise", comparison->length_noise);
	}
	for (int side = 0; side < SIDES; side++)
		if (comparison->series[side].visits.count)
			json_set(object, sides[side], series_json(&comparison->series[side]));
	json_set(object, "functions", json_object_get(comparison->cluster->functions));
	return object;
}

static struct json_object *total_json(const struct total *total)
{
	struct json_object *object = json_new_object();

	json_set_text(object, "event", "total");
	json_set_flag(object, "whole", total->whole);
	set_changes(object, total->changes);
	json_set_real(object, "wall_time_ratio", total_wall_ratio(total));
	if (total->whole)
		json_set_real(object, "length_noise", total->length_noise);
	for (int side = 0; side < SIDES; side++) {
		struct json_object *times = json_new_object();

		json_set_time(times, "wall_time", (uint64_t)total->times[side].wall_nsec);
		json_set_time(times, "cpu_time", (uint64_t)total->times[side].cpu_nsec);
		json_set_time(times, "idle_time", (uint64_t)total->times[side].idle_nsec);
		json_set(object, sides[side], times);
	}
	return object;
}

void comparisons_print_json(const struct comparisons *comparisons)
{
	PHD_AUTO(json_object_put) struct json_object *total = total_json(&comparisons->total);

	for (size_t i = 0; i < comparisons->count; i++) {
		PHD_AUTO(json_object_put)
		struct json_object *object = comparison_json(&comparisons->items[i]);

		json_print(object, stdout);
	}
	json_print(total, stdout);
}

static char *describe_changes(const struct comparison *comparison)
{
	PHD_AUTO(strings_release) struct strings words = { 0 };
	const struct series *series = comparison->series;

	for (int change = 0; change < CHANGE_COUNT; change++) {
		if (!comparison_has(comparison, change))
			continue;
		if (change == CHANGE_MORE_MEMORY_BOUND || change == CHANGE_LESS_MEMORY_BOUND)
			strings_add(&words, "%s (%.0f%% to %.0f%%)", change_name(change),
				    100 * series[BEFORE].memory_share,
				    100 * series[AFTER].memory_share);
		else if (change == CHANGE_MORE_TIME || change == CHANGE_LESS_TIME)
			strings_add(&words, "%s (%+.0f%%)", change_name(change),
				    100 * (comparison_time_ratio(comparison) - 1));
		else
			strings_add(&words, "%s", change_name(change));
	}
	if (!words.count)
		strings_add(&words, "within noise");
	return strings_join(STRINGS(words));
}

static void add_row(struct libscols_table *table, const struct comparison *comparison, size_t width)
{
	char text[DURATION_TEXT_MAX];

	table_take_cell(table, fit_name(comparison->cluster->name, width));
	for (int side = 0; side < SIDES; side++) {
		const struct series *series = &comparison->series[side];

		if (series->visits.count)
			table_add_cell(table, "%zu x %7s", series->visits.count,
				       format_duration(series_mean_nsec(series) / PHD_SEC, text));
		else
			table_add_cell(table, "-");
	}
	if (comparison_is_paired(comparison)) {
		table_add_cell(table, "%+.1f%%", 100 * (comparison_length_ratio(comparison) - 1));
		table_add_cell(table, comparison->length_noise < 10 ? "%.0f%%" : ">999%%",
			       100 * comparison->length_noise);
	} else {
		table_add_cell(table, "-");
		table_add_cell(table, "-");
	}
	table_take_cell(table, describe_changes(comparison));
}

static void print_time(const char *name, double before_nsec, double after_nsec)
{
	char before[DURATION_TEXT_MAX], after[DURATION_TEXT_MAX];

	printf("%-9s  %7s to %7s", name, format_duration(before_nsec / PHD_SEC, before),
	       format_duration(after_nsec / PHD_SEC, after));
}

static const char *describe_total(const struct total *total)
{
	if (!total->changes)
		return "within noise";
	return change_name(total_wall_ratio(total) > 1 ? CHANGE_LONGER : CHANGE_SHORTER);
}

static void print_total(const struct total *total)
{
	const struct times *before = &total->times[BEFORE], *after = &total->times[AFTER];

	print_time("Wall time", before->wall_nsec, after->wall_nsec);
	if (total->whole)
		printf("  %+.1f%%, noise %.0f%%: %s\n", 100 * (total_wall_ratio(total) - 1),
		       100 * total->length_noise, describe_total(total));
	else
		puts("  not judged: that needs two of `record -- COMMAND`");
	print_time("CPU time", before->cpu_nsec, after->cpu_nsec);
	putchar('\n');
	print_time("Idle time", before->idle_nsec, after->idle_nsec);
	putchar('\n');
}

void comparisons_print_table(const struct comparisons *comparisons)
{
	static const char *const numbers[] = { "BEFORE", "AFTER", "LENGTH", "NOISE" };
	struct libscols_table *table = table_new(stdout);
	size_t width = MAX(table_width(table), OTHER_COLUMNS_WIDTH + NAME_WIDTH_MIN);
	size_t changed = 0, rows;

	for (size_t i = 0; i < comparisons->count; i++)
		changed += comparisons->items[i].changes != 0;
	rows = MAX(changed, MIN(comparisons->count, ROWS_MAX));

	table_add_column(table, "PHASE", 0);
	for (size_t i = 0; i < PHD_LENGTH(numbers); i++)
		table_add_column(table, numbers[i], SCOLS_FL_RIGHT);
	table_add_column(table, "CHANGE", 0);
	for (size_t i = 0; i < rows; i++)
		add_row(table, &comparisons->items[i],
			MIN(width - OTHER_COLUMNS_WIDTH, NAME_WIDTH_MAX));
	table_finish(table);

	if (rows < comparisons->count)
		printf("and %zu more within noise\n", comparisons->count - rows);
	putchar('\n');
	print_total(&comparisons->total);
	putchar('\n');
	if (comparisons->total.changes)
		printf("The run is %s. ", describe_total(&comparisons->total));
	if (changed || comparisons->total.changes)
		printf("%zu of %zu phases changed.\n", changed, comparisons->count);
	else
		puts("No difference beyond the noise.");
}
