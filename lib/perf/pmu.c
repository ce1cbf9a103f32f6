/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/pmu.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/list.h"
#include "base/units.h"
#include "proc/kernel-file.h"

#define DEVICES "/sys/bus/event_source/devices"

/* A core's PMU is called "cpu" or lists its CPUs. The others count for more than one process. */
static bool read_core_type(DIR *devices, const char *pmu, uint32_t *ret)
{
	char text[32];

	if (strcmp(pmu, "cpu") != 0 &&
	    phd_kernel_file_read(dirfd(devices), text, sizeof(text), "%s/cpus", pmu) < 0)
		return false;
	if (phd_kernel_file_read(dirfd(devices), text, sizeof(text), "%s/type", pmu) < 0)
		return false;
	*ret = strtoul(text, NULL, 10);
	return true;
}

/* Without a CPU to try them on, Intel's hybrid PMUs refuse events with ENOMEM. */
static bool is_offline(DIR *devices, const char *pmu)
{
	char text[2];

	return phd_kernel_file_read(dirfd(devices), text, sizeof(text), "%s/cpus", pmu) == 0 &&
	       !*text;
}

static int by_value(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return PHD_COMPARE(a, b);
}

unsigned int phd_pmu_list(uint32_t types[PHD_CORE_TYPES_MAX])
{
	PHD_AUTO(closedir) DIR *devices = opendir(DEVICES);
	const struct dirent *entry;
	unsigned int count = 0;

	while (devices && count < PHD_CORE_TYPES_MAX && (entry = readdir(devices)))
		count += read_core_type(devices, entry->d_name, &types[count]) &&
			 !is_offline(devices, entry->d_name);
	qsort(types, count, sizeof(*types), by_value);
	return count;
}

uint32_t phd_pmu_type(const char *pmu)
{
	PHD_AUTO(closedir) DIR *devices = opendir(DEVICES);
	uint32_t type;

	return devices && read_core_type(devices, pmu, &type) ? type : 0;
}

static int find_word(const char *name)
{
	static const char *const words[] = { "config", "config1", "config2" };

	for (size_t i = 0; i < PHD_LENGTH(words); i++)
		if (strcmp(name, words[i]) == 0)
			return (int)i;
	return -1;
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. A bare "config"
 * names them all. */
static bool place(char *format, uint64_t value, struct phd_encoding *encoding)
{
	int word = find_word(strsep(&format, ":"));

	if (word < 0)
		return false;
	if (!format) {
		encoding->config[word] = value;
		return true;
	}

	for (char *range; (range = strsep(&format, ","));) {
		unsigned long low = strtoul(range, &range, 10);
		unsigned long high = *range == '-' ? strtoul(range + 1, NULL, 10) : low;

		for (unsigned long bit = low; bit <= high && bit < 64; bit++, value >>= 1) {
			encoding->config[word] &= ~(UINT64_C(1) << bit);
			encoding->config[word] |= (value & 1) << bit;
		}
	}
	return value == 0;
}

static bool read_format(int devices, const char *pmu, const char *term, char *text, size_t size)
{
	if (find_word(term) < 0)
		return phd_kernel_file_read(devices, text, size, "%s/format/%s", pmu, term) == 0;

	snprintf(text, size, "%s", term);
	return true;
}

static int apply_terms(int devices, const char *pmu, char *terms, bool events_allowed,
		       struct phd_encoding *encoding, struct phd_error *error)
{
	int r = 0;

	for (char *value; r >= 0 && (value = strsep(&terms, ","));) {
		const char *term = strsep(&value, "=");
		char text[256], *end = "";
		uint64_t number = value ? strtoull(value, &end, 0) : 1;

		if (read_format(devices, pmu, term, text, sizeof(text))) {
			if (*end || end == value || !place(text, number, encoding))
				r = phd_error_set(error, -EINVAL, "%s cannot be '%s'", term,
						  value ?: "1");
		} else if (events_allowed && !value &&
			   phd_kernel_file_read(devices, text, sizeof(text), "%s/events/%s", pmu,
						term) == 0) {
			r = apply_terms(devices, pmu, text, false, encoding, error);
		} else {
			r = phd_error_set(error, -EINVAL, "%s has no event or term '%s'", pmu,
					  term);
		}
	}
	return r;
}

int phd_pmu_encode(const char *pmu, const char *terms, struct phd_encoding *ret,
		   struct phd_error *error)
{
	PHD_AUTO(closedir) DIR *devices = opendir(DEVICES);
	struct phd_encoding encoding = { 0 };
	int r;

	if (!devices || !read_core_type(devices, pmu, &encoding.type))
		return phd_error_set(error, -EINVAL, "this CPU has no core PMU called '%s'", pmu);

	r = apply_terms(dirfd(devices), pmu, strdupa(terms), true, &encoding, error);
	if (r >= 0)
		*ret = encoding;
	return r;
}

bool phd_pmu_find_number(uint32_t type, const char *event, uint64_t *ret)
{
	PHD_AUTO(closedir) DIR *devices = opendir(DEVICES);
	struct phd_encoding encoding;

	for (const struct dirent *entry; devices && (entry = readdir(devices));) {
		if (phd_pmu_encode(entry->d_name, event, &encoding, NULL) == 0 &&
		    encoding.type == type) {
			*ret = encoding.config[0];
			return true;
		}
	}
	return false;
}
