/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <string.h>

#include "cli/phasectl/diff/changes.h"
#include "cli/phasectl/diff/print.h"
#include "cli/phasectl/diff/unnamed-code.h"

#define DEFAULT_NOISE 0.03
#define MOST_NOISE_PERCENT 100
#define MOST_LIMIT_PERCENT 10000

/* New phases may have taken the place of those that are gone, as when a function is renamed. */
static int check_new_phases(const struct comparisons *comparisons, double limit)
{
	double before_nsec = 0, added_nsec = 0;

	for (size_t i = 0; i < comparisons->count; i++) {
		const struct series *series = comparisons->items[i].series;

		before_nsec += series[BEFORE].length_nsec;
		if (comparisons->items[i].changes && !comparison_is_paired(&comparisons->items[i]))
			added_nsec += series[AFTER].length_nsec - series[BEFORE].length_nsec;
	}
	if (added_nsec / before_nsec <= limit)
		return 0;
	return fail("new phases add %.1f%% to the time, which is over the limit of %g%%",
		    100 * added_nsec / before_nsec, 100 * limit);
}

static int check_total(const struct total *total, double limit)
{
	if (!total->changes || total_wall_ratio(total) <= 1 + limit)
		return 0;
	return fail("the run is %.1f%% longer, which is over the limit of %g%%",
		    100 * (total_wall_ratio(total) - 1), 100 * limit);
}

static int check_limit(const struct comparisons *comparisons, double limit)
{
	int status = 0;

	for (size_t i = 0; i < comparisons->count; i++) {
		const struct comparison *comparison = &comparisons->items[i];

		if (comparison_has(comparison, CHANGE_LONGER) &&
		    comparison_length_ratio(comparison) > 1 + limit)
			status = fail("%s is %.1f%% longer, which is over the limit of %g%%",
				      comparison->cluster->name,
				      100 * (comparison_length_ratio(comparison) - 1), 100 * limit);
		if (comparison_has(comparison, CHANGE_MORE_TIME) &&
		    comparison_time_ratio(comparison) > 1 + limit)
			status = fail("%s takes %.1f%% more time, which is over the limit of %g%%",
				      comparison->cluster->name,
				      100 * (comparison_time_ratio(comparison) - 1), 100 * limit);
	}
	status = check_new_phases(comparisons, limit) ?: status;
	return check_total(&comparisons->total, limit) ?: status;
}

static int compare(struct recording recordings[SIDES], bool json, double noise, double limit)
{
	PHD_AUTO(pairs_release) struct pairs pairs = { 0 };
	PHD_AUTO(comparisons_release) struct comparisons comparisons = { 0 };

	unnamed_code_pool(recordings);
	pairs = pairs_find(recordings);
	comparisons = comparisons_make(recordings, &pairs);
	changes_find(&comparisons, noise);

	if (json)
		comparisons_print_json(&comparisons);
	else
		comparisons_print_table(&comparisons);
	fflush(stdout);
	return check_limit(&comparisons, limit);
}

static int read_both(struct recording recordings[SIDES], const struct options *options)
{
	PHD_AUTO(input_close) struct input before = { .fd = -1 };
	PHD_AUTO(input_close) struct input after = { .fd = -1 };
	char *const *paths = options->arguments;
	int status;

	if (strcmp(paths[BEFORE], "-") == 0 && strcmp(paths[AFTER], "-") == 0)
		return fail_usage("only one of the two files can be standard input");

	status = input_open(&before, paths[BEFORE]) ?: input_open(&after, paths[AFTER]);
	status = status ?: recording_read(&recordings[BEFORE], &before, options);
	return status ?: recording_read(&recordings[AFTER], &after, options);
}

static int diff(const struct options *options)
{
	struct function_table functions = { 0 };
	struct recording recordings[SIDES] = { { &functions }, { &functions } };
	double noise = DEFAULT_NOISE, limit = INFINITY;
	int status = options_get_percent(options, OPTION_NOISE, 0, MOST_NOISE_PERCENT, &noise);

	status = status
			 ?: options_get_percent(options, OPTION_FAIL_OVER, 0, MOST_LIMIT_PERCENT,
						&limit);
	status = status ?: read_both(recordings, options);
	status = status ?: compare(recordings, options->values[OPTION_JSON], noise, limit);

	for (int side = 0; side < SIDES; side++)
		recording_release(&recordings[side]);
	function_table_release(&functions);
	return status;
}

const struct verb verb_diff = {
	.name = "diff",
	.arguments = "BEFORE AFTER",
	.summary = "Say which phases have changed between two recordings",
	.options = TAKES(JSON) | TAKES(FAIL_OVER) | TAKES(NOISE) | TAKES(SET) | TAKES(DETECTOR),
	.least_arguments = 2,
	.most_arguments = 2,
	.run = diff,
};
