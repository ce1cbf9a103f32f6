/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/cpufreq.h"

#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "claim.h"

#define TABLE "scaling_available_frequencies"

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
	return remove(path);
}

/* `files` are those of a policy, as names and contents in turn. Returns the value or the reason. */
static struct cpufreq_value choice(const char *attribute, const char *earlier, double speed,
				   const char *const *files)
{
	char tree[] = P_tmpdir "/phased-cpufreq-XXXXXX";
	PHD_AUTO(close) int root = open(mkdtemp(tree), O_PATH);
	PHD_AUTO(close)
	int policy = mkdirat(root, "policy0", 0700) ?: openat(root, "policy0", O_PATH);
	struct cpufreq_value value = { 0 }, before;
	const char *reason;

	for (; *files; files += 2) {
		PHD_AUTO(close) int fd = openat(policy, files[0], O_WRONLY | O_CREAT, 0600);

		ck_assert_int_gt(dprintf(fd, "%s\n", files[1]), 0);
	}
	snprintf(before.text, sizeof(before.text), "%s", earlier);
	reason = cpufreq_find_attribute(attribute)->choose(policy, &before, speed,
							   cpufreq_clock_khz(policy), &value);
	if (reason)
		snprintf(value.text, sizeof(value.text), "%s", reason);
	nftw(tree, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	return value;
}

#define CHOOSES(expected, attribute, earlier, speed, ...)                                         \
	do {                                                                                      \
		struct cpufreq_value chosen = choice(attribute, earlier, speed,                   \
						     (const char *const[]){ __VA_ARGS__, NULL }); \
		ck_assert_str_eq(chosen.text, expected);                                          \
	} while (0)

CLAIM(a_limit_is_rounded_up_because_the_kernel_would_round_it_down)
{
	CHOOSES("2700000", "limit", "3000000", 0.88, NULL);
	CHOOSES("2800000", "limit", "3000000", 0.88, TABLE, "3000000 2800000 2600000 ");
	CHOOSES("2800000", "limit", "3000000", 0.88, TABLE, "2600000 2800000 3000000 ");
	CHOOSES("step", "limit", "3000000", 0.88, TABLE, "3000000 2000000 ");
	CHOOSES("step", "limit", "3000000", 0.98, NULL);
}

CLAIM(a_limit_stays_above_the_minimum_that_was_set)
{
	CHOOSES("2900000", "limit", "3000000", 0.8, "scaling_min_freq", "2900000");
	CHOOSES("step", "limit", "3000000", 0.8, "scaling_min_freq", "3000000");
}

#define ACPI "scaling_driver", "acpi-cpufreq", TABLE, "3001000 3000000 2700000 "

CLAIM(a_step_that_would_turn_boost_off_is_judged_by_the_boost_frequency)
{
	CHOOSES("step", "limit", "3001000", 0.88, ACPI, "../boost", "1", "cpuinfo_max_freq",
		"4500000");
	CHOOSES("3000000", "limit", "3001000", 0.88, ACPI, "../boost", "1", "cpuinfo_max_freq",
		"3300000");
	CHOOSES("boost", "limit", "3001000", 0.88, ACPI, "../boost", "1", "cpuinfo_max_freq",
		"3001000");
	CHOOSES("2700000", "limit", "3001000", 0.88, ACPI, "../boost", "0", "cpuinfo_max_freq",
		"4500000");
	CHOOSES("2700000", "limit", "3000000", 0.88, ACPI, "../boost", "1", "cpuinfo_max_freq",
		"4500000");
}

CLAIM(a_limit_is_scaled_from_the_clock_under_load_and_not_from_the_turbo_of_one_core)
{
	CHOOSES("2700000", "limit", "4500000", 0.88, "scaling_cur_freq", "3000123");
	CHOOSES("step", "limit", "4500000", 0.98, "scaling_cur_freq", "3000123");
	CHOOSES("3000000", "limit", "3001000", 0.88, ACPI, "../boost", "1", "cpuinfo_max_freq",
		"4500000", "scaling_cur_freq", "3300000");
	CHOOSES("step", "limit", "2800000", 0.85, "scaling_driver", "acpi-cpufreq", TABLE,
		"2800000 2100000 1500000 ", "scaling_cur_freq", "3350000");
}

CLAIM(a_preference_is_only_ever_moved_towards_power)
{
	CHOOSES("balance_power", "preference", "balance_performance", 0.88, NULL);
	CHOOSES("balance_power", "preference", "0", 0.88, NULL);
	CHOOSES("balance_power", "preference", "102", 0.88, NULL);
	CHOOSES("step", "preference", "220", 0.88, NULL);
	CHOOSES("step", "preference", "power", 0.88, NULL);
	CHOOSES("step", "preference", "dynamic", 0.88, NULL);
}
