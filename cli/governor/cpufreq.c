/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/cpufreq.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"

/* From a policy's folder */
#define THERMAL "../../../../../class/thermal"
#define INTEL_PSTATE "../../intel_pstate/"

/* ACPI's name for such a device, and that from a device tree */
#define CPU_DEVICES "@(Processor|cpufreq-cpu*)"

/* A limit takes effect from a work queue, which mostly runs within a millisecond. */
#define AWAIT_NSEC PHD_SEC

enum {
	/* Drivers without a table round a limit down, most of them to a multiple of this. */
	STEP_KHZ = 100000,
	ROUNDING_KHZ = STEP_KHZ / 10,

	/* What intel_pstate and amd-pstate mean by balance_power, near enough */
	BALANCE_POWER = 191,

	TABLE_MAX = 4096,
	AWAIT_PAUSE_USEC = 500,
};

struct cpufreq_value cpufreq_value_of(unsigned long khz)
{
	struct cpufreq_value value;

	snprintf(value.text, sizeof(value.text), "%lu", khz);
	return value;
}

bool cpufreq_value_equals(const struct cpufreq_value *a, const struct cpufreq_value *b)
{
	return strcmp(a->text, b->text) == 0;
}

unsigned long cpufreq_value_number(const struct cpufreq_value *value)
{
	return strtoul(value->text, NULL, 10);
}

/* Empty if the policy has no such file. */
static struct cpufreq_value read_value(int policy, const char *file)
{
	struct cpufreq_value value;

	phd_kernel_file_read(policy, value.text, sizeof(value.text), "%s", file);
	return value;
}

static unsigned long read_number(int policy, const char *file)
{
	struct cpufreq_value value = read_value(policy, file);

	return cpufreq_value_number(&value);
}

static bool reads_as(int policy, const char *file, const char *text)
{
	return strcmp(read_value(policy, file).text, text) == 0;
}

/* The nearest steps on both sides of a frequency: 0 or ULONG_MAX where there is none. */
struct steps {
	bool table;
	unsigned long below, from;
};

static struct steps steps_around(int policy, unsigned long khz)
{
	struct steps steps = { true, 0, ULONG_MAX };
	char table[TABLE_MAX], *end;
	unsigned long step;

	phd_kernel_file_read(policy, table, sizeof(table), "scaling_available_frequencies");
	if (!*table)
		return (struct steps){ .from = roundup(khz, STEP_KHZ) };

	for (const char *next = table; (step = strtoul(next, &end, 10)); next = end) {
		if (step < khz)
			steps.below = MAX(steps.below, step);
		else
			steps.from = MIN(steps.from, step);
	}
	return steps;
}

unsigned long cpufreq_top_khz(int policy)
{
	return steps_around(policy, INT_MAX).below ?: read_number(policy, "cpuinfo_max_freq");
}

unsigned long cpufreq_step_below(int policy, unsigned long khz)
{
	struct steps steps = steps_around(policy, khz);

	if (steps.table)
		return steps.below;
	return khz >= read_number(policy, "cpuinfo_min_freq") + STEP_KHZ ? khz - STEP_KHZ : 0;
}

unsigned long cpufreq_step_above(int policy, unsigned long khz)
{
	struct steps steps = steps_around(policy, khz + 1);

	return steps.table && steps.from != ULONG_MAX ? steps.from : khz + STEP_KHZ;
}

unsigned long cpufreq_clock_khz(int policy)
{
	return read_number(policy, "scaling_cur_freq");
}

static const char *choose_limit(int policy, const struct cpufreq_value *earlier, double speed,
				unsigned long clock_khz, struct cpufreq_value *ret)
{
	unsigned long limit = cpufreq_value_number(earlier), usual = clock_khz ?: limit, khz;

	/* Under acpi-cpufreq the table's top stands for all the boost frequencies. A clock that
	 * equals it was not measured, and then cpuinfo_max_freq gives the highest, if it is known.
	 */
	if (usual == limit && reads_as(policy, "scaling_driver", "acpi-cpufreq") &&
	    limit == cpufreq_top_khz(policy) && !reads_as(policy, "../boost", "0")) {
		usual = read_number(policy, "cpuinfo_max_freq");
		if (usual <= limit && reads_as(policy, "../boost", "1"))
			return "boost";
		usual = MAX(usual, limit);
	}

	khz = (unsigned long)ceil(speed * (double)usual);
	khz = steps_around(policy, MAX(khz, read_number(policy, "scaling_min_freq"))).from;
	if (khz >= limit || khz + ROUNDING_KHZ >= usual)
		return "step";
	*ret = cpufreq_value_of(khz);
	return NULL;
}

