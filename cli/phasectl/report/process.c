/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/process.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "cli/events/shares.h"
#include "cli/events/shorten-name.h"
#include "cli/events/summary.h"

enum {
	FUNCTIONS_KEPT = 3,
	FUNCTION_NAME_WIDTH = 80,
};

static void take_point(struct report_process *process, const struct phd_point *point)
{
	struct time_range instant = { point->time_nsec, point->time_nsec };

	if (point->details || point->peak || point->counter)
		details_add(&process->details, point,
			    &phd_tracker_history(process->tracker)->basis.source->layout,
			    process->limit);
	else if (strcmp(point->series, "similarity") == 0)
		aggregate_add(time_series_add(&process->similarity, instant, process->limit),
			      point->value, 1);
}

static void on_chunks_event(void *userdata, const struct phd_event *event)
{
	if (event->kind == PHD_EVENT_POINT)
		take_point(userdata, event->point);
}

/* The graph is an extra, so settings that it cannot follow do not fail the whole page. */
static void drop_similarity(struct report_process *process, const struct phd_error *error)
{
	json_set_text(process->setup, "similarity_error", error->message);
	if (process->chunks_tracker)
		phd_tracker_free(PHD_TAKE(process->chunks_tracker));
}

static struct json_object *describe_setup(const struct phd_source *source,
					  const struct phd_settings *settings, bool trained)
{
	struct json_object *setup = json_new_object();
	struct json_object *changed = json_new_object();
	char value[PHD_SETTING_TEXT_MAX], text[PHD_ESCAPED_SIZE(PHD_SETTING_TEXT_MAX)];
	struct phd_settings defaults;
	struct phd_channels channels;

	phd_settings_init(&defaults);
	for (const struct phd_setting *setting = phd_setting_table; setting->name; setting++)
		if (!phd_settings_agree(settings, &defaults, setting))
			json_set_text(
				changed, setting->name,
				phd_text_escape(text, sizeof(text),
						phd_settings_format(settings, setting, value)));

	json_set(setup, "changed", changed);
	json_set_text(setup, "detector",
		      trained ? "model"
			      : phd_settings_format(settings, phd_setting_find("detector"), value));
	json_set_number(setup, "chunk_size", settings->chunk_size);
	json_set_real(setup, "threshold", settings->threshold);
	json_set_number(setup, "interval_usec", settings->interval_nsec / PHD_USEC);
	json_set_number(setup, "addresses", source->addresses);
	json_set_number(setup, "timed", source->timed);
	json_set_number(setup, "counters", source->layout.count);
	json_set_number(setup, "evidence", phd_channels_init(&channels, source) == 0);
	return setup;
}

struct report_process *report_process_new(const struct phd_record *start,
					  const struct phd_tracker *tracker)
{
	const struct phd_settings *settings = phd_tracker_settings(tracker);
	struct report_process *process = need(calloc(1, sizeof(*process)));
	bool trained = phd_tracker_binding(tracker)->model;
	struct phd_event_sink sink = { on_chunks_event, process };
	struct phd_error error;

	process->pid = start->pid;
	process->start_nsec = process->visits.current.onset_nsec = start->time_nsec;
	process->limit = PROCESS_BUCKETS_MIN;
	process->tracker = tracker;
	process->setup = describe_setup(start->start.source, settings, trained);
	process->drawn = true;
	process->similarity.width = 1;
	rates_start(&process->rates, start);

	if (start->start.source->addresses &&
	    (trained || settings->detector != PHD_METHOD_CHUNKS) &&
	    phd_tracker_new_with(phd_method_ops(PHD_METHOD_CHUNKS), start, settings, &sink,
				 &process->chunks_tracker, &error) < 0)
		drop_similarity(process, &error);
	return process;
}

void report_process_drop_curves(struct report_process *process)
{
	rates_release(&process->rates);
	time_series_release(&process->similarity);
	details_release(&process->details);
	flame_graphs_release(&process->flame_graphs);
	process->drawn = false;
}

void report_process_free(struct report_process *process)
{
	if (process->chunks_tracker)
		phd_tracker_free(process->chunks_tracker);
	report_process_drop_curves(process);
	visit_log_release(&process->visits);
	json_object_put(process->setup);
	json_object_put(process->summary);
	free(process);
}

void report_process_take_record(struct report_process *process, const struct phd_record *record)
{
	struct phd_error error;

	if (record->kind == PHD_RECORD_SAMPLE)
		process->samples++;
	else
		rates_add_record(&process->rates, record, process->limit);
	if (record->kind == PHD_RECORD_LOSS)
		process->lost += record->lost;
	if (process->chunks_tracker &&
	    phd_tracker_feed(process->chunks_tracker, record, &error) < 0)
		drop_similarity(process, &error);
}

