/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <limits.h>

#include <sys/types.h>

#include "base/settings.h"
#include "cli/common/message.h"

enum option_id {
#define OPTION(id, ...) OPTION_##id,
#include "cli/common/option-table.h"
#undef OPTION
	OPTION_COUNT,
};

#define TAKES(name) (UINT64_C(1) << OPTION_##name)

struct given_option {
	enum option_id id;
	const char *value;
};

struct options {
	/* NULL if the option is absent, and "" if it is present and takes no value */
	const char *values[OPTION_COUNT];
	/* All of them in order, for those that may be repeated */
	struct given_option *given;
	size_t given_count;
	struct phd_settings settings;
	int argument_count;
	char **arguments;
	char **rest; /* the words after the value of --exec, then NULL */
};

void options_release_at(struct options *options);

enum {
	ANY_NUMBER = INT_MAX
};

struct verb {
	const char *name;
	const char *arguments; /* as --help shows them */
	const char *summary;
	uint64_t options; /* TAKES() bits */
	int least_arguments, most_arguments;
	bool takes_command; /* options end at the first argument */

	/* Returns the exit status. */
	int (*run)(const struct options *options);
};

/* Takes the options from argv[1] on, and leaves the rest in `arguments`. Before the
 * `verb` is known, and if it takes a command, they end at the first argument. Returns an exit
 * status. */
int options_parse(struct options *options, int argc, char **argv, const struct verb *verb);

/* Refuses arguments that the verb does not take, and options unless they are `allowed`.
 * Returns an exit status. */
int options_check(const struct options *options, const struct verb *verb, uint64_t allowed);

/* Lists the options in `taken` for --help. */
void options_describe(uint64_t taken);

/* Whether the option's value is a file to be read. */
bool options_names_input(enum option_id id);

/* Returns an exit status. */
int options_parse_pid(const char *text, pid_t *ret);

/* The same. Its message names the verb that lists the ids. */
int options_parse_phase(const char *text, const char *verb, uint32_t *ret);

/* These leave the value alone if the option is absent, and return an exit status. A duration has a
 * unit, and is from 1us to 1h; a delay is from 0 to 24h. */
int options_get_duration(const struct options *options, enum option_id id, uint64_t *value_nsec);
int options_get_delay(const struct options *options, enum option_id id, uint64_t *value_nsec);
int options_get_percent(const struct options *options, enum option_id id, double least_percent,
			double most_percent, double *fraction);
int options_get_whole(const struct options *options, enum option_id id, uint64_t least,
		      uint64_t most, uint64_t *value);
