/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/verb.h"

/* The first is the default. */
static const struct verb *const verbs[] = {
	&verb_status, &verb_attach, &verb_detach, &verb_pause,	 &verb_resume, &verb_phases,
	&verb_watch,  &verb_run,    &verb_record, &verb_analyze, &verb_doctor, &verb_settings,
};

static int describe_program(void)
{
	puts("Usage: phasectl [OPTION]... [VERB] [ARGUMENT]...\n\n"
	     "Find and follow the phases of running programs.\n\nVerbs:");
	for (size_t i = 0; i < PHD_LENGTH(verbs); i++)
		printf("  %-10s %s\n", verbs[i]->name, verbs[i]->summary);
	options_describe(TAKES(USER) | TAKES(JSON) | TAKES(HELP) | TAKES(VERSION));
	puts("\nSee `phasectl VERB --help` and phasectl(1).");
	return 0;
}

static int describe_verb(const struct verb *verb)
{
	printf("Usage: phasectl %s [OPTION]... %s\n\n%s.\n", verb->name, verb->arguments,
	       verb->summary);
	options_describe(verb->options | TAKES(HELP));
	return 0;
}

static const struct verb *find_verb(const char *name)
{
	for (size_t i = 0; i < PHD_LENGTH(verbs); i++)
		if (strcmp(verbs[i]->name, name) == 0)
			return verbs[i];
	return NULL;
}

static int dispatch(int argc, char **argv)
{
	struct options options = { 0 };
	const struct verb *verb = NULL;
	int status;

	phd_settings_init(&options.settings);
	status = options_parse(&options, argc, argv, true);
	if (!status && options.argument_count) {
		verb = find_verb(options.arguments[0]);
		if (!verb)
			return fail_usage("unknown verb '%s'; see `phasectl --help`",
					  options.arguments[0]);
		status = options_parse(&options, options.argument_count, options.arguments,
				       verb->takes_command);
	}
	if (status)
		return status;

	if (options.values[OPTION_HELP])
		return verb ? describe_verb(verb) : describe_program();
	if (options.values[OPTION_VERSION])
		return puts("phasectl " PACKAGE_VERSION) < 0;

	verb = verb ?: verbs[0];
	return options_check(&options, verb) ?: verb->run(&options);
}

int main(int argc, char **argv)
{
	int status;

	/* Only the character set: numbers are read and written alike everywhere. */
	setlocale(LC_CTYPE, "");

	status = dispatch(argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && !status)
		return fail("cannot write the output: %m");
	return status;
}
