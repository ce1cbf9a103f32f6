/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/options.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "cli/common/strings.h"
#include "cli/governor/lock.h"
#include "cli/governor/modes.h"

#define STATE_PATH "/run/phased-governor"
#define CPUFREQ_IN_SYSFS "devices/system/cpu/cpufreq"

#define DEFAULT_BUDGET_PERCENT 3.0
#define LEAST_BUDGET_PERCENT 0.1
#define MOST_BUDGET_PERCENT 50.0

static int check_usage(const struct options *options)
{
	const char *const *given = options->values;

	if (options->argument_count && !given[OPTION_DRY_RUN])
		return fail_usage("a trace can only be tried; add --dry-run");
	if (!options->argument_count && (given[OPTION_SET] || given[OPTION_DETECTOR]))
		return fail_usage("settings are for a trace; give a live target's to `attach`");
	if (given[OPTION_RESTORE] && given[OPTION_DRY_RUN])
		return fail_usage("--restore cannot be a dry run");

	/* One tree's values must never be written to another. */
	if (given[OPTION_SYSFS] && !given[OPTION_STATE] && !given[OPTION_DRY_RUN])
		return fail_usage(
			"--sysfs needs a folder of its own for saved values; add --state");
	return 0;
}

/* A kernel with cpufreq but no driver has the folder, and nothing in it. A dry run does without. */
static int open_cpufreq(struct folders *folders, bool dry_run)
{
	PHD_AUTO(closedir) DIR *folder = opendir(folders->cpufreq_path);
	const struct dirent *entry;
	unsigned int number;

	if (!folder && errno != ENOENT)
		return fail("cannot read %s: %m", folders->cpufreq_path);

	while (folder && (entry = readdir(folder))) {
		if (!policy_parse_name(entry->d_name, &number))
			continue;
		folders->cpufreq = fcntl(dirfd(folder), F_DUPFD_CLOEXEC, 3);
		return folders->cpufreq < 0 ? fail("cannot read %s: %m", folders->cpufreq_path) : 0;
	}
	say("there is no cpufreq policy in %s, as in most virtual machines; %s",
	    folders->cpufreq_path,
	    dry_run ? "only the speeds that targets need are shown" : "only --dry-run works here");
	return dry_run ? 0 : EXIT_FAILURE;
}

static int govern_guarded(struct governor_config *config, const struct options *options)
{
	pid_t guardian;
	int status = lock_state_folder(&config->folders);

	if (status)
		return status;

	/* What cannot be put back now is tried again as the governor runs. */
	status = saved_values_restore(&config->folders);
	if (options->values[OPTION_RESTORE])
		return status;

	status = guardian_start(&config->folders, &guardian);
	if (status)
		return status;
	status = govern_live(config, options);
	guardian_stop(guardian);
	return status;
}

static int govern_machine(struct governor_config *config, const struct options *options)
{
	const char *const *given = options->values;
	struct folders *folders = &config->folders;
	PHD_AUTO(free)
	char *path = string_printf("%s/" CPUFREQ_IN_SYSFS, given[OPTION_SYSFS] ?: "/sys");
	int status;

	*folders = (struct folders){ -1, -1, path, given[OPTION_STATE] ?: STATE_PATH };
	status = open_cpufreq(folders, given[OPTION_DRY_RUN]);
	if (status)
		return status;

	status = given[OPTION_DRY_RUN] ? govern_live(config, options)
				       : govern_guarded(config, options);
	close_at(&folders->cpufreq);
	close_at(&folders->state);
	return status;
}

static int govern(const struct options *options)
{
	const char *const *given = options->values;
	struct governor_config config = {
		.attribute =
			cpufreq_find_attribute(given[OPTION_PREFERENCE] ? "preference" : "limit"),
		.printer = printer_of_options(options, stdout, !options->argument_count),
	};
	int status = check_usage(options);

	config.budget = DEFAULT_BUDGET_PERCENT / 100;
	status = status
			 ?: options_get_percent(options, OPTION_BUDGET, LEAST_BUDGET_PERCENT,
						MOST_BUDGET_PERCENT, &config.budget);
	if (status)
		return status;
	return options->argument_count ? govern_replay(&config, options)
				       : govern_machine(&config, options);
}

const struct verb verb_govern = {
	.name = "govern",
	.arguments = "[FILE]",
	.summary = "Lower the CPUs' frequency in memory-bound phases, within a slowdown budget",
	.options = TAKES(USER) | TAKES(JSON) | TAKES(SET) | TAKES(DETECTOR) | TAKES(BUDGET) |
		   TAKES(PREFERENCE) | TAKES(DRY_RUN) | TAKES(RESTORE) | TAKES(SYSFS) |
		   TAKES(STATE),
	.most_arguments = 1,
	.run = govern,
};
