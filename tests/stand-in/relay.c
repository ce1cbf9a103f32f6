/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "relay.h"

#include <stddef.h>
#include <string.h>

#include "scenario.h"

/* PERF_SAMPLE_TID, _TIME and _CPU, which sample_id_all appends to the other records */
struct identity {
	uint64_t ids, time_nsec, cpu;
};

union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint64_t address;
		struct identity identity;
		struct reading reading;
	} sample;
	char bytes[UINT16_MAX];
};

struct throttle_record {
	struct perf_event_header header;
	uint64_t time_nsec, id, stream_id;
	struct identity identity;
};

/* The shown ring has the real one's geometry. */
static char *byte_at(const struct relay *relay, struct perf_event_mmap_page *ring, uint64_t place)
{
	return (char *)ring + relay->real->data_offset + place % relay->real->data_size;
}

static void show(const struct relay *relay, const struct perf_event_header *record)
{
	for (size_t i = 0; i < record->size; i += sizeof(uint64_t))
		memcpy(byte_at(relay, relay->shown, relay->shown->data_head + i),
		       (const char *)record + i, sizeof(uint64_t));
	relay->shown->data_head += record->size;
}

/* What would not fit stays with the kernel, which then reports the loss itself. */
static bool take(const struct relay *relay, union record *ret)
{
	uint64_t tail = relay->real->data_tail;
	uint64_t used = relay->shown->data_head - relay->shown->data_tail;

	if (tail == __atomic_load_n(&relay->real->data_head, __ATOMIC_ACQUIRE))
		return false;

	memcpy(ret, byte_at(relay, relay->real, tail), sizeof(ret->header));
	if (used + ret->header.size + sizeof(struct throttle_record) > relay->real->data_size)
		return false;

	for (size_t i = sizeof(ret->header); i < ret->header.size; i++)
		ret->bytes[i] = *byte_at(relay, relay->real, tail + i);
	__atomic_store_n(&relay->real->data_tail, tail + ret->header.size, __ATOMIC_RELEASE);
	return true;
}

static void show_sample(const struct relay *relay, struct model *model, union record *record)
{
	const struct identity *identity = &record->sample.identity;
	bool was_throttled = model->throttled;
	bool sampled = model_advance(model, &record->sample.reading) &&
		       model_overflow(model, identity->time_nsec);

	if (model->throttled != was_throttled) {
		struct throttle_record throttle = {
			{ was_throttled ? PERF_RECORD_UNTHROTTLE : PERF_RECORD_THROTTLE, 0,
			  sizeof(throttle) },
			identity->time_nsec,
			.identity = *identity,
		};

		show(relay, &throttle.header);
	}
	/* Registers may follow. */
	memcpy(&record->sample.reading, &model->shown,
	       offsetof(struct reading, values) + model->count * sizeof(uint64_t));
	if (sampled)
		show(relay, &record->header);
}

/* As from Linux 6.2, forks, names and mappings reach a group on any type of core. */
void relay_pump(const struct relay *relay, struct model *model)
{
	static union record record;

	while (relay->real && take(relay, &record)) {
		if (record.header.type == PERF_RECORD_MMAP2 && scenario.spoilt)
			record.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		if (record.header.type == PERF_RECORD_SAMPLE)
			show_sample(relay, model, &record);
		else
			show(relay, &record.header);
	}
}
