/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/options.h"

#include <assert.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/duration.h"
#include "base/list.h"
#include "base/units.h"
#include "parse/span.h"

#define HOUR_NSEC (3600 * PHD_SEC)

/* getopt_long() reports a long option as its id plus this. */
enum {
	LONG_OPTION = 256
};

static const struct {
	const char *name, *value, *help;
	char letter;
} table[OPTION_COUNT] = {
#define OPTION(id, ...) { __VA_ARGS__ },
#include "cli/common/option-table.h"
#undef OPTION
};

static_assert(OPTION_COUNT <= 64, "TAKES() has one bit for each option");

void options_release_at(struct options *options)
{
	free(options->given);
}

static int take(struct options *options, enum option_id id, const char *value)
{
	struct phd_error error;
	int r = 0;

	need_ok(PHD_APPEND(options->given, options->given_count, id, value));
	options->values[id] = value;
	if (id == OPTION_SET)
		r = phd_settings_assign(&options->settings, value, &error);
	else if (id == OPTION_DETECTOR)
		r = phd_settings_set(&options->settings, "detector", value, &error);
	else if (id == OPTION_CHILDREN)
		r = phd_settings_set(&options->settings, "children", "yes", &error);
	return r < 0 ? fail_usage("%s", error.message) : 0;
}

static int refuse(int found, const char *word)
{
	if (found == ':')
		return fail_usage("option %s needs a value", word);
	if (optopt > 0 && optopt < LONG_OPTION)
		return fail_usage("unknown option -%c; see `%s --help`", optopt, program_name);
	return fail_usage("unknown option %s; see `%s --help`", word, program_name);
}

int options_parse(struct options *options, int argc, char **argv, const struct verb *verb)
{
	bool stop_early = !verb || verb->takes_command;
	struct option known[OPTION_COUNT + 1] = { 0 };
	char letters[2 * OPTION_COUNT + 3] = "+:", *end = letters + 2;
	int found, status = 0;

	for (int id = 0; id < OPTION_COUNT; id++) {
		known[id] = (struct option){ table[id].name, table[id].value != NULL, NULL,
					     LONG_OPTION + id };
		if (table[id].letter)
			*end++ = table[id].letter;
		if (table[id].letter && table[id].value)
			*end++ = ':';
	}

	optind = 0;
	while (!status &&
	       (found = getopt_long(argc, argv, letters + !stop_early, known, NULL)) >= 0) {
		int id = 0;

		while (id < OPTION_COUNT && found != LONG_OPTION + id && found != table[id].letter)
			id++;
		status = id < OPTION_COUNT ? take(options, id, optarg ?: "")
					   : refuse(found, argv[optind - 1]);
		if (id == OPTION_EXEC) {
			options->rest = argv + optind;
			argc = optind;
		}
	}
	options->argument_count = argc - optind;
	options->arguments = argv + optind;
	return status;
}

int options_check(const struct options *options, const struct verb *verb, uint64_t allowed)
{
	for (int id = 0; id < OPTION_COUNT; id++)
		if (options->values[id] && !((verb->options | allowed) >> id & 1))
			return fail_usage("%s does not take --%s; see `%s %s --help`", verb->name,
					  table[id].name, program_name, verb->name);

	if (options->argument_count < verb->least_arguments ||
	    options->argument_count > verb->most_arguments)
		return fail_usage("usage: %s %s [OPTION]... %s", program_name, verb->name,
				  verb->arguments);
	return 0;
}

void options_describe(uint64_t taken)
{
	puts("\nOptions:");
	for (int id = 0; id < OPTION_COUNT; id++) {
		char spelling[64];

		if (!(taken >> id & 1))
			continue;
		snprintf(spelling, sizeof(spelling), "--%s %s", table[id].name,
			 table[id].value ?: "");
		if (table[id].letter)
			printf("  -%c, %-24s %s\n", table[id].letter, spelling, table[id].help);
		else
			printf("      %-24s %s\n", spelling, table[id].help);
	}
}

bool options_names_input(enum option_id id)
{
	return id != OPTION_OUTPUT && table[id].value && strcmp(table[id].value, "FILE") == 0;
}

int options_parse_pid(const char *text, pid_t *ret)
{
	char *end;
	long long pid = strtoll(text, &end, 10);

	if (*end || pid <= 0 || pid > INT_MAX)
		return fail_usage("'%s' is not a PID", text);
	*ret = (pid_t)pid;
	return 0;
}

int options_parse_phase(const char *text, const char *verb, uint32_t *ret)
{
	unsigned long long id = strtoull(text, NULL, 10);

	if (!*text || text[strspn(text, "0123456789")] || id > UINT32_MAX)
		return fail_usage("'%s' is not a phase id; `%s %s` lists them", text, program_name,
				  verb);
	*ret = (uint32_t)id;
	return 0;
}

static int get_time(const struct options *options, enum option_id id, uint64_t least_nsec,
		    uint64_t most_nsec, uint64_t *value_nsec)
{
	char least[PHD_DURATION_TEXT_MAX], most[PHD_DURATION_TEXT_MAX];
	const char *text = options->values[id];
	uint64_t nsec;

	if (!text)
		return 0;
	if (phd_duration_parse(text, &nsec) < 0 || nsec < least_nsec || nsec > most_nsec)
		return fail_usage(
			"--%s cannot be '%s'; give a time in us, ms, s, min or h, from %s to %s",
			table[id].name, text, phd_duration_format(least_nsec, least),
			phd_duration_format(most_nsec, most));
	*value_nsec = nsec;
	return 0;
}

int options_get_duration(const struct options *options, enum option_id id, uint64_t *value_nsec)
{
	return get_time(options, id, PHD_USEC, HOUR_NSEC, value_nsec);
}

int options_get_delay(const struct options *options, enum option_id id, uint64_t *value_nsec)
{
	return get_time(options, id, 0, 24 * HOUR_NSEC, value_nsec);
}

int options_get_percent(const struct options *options, enum option_id id, double least_percent,
			double most_percent, double *fraction)
{
	const char *text = options->values[id];
	double percent;
	char *end;

	if (!text)
		return 0;
	percent = strtod(text, &end);
	if (end == text || end[*end == '%'] ||
	    !(percent >= least_percent && percent <= most_percent))
		return fail_usage("--%s cannot be '%s'; give a percentage from %g to %g",
				  table[id].name, text, least_percent, most_percent);
	*fraction = percent / 100;
	return 0;
}

int options_get_whole(const struct options *options, enum option_id id, uint64_t least,
		      uint64_t most, uint64_t *value)
{
	const char *text = options->values[id];
	struct phd_span rest = phd_span_of(text ?: "");
	uint64_t number;

	if (!text)
		return 0;
	if (!phd_span_take_decimal(&rest, &number) || !phd_span_empty(rest) || number < least ||
	    number > most)
		return fail_usage("--%s cannot be '%s'; give a whole number from %" PRIu64
				  " to %" PRIu64,
				  table[id].name, text, least, most);
	*value = number;
	return 0;
}
