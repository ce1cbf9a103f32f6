/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/correlate.h"
#include "cli/report.h"
#include "cli/verb.h"
#include "trace/reader.h"

struct reading {
	const char *path;
	struct report report;
	struct correlator correlator;
	struct json_object *source; /* the event that tells how the file was read */
	bool settings_clash;
};

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct reading *reading = userdata;
	int r;

	if (record->kind == PHD_RECORD_START) {
		const struct phd_layout *layout = &record->start.source->layout;
		struct json_object *counters = need(json_object_new_array());

		for (unsigned int i = 0; i < layout->count; i++)
			json_append(counters,
				    need(json_object_new_string(layout->counters[i].name)));
		json_set(reading->source, "counters", counters);
	}

	r = phd_analysis_feed(reading->report.analysis, record, error);
	if (r >= 0 && reading->correlator.text)
		r = correlator_feed(&reading->correlator, &reading->report, record, error);
	reading->settings_clash = r == -EINVAL && record->kind == PHD_RECORD_START;
	return r;
}

static void on_notice(void *userdata, enum phd_notice notice, const char *text)
{
	struct reading *reading = userdata;

	switch (notice) {
	case PHD_NOTICE_FORMAT:
		json_set_text(reading->source, "format", text);
		break;
	case PHD_NOTICE_IGNORED:
		json_append(json_get(reading->source, "ignored"),
			    need(json_object_new_string(text)));
		break;
	case PHD_NOTICE_WARNING:
		say("warning: %s: %s", reading->path, text);
		break;
	}
}

static int read_trace(struct reading *reading, int fd, const struct phd_settings *settings)
{
	struct phd_reader_listener listener = { { on_record, reading }, on_notice };
	struct phd_error error;
	int r;

	reading->source = need(json_object_new_object());
	json_set_text(reading->source, "event", "source");
	json_set(reading->source, "ignored", need(json_object_new_array()));
	report_start(&reading->report, settings);

	r = phd_trace_read(fd, settings, &listener, &error);
	correlator_release(&reading->correlator);
	report_release(&reading->report);
	if (r < 0) {
		json_object_put(reading->source);
		return reading->settings_clash ? fail_usage("%s", error.message)
					       : fail("%s: %s", reading->path, error.message);
	}
	if (!reading->report.transitions && !reading->report.printer.json)
		puts("No phase was found.");
	print_event(&reading->report.printer, reading->source, "");
	return 0;
}

static int analyze(const struct options *options)
{
	const char *path = options->arguments[0], *changes = options->values[OPTION_CORRELATE];
	bool piped = strcmp(path, "-") == 0;
	struct reading reading = { .path = piped ? "standard input" : path };
	struct phd_settings settings = options->settings;
	PHD_AUTO(close) int fd = -1;
	struct stat file;
	int status;

	reading.report.points = options->values[OPTION_SERIES] != NULL;
	if ((reading.report.points || changes) && !phd_settings_has(&settings, "detector"))
		phd_settings_set(&settings, "detector", "chunks", NULL);

	status = changes ? correlator_parse(&reading.correlator, changes, &settings) : 0;
	if (status)
		return status;

	fd = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &file) < 0)
		return fail("cannot open %s: %m", reading.path);

	reading.report.printer = (struct printer){ stdout, options->values[OPTION_JSON] != NULL,
						   !S_ISREG(file.st_mode) };
	return read_trace(&reading, fd, &settings);
}

const struct verb verb_analyze = {
	.name = "analyze",
	.arguments = "FILE",
	.summary = "Find the phases in a recording, perf's text output or a table of counters",
	.options = TAKES(JSON) | TAKES(SET) | TAKES(DETECTOR) | TAKES(SERIES) | TAKES(CORRELATE),
	.least_arguments = 1,
	.most_arguments = 1,
	.run = analyze,
};
