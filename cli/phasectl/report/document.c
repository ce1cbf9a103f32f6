/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/document.h"

#include <sys/param.h>

#include "base/text.h"
#include "cli/common/message.h"
#include "cli/phasectl/report/packer.h"

enum {
	IGNORED_SHOWN = 24
};

/* Where in the page each part must end. The phases come first, and curves take what is left. */
enum {
	PROCESSES_END = 1700000,
	CURVES_END = 1980000,
};

/* Writes the value and a comma, unless that would end past `end`. Returns its size either way. */
static long write_within(struct packer *packer, struct json_object *value, long end, bool *fits)
{
	long start = ftell(packer->stream), size;

	packer_write(packer, value);
	fputc(',', packer->stream);
	size = ftell(packer->stream) - start;
	*fits = start + size + packer->shapes_size <= end;
	if (!*fits)
		fseek(packer->stream, start, SEEK_SET);
	return size;
}

/* Returns how many fit. A process has the setup of the one before, unless it says otherwise. */
static size_t write_processes(struct packer *packer, const struct collector *collector)
{
	struct json_object *setup = NULL;
	uint64_t transitions = 1;

	for (size_t i = 0; i < collector->ended_count; i++)
		transitions += collector->ended[i]->transitions;

	for (size_t i = 0; i < collector->ended_count; i++) {
		struct report_process *process = collector->ended[i];
		PHD_AUTO(json_object_put) struct json_object *summary = PHD_TAKE(process->summary);
		bool fits;

		visit_log_downsample(&process->visits, process->transitions * 2 *
							       VISIT_LOG_ENTRIES_MAX / transitions);
		visit_log_describe(&process->visits, summary);
		if (!json_object_equal(setup, process->setup))
			json_set(summary, "setup", json_object_get(process->setup));
		setup = process->setup;

		write_within(packer, summary, PROCESSES_END, &fits);
		if (!fits)
			return i;
	}
	return collector->ended_count;
}

/* Downsamples the curves until they end by `end`. The fewest buckets may go on to `last_end`. */
static void write_curves(struct packer *packer, struct report_process *process, long end,
			 long last_end)
{
	long room = MAX(end - ftell(packer->stream) - packer->shapes_size, 0);
	size_t limit = PROCESS_BUCKETS_MAX;
	bool fits = false, least = false;

	while (!fits && !least) {
		PHD_AUTO(json_object_put)
		struct json_object *curves = report_process_describe_curves(process, limit);
		long size;

		least = limit == PROCESS_BUCKETS_MIN;
		size = write_within(packer, curves, least ? last_end : end, &fits);
		limit = MIN(limit, report_process_buckets(process)) * MIN(room, size - 1) / size;
		limit = MAX(limit, PROCESS_BUCKETS_MIN);
	}
	if (!fits)
		fputs("null,", packer->stream);
}

/* Each gets room by its share of the samples. The smallest goes first, and leaves what it does not
 * use to the others. */
static void write_all_curves(struct packer *packer, const struct collector *collector, size_t count)
{
	uint64_t samples = 1;

	for (size_t i = 0; i < count; i++)
		samples += collector->drawn[i]->samples;

	for (size_t i = count; i--;) {
		struct report_process *process = collector->drawn[i];
		long at = ftell(packer->stream) + packer->shapes_size, room = CURVES_END - at;
		double share = (double)process->samples / (double)samples;

		write_curves(packer, process, at + (long)(share * (double)room),
			     at + room / (long)(i + 1));
		samples -= process->samples;
	}
}

/* A table may have thousands of ignored columns. */
static struct json_object *describe_source(struct trace_info info)
{
	size_t more = info.ignored.count - MIN(info.ignored.count, IGNORED_SHOWN);
	char *shown[IGNORED_SHOWN + 1] = { 0 };
	struct json_object *source;

	for (size_t i = 0; i < info.ignored.count - more; i++)
		shown[i] = info.ignored.items[i];
	info.ignored = (struct strings){ shown, info.ignored.count - more };

	source = trace_info_json(&info);
	json_set_number(source, "ignored_more", more);
	return source;
}

static void write_about(struct packer *packer, struct collector *collector, const char *file_name,
			const struct trace_info *info)
{
	PHD_AUTO(json_object_put) struct json_object *about = json_new_object();
	char text[PATH_MAX];

	json_set_text(about, "file", phd_text_escape(text, sizeof(text), file_name));
	json_set_text(about, "version", PACKAGE_VERSION);
	json_set_number(about, "processes", collector->processes);
	json_set_number(about, "samples", collector->samples);
	json_set(about, "names", name_sums_describe(&collector->name_sums));
	if (info)
		json_set(about, "source", describe_source(*info));
	else
		json_set_flag(about, "history", true);
	packer_write(packer, about);
}

char *document_make(struct collector *collector, const char *file_name,
		    const struct trace_info *info)
{
	char *page = NULL;
	size_t size, count;
	FILE *stream = need(open_memstream(&page, &size));
	struct packer packer = { stream };

	collector_rank(collector);

	/* A null after the last comma ends each list. */
	fprintf(stream, "%s[", document_template);
	write_about(&packer, collector, file_name, info);
	fputs(",[", stream);
	count = write_processes(&packer, collector);
	fputs("null],[", stream);
	write_all_curves(&packer, collector, MIN(count, collector->drawn_count));
	fputs("null],", stream);
	packer_finish(&packer);
	fputs("]</script>\n</html>\n", stream);

	/* What did not fit may still lie beyond. */
	fputc('\0', stream);
	return need(ferror(stream) | fclose(stream) ? NULL : page);
}