static const char *choose_preference(int policy, const struct cpufreq_value *earlier, double speed,
				     unsigned long clock_khz, struct cpufreq_value *ret)
{
	static const char *const faster[] = { "performance", "balance_performance", "default" };
	bool numeric = *earlier->text && !earlier->text[strspn(earlier->text, "0123456789")];
	bool lowers = numeric && cpufreq_value_number(earlier) < BALANCE_POWER;

	for (size_t i = 0; i < PHD_LENGTH(faster); i++)
		lowers |= strcmp(earlier->text, faster[i]) == 0;
	if (!lowers)
		return "step";
	*ret = (struct cpufreq_value){ "balance_power" };
	return NULL;
}

static const struct cpufreq_attribute attributes[] = {
	{ "limit", "scaling_max_freq", choose_limit, .clamped = true },
	{ "preference", "energy_performance_preference", choose_preference },
};

const struct cpufreq_attribute *cpufreq_find_attribute(const char *name)
{
	for (size_t i = 0; i < PHD_LENGTH(attributes); i++)
		if (strcmp(attributes[i].name, name) == 0)
			return &attributes[i];
	return NULL;
}

int cpufreq_read(const struct cpufreq_attribute *attribute, int policy, struct cpufreq_value *ret)
{
	int r = phd_kernel_file_read(policy, ret->text, sizeof(ret->text), "%s", attribute->file);

	return r < 0 || *ret->text ? r : -ENODATA;
}

int cpufreq_write(const struct cpufreq_attribute *attribute, int policy,
		  const struct cpufreq_value *value)
{
	PHD_AUTO(close) int fd = openat(policy, attribute->file, O_WRONLY | O_TRUNC | O_CLOEXEC);

	return fd < 0 || dprintf(fd, "%s\n", value->text) < 0 ? -errno : 0;
}

bool cpufreq_shows(const struct cpufreq_attribute *attribute, const struct cpufreq_value *shown,
		   const struct cpufreq_value *written)
{
	unsigned long a = cpufreq_value_number(shown), b = cpufreq_value_number(written);

	return attribute->clamped ? a <= b && b - a < ROUNDING_KHZ
				  : cpufreq_value_equals(shown, written);
}

int cpufreq_await(const struct cpufreq_attribute *attribute, int policy,
		  const struct cpufreq_value *value, bool wanted, struct cpufreq_value *ret)
{
	uint64_t deadline_nsec = phd_now_nsec() + AWAIT_NSEC;

	for (;; usleep(AWAIT_PAUSE_USEC)) {
		bool late = phd_now_nsec() > deadline_nsec;
		int r = cpufreq_read(attribute, policy, ret);

		if (r < 0 || cpufreq_shows(attribute, ret, value) == wanted)
			return r;
		if (late)
			return -ETIMEDOUT;
	}
}

bool cpufreq_is_overridden(const struct cpufreq_attribute *attribute, int policy)
{
	return !attribute->clamped && reads_as(policy, "scaling_governor", "performance") &&
	       reads_as(policy, attribute->file, "performance");
}

/* Whether the kernel is slowing any CPU for heat. */
static bool is_cooling(int policy)
{
	int thermal = openat(policy, THERMAL, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	PHD_AUTO(closedir) DIR *devices = thermal < 0 ? NULL : fdopendir(thermal);
	const struct dirent *device;
	char text[32];

	while (devices && (device = readdir(devices))) {
		phd_kernel_file_read(thermal, text, sizeof(text), "%s/type", device->d_name);
		if (fnmatch(CPU_DEVICES, text, FNM_EXTMATCH) != 0)
			continue;
		phd_kernel_file_read(thermal, text, sizeof(text), "%s/cur_state", device->d_name);
		if (strtol(text, NULL, 10) > 0)
			return true;
	}
	return false;
}

/* These two drivers then cut every request down to the base frequency, and bring it back later.
 * acpi-cpufreq leaves its limit alone, and the others replace the request when boost returns. */
bool cpufreq_is_held_at_base(int policy, unsigned long shown_khz)
{
	if (reads_as(policy, INTEL_PSTATE "no_turbo", "1"))
		return shown_khz + ROUNDING_KHZ > read_number(policy, "base_frequency");
	return fnmatch("amd[-_]pstate*", read_value(policy, "scaling_driver").text, 0) == 0 &&
	       (reads_as(policy, "boost", "0") || reads_as(policy, "../boost", "0")) &&
	       shown_khz + ROUNDING_KHZ > cpufreq_top_khz(policy);
}

bool cpufreq_hides_request(int policy, unsigned long shown_khz)
{
	unsigned long percent = read_number(policy, INTEL_PSTATE "max_perf_pct");

	if (cpufreq_is_held_at_base(policy, shown_khz))
		return true;
	if (shown_khz >= cpufreq_top_khz(policy))
		return false;

	/* Only in passive mode, as intel_cpufreq, is max_perf_pct among the policy's limits. */
	return read_number(policy, "bios_limit") == shown_khz || is_cooling(policy) ||
	       (percent < 100 && reads_as(policy, "scaling_driver", "intel_cpufreq"));
}
