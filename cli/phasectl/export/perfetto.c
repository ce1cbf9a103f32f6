/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Perfetto trace of track events. A target is a process with a track of slices for its visits,
 * and a counter track for each rate. Rates are written as the samples come, and visits at the
 * target's end, when their names are known: Perfetto sorts the events. */
#include <math.h>

#include "base/hash.h"
#include "base/units.h"
#include "cli/events/shorten-name.h"
#include "cli/phasectl/export/exporter.h"
#include "cli/phasectl/export/perfetto.pb-c.h"

/* A rate is measured over at least so long, and over so many samples unless that takes too long. */
#define WINDOW_NSEC (20 * PHD_MSEC)
#define LONG_WINDOW_NSEC (250 * PHD_MSEC)
/* A shorter wait only lowers the load of its window. */
#define PAUSE_NSEC (100 * PHD_MSEC)

enum {
	WINDOW_SAMPLES = 16,
	/* A counter has a rate in a second for windows in which its base is missing. */
	RATES_MAX = 2 * PHD_COUNTERS_MAX + 4,
	FUNCTIONS_WIDTH = 400,
	SEQUENCE_ID = 1,
};

/* Of one target */
enum {
	TRACK_PROCESS = 1,
	TRACK_PHASES,
	TRACK_FIRST_RATE,
	TRACK_COUNT = TRACK_FIRST_RATE + RATES_MAX,
};

struct rate_tracks {
	uint64_t start_nsec, end_nsec; /* of the window; `end_nsec` outlasts it */
	struct phd_totals totals;
	unsigned int count;
	struct rate_track {
		uint64_t name_hash;
		double value; /* the latest */
	} items[RATES_MAX];
};

struct file_buffer {
	ProtobufCBuffer buffer;
	FILE *stream;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	fwrite_unlocked(bytes, 1, size, ((struct file_buffer *)buffer)->stream);
}

static void write_packet(FILE *stream, Perfetto__Packet *packet)
{
	struct file_buffer file = { { append }, stream };
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;

	packet->trusted_packet_sequence_id = SEQUENCE_ID;
	trace.n_packet = 1;
	trace.packet = &packet;
	perfetto__trace__pack_to_buffer(&trace, &file.buffer);
}

static uint64_t uuid_of(const struct visited_target *target, unsigned int track)
{
	return (uint64_t)target->number * TRACK_COUNT + track;
}

/* A process's `name` may be NULL, if it is not known yet. */
static void write_track(FILE *stream, const struct visited_target *target, unsigned int number,
			const char *name)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;
	Perfetto__Process process = PERFETTO__PROCESS__INIT;
	Perfetto__Counter counter = PERFETTO__COUNTER__INIT;

	track.uuid = uuid_of(target, number);
	track.has_parent_uuid = target->pid && number != TRACK_PROCESS;
	track.parent_uuid = uuid_of(target, TRACK_PROCESS);
	track.counter = number >= TRACK_FIRST_RATE ? &counter : NULL;
	if (number == TRACK_PROCESS) {
		process.pid = (int32_t)target->pid;
		process.process_name = (char *)name;
		track.process = &process;
	} else {
		track.name = (char *)name;
	}
	packet.track_descriptor = &track;
	write_packet(stream, &packet);
}

static Perfetto__Event make_event(const struct visited_target *target, unsigned int track,
				  Perfetto__Event__Type type)
{
	Perfetto__Event event = PERFETTO__EVENT__INIT;

	event.type = type;
	event.track_uuid = uuid_of(target, track);
	return event;
}

static void write_event(FILE *stream, Perfetto__Event event, uint64_t time_nsec)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	packet.has_timestamp = true;
	packet.timestamp = time_nsec;
	packet.track_event = &event;
	write_packet(stream, &packet);
}

static void write_rate(FILE *stream, const struct visited_target *target,
		       const struct phd_rate *rate, uint64_t time_nsec)
{
	struct rate_tracks *tracks = target->state;
	uint64_t hash = phd_hash_bytes(rate->name, strlen(rate->name));
	unsigned int index = 0;
	Perfetto__Event event;

	while (index < tracks->count && tracks->items[index].name_hash != hash)
		index++;
	if (index == tracks->count) {
		assert(index < RATES_MAX);
		tracks->items[tracks->count++] = (struct rate_track){ hash, NAN };
		write_track(stream, target, TRACK_FIRST_RATE + index, rate->name);
	}
	if (tracks->items[index].value == rate->value)
		return;

	event = make_event(target, TRACK_FIRST_RATE + index, PERFETTO__EVENT__TYPE__COUNTER);
	event.has_double_counter_value = true;
	event.double_counter_value = tracks->items[index].value = rate->value;
	write_event(stream, event, time_nsec);
}

/* A counter keeps its value until the next, so the load is set to 0 for a `pause`. */
static void end_window(FILE *stream, const struct visited_target *target, bool pause)
{
	const struct phd_rate_basis *basis = &phd_tracker_history(target->tracker)->basis;
	struct rate_tracks *tracks = target->state;
	struct phd_rates rates = { 0 };

	if (tracks->end_nsec > tracks->start_nsec)
		phd_totals_rates(&tracks->totals, basis, tracks->end_nsec - tracks->start_nsec,
				 &rates);
	for (unsigned int i = 0; i < rates.count; i++)
		write_rate(stream, target, &rates.items[i], tracks->start_nsec);
	if (pause && tracks->count && basis->source->addresses && basis->source->timed)
		write_rate(stream, target, &(struct phd_rate){ "cpu_load", 0 }, tracks->end_nsec);

	tracks->start_nsec = tracks->end_nsec;
	tracks->totals = (struct phd_totals){ 0 };
}

