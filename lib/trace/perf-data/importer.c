/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-data/importer.h"

#include <sys/utsname.h>

/* The last value of one counter. One that is inherited counts for each thread by itself. */
struct phd_perf_total {
	uint64_t key[2]; /* the id, and the thread or 0 */
	uint64_t value;
	UT_hash_handle hh;
};

/* An event that takes no samples is read with the last before it that does. */
static int choose_events(struct phd_perf_data *data)
{
	struct phd_script *script = &data->script;
	const struct phd_perf_event *leader = NULL;

	for (size_t i = 0; i < data->header.events.count; i++) {
		struct phd_perf_event *event = &data->header.events.items[i];
		const struct perf_event_attr *attr = &event->attr;

		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
			continue;
		event->entry = phd_event_list_add(&script->events, phd_span_of(event->name));
		if (event->entry < 0)
			return event->entry;

		if (attr->sample_period) {
			leader = event;
			script->lines_of[event->entry].alone = 1;
			script->tasks.source.timed |= attr->sample_type & PERF_SAMPLE_TIME;
		} else if (leader && leader->attr.sample_type & PERF_SAMPLE_READ) {
			script->lines_of[event->entry].in_group = 1;
			script->lines_of[event->entry].group =
				script->events.entries[leader->entry].event;
		}
	}
	if (!leader)
		return phd_import_refuse(data->import, "no event of this perf.data takes samples");

	phd_script_choose_events(script);
	for (size_t i = 0; i < data->header.events.count; i++)
		if (data->header.events.items[i].entry == script->leader - script->events.entries)
			script->tasks.source.kernel =
				!data->header.events.items[i].attr.exclude_kernel;
	return 0;
}

/* NULL when out of memory. */
static struct phd_perf_total *total_of(struct phd_perf_data *data, uint64_t id, uint32_t tid)
{
	uint64_t key[] = { id, tid };
	struct phd_perf_total *total;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it hashes bytes */
	HASH_FIND(hh, data->totals, key, sizeof(key), total);
	if (total)
		return total;

	total = malloc(sizeof(*total));
	if (!total)
		return NULL;
	*total = (struct phd_perf_total){ { id, tid } };
	HASH_ADD(hh, data->totals, key, sizeof(key), total);
	if (total->hh.tbl)
		return total;
	free(total);
	return NULL;
}

static void add_count(struct phd_script *script, const struct phd_perf_event *event, uint64_t count)
{
	int counter = event->entry < 0 ? -1 : script->events.entries[event->entry].counter;

	if (counter >= 0)
		script->sample.record.sample.counts[counter] += (double)count;
}

static int take_counts(struct phd_perf_data *data, const struct phd_perf_event *event,
		       struct phd_perf_sample *sample)
{
	uint64_t id, value, count;

	while (phd_perf_sample_next_count(event, sample, &id, &value)) {
		const struct phd_perf_event *member = phd_perf_header_event(&data->header, id);
		struct phd_perf_total *total;

		if (!member)
			continue;
		total = total_of(data, id, event->attr.inherit ? sample->tid : 0);
		if (!total)
			return phd_error_set(data->import->error, -ENOMEM, "%m");
		count = value - MIN(value, total->value);
		add_count(&data->script, member, count);
		if (member == event)
			sample->period = MIN(count, INT64_MAX);
		total->value = value;
	}
	return 0;
}

static void begin_sample(struct phd_script *script, const struct phd_event_entry *entry,
			 const struct phd_perf_sample *sample)
{
	script->sample.record.kind = PHD_RECORD_SAMPLE;
	script->sample.record.pid = sample->pid;
	script->sample.record.sample = (struct phd_sample){
		.time_nsec = sample->time_nsec,
		.address = sample->address,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.measured = (1U << script->tasks.source.layout.count) - 1,
		.core_type = entry->core_type ? entry->core_type - 1 : 0,
		.kernel = sample->address >> 63,
	};
}