void report_process_take_sample(struct report_process *process)
{
	const struct phd_ring *ring = phd_tracker_history(process->tracker)->ring;

	rates_add_sample(&process->rates, phd_ring_at(ring, ring->end - 1), process->limit);
}

void report_process_take_event(struct report_process *process, const struct phd_event *event)
{
	if (event->kind == PHD_EVENT_POINT)
		take_point(process, event->point);
	else if (event->kind == PHD_EVENT_MERGE)
		visit_log_merge(&process->visits, event->merge.gone, event->merge.kept);
	else if (event->kind == PHD_EVENT_TRANSITION)
		visit_log_add(&process->visits, event->transition,
			      &phd_tracker_history(process->tracker)->table);
}

static struct json_object *describe_functions(const struct functions *functions)
{
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < MIN(functions->count, FUNCTIONS_KEPT); i++) {
		PHD_AUTO(free) char *name = fit_name(functions->items[i].name, FUNCTION_NAME_WIDTH);
		struct json_object *function = json_new_object();

		json_set_text(function, "name", name);
		json_set_real(function, "share", functions->items[i].share);
		json_append(list, function);
	}
	return list;
}

struct json_object *report_phase_describe(const struct phd_phase_summary *summary,
					  const struct functions *functions,
					  const struct functions *waits)
{
	struct json_object *phase = json_new_object();

	json_set_fields(phase, phd_phase_fields(summary));
	/* The page works these out. */
	json_object_object_del(phase, "share");
	json_object_object_del(phase, "mean_length");
	if (functions) {
		PHD_AUTO(free) char *name = fit_name(functions->name, FUNCTION_NAME_WIDTH);

		json_set_text(phase, "name", name);
		json_set(phase, "functions", describe_functions(functions));
	}
	if (waits)
		json_set(phase, "memory_functions", describe_functions(waits));
	return phase;
}

static struct json_object *describe_phases(const struct phd_tracker *tracker,
					   const struct phase_names *names)
{
	PHD_AUTO(free) struct summary *all = summary_of_tracker(tracker);
	bool programs = phases_have_programs(all->phases, all->count);
	struct json_object *phases = json_new_array();

	for (struct phd_phase_summary *each = all->phases; each < all->phases + all->count;
	     each++) {
		if (!programs)
			each->programs.count = 0;
		json_append(phases, report_phase_describe(each, names_of_phase(names, each->id),
							  names_of_waits(names, each)));
	}
	return phases;
}

void report_process_summarise(struct report_process *process, const char *name, uint64_t end_nsec,
			      struct json_object *phases)
{
	struct json_object *summary = json_new_object();

	snprintf(process->name, sizeof(process->name), "%s", name);
	json_set_number(summary, "pid", process->pid);
	json_set_text(summary, "name", name);
	json_set_number(summary, "start_usec", process->start_nsec / PHD_USEC);
	json_set_number(summary, "duration_usec", usec_since(process->start_nsec, end_nsec));
	json_set_number(summary, "samples", process->samples);
	json_set_number(summary, "lost", process->lost);
	json_set_number(summary, "transitions", process->transitions);
	json_set(summary, "phases", phases);
	process->summary = summary;
}

void report_process_finish(struct report_process *process, const struct phase_names *names)
{
	const struct phd_history *history = phd_tracker_history(process->tracker);

	rates_finish(&process->rates, process->limit);
	visit_log_finish(&process->visits, history->now_nsec, &history->table);
	process->transitions = history->sequence;
	report_process_summarise(process, phd_tracker_name(process->tracker), history->now_nsec,
				 describe_phases(process->tracker, names));
	if (names && names->missing)
		json_set_text(process->summary, "missing_names", names->missing);

	if (process->chunks_tracker)
		phd_tracker_free(PHD_TAKE(process->chunks_tracker));
	process->tracker = NULL;
}

size_t report_process_buckets(const struct report_process *process)
{
	size_t buckets =
		MAX(process->rates.counters.buckets.count, process->rates.load.buckets.count);

	for (int i = 0; i < PHD_SPLINE_SCALES; i++)
		buckets = MAX(buckets, process->details.scales[i].buckets.count);
	buckets = MAX(buckets, process->flame_graphs.frames.count);
	return MAX(buckets, process->similarity.buckets.count);
}

struct json_object *report_process_describe_curves(struct report_process *process, size_t limit)
{
	struct json_object *curves = json_new_object();
	uint64_t origin_nsec = process->start_nsec;

	rates_describe(&process->rates, origin_nsec, limit, curves);
	json_set(curves, "similarity",
		 time_series_describe(&process->similarity, origin_nsec, limit, true, NULL));
	json_set(curves, "details",
		 details_describe(&process->details, &process->rates.source.layout, origin_nsec,
				  limit));
	json_set(curves, "flame_graphs", flame_graphs_describe(&process->flame_graphs, limit));
	return curves;
}
