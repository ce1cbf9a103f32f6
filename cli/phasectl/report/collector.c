/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/collector.h"

#include <sys/param.h>

#include "base/hash.h"
#include "cli/common/message.h"

enum {
	/* Of later processes, only those that keep their curves get names, to leave room. */
	NAMED_PROCESSES = 256
};

static int compare_processes(const void *left, const void *right)
{
	const struct report_process *a = *(struct report_process *const *)left;
	const struct report_process *b = *(struct report_process *const *)right;

	return PHD_COMPARE(b->samples, a->samples) ?: PHD_COMPARE(a->number, b->number);
}

void collector_rank(struct collector *collector)
{
	qsort(collector->ended, collector->ended_count, sizeof(struct report_process *),
	      compare_processes);
	while (collector->ended_count > COLLECTOR_PROCESSES_MAX)
		report_process_free(collector->ended[--collector->ended_count]);
}

static void on_event(void *userdata, const struct phd_event *event)
{
	struct collector *collector = userdata;

	assert(collector->latest && collector->latest->pid == event->pid);
	report_process_take_event(collector->latest, event);
}

static void make_flame_graphs(struct collector *collector, struct report_process *process)
{
	PHD_AUTO(free) struct phase_samples *samples = phase_samples_copy(process->tracker, NULL);

	flame_graphs_make(&process->flame_graphs, samples,
			  names_symbolizer(&collector->names, process->pid), PROCESS_BUCKETS_MAX);
}

static void on_end(void *userdata, const struct phd_tracker *tracker)
{
	struct collector *collector = userdata;
	struct report_process *process = PHD_TAKE(collector->latest);
	PHD_AUTO(phase_names_free) struct phase_names *names = NULL;
	bool drawn = collector->drawn_count < COLLECTOR_DRAWN_MAX ||
		     compare_processes(&process, &collector->drawn[COLLECTOR_DRAWN_MAX - 1]) < 0;

	HASH_DEL(collector->running, process);
	if (process->number < NAMED_PROCESSES || drawn)
		names = names_of_tracker(&collector->names, tracker);
	if (drawn)
		make_flame_graphs(collector, process);
	report_process_finish(process, names);
	collector_keep(collector, process);
}

void collector_keep(struct collector *collector, struct report_process *process)
{
	name_sums_add(&collector->name_sums, process->name, process->samples);
	collector->drawn[collector->drawn_count++] = process;
	qsort(collector->drawn, collector->drawn_count, sizeof(struct report_process *),
	      compare_processes);
	if (collector->drawn_count > COLLECTOR_DRAWN_MAX) {
		struct report_process *least = collector->drawn[--collector->drawn_count];

		collector->drawn_samples -= least->samples;
		report_process_drop_curves(least);
	}

	collector->ended[collector->ended_count++] = process;
	if (collector->ended_count == 2 * COLLECTOR_PROCESSES_MAX)
		collector_rank(collector);
}

struct collector *collector_new(const struct phd_settings *settings)
{
	struct collector *collector = need(calloc(1, sizeof(*collector)));
	struct phd_analysis_listener listener = { { on_event, collector }, on_end };
	struct phd_settings with_details = *settings;

	with_details.details = true;
	need_ok(phd_analysis_new(&with_details, &listener, &collector->analysis));
	return collector;
}

void collector_free(struct collector *collector)
{
	PHD_HASH_FREE(collector->running, report_process_free);
	for (size_t i = 0; i < collector->ended_count; i++)
		report_process_free(collector->ended[i]);
	phd_analysis_free(collector->analysis);
	name_sums_free(collector->name_sums);
	names_release(&collector->names);
	free(collector);
}

static void start(struct collector *collector, const struct phd_record *record)
{
	struct report_process *process =
		report_process_new(record, phd_analysis_tracker(collector->analysis, record->pid));

	process->number = collector->processes++;
	HASH_ADD(hh, collector->running, pid, sizeof(process->pid), process);
	need(process->hh.tbl);
}

/* A process with half of the samples or more has all the buckets that a series may have. */
static size_t share_of_buckets(const struct collector *collector,
			       const struct report_process *process)
{
	uint64_t share =
		process->samples * 2 * PROCESS_BUCKETS_MAX / (collector->drawn_samples + 1);

	return MIN(MAX(share, PROCESS_BUCKETS_MIN), PROCESS_BUCKETS_MAX);
}

int collector_take(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct collector *collector = userdata;
	int r;

	if (!collector->latest || collector->latest->pid != record->pid)
		HASH_FIND(hh, collector->running, &record->pid, sizeof(record->pid),
			  collector->latest);

	if (collector->latest && record->kind != PHD_RECORD_START) {
		collector->samples += record->kind == PHD_RECORD_SAMPLE;
		collector->drawn_samples += record->kind == PHD_RECORD_SAMPLE;
		collector->latest->limit = share_of_buckets(collector, collector->latest);
		report_process_take_record(collector->latest, record);
	}

	r = phd_analysis_feed(collector->analysis, record, error);
	names_take(&collector->names, record);
	if (r >= 0 && record->kind == PHD_RECORD_START)
		start(collector, record);
	else if (r >= 0 && record->kind == PHD_RECORD_SAMPLE && collector->latest)
		report_process_take_sample(collector->latest);
	return r;
}
