/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/common/message.h"
#include "cli/common/same-file.h"
#include "symbols/unwinder.h"
#include "trace/reader.h"
#include "trace/spool.h"

enum {
	WARNINGS_KEPT = 8
};

struct reading {
	const struct input *input;
	const struct phd_record_sink *sink;
	struct trace_info *info;
	struct phd_spool *spool;
	bool settings_clash;
};

int input_open(struct input *input, const char *path)
{
	bool piped = strcmp(path, "-") == 0;
	struct stat file;

	input->name = piped ? "standard input" : path;
	input->fd = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &file) < 0)
		return fail("cannot open %s: %m", input->name);
	input->regular = S_ISREG(file.st_mode);
	return same_file_refuse_stdout(path);
}

void input_close_at(struct input *input)
{
	close_at(&input->fd);
}

static int pass_on(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct reading *reading = userdata;
	int r = reading->sink->take(reading->sink->userdata, record, error);

	reading->settings_clash = r == -EINVAL && record->kind == PHD_RECORD_START;
	return r;
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct reading *reading = userdata;

	if (record->kind == PHD_RECORD_START) {
		const struct phd_layout *layout = &record->start.source->layout;

		strings_release_at(&reading->info->counters);
		for (unsigned int i = 0; i < layout->count; i++)
			strings_add(&reading->info->counters, "%s", layout->counters[i].name);
	}
	return reading->input->in_time_order ? pass_on(reading, record, error)
					     : phd_spool_take(reading->spool, record, error);
}

static void on_notice(void *userdata, enum phd_notice notice, const char *text)
{
	struct reading *reading = userdata;
	struct trace_info *info = reading->info;

	switch (notice) {
	case PHD_NOTICE_FORMAT:
		free(info->format);
		info->format = need(strdup(text));
		break;
	case PHD_NOTICE_IGNORED:
		strings_add(&info->ignored, "%s", text);
		break;
	case PHD_NOTICE_WARNING:
		say("warning: %s: %s", reading->input->name, text);
		/* There may be one for each line of the file. */
		if (info->warnings.count < WARNINGS_KEPT)
			strings_add(&info->warnings, "%s", text);
		break;
	}
}

int input_read_trace(const struct input *input, const struct phd_settings *settings,
		     const struct phd_record_sink *sink, struct trace_info *info)
{
	PHD_AUTO(trace_info_release) struct trace_info unused = { 0 };
	struct reading reading = { input, sink, info ?: &unused };
	PHD_AUTO(phd_unwinder_free) struct phd_unwinder *unwinder = need(phd_unwinder_new());
	struct phd_reader_listener listener = {
		{ on_record, &reading }, on_notice, input->resolver, unwinder
	};
	PHD_AUTO(phd_spool_free)
	struct phd_spool *spool =
		need(phd_spool_new(&(struct phd_record_sink){ pass_on, &reading }));
	struct phd_error error;

	reading.spool = spool;
	if (phd_trace_read(input->fd, settings, &listener, &error) < 0)
		return reading.settings_clash ? fail_usage("%s", error.message)
					      : fail("%s: %s", input->name, error.message);
	return 0;
}

struct preview {
	const struct phd_record_sink *sink;
	bool native;
};

static int on_preview_record(void *userdata, const struct phd_record *record,
			     struct phd_error *error)
{
	const struct preview *preview = userdata;

	return preview->native ? preview->sink->take(preview->sink->userdata, record, error)
			       : phd_error_set(error, -ECANCELED, "not a recording");
}

static void on_preview_notice(void *userdata, enum phd_notice notice, const char *text)
{
	struct preview *preview = userdata;

	preview->native |= notice == PHD_NOTICE_FORMAT && strcmp(text, "native") == 0;
}

void input_preview_recording(const struct input *input, const struct phd_settings *settings,
			     const struct phd_record_sink *sink)
{
	struct preview preview = { sink };
	struct phd_reader_listener listener = { { on_preview_record, &preview },
						on_preview_notice };
	off_t start = input->regular ? lseek(input->fd, 0, SEEK_CUR) : -1;

	if (start < 0)
		return;
	phd_trace_read(input->fd, settings, &listener, NULL);
	lseek(input->fd, start, SEEK_SET);
}

struct json_object *trace_info_json(const struct trace_info *info)
{
	struct json_object *object = json_new_object();

	json_set_text(object, "event", "source");
	json_set(object, "ignored", json_names(STRINGS(info->ignored)));
	json_set_text(object, "format", info->format);
	json_set(object, "counters", json_names(STRINGS(info->counters)));
	if (info->warnings.count)
		json_set(object, "warnings", json_names(STRINGS(info->warnings)));
	return object;
}

void trace_info_release_at(struct trace_info *info)
{
	free(info->format);
	strings_release_at(&info->counters);
	strings_release_at(&info->ignored);
	strings_release_at(&info->warnings);
}
