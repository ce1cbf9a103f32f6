/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process goes on through restarts of the daemon. An id means the same work only within one set
 * of ids, so the page shows each of a process's sets as a process of its own. */
#include "cli/phasectl/report/from-history.h"

#include <sys/param.h>
#include <utlist.h>

#include "base/hash.h"
#include "base/units.h"
#include "cli/events/event.h"
#include "cli/phasectl/history/code.h"
#include "cli/phasectl/history/sums.h"

enum {
	/* Each phase's code takes 10 kB, and a build leaves thousands of processes. */
	NAMED_PROCESSES = 1024
};

static const struct series_label curves[LOAD_SERIES_MAX] = { { "cpu_load", "" },
							     { "kernel_share", "" },
							     { "memory_share", "" } };

/* The visits of one process within one set */
struct series_of_visits {
	char phase_set[PHD_SET_NAME_SIZE]; /* "" while it has only been idle */
	struct report_process *process;
	struct phase_sum *sums;
	struct visit_entry last;
	uint64_t end_nsec;
	struct series_of_visits *next;
};

struct past_process {
	struct process_key {
		char name[PHD_NAME_MAX];
		uint32_t pid;
	} key;
	struct series_of_visits *sets; /* the one with the latest visit first */
	UT_hash_handle hh;
};

struct reading {
	struct collector *collector;
	struct history_request request;
	struct history_reader reader;
	struct past_process *processes;
};

static uint64_t nsec_of(int64_t usec)
{
	return (uint64_t)MIN(MAX(usec, 0), INT64_MAX / (int64_t)PHD_USEC) * PHD_USEC;
}

static struct past_process *get_process(struct reading *reading, const struct past_target *target)
{
	struct past_process *process;
	struct process_key key;

	memset(&key, 0, sizeof(key));
	stpcpy(key.name, target->name);
	key.pid = target->pid;
	HASH_FIND(hh, reading->processes, &key, sizeof(key), process);
	if (process)
		return process;

	process = need(calloc(1, sizeof(*process)));
	memcpy(&process->key, &key, sizeof(key));
	HASH_ADD(hh, reading->processes, key, sizeof(key), process);
	need(process->hh.tbl);
	return process;
}

static struct series_of_visits *new_series(struct reading *reading, const struct past_visit *visit)
{
	struct series_of_visits *series = need(calloc(1, sizeof(*series)));
	struct report_process *process = need(malloc(sizeof(*process)));

	*process = (struct report_process){
		.pid = visit->target->pid,
		.number = reading->collector->processes++,
		.start_nsec = nsec_of(visit->start_usec),
		.setup = json_new_object(),
		.drawn = true,
		.rates.load.width = LOAD_SERIES_MAX,
	};
	memcpy(process->rates.load_labels, curves, sizeof(curves));
	json_set_flag(process->setup, "timed", true);
	series->process = process;
	return series;
}

/* The idle phase is the same in every set. */
static struct series_of_visits *get_series(struct reading *reading, const struct past_visit *visit)
{
	struct past_process *process = get_process(reading, visit->target);
	struct series_of_visits *series = process->sets;
	bool idle = visit->phase == PHD_PHASE_IDLE;

	while (series && !idle && *series->phase_set &&
	       strcmp(series->phase_set, visit->phase_set) != 0)
		series = series->next;
	if (series)
		LL_DELETE(process->sets, series);
	else
		series = new_series(reading, visit);
	LL_PREPEND(process->sets, series);

	if (!idle)
		snprintf(series->phase_set, sizeof(series->phase_set), "%s", visit->phase_set);
	return series;
}

static void add_curves(struct report_process *process, const struct visit_entry *entry,
		       const struct phd_rates *rates)
{
	struct aggregate *aggregates = time_series_add(
		&process->rates.load, (struct time_range){ entry->onset_nsec, entry->end_nsec },
		PROCESS_BUCKETS_MAX);

	for (size_t i = 0; i < PHD_LENGTH(curves); i++)
		aggregate_add(&aggregates[i], rates_find(rates, curves[i].name),
			      (double)entry->time_nsec);
}

static void add_visit(struct reading *reading, struct past_visit *visit)
{
	struct series_of_visits *series = get_series(reading, visit);
	struct report_process *process = series->process;
	struct visit_entry entry = {
		.phase = visit->phase,
		.visits = visit->visits,
		.time_nsec = visit->length_usec * PHD_USEC,
		.onset_nsec = nsec_of(visit->start_usec),
		.end_nsec = nsec_of(visit->end_usec),
		.sequence = process->samples + 1,
		.from = series->last.phase,
		.to = visit->phase,
		.class = visit->class,
	};
	struct sum_key key;

	memset(&key, 0, sizeof(key));
	key.phase = visit->phase;
	if (process->number >= NAMED_PROCESSES)
		visit->code_count = 0;
	sums_add(&series->sums, &key, visit);

	/* Nothing says what came before a pause, or in which order joined visits came. */
	if (series->last.visits == 1 && entry.visits == 1 &&
	    entry.onset_nsec < series->last.end_nsec + PHD_MSEC)
		visit_log_link(&process->visits, entry.from, entry.to, NULL);
	visit_log_put(&process->visits, &entry, NULL);
	if (visit->rates.count)
		add_curves(process, &entry, &visit->rates);

	series->last = entry;
	series->end_nsec = MAX(series->end_nsec, entry.end_nsec);
	process->samples += entry.visits;
	reading->collector->samples += entry.visits;
}

static void on_visit(void *userdata, const struct past_visit *visit)
{
	struct reading *reading = userdata;
	struct past_visit part = history_clip(&reading->request, visit);

	if (part.length_usec)
		add_visit(reading, &part);
}

static int by_phase(const struct phase_sum *a, const struct phase_sum *b)
{
	return PHD_COMPARE(a->key.phase, b->key.phase);
}

static void finish_series(struct reading *reading, struct series_of_visits *series,
			  const char *name)
{
	struct json_object *phases = json_new_array();

	HASH_SORT(series->sums, by_phase);
	for (const struct phase_sum *sum = series->sums; sum; sum = sum->hh.next) {
		PHD_AUTO(phase_names_free) struct phase_names *names = NULL;
		struct phd_phase_summary summary = sum_summarise(sum);

		names = past_code_name(&reading->reader, sum_phase(sum), sum->code,
				       phase_samples_symbolize);
		json_append(phases,
			    report_phase_describe(&summary, names_of_phase(names, 0), NULL));
	}
	series->process->transitions = series->process->samples - 1;
	report_process_summarise(series->process, name, series->end_nsec, phases);
	visit_log_fold_links(&series->process->visits, NULL);
	collector_keep(reading->collector, series->process);
	sums_free_at(&series->sums);
}

int collector_read_history(struct collector *collector, const struct options *options)
{
	PHD_AUTO(client_close) struct client client = { 0 };
	struct reading reading = { collector };
	int status =
		history_request_parse(options, &reading.request) ?: client_open(&client, options);

	status = status
			 ?: history_read(&reading.reader, &client, &reading.request, on_visit,
					 &reading);
	for (struct past_process *process = reading.processes; process;
	     process = process->hh.next) {
		while (process->sets) {
			PHD_AUTO(free) struct series_of_visits *series = process->sets;

			process->sets = series->next;
			finish_series(&reading, series, process->key.name);
		}
	}
	PHD_HASH_FREE(reading.processes, free);
	history_reader_release_at(&reading.reader);
	if (!status && !collector->processes)
		return fail("%s", history_explain_nothing(&reading.request));
	return status;
}
