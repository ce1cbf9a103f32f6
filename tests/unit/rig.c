/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rig.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Every ck_assert that passes writes to a file, which is too slow for each sample. */
#define REQUIRE(condition, ...)                    \
	do {                                       \
		if (!(condition))                  \
			ck_abort_msg(__VA_ARGS__); \
	} while (0)

static void *need(void *pointer)
{
	REQUIRE(pointer, "out of memory");
	return pointer;
}

/* Returns the array with room for one more item. It doubles at each power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
	return count & (count - 1) ? items : need(reallocarray(items, count ? 2 * count : 1, size));
}

#define APPEND(items, count, item)                                       \
	do {                                                             \
		(items) = with_room((items), (count), sizeof(*(items))); \
		(items)[(count)++] = (item);                             \
	} while (0)

static void on_event(void *userdata, const struct phd_event *event)
{
	struct rig *rig = userdata;

	switch (event->kind) {
	case PHD_EVENT_TRANSITION:
		APPEND(rig->transitions, rig->transition_count, *event->transition);
		break;
	case PHD_EVENT_MERGE:
		APPEND(rig->merges, rig->merge_count, *event);
		break;
	case PHD_EVENT_CLASS:
		APPEND(rig->classes, rig->class_count, *event);
		break;
	case PHD_EVENT_EXTENT:
		APPEND(rig->extents, rig->extent_count, *event->extent.bounds);
		rig->extents[rig->extent_count - 1].label = event->extent.phase;
		break;
	case PHD_EVENT_POINT:
		APPEND(rig->points, rig->point_count, *event->point);
		break;
	}
}

struct rig *rig_new(const char *assignments)
{
	PHD_AUTO(free) char *words = need(strdup(assignments));
	struct rig *rig = need(malloc(sizeof(*rig)));
	struct phd_error error;
	char *rest = words, *word;

	*rig = (struct rig){
		.source = { .addresses = true, .kernel = true, .timed = true, .ticks = true },
		.seed = 1,
		.period_nsec = PHD_MSEC,
		.now_nsec = RIG_START_NSEC,
	};
	phd_settings_init(&rig->settings);
	while ((word = strtok_r(rest, " ", &rest)))
		REQUIRE(phd_settings_assign(&rig->settings, word, &error) == 0, "%s",
			error.message);
	return rig;
}

void rig_free(struct rig *rig)
{
	if (rig->tracker)
		phd_tracker_free(rig->tracker);
	free(rig->transitions);
	free(rig->points);
	free(rig->extents);
	free(rig->merges);
	free(rig->classes);
	free(rig->text);
	free(rig);
}

void rig_count(struct rig *rig, const char *events)
{
	PHD_AUTO(free) char *words = need(strdup(events));
	char *rest = words, *word;

	while ((word = strtok_r(rest, " ", &rest)))
		ck_assert_int_ge(phd_layout_add(&rig->source.layout, word), 0);
}

int rig_try_start(struct rig *rig, struct phd_error *error)
{
	struct phd_record start = { .kind = PHD_RECORD_START, .pid = RIG_PID };

	start.time_nsec = rig->now_nsec;
	start.start = (struct phd_start){ .name = "rig", .source = &rig->source };
	return phd_tracker_new_with(rig->method ?: phd_method_ops(rig->settings.detector), &start,
				    &rig->settings, &(struct phd_event_sink){ on_event, rig },
				    &rig->tracker, error);
}

void rig_start(struct rig *rig)
{
	struct phd_error error;

	REQUIRE(rig_try_start(rig, &error) == 0, "%s", error.message);
}

/* SplitMix64, so that a seed means the same with every C library. */
double rig_uniform(struct rig *rig)
{
	uint64_t bits = rig->seed += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return ldexp((double)((bits ^ bits >> 31) >> 11), -53);
}

double rig_normal(struct rig *rig)
{
	double radius = sqrt(-2 * log(1 - rig_uniform(rig)));

	return radius * cos(2 * M_PI * rig_uniform(rig));
}

struct phd_record rig_sample(struct rig *rig, const struct job *job)
{
	struct phd_record record = { .kind = PHD_RECORD_SAMPLE };
	struct phd_sample *sample = &record.sample;

	rig->now_nsec += rig->period_nsec;
	*sample = (struct phd_sample){ .time_nsec = rig->now_nsec,
				       .span_nsec = rig->period_nsec,
				       .tid = RIG_PID };
	sample->address = job->base + RIG_STRIDE * (uint64_t)(rig_uniform(rig) * job->addresses);
	sample->kernel = rig_uniform(rig) < job->kernel_share;

	for (unsigned int i = 0; i < rig->source.layout.count; i++) {
		if (isnan(job->counts[i]))
			continue;
		sample->counts[i] = fmax(0, job->counts[i] * (1 + job->noise * rig_normal(rig)));
		sample->measured |= 1U << i;
	}
	return record;
}

void rig_feed(struct rig *rig, struct phd_record record)
{
	struct phd_error error;

	record.pid = RIG_PID;
	REQUIRE(phd_tracker_feed(rig->tracker, &record, &error) == 0, "%s", error.message);
}

void rig_run(struct rig *rig, const struct job *job, size_t samples)
{
	for (size_t i = 0; i < samples; i++)
		rig_feed(rig, rig_sample(rig, job));
}

void rig_sleep(struct rig *rig, uint64_t length_nsec)
{
	uint64_t step_nsec = rig->settings.idle_after_nsec;

	for (uint64_t slept = step_nsec; rig->source.ticks && slept <= length_nsec;
	     slept += step_nsec)
		rig_feed(rig, (struct phd_record){ .kind = PHD_RECORD_TICK,
						   .time_nsec = rig->now_nsec + slept });
	rig->now_nsec += length_nsec;
}

void rig_end(struct rig *rig)
{
	rig_feed(rig, (struct phd_record){ .kind = PHD_RECORD_END, .time_nsec = rig->now_nsec });
}

const char *rig_phases(struct rig *rig)
{
	size_t size;
	FILE *stream;

	free(rig->text);
	stream = need(open_memstream(&rig->text, &size));
	for (size_t i = 0; i < rig->transition_count; i++)
		fprintf(stream, "%s%u", i ? " " : "", rig->transitions[i].to);
	fclose(stream);
	return rig->text;
}
