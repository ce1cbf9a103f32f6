/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-data/sample.h"

#define WORD sizeof(uint64_t)
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Kernel headers may be older than the file. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_COUNTERS (1U << 19)

static size_t count_bits(uint64_t bits)
{
	return __builtin_popcountll(bits);
}

static uint64_t word_after(struct phd_perf_fields fields, size_t words)
{
	phd_perf_fields_take(&fields, words, WORD);
	return phd_perf_fields_number(&fields, WORD);
}

/* Records other than samples end with some of a sample's fields. */
static uint64_t word_before(struct phd_perf_fields fields, size_t words)
{
	return word_after(fields, phd_span_length(fields.rest) / WORD - words - 1);
}

/* perf gives all events the same fields up to the id, or else puts that at the record's edge. */
const struct phd_perf_event *phd_perf_event_of(const struct phd_perf_header *header,
					       struct phd_perf_record record)
{
	const uint64_t before_id =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const struct phd_perf_event *first = header->events.items;
	uint64_t type = first ? first->attr.sample_type : 0;
	bool at_edge = type & PERF_SAMPLE_IDENTIFIER;

	if (header->events.count <= 1)
		return first;
	if (record.type == PERF_RECORD_SAMPLE)
		return phd_perf_header_event(
			header,
			word_after(record.fields, at_edge ? 0 : count_bits(type & before_id)));
	return at_edge ? phd_perf_header_event(header, word_before(record.fields, 0)) ?: first
		       : first;
}

uint64_t phd_perf_time_of(const struct phd_perf_event *event, struct phd_perf_record record)
{
	const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t after =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	uint64_t type = event->attr.sample_type;

	if (!(type & PERF_SAMPLE_TIME))
		return 0;
	if (record.type == PERF_RECORD_SAMPLE)
		return word_after(record.fields, count_bits(type & before));
	return event->attr.sample_id_all ? word_before(record.fields, count_bits(type & after)) : 0;
}

static uint64_t take_if(struct phd_perf_fields *fields, uint64_t present, uint64_t otherwise)
{
	return present ? phd_perf_fields_number(fields, WORD) : otherwise;
}

static struct phd_span take_counts(struct phd_perf_fields *fields, uint64_t format)
{
	size_t words = 1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST));
	uint64_t members;

	if (!(format & PERF_FORMAT_GROUP))
		return phd_perf_fields_take(fields, words + count_bits(format & TIMES), WORD);

	members = phd_perf_fields_number(fields, WORD);
	phd_perf_fields_take(fields, count_bits(format & TIMES), WORD);
	return phd_perf_fields_take(fields, members, words * WORD);
}

static void skip_branches(struct phd_perf_fields *fields, uint64_t type)
{
	uint64_t count = phd_perf_fields_number(fields, WORD);

	take_if(fields, type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	phd_perf_fields_take(fields, count,
			     sizeof(struct perf_branch_entry) +
				     (type & BRANCH_COUNTERS ? WORD : 0));
}

static void take_user_state(struct phd_perf_fields *fields, const struct perf_event_attr *attr,
			    struct phd_perf_sample *sample)
{
	uint64_t type = attr->sample_type, size;
	bool has_registers;
	const char *start;

	if (type & PERF_SAMPLE_RAW)
		phd_perf_fields_take(fields, phd_perf_fields_number(fields, 4), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(fields, attr->branch_sample_type);

	start = fields->rest.at;
	has_registers = take_if(fields, type & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
	if (has_registers)
		phd_perf_fields_take(fields, count_bits(attr->sample_regs_user), WORD);

	size = take_if(fields, type & PERF_SAMPLE_STACK_USER, 0);
	if (size)
		phd_perf_fields_take(fields, size / WORD + 1, WORD);
	if (size && has_registers)
		sample->user_state = start;
}

bool phd_perf_sample_parse(const struct phd_perf_event *event, struct phd_perf_fields fields,
			   struct phd_perf_sample *ret)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t type = attr->sample_type, ids;

	*ret = (struct phd_perf_sample){ 0 };
	take_if(&fields, type & PERF_SAMPLE_IDENTIFIER, 0);
	ret->address = take_if(&fields, type & PERF_SAMPLE_IP, 0);
	ids = take_if(&fields, type & PERF_SAMPLE_TID, 0);
	ret->pid = (uint32_t)ids;
	ret->tid = ids >> 32;
	ret->time_nsec = take_if(&fields, type & PERF_SAMPLE_TIME, 0);
	phd_perf_fields_take(
		&fields,
		count_bits(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)),
		WORD);
	ret->cpu = take_if(&fields, type & PERF_SAMPLE_CPU, PHD_CPU_UNKNOWN);
	ret->period =
		take_if(&fields, type & PERF_SAMPLE_PERIOD, attr->freq ? 0 : attr->sample_period);

	if (type & PERF_SAMPLE_READ)
		ret->counts.rest = take_counts(&fields, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		ret->chain.rest =
			phd_perf_fields_take(&fields, phd_perf_fields_number(&fields, WORD), WORD);
	take_user_state(&fields, attr, ret);
	return !fields.overrun && ret->time_nsec <= INT64_MAX && ret->period <= INT64_MAX;
}

bool phd_perf_sample_next_count(const struct phd_perf_event *event, struct phd_perf_sample *sample,
				uint64_t *ret_id, uint64_t *ret_total)
{
	uint64_t format = event->attr.read_format;

	if (phd_span_empty(sample->counts.rest))
		return false;

	*ret_total = phd_perf_fields_number(&sample->counts, WORD);
	if (!(format & PERF_FORMAT_GROUP))
		phd_perf_fields_take(&sample->counts, count_bits(format & TIMES), WORD);
	*ret_id = take_if(&sample->counts, format & PERF_FORMAT_ID, 0);
	take_if(&sample->counts, format & FORMAT_LOST, 0);
	return true;
}