static bool window_is_full(const struct rate_tracks *tracks, const struct phd_source *source)
{
	uint64_t length_nsec = tracks->end_nsec - tracks->start_nsec;
	bool enough = !source->addresses || tracks->totals.samples >= WINDOW_SAMPLES;

	return length_nsec >= (enough ? WINDOW_NSEC : LONG_WINDOW_NSEC);
}

/* The target was at work from `start_nsec` up to the record's time. */
static void extend_window(FILE *stream, const struct visited_target *target, uint64_t start_nsec)
{
	const struct phd_history *history = phd_tracker_history(target->tracker);
	struct rate_tracks *tracks = target->state;

	if (start_nsec > tracks->end_nsec + PAUSE_NSEC) {
		end_window(stream, target, !history->in_gap);
		tracks->start_nsec = start_nsec;
	} else if (window_is_full(tracks, history->basis.source)) {
		end_window(stream, target, false);
	}
	tracks->end_nsec = history->now_nsec;
}

static void on_record(struct exporter *exporter, struct visited_target *target,
		      const struct phd_record *record)
{
	const struct phd_history *history = phd_tracker_history(target->tracker);
	struct rate_tracks *tracks = target->state;
	const struct phd_sample *sample;

	switch (record->kind) {
	case PHD_RECORD_START:
		tracks = target->state = need(calloc(1, sizeof(*tracks)));
		tracks->start_nsec = tracks->end_nsec = record->time_nsec;
		if (target->pid)
			write_track(exporter->stream, target, TRACK_PROCESS, NULL);
		write_track(exporter->stream, target, TRACK_PHASES, "phases");
		break;
	case PHD_RECORD_SAMPLE:
		sample = phd_ring_at(history->ring, history->ring->end - 1);
		extend_window(exporter->stream, target, phd_sample_start_nsec(sample));
		phd_totals_add(&tracks->totals, &history->basis, sample);
		break;
	case PHD_RECORD_WORK:
		extend_window(exporter->stream, target, tracks->end_nsec);
		tracks->totals.unsampled_nsec += (double)record->cpu_nsec;
		break;
	case PHD_RECORD_TICK:
	case PHD_RECORD_BLOCKED:
	case PHD_RECORD_GAP_END:
		end_window(exporter->stream, target, record->kind != PHD_RECORD_GAP_END);
		tracks->start_nsec = tracks->end_nsec = history->now_nsec;
		break;
	default:
		break;
	}
}

static Perfetto__Annotation annotate(const char *name, const char *text)
{
	Perfetto__Annotation annotation = PERFETTO__ANNOTATION__INIT;

	annotation.name = (char *)name;
	annotation.string_value = (char *)text;
	return annotation;
}

static void write_visit(FILE *stream, const struct visited_target *target,
			const struct target_visit *visit, const struct phase_names *names)
{
	PHD_AUTO(free) char *name = visited_target_phase_name(target, names, visit->phase);
	PHD_AUTO(free)
	char *functions = fit_functions(names_of_phase(names, visit->phase), FUNCTIONS_WIDTH);
	Perfetto__Annotation phase = annotate("phase", NULL), cpu_time = annotate("cpu_time", NULL);
	Perfetto__Annotation class = annotate("class", phd_class_name(visit->class));
	Perfetto__Annotation hottest = annotate("functions", functions);
	Perfetto__Annotation *annotations[] = { &phase, &class, &cpu_time, &hottest };
	Perfetto__Event event =
		make_event(target, TRACK_PHASES, PERFETTO__EVENT__TYPE__SLICE_BEGIN);

	phase.has_uint_value = cpu_time.has_double_value = true;
	phase.uint_value = visit->phase;
	cpu_time.double_value = visit->cpu_nsec / PHD_SEC;

	event.name = name;
	event.n_categories = 1;
	event.categories = (char *[]){ "phased" };
	event.n_debug_annotations = PHD_LENGTH(annotations) - !*functions;
	event.debug_annotations = annotations;
	write_event(stream, event, visit->onset_nsec);
	write_event(stream, make_event(target, TRACK_PHASES, PERFETTO__EVENT__TYPE__SLICE_END),
		    visit->end_nsec);
}

static void on_end(struct exporter *exporter, const struct visited_target *target,
		   struct names *all_names)
{
	PHD_AUTO(phase_names_free)
	struct phase_names *names = names_of_tracker(all_names, target->tracker);

	end_window(exporter->stream, target, true);
	if (target->pid)
		write_track(exporter->stream, target, TRACK_PROCESS,
			    phd_tracker_name(target->tracker));
	for (size_t i = 0; i < target->visits.count; i++) {
		const struct target_visit *visit = &target->visits.items[i];

		if (visit->phase != PHD_PHASE_IDLE && exporter_wants_phase(exporter, visit->phase))
			write_visit(exporter->stream, target, visit, names);
	}
}

const struct export_format perfetto_format = {
	.name = "perfetto",
	.binary = true,
	.record = on_record,
	.ended = on_end,
};
