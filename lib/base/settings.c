/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/settings.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "base/units.h"

#define ROW(name_, type_, field, initial_, help_)                                             \
	.name = (name_), .type = PHD_SETTING_##type_, .initial = (initial_), .help = (help_), \
	.offset = offsetof(struct phd_settings, field)
#define RANGE(least_, most_) .least = (least_), .most = (most_)
#define CHOICES(...) .choices = ((const char *const[]){ __VA_ARGS__, NULL })

const struct phd_setting phd_setting_table[] = {
	{ ROW("backend", CHOICE, backend, "auto", "what drives sampling"),
	  CHOICES("auto", "hardware", "software", "papi") },
	{ ROW("rate", WHOLE, rate_hz, "1000", "samples a second of a thread's CPU time"),
	  RANGE(10, 50000), .live = true },
	{ ROW("cycles", WHOLE, period_cycles, "0", "cycles between samples; 0 follows rate"),
	  RANGE(0, 1e9), .live = true },
	{ ROW("max-rate", WHOLE, max_rate_hz, "4000", "samples a second, over all threads"),
	  RANGE(10, 200000), .live = true },
	{ ROW("steady-rate", WHOLE, steady_rate_hz, "251", "the rate in a phase that has lasted"),
	  RANGE(10, 50000), .live = true },
	{ ROW("steady-after", DURATION, steady_after_nsec, "20ms", "how long it must have lasted"),
	  RANGE(0, 86400), .live = true },
	{ ROW("budget", REAL, budget_percent, "2", "percent of the time added to context switches"),
	  RANGE(0.1, 100), .live = true },
	{ ROW("cpu-wide", CHOICE, cpu_wide, "auto",
	      "sample by a clock on each CPU where that is cheaper"),
	  CHOICES("auto", "yes", "no"), .live = true },
	{ ROW("events", TEXT, events, "", "perf, libpfm4 or PAPI events, with commas") },
	{ ROW("threads", TEXT, threads, "*", "sample only threads whose names match"),
	  .live = true },
	{ ROW("children", FLAG, children, "no", "follow child processes"), .live = true },
	{ ROW("group", FLAG, group, "no", "one target for a process and all its descendants") },
	{ ROW("kernel", FLAG, kernel, "yes", "sample kernel code where that is allowed") },
	{ ROW("memory-estimate", FLAG, memory_estimate, "yes",
	      "estimate waits for memory from registers") },
	{ ROW("stacks", FLAG, stacks, "yes", "take call stacks while a phase is new"),
	  .live = true },

	{ ROW("detector", CHOICE, detector, "combined", "how phases are found"),
	  CHOICES("combined", "working-set", "wavelet", "chunks", "heck") },
	{ ROW("sensitivity", REAL, sensitivity, "1", "wavelet: 2 finds steps half as large"),
	  RANGE(0.25, 4) },
	{ ROW("idle-after", DURATION, idle_after_nsec, "100ms", "quiet time that means idle"),
	  RANGE(0.01, 86400), .live = true },
	{ ROW("min-phase", DURATION, min_phase_nsec, "0s", "announce only phases this long"),
	  RANGE(0, 86400), .live = true },

	{ ROW("max-signals", WHOLE, max_signals_hz, "50", "phased: transitions sent a second"),
	  RANGE(1, 10000), .live = true },
	{ ROW("log", FLAG, log, "no", "phased: log each transition"), .live = true },
	{ ROW("remember", FLAG, remember, "yes", "phased: keep phase ids through restarts") },

	{ ROW("chunk-size", WHOLE, chunk_size, "50", "chunks: samples in a chunk"), RANGE(1, 1e6) },
	{ ROW("threshold", REAL, threshold, "0.25", "chunks: least similarity within a phase"),
	  RANGE(0, 1) },
	{ ROW("model", CHOICE, model, "weighted", "chunks: how two chunks are compared"),
	  CHOICES("weighted", "unweighted", "normalized") },
	{ ROW("breakup", CHOICE, breakup, "consecutive", "chunks: what a chunk is compared with"),
	  CHOICES("consecutive", "complete", "average") },
	{ ROW("factor", WHOLE, factor, "2", "chunks: least length of a phase, in chunks"),
	  RANGE(1, 1000) },
	{ ROW("overlap", WHOLE, overlap, "0", "chunks: samples shared with the chunk before"),
	  RANGE(0, 1e6) },
	{ ROW("grain", WHOLE, grain, "1", "chunks: bytes of code that count as one symbol"),
	  RANGE(1, 1e9) },

	{ ROW("counter", TEXT, counter, "", "heck: the event to analyse; L1 misses if empty") },
	{ ROW("scales", WHOLE, scales, "3", "heck: wavelet scales to try"), RANGE(1, 5) },
	{ ROW("neighbourhood", WHOLE, neighbourhood, "8", "heck: samples on each side of a peak"),
	  RANGE(1, 10000) },
	{ ROW("deviations", REAL, deviations, "4", "heck: top threshold, in standard deviations"),
	  RANGE(0.1, 100) },
	{ ROW("iterations", WHOLE, iterations, "100", "heck: thresholds to try"), RANGE(2, 10000) },

	{ ROW("interval", DURATION, interval_nsec, "1s", "length of a row in a file with no times"),
	  RANGE(1e-6, 3600) },
	{ 0 },
};