/* Returns false for the idle task, and for the last steps of a process after its exit. */
static bool name_sample(struct phd_perf_data *data, const struct phd_perf_sample *sample)
{
	static const char unnamed[PHD_PERF_COMM_SIZE];
	const struct phd_perf_thread *thread = phd_perf_threads_find(data->threads, sample->tid);
	const struct phd_perf_thread *main_thread =
		sample->tid == sample->pid ? thread
					   : phd_perf_threads_find(data->threads, sample->pid);
	struct phd_script *script = &data->script;

	script->idle_samples += !sample->pid;
	if (!sample->pid || sample->pid > INT32_MAX || sample->tid > INT32_MAX ||
	    (!thread && !main_thread && sample->address >> 63))
		return false;

	memcpy(script->tasks.preview.main_name, main_thread ? main_thread->name : unnamed,
	       sizeof(unnamed));
	memcpy(script->sample.name, thread ? thread->name : script->tasks.preview.main_name,
	       sizeof(unnamed));
	return true;
}

static int take_sample(struct phd_perf_data *data, struct phd_perf_record record)
{
	const struct phd_perf_event *event = phd_perf_event_of(&data->header, record);
	struct phd_script *script = &data->script;
	const struct phd_event_entry *entry;
	struct phd_perf_sample sample;
	int r = script->leader ? 0 : choose_events(data);

	if (r < 0 || !event || event->entry < 0)
		return r;
	entry = &script->events.entries[event->entry];
	if (entry->event != script->leader->event)
		return 0;
	if (!phd_perf_sample_parse(event, record.fields, &sample))
		return phd_perf_refuse_record(data->import);

	begin_sample(script, entry, &sample);
	r = take_counts(data, event, &sample);
	if (script->leader_is_timer)
		script->sample.record.sample.span_nsec = sample.period;
	if (r < 0 || !name_sample(data, &sample))
		return r;
	phd_perf_data_take_chain(data, event, &sample);
	return phd_tasks_add(&script->tasks, &script->sample);
}

static int take_in_order(void *userdata, struct phd_perf_record record)
{
	return record.type == PERF_RECORD_SAMPLE ? take_sample(userdata, record)
						 : phd_perf_data_take_side_band(userdata, record);
}

/* The JIT maps in /tmp can be those of the recording only on the host that made it. */
static void note_host(struct phd_perf_data *data)
{
	struct utsname host;

	if (uname(&host) == 0 && strcmp(host.nodename, data->header.host) == 0)
		data->script.tasks.maps.recorded_nsec = data->header.written_nsec;
}

static int take_record(void *userdata, struct phd_perf_record record)
{
	struct phd_perf_data *data = userdata;
	const struct phd_perf_event *event;
	uint64_t time_nsec;
	int r;

	if (record.type == PHD_PERF_FINISHED_ROUND)
		return phd_perf_queue_end_round(&data->queue);
	if (record.type >= PHD_PERF_ATTR) {
		r = phd_perf_header_take(&data->header, data->import, record);
		if (record.type == PHD_PERF_FEATURE)
			note_host(data);
		return r;
	}

	/* What perf read from /proc before it began has no time. */
	event = phd_perf_event_of(&data->header, record);
	time_nsec = event ? phd_perf_time_of(event, record) : 0;
	return time_nsec ? phd_perf_queue_add(&data->queue, record, time_nsec)
			 : take_in_order(data, record);
}

static int read_records(void *userdata)
{
	struct phd_perf_data *data = userdata;
	int r = phd_perf_header_read(&data->header, data->import);

	if (r < 0)
		return r;
	note_host(data);
	r = phd_perf_stream_read(data->import, data->header.data_bytes, take_record, data);
	if (r > 0 || (!r && data->header.unfinished))
		phd_import_warn(data->import,
				"this perf.data was cut short, as by a kill or a full disk");
	return r < 0 ? r : phd_perf_queue_finish(&data->queue);
}

int phd_perf_data_read(struct phd_import *import)
{
	PHD_AUTO(free) struct phd_perf_data *data = calloc(1, sizeof(*data));
	struct phd_script *script;
	int r;

	if (!data)
		return phd_error_set(import->error, -ENOMEM, "%m");

	script = &data->script;
	data->import = script->import = script->events.import = script->tasks.import = import;
	data->queue = (struct phd_perf_queue){ import, take_in_order, data };
	script->tasks.has_pids = script->tasks.has_execs = script->tasks.source.addresses = true;
	r = phd_tasks_run(&script->tasks, read_records, data);

	PHD_HASH_FREE(data->totals, free);
	PHD_HASH_FREE(data->threads, free);
	phd_space_release(&data->files);
	phd_perf_queue_release(&data->queue);
	phd_perf_header_release(&data->header);
	return r < 0 || import->samples ? r : phd_script_explain_no_samples(script);
}
