/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <string.h>

#include "base/settings.h"
#include "base/units.h"
#include "claim.h"

static void assert_refused(const char *assignment, const char *cause)
{
	struct phd_settings settings;
	struct phd_error error;

	phd_settings_init(&settings);
	ck_assert_int_eq(phd_settings_assign(&settings, assignment, &error), -EINVAL);
	ck_assert_msg(strstr(error.message, cause), "%s: %s", assignment, error.message);
	ck_assert_uint_eq(settings.given, 0);
}

CLAIM(every_default_reads_back_as_it_was_declared)
{
	struct phd_settings settings;
	char value[PHD_SETTING_TEXT_MAX];

	phd_settings_init(&settings);
	for (const struct phd_setting *setting = phd_setting_table; setting->name; setting++)
		ck_assert_str_eq(phd_settings_format(&settings, setting, value), setting->initial);
}

CLAIM(a_duration_takes_any_unit)
{
	struct phd_settings settings;

	phd_settings_init(&settings);
	ck_assert_int_eq(phd_settings_assign(&settings, "idle-after=1.5s", NULL), 0);
	ck_assert_uint_eq(settings.idle_after_nsec, 1500 * PHD_MSEC);
	ck_assert_int_eq(phd_settings_assign(&settings, "min-phase=2 min", NULL), 0);
	ck_assert_uint_eq(settings.min_phase_nsec, 120 * PHD_SEC);
}

CLAIM(a_bad_setting_is_refused_with_its_cause)
{
	assert_refused("colour=red", "unknown setting 'colour'");
	assert_refused("rate", "NAME=VALUE");
	assert_refused("rate=fast", "a whole number");
	assert_refused("rate=1.5", "a whole number");
	assert_refused("rate=-5", "from 10 to");
	assert_refused("threshold=nan", "from 0 to 1");
	assert_refused("idle-after=100", "unit");
	assert_refused("children=maybe", "yes or no");
	assert_refused("detector=magic", "working-set");
}

CLAIM(an_overlay_changes_only_what_was_given)
{
	struct phd_settings base, over;

	phd_settings_init(&base);
	phd_settings_init(&over);
	ck_assert_int_eq(phd_settings_assign(&base, "rate=250", NULL), 0);
	ck_assert_int_eq(phd_settings_assign(&over, "threads=GC*", NULL), 0);
	phd_settings_overlay(&base, &over);
	ck_assert_uint_eq(base.rate_hz, 250);
	ck_assert_str_eq(base.threads, "GC*");
}