static_assert(PHD_LENGTH(phd_setting_table) <= 64, "`given` has one bit for each setting");

static bool parse_flag(const struct phd_setting *setting, const char *text, void *field)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < PHD_LENGTH(words); i++) {
		if (strcasecmp(text, words[i]) == 0) {
			*(bool *)field = i % 2;
			return true;
		}
	}
	return false;
}

static bool in_range(const struct phd_setting *setting, double value)
{
	return value >= setting->least && value <= setting->most;
}

static bool parse_real(const struct phd_setting *setting, const char *text, void *field)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !in_range(setting, value))
		return false;
	*(double *)field = value;
	return true;
}

static bool parse_whole(const struct phd_setting *setting, const char *text, void *field)
{
	double value;

	if (!parse_real(setting, text, &value) || value != floor(value))
		return false;
	*(uint64_t *)field = (uint64_t)value;
	return true;
}

static bool parse_duration(const struct phd_setting *setting, const char *text, void *field)
{
	uint64_t nsec;

	if (phd_duration_parse(text, &nsec) < 0 || !in_range(setting, (double)nsec / PHD_SEC))
		return false;
	*(uint64_t *)field = nsec;
	return true;
}

static bool parse_choice(const struct phd_setting *setting, const char *text, void *field)
{
	for (unsigned int i = 0; setting->choices[i]; i++) {
		if (strcasecmp(text, setting->choices[i]) == 0) {
			*(unsigned int *)field = i;
			return true;
		}
	}
	return false;
}

/* Values travel over D-Bus and come back in messages, so they must be printable. */
static bool parse_text(const struct phd_setting *setting, const char *text, void *field)
{
	char printable[PHD_SETTING_TEXT_MAX] = "";

	if (strcmp(phd_text_escape(printable, sizeof(printable), text), text) != 0)
		return false;
	memcpy(field, printable, sizeof(printable));
	return true;
}

static const struct {
	bool (*parse)(const struct phd_setting *setting, const char *text, void *field);
	size_t size;
	const char *expected;
} types[] = {
	[PHD_SETTING_FLAG] = { parse_flag, sizeof(bool), "yes or no" },
	[PHD_SETTING_WHOLE] = { parse_whole, sizeof(uint64_t), "a whole number" },
	[PHD_SETTING_REAL] = { parse_real, sizeof(double), "a number" },
	[PHD_SETTING_DURATION] = { parse_duration, sizeof(uint64_t),
				   "a time with a unit (us, ms, s, min, h), in seconds" },
	[PHD_SETTING_CHOICE] = { parse_choice, sizeof(unsigned int), "one of" },
	[PHD_SETTING_TEXT] = { parse_text, PHD_SETTING_TEXT_MAX,
			       "up to 255 bytes of printable text" },
};

static int refuse(const struct phd_setting *setting, const char *value, struct phd_error *error)
{
	char limits[128] = "";
	size_t used = 0;

	if (setting->most > 0)
		snprintf(limits, sizeof(limits), " from %.10g to %.10g", setting->least,
			 setting->most);
	for (size_t i = 0; setting->choices && setting->choices[i]; i++)
		used += snprintf(limits + used, sizeof(limits) - used, "%s %s", i ? "," : "",
				 setting->choices[i]);

	return phd_error_set(error, -EINVAL, "setting %s cannot be '%.64s': it must be %s%s",
			     setting->name, value, types[setting->type].expected, limits);
}

