/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A target's settings. One table serves --set, D-Bus, native traces and --help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
	PHD_SETTING_TEXT_MAX = 256
};

enum phd_backend {
	PHD_BACKEND_AUTO,
	PHD_BACKEND_HARDWARE,
	PHD_BACKEND_SOFTWARE,
	PHD_BACKEND_PAPI
};

enum phd_cpu_wide_choice {
	PHD_CPU_WIDE_AUTO,
	PHD_CPU_WIDE_YES,
	PHD_CPU_WIDE_NO
};

enum phd_method {
	PHD_METHOD_COMBINED,
	PHD_METHOD_WORKING_SET,
	PHD_METHOD_WAVELET,
	PHD_METHOD_CHUNKS,
	PHD_METHOD_HECK,
};

enum phd_model {
	PHD_MODEL_WEIGHTED,
	PHD_MODEL_UNWEIGHTED,
	PHD_MODEL_NORMALIZED
};
enum phd_breakup {
	PHD_BREAKUP_CONSECUTIVE,
	PHD_BREAKUP_COMPLETE,
	PHD_BREAKUP_AVERAGE
};

/* Plain data: copy it by assignment. */
struct phd_settings {
	uint64_t given; /* bit i: row i of the table was set, as opposed to left at its default */

	/* Sampling */
	enum phd_backend backend;
	uint64_t rate_hz, max_rate_hz, period_cycles, steady_rate_hz, steady_after_nsec;
	double budget_percent;
	enum phd_cpu_wide_choice cpu_wide;
	char events[PHD_SETTING_TEXT_MAX];
	char threads[PHD_SETTING_TEXT_MAX];
	bool children, group, kernel, memory_estimate, stacks;

	/* Phases */
	enum phd_method detector;
	double sensitivity;
	uint64_t idle_after_nsec, min_phase_nsec;

	/* The daemon */
	uint64_t max_signals_hz;
	bool log, remember;

	/* The chunks detector */
	uint64_t chunk_size, factor, overlap, grain;
	double threshold;
	enum phd_model model;
	enum phd_breakup breakup;

	/* The heck detector */
	char counter[PHD_SETTING_TEXT_MAX];
	uint64_t scales, neighbourhood, iterations;
	double deviations;

	/* Imported files */
	uint64_t interval_nsec;

	/* No row of the table, so that no user and no recording can make the daemon pay for it: the
	 * wavelet detector reports its coefficients, and the result of each peak's tests. */
	bool details;
};

enum phd_setting_type {
	PHD_SETTING_FLAG,
	PHD_SETTING_WHOLE,
	PHD_SETTING_REAL,
	PHD_SETTING_DURATION,
	PHD_SETTING_CHOICE,
	PHD_SETTING_TEXT,
};

struct phd_setting {
	const char *name;
	enum phd_setting_type type;
	bool live; /* a new value leaves what was learnt about a process valid */
	size_t offset;
	const char *initial;
	const char *help;
	double least, most;	    /* for numbers; in seconds for durations */
	const char *const *choices; /* in the order of the enum, then NULL */
};

/* Ends with a row that has no name. */
extern const struct phd_setting phd_setting_table[];

const struct phd_setting *phd_setting_find(const char *name);

void phd_settings_init(struct phd_settings *settings);

/* Both return 0, or -EINVAL with `settings` unchanged. An assignment is NAME=VALUE. */
int phd_settings_set(struct phd_settings *settings, const char *name, const char *value,
		     struct phd_error *error);
int phd_settings_assign(struct phd_settings *settings, const char *assignment,
			struct phd_error *error);

bool phd_settings_given(const struct phd_settings *settings, const struct phd_setting *setting);

/* The same, for the setting of this name, which must exist. */
bool phd_settings_has(const struct phd_settings *settings, const char *name);

/* Writes the value in a form that phd_settings_set() reads back exactly, and returns `value`. */
char *phd_settings_format(const struct phd_settings *settings, const struct phd_setting *setting,
			  char value[PHD_SETTING_TEXT_MAX]);

/* Makes `group` default to yes, unless children=no was given. */
void phd_settings_prefer_group(struct phd_settings *settings);

bool phd_settings_agree(const struct phd_settings *a, const struct phd_settings *b,
			const struct phd_setting *setting);

/* Copies the settings that were given in `over`, and its wish for `details`. */
void phd_settings_overlay(struct phd_settings *settings, const struct phd_settings *over);
