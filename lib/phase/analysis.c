/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/analysis.h"

#include <errno.h>
#include <uthash.h>

enum {
	/* A model is refused if so many samples come without a mapping. Early recordings of a
	 * running process have theirs after the first few. */
	UNMAPPED_SAMPLES_MAX = 1000
};

struct process {
	uint32_t pid;
	struct phd_tracker *tracker;
	UT_hash_handle hh;
};

struct phd_analysis {
	struct phd_settings settings;
	struct phd_analysis_listener listener;
	struct process *processes;
	struct process *latest; /* saves the look-up for a run of records from one process */

	const struct phd_trained_model *model; /* or NULL */
	uint64_t unmapped_samples;
	bool mapped, served;
};

int phd_analysis_new(const struct phd_settings *settings,
		     const struct phd_analysis_listener *listener, struct phd_analysis **ret)
{
	struct phd_analysis *analysis = calloc(1, sizeof(*analysis));

	if (!analysis)
		return -ENOMEM;

	analysis->settings = *settings;
	analysis->listener = *listener;
	*ret = analysis;
	return 0;
}

void phd_analysis_use_model(struct phd_analysis *analysis, const struct phd_trained_model *model,
			    phd_warning_taker *warning)
{
	analysis->listener.events.warning = warning;
	analysis->model = model;
}

int phd_analysis_check_model(const struct phd_analysis *analysis, struct phd_error *error)
{
	if (!analysis->model || analysis->served)
		return 0;
	if (!analysis->mapped)
		return phd_binding_error_no_mappings(error);
	return phd_binding_error_other_program(analysis->model, "no process that was sampled ran",
					       error);
}

static void process_free(struct process *process)
{
	if (process->tracker)
		phd_tracker_free(process->tracker);
	free(process);
}
PHD_DEFINE_AUTO(struct process *, process_free)

void phd_analysis_free(struct phd_analysis *analysis)
{
	struct process *process = analysis->processes, *next;

	HASH_CLEAR(hh, analysis->processes);
	for (; process; process = next) {
		next = process->hh.next;
		process_free(process);
	}
	free(analysis);
}

static struct process *find(struct phd_analysis *analysis, uint32_t pid)
{
	if (!analysis->latest || analysis->latest->pid != pid)
		HASH_FIND(hh, analysis->processes, &pid, sizeof(pid), analysis->latest);
	return analysis->latest;
}

static int start(struct phd_analysis *analysis, const struct phd_record *record,
		 struct phd_error *error)
{
	PHD_AUTO(process_free) struct process *process = calloc(1, sizeof(*process));
	struct phd_settings settings = *(record->start.settings ?: &analysis->settings);
	int r;

	if (!process)
		return phd_error_set(error, -ENOMEM, "%m");

	phd_settings_overlay(&settings, &analysis->settings);
	r = phd_tracker_new_trained(analysis->model, record, &settings, &analysis->listener.events,
				    &process->tracker, error);
	if (r < 0)
		return r;

	process->pid = record->pid;
	HASH_ADD(hh, analysis->processes, pid, sizeof(process->pid), process);
	if (!process->hh.tbl)
		return phd_error_set(error, -ENOMEM, "%m");

	analysis->latest = PHD_TAKE(process);
	return 0;
}

int phd_analysis_feed(struct phd_analysis *analysis, const struct phd_record *record,
		      struct phd_error *error)
{
	struct process *process = find(analysis, record->pid);
	int r;

	if (!process != (record->kind == PHD_RECORD_START))
		return phd_error_set(error, -EBADMSG, "PID %u %s", record->pid,
				     process ? "starts twice" : "has records but never starts");
	if (!process)
		return start(analysis, record, error);

	analysis->mapped |= record->kind == PHD_RECORD_MAPPING;
	if (analysis->model && !analysis->mapped && record->kind == PHD_RECORD_SAMPLE &&
	    ++analysis->unmapped_samples > UNMAPPED_SAMPLES_MAX)
		return phd_binding_error_no_mappings(error);

	r = phd_tracker_feed(process->tracker, record, error);
	if (r < 0 || record->kind != PHD_RECORD_END)
		return r;

	analysis->served |= phd_tracker_binding(process->tracker)->ran_program;
	analysis->listener.ended(analysis->listener.events.userdata, process->tracker);
	HASH_DEL(analysis->processes, process);
	process_free(process);
	analysis->latest = NULL;
	return 0;
}

void phd_analysis_set_tally(struct phd_analysis *analysis, uint32_t pid,
			    struct phd_visit_tally *tally)
{
	phd_tracker_set_tally(find(analysis, pid)->tracker, tally);
}

const struct phd_tracker *phd_analysis_tracker(struct phd_analysis *analysis, uint32_t pid)
{
	struct process *process = find(analysis, pid);

	return process ? process->tracker : NULL;
}