static uint64_t bit_of(const struct phd_setting *setting)
{
	return UINT64_C(1) << (setting - phd_setting_table);
}

const struct phd_setting *phd_setting_find(const char *name)
{
	for (const struct phd_setting *setting = phd_setting_table; setting->name; setting++)
		if (strcmp(setting->name, name) == 0)
			return setting;
	return NULL;
}

void phd_settings_init(struct phd_settings *settings)
{
	memset(settings, 0, sizeof(*settings));
	for (const struct phd_setting *setting = phd_setting_table; setting->name; setting++)
		types[setting->type].parse(setting, setting->initial,
					   (char *)settings + setting->offset);
}

int phd_settings_set(struct phd_settings *settings, const char *name, const char *value,
		     struct phd_error *error)
{
	const struct phd_setting *setting = phd_setting_find(name);

	if (!setting)
		return phd_error_set(error, -EINVAL,
				     "unknown setting '%.64s'; `phasectl settings` lists them",
				     name);
	if (!types[setting->type].parse(setting, value, (char *)settings + setting->offset))
		return refuse(setting, value, error);

	settings->given |= bit_of(setting);
	return 0;
}

int phd_settings_assign(struct phd_settings *settings, const char *assignment,
			struct phd_error *error)
{
	const char *equals = strchr(assignment, '=');
	char name[64];

	if (!equals)
		return phd_error_set(error, -EINVAL,
				     "setting '%.64s' has no value; write NAME=VALUE", assignment);

	snprintf(name, sizeof(name), "%.*s", (int)(equals - assignment), assignment);
	return phd_settings_set(settings, name, equals + 1, error);
}

bool phd_settings_given(const struct phd_settings *settings, const struct phd_setting *setting)
{
	return settings->given & bit_of(setting);
}

bool phd_settings_has(const struct phd_settings *settings, const char *name)
{
	return phd_settings_given(settings, phd_setting_find(name));
}

void phd_settings_prefer_group(struct phd_settings *settings)
{
	if (!phd_settings_has(settings, "group") &&
	    (settings->children || !phd_settings_has(settings, "children")))
		phd_settings_set(settings, "group", "yes", NULL);
}

static void format_real(double real, char *value)
{
	snprintf(value, PHD_SETTING_TEXT_MAX, "%.15g", real);
	if (strtod(value, NULL) != real)
		snprintf(value, PHD_SETTING_TEXT_MAX, "%.17g", real);
}

char *phd_settings_format(const struct phd_settings *settings, const struct phd_setting *setting,
			  char value[PHD_SETTING_TEXT_MAX])
{
	const void *field = (const char *)settings + setting->offset;

	switch (setting->type) {
	case PHD_SETTING_FLAG:
		snprintf(value, PHD_SETTING_TEXT_MAX, "%s", *(const bool *)field ? "yes" : "no");
		break;
	case PHD_SETTING_WHOLE:
		snprintf(value, PHD_SETTING_TEXT_MAX, "%" PRIu64, *(const uint64_t *)field);
		break;
	case PHD_SETTING_REAL:
		format_real(*(const double *)field, value);
		break;
	case PHD_SETTING_DURATION:
		phd_duration_format(*(const uint64_t *)field, value);
		break;
	case PHD_SETTING_CHOICE:
		snprintf(value, PHD_SETTING_TEXT_MAX, "%s",
			 setting->choices[*(const unsigned int *)field]);
		break;
	case PHD_SETTING_TEXT:
		memcpy(value, field, PHD_SETTING_TEXT_MAX);
		break;
	}
	return value;
}

bool phd_settings_agree(const struct phd_settings *a, const struct phd_settings *b,
			const struct phd_setting *setting)
{
	return memcmp((const char *)a + setting->offset, (const char *)b + setting->offset,
		      types[setting->type].size) == 0;
}

void phd_settings_overlay(struct phd_settings *settings, const struct phd_settings *over)
{
	for (const struct phd_setting *setting = phd_setting_table; setting->name; setting++)
		if (phd_settings_given(over, setting))
			memcpy((char *)settings + setting->offset,
			       (const char *)over + setting->offset, types[setting->type].size);
	settings->given |= over->given;
	settings->details |= over->details;
}
