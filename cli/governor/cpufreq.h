/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sysfs attributes through which a cpufreq policy can be slowed. */
#pragma once

#include <stdbool.h>

enum {
	CPUFREQ_VALUE_MAX = 32
};

struct cpufreq_value {
	char text[CPUFREQ_VALUE_MAX];
};

struct cpufreq_attribute {
	const char *name; /* in saved state */
	const char *file;

	/* Finds the value for `speed`, a share of the clock that was measured at `earlier`, or of
	 * that limit if `clock_khz` is 0. The policy's folder is open as `policy`. Returns NULL, or
	 * in a word why there is none. */
	const char *(*choose)(int policy, const struct cpufreq_value *earlier, double speed,
			      unsigned long clock_khz, struct cpufreq_value *ret);

	/* Reading gives the least of all limits, the kernel's own among them, and does so a moment
	 * after a write. */
	bool clamped;
};

/* NULL if there is none of that name. */
const struct cpufreq_attribute *cpufreq_find_attribute(const char *name);

int cpufreq_read(const struct cpufreq_attribute *attribute, int policy, struct cpufreq_value *ret);
int cpufreq_write(const struct cpufreq_attribute *attribute, int policy,
		  const struct cpufreq_value *value);

/* Whether a value that was read is one that was written, as a driver may round it. */
bool cpufreq_shows(const struct cpufreq_attribute *attribute, const struct cpufreq_value *shown,
		   const struct cpufreq_value *written);

/* Waits for the policy to show a value for which cpufreq_shows() gives `wanted`. Returns 0 and that
 * value, -ETIMEDOUT or another negative errno. */
int cpufreq_await(const struct cpufreq_attribute *attribute, int policy,
		  const struct cpufreq_value *value, bool wanted, struct cpufreq_value *ret);

/* The kernel shows another value for now, and will bring back the one that was written last. */
bool cpufreq_is_overridden(const struct cpufreq_attribute *attribute, int policy);

/* The highest limit that the policy can show at present. */
unsigned long cpufreq_top_khz(int policy);

/* The limits one step from `khz`. There is none below the lowest, for which the first gives 0. */
unsigned long cpufreq_step_below(int policy, unsigned long khz);
unsigned long cpufreq_step_above(int policy, unsigned long khz);

/* Whether the limit which shows is the base frequency, because turbo is off. */
bool cpufreq_is_held_at_base(int policy, unsigned long shown_khz);

/* Whether there are signs that the limit which shows is the kernel's own, such as turbo being off.
 * The one that was last written, the request, then cannot be read. */
bool cpufreq_hides_request(int policy, unsigned long shown_khz);

/* The clock: measured on x86, and elsewhere mostly what the driver asked for. 0 if it is unknown.
 */
unsigned long cpufreq_clock_khz(int policy);

struct cpufreq_value cpufreq_value_of(unsigned long khz);
bool cpufreq_value_equals(const struct cpufreq_value *a, const struct cpufreq_value *b);
unsigned long cpufreq_value_number(const struct cpufreq_value *value);
