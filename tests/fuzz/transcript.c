/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "transcript.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/import.h"

struct scribe {
	FILE *out;
	const struct phd_record_sink *tee;
	bool imported;
	size_t open;
	struct process {
		uint32_t pid;
		unsigned int counters;
		uint64_t time_nsec;
	} processes[PHD_PROCESSES_MAX];
};

void give_up(const char *claim)
{
	fprintf(stderr, "does not hold: %s\n", claim);
	abort();
}

int memory_file(const void *bytes, size_t size)
{
	int fd = memfd_create("trace", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
	return fd;
}

static void put_seconds(FILE *out, const char *before, uint64_t nsec)
{
	uint64_t fraction = nsec % PHD_SEC;
	int decimals = 9;

	fprintf(out, "%s%" PRIu64, before, nsec / PHD_SEC);
	if (!fraction)
		return;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	fprintf(out, ".%0*" PRIu64, decimals, fraction);
}

static void put_sample(FILE *out, const struct phd_record *record, unsigned int counters)
{
	const struct phd_sample *sample = &record->sample;

	if (record->pid || sample->tid)
		fprintf(out, "%u/%u ", record->pid, sample->tid);
	put_seconds(out, "", sample->time_nsec);
	put_seconds(out, "+", sample->span_nsec);
	if (sample->address)
		fprintf(out, " @%" PRIx64, sample->address);
	if (sample->kernel)
		fputs(" kernel", out);
	if (sample->cpu != PHD_CPU_UNKNOWN)
		fprintf(out, " cpu=%u", sample->cpu);
	if (sample->core_type)
		fprintf(out, " core=%u", sample->core_type);

	for (unsigned int i = 0; i < counters; i++) {
		if (phd_sample_measured(sample, (int)i))
			fprintf(out, " %.15g", sample->counts[i]);
		else
			fputs(" -", out);
	}
}

static void put_start(FILE *out, const struct phd_start *start)
{
	const struct phd_source *source = start->source;
	char value[PHD_SETTING_TEXT_MAX];

	fprintf(out, "%s%s%s%s", source->addresses ? " addresses" : "",
		source->kernel ? " kernel" : "", source->timed ? " timed" : "",
		source->ticks ? " ticks" : "");
	for (unsigned int i = 0; i < source->layout.count; i++)
		fprintf(out, " %s", source->layout.counters[i].name);

	for (const struct phd_setting *row = phd_setting_table; start->settings && row->name; row++)
		if (phd_settings_given(start->settings, row))
			fprintf(out, " %s=%s", row->name,
				phd_settings_format(start->settings, row, value));
}

static void put_other(FILE *out, const struct phd_record *record)
{
	static const char *const kinds[] = { "start",	"",	"tick",	   "loss", "exec",
					     "mapping", "end",	"symbol",  "gap",  "gap-end",
					     "thread",	"work", "blocked", "stack" };
	const struct phd_mapping *mapping = &record->mapping;

	fprintf(out, "%s %u", kinds[record->kind], record->pid);
	if (record->kind == PHD_RECORD_START || record->kind == PHD_RECORD_EXEC) {
		const char *name =
			record->kind == PHD_RECORD_EXEC ? record->name : record->start.name;

		REQUIRE(strlen(name) < PHD_NAME_MAX);
		fprintf(out, " '%s'", name);
	}
	put_seconds(out, " ", record->time_nsec);

	if (record->kind == PHD_RECORD_START)
		put_start(out, &record->start);
	if (record->kind == PHD_RECORD_LOSS)
		fprintf(out, " %" PRIu64, record->lost);
	if (record->kind == PHD_RECORD_WORK)
		fprintf(out, " %" PRIu64, record->cpu_nsec);
	if (record->kind == PHD_RECORD_BLOCKED)
		fprintf(out, " %s %" PRIu64, phd_wait_name(record->blocked.wait),
			record->blocked.length_nsec);
	for (unsigned int i = 0; record->kind == PHD_RECORD_STACK && i < record->stack.depth; i++)
		fprintf(out, " %" PRIx64, record->stack.frames[i]);
	if (record->kind == PHD_RECORD_THREAD)
		fprintf(out, " %u/%u '%s' of '%s'", record->thread.pid, record->thread.tid,
			record->thread.name, record->thread.program);
	if (record->kind != PHD_RECORD_MAPPING)
		return;

	fprintf(out, " %" PRIx64 "+%" PRIx64 " %" PRIx64 " %s ", mapping->start, mapping->length,
		mapping->offset, mapping->path);
	for (size_t i = 0; i < mapping->build_id_size; i++)
		fprintf(out, "%02x", mapping->build_id[i]);
}

static struct process *audit(struct scribe *scribe, const struct phd_record *record)
{
	struct process *process = scribe->processes, *end = process + scribe->open;

	while (process < end && process->pid != record->pid)
		process++;
	REQUIRE((process == end) == (record->kind == PHD_RECORD_START));
	if (record->kind == PHD_RECORD_START) {
		REQUIRE(++scribe->open <= PHD_PROCESSES_MAX);
		*process = (struct process){ record->pid, record->start.source->layout.count, 0 };
	}

	/* A recording holds whatever it was given. */
	REQUIRE(!scribe->imported || record->time_nsec >= process->time_nsec);
	process->time_nsec = record->time_nsec;
	if (record->kind != PHD_RECORD_SAMPLE)
		return process;

	REQUIRE(record->sample.measured >> process->counters == 0);
	for (unsigned int i = 0; i < process->counters && scribe->imported; i++)
		REQUIRE(isfinite(record->sample.counts[i]) && record->sample.counts[i] >= 0);
	return process;
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct scribe *scribe = userdata;
	struct process *process = audit(scribe, record);

	/* An importer derives these from the samples' own lines. */
	if (record->kind != PHD_RECORD_SYMBOL &&
	    (record->kind != PHD_RECORD_THREAD || !scribe->imported)) {
		if (record->kind == PHD_RECORD_SAMPLE)
			put_sample(scribe->out, record, process->counters);
		else
			put_other(scribe->out, record);
		fputc('\n', scribe->out);
	}

	if (record->kind == PHD_RECORD_END)
		*process = scribe->processes[--scribe->open];
	return scribe->tee ? scribe->tee->take(scribe->tee->userdata, record, error) : 0;
}

static void put_message(struct scribe *scribe, const char *kind, const char *text)
{
	struct phd_error escaped;

	REQUIRE(strcmp(phd_text_escape(escaped.message, sizeof(escaped.message), text), text) == 0);
	fprintf(scribe->out, "%s %s\n", kind, text);
}

static void on_notice(void *userdata, enum phd_notice notice, const char *text)
{
	static const char *const kinds[] = { "format", "ignored", "warning" };
	struct scribe *scribe = userdata;

	if (notice == PHD_NOTICE_FORMAT)
		scribe->imported = strcmp(text, "native") != 0;
	put_message(scribe, kinds[notice], text);
}

char *transcript_of_fd(int fd, const struct phd_record_sink *tee)
{
	PHD_AUTO(free) struct scribe *scribe = calloc(1, sizeof(*scribe));
	struct phd_reader_listener listener = { { on_record, scribe }, on_notice };
	struct phd_error error = { "" };
	struct phd_settings settings;
	char *text = NULL;
	size_t size;

	REQUIRE(scribe);
	scribe->tee = tee;
	scribe->out = open_memstream(&text, &size);
	REQUIRE(scribe->out);
	phd_settings_init(&settings);

	if (phd_trace_read(fd, &settings, &listener, &error) < 0) {
		REQUIRE(*error.message);
		put_message(scribe, "error", error.message);
	} else {
		REQUIRE(scribe->open == 0);
	}
	fclose(scribe->out);
	return text;
}

char *transcript_of(const void *bytes, size_t size)
{
	PHD_AUTO(close) int fd = memory_file(bytes, size);

	return transcript_of_fd(fd, NULL);
}
