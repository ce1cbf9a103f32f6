/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads what writer.c writes. */
#include "trace/native/format.h"

#include "base/text.h"
#include "trace/import.h"

struct decoder {
	struct phd_import *import;
	struct phd_native_history last;
	uint64_t offset; /* in the file, of the header or block being read */
	bool finished;
	bool warned; /* of a setting */

	/* What is left of the block. A failed read yields zeros, so one check a record will do. */
	struct phd_span rest;
	bool exhausted, invalid;

	struct phd_source source;
	struct phd_settings settings;
	uint64_t frames[PHD_STACK_DEPTH_MAX];
};

static uint64_t load_little_endian(const char *bytes, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)(uint8_t)bytes[i] << 8 * i;
	return value;
}

static uint8_t get_byte(struct decoder *decoder)
{
	if (phd_span_empty(decoder->rest)) {
		decoder->exhausted = true;
		return 0;
	}
	return *decoder->rest.at++;
}

static uint64_t get_number(struct decoder *decoder)
{
	uint64_t number = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = get_byte(decoder);

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	decoder->invalid = true;
	return 0;
}

static uint64_t at_most(struct decoder *decoder, uint64_t most, uint64_t value)
{
	decoder->invalid |= value > most;
	return value > most ? 0 : value;
}

static uint64_t get_difference(struct decoder *decoder, uint64_t *last)
{
	uint64_t number = get_number(decoder);

	*last += number >> 1 ^ -(number & 1);
	return *last;
}

static const char *get_text(struct decoder *decoder, size_t size)
{
	const char *text = decoder->rest.at;
	size_t length = strnlen(text, phd_span_length(decoder->rest));

	decoder->rest.at += length;
	get_byte(decoder);
	decoder->invalid |= length >= size;
	return decoder->exhausted ? "" : text;
}

static double get_count(struct decoder *decoder)
{
	uint64_t number = get_number(decoder), bits = 0;
	double count;

	if (number != PHD_NATIVE_REAL) {
		decoder->invalid |= number & 1;
		return (double)(number >> 1);
	}
	for (size_t i = 0; i < sizeof(bits); i++)
		bits |= (uint64_t)get_byte(decoder) << 8 * i;
	memcpy(&count, &bits, sizeof(count));
	return count;
}

static uint64_t get_if_new(struct decoder *decoder, bool is_new, uint64_t *last, uint64_t most)
{
	return is_new ? at_most(decoder, most, get_difference(decoder, last)) : *last;
}

static struct phd_memory_estimate get_memory_estimate(struct decoder *decoder)
{
	uint64_t number = get_number(decoder);

	return (struct phd_memory_estimate){
		.known = true,
		.percent = at_most(decoder, 100, number >> PHD_NATIVE_SIZE_BITS),
		.size_log2 = number % (1 << PHD_NATIVE_SIZE_BITS),
	};
}

static void get_sample(struct decoder *decoder, uint8_t tag, struct phd_record *record)
{
	struct phd_native_history *last = &decoder->last;
	struct phd_sample *sample = &record->sample;
	uint64_t measured;

	record->kind = PHD_RECORD_SAMPLE;
	sample->kernel = tag & PHD_NATIVE_IN_KERNEL;
	record->pid = get_if_new(decoder, tag & PHD_NATIVE_NEW_PID, &last->pid, UINT32_MAX);
	sample->tid = get_if_new(decoder, tag & PHD_NATIVE_NEW_TID, &last->tid, UINT32_MAX);
	sample->cpu = get_if_new(decoder, tag & PHD_NATIVE_NEW_CPU, &last->cpu, UINT16_MAX);
	sample->core_type =
		get_if_new(decoder, tag & PHD_NATIVE_NEW_CORE_TYPE, &last->core_type, UINT8_MAX);
	measured = get_if_new(decoder, tag & PHD_NATIVE_NEW_MEASURED, &last->measured,
			      2 * PHD_NATIVE_MEMORY - 1);
	sample->measured = measured % PHD_NATIVE_ESTIMATED;
	sample->estimated = measured & PHD_NATIVE_ESTIMATED;
	sample->span_nsec =
		get_if_new(decoder, tag & PHD_NATIVE_NEW_SPAN, &last->span_nsec, UINT64_MAX);
	sample->time_nsec = get_difference(decoder, &last->time_nsec);
	sample->address = get_difference(decoder, &last->addresses[sample->kernel]);
	if (measured & PHD_NATIVE_MEMORY)
		sample->memory = get_memory_estimate(decoder);

	for (unsigned int left = sample->measured; left; left &= left - 1)
		sample->counts[__builtin_ctz(left)] = get_count(decoder);
}

/* A setting that the file lacks keeps this release's default. */
static void get_settings(struct decoder *decoder)
{
	const char *name;

	phd_settings_init(&decoder->settings);
	while (*(name = get_text(decoder, PHD_NAME_MAX))) {
		const char *value = get_text(decoder, PHD_SETTING_TEXT_MAX);
		bool given = at_most(decoder, 1, get_number(decoder));
		uint64_t given_before = decoder->settings.given;

		if (phd_settings_set(&decoder->settings, name, value, NULL) < 0 && given)
			phd_import_warn_once(decoder->import, &decoder->warned,
					     "recorded with %s=%s, which this release lacks; "
					     "the replay may differ from the live run",
					     name, value);
		if (!given)
			decoder->settings.given = given_before;
	}
}

static void get_layout(struct decoder *decoder, struct phd_layout *layout)
{
	for (uint64_t left = at_most(decoder, PHD_COUNTERS_MAX, get_number(decoder)); left;
	     left--) {
		struct phd_counter *counter = &layout->counters[layout->count];
		uint64_t role;

		phd_text_escape(counter->name, sizeof(counter->name),
				get_text(decoder, sizeof(counter->name)));
		role = get_number(decoder);

		/* Older releases lacked the later roles, and gave their events the nearest. */
		if (role != PHD_ROLE_OTHER && phd_role_of(counter->name) >= PHD_ROLE_MEMORY_STALLS)
			role = phd_role_of(counter->name);
		if (role < PHD_ROLE_COUNT && phd_layout_find(layout, role) < 0)
			counter->role = role;
		layout->count++;
	}
}

static void get_start(struct decoder *decoder, struct phd_start *start)
{
	uint64_t flags;

	start->name = get_text(decoder, PHD_NAME_MAX);
	flags = get_number(decoder);
	decoder->source = (struct phd_source){
		.addresses = flags & PHD_NATIVE_HAS_ADDRESSES,
		.kernel = flags & PHD_NATIVE_HAS_KERNEL,
		.timed = flags & PHD_NATIVE_HAS_TIMES,
		.memory = flags & PHD_NATIVE_HAS_MEMORY,
		.ticks = flags & PHD_NATIVE_HAS_TICKS,
	};
	get_layout(decoder, &decoder->source.layout);
	start->source = &decoder->source;

	if (flags & PHD_NATIVE_HAS_SETTINGS) {
		get_settings(decoder);
		start->settings = &decoder->settings;
	}
}

static void get_mapping(struct decoder *decoder, struct phd_mapping *mapping)
{
	mapping->start = get_number(decoder);
	mapping->length = get_number(decoder);
	mapping->offset = get_number(decoder);
	mapping->path = get_text(decoder, PATH_MAX);
	mapping->build_id_size = at_most(decoder, PHD_BUILD_ID_MAX, get_number(decoder));
	for (size_t i = 0; i < mapping->build_id_size; i++)
		mapping->build_id[i] = get_byte(decoder);
}

static void get_thread(struct decoder *decoder, struct phd_thread_name *thread)
{
	thread->tid = at_most(decoder, UINT32_MAX, get_number(decoder));
	thread->pid = at_most(decoder, UINT32_MAX, get_number(decoder));
	thread->name = get_text(decoder, PHD_NAME_MAX);
	thread->program = get_text(decoder, PHD_NAME_MAX);
}

static void get_blocked(struct decoder *decoder, struct phd_blocked *blocked)
{
	uint64_t wait = get_number(decoder);

	blocked->wait = wait && wait < PHD_WAIT_COUNT ? wait : PHD_WAIT_OTHER;
	blocked->length_nsec = get_number(decoder);
}

static void get_stack(struct decoder *decoder, struct phd_stack *stack)
{
	uint64_t last = 0;

	stack->frames = decoder->frames;
	stack->level = at_most(decoder, PHD_STACK_LEVELS - 1, get_number(decoder));
	stack->depth = at_most(decoder, PHD_STACK_DEPTH_MAX, get_number(decoder));
	decoder->invalid |= !stack->depth;
	for (unsigned int i = 0; i < stack->depth; i++)
		decoder->frames[i] = get_difference(decoder, &last);
}

static void get_other(struct decoder *decoder, uint8_t tag, struct phd_record *record)
{
	const uint8_t *known = tag ? memchr(phd_native_tags, tag, sizeof(phd_native_tags)) : NULL;

	record->pid = at_most(decoder, UINT32_MAX, get_number(decoder));
	record->time_nsec = get_difference(decoder, &decoder->last.time_nsec);
	if (!known) {
		decoder->invalid = true;
		return;
	}

	record->kind = known - phd_native_tags;
	if (record->kind == PHD_RECORD_START)
		get_start(decoder, &record->start);
	else if (record->kind == PHD_RECORD_LOSS)
		record->lost = get_number(decoder);
	else if (record->kind == PHD_RECORD_EXEC)
		record->name = get_text(decoder, PHD_NAME_MAX);
	else if (record->kind == PHD_RECORD_MAPPING)
		get_mapping(decoder, &record->mapping);
	else if (record->kind == PHD_RECORD_THREAD)
		get_thread(decoder, &record->thread);
	else if (record->kind == PHD_RECORD_WORK)
		record->cpu_nsec = get_number(decoder);
	else if (record->kind == PHD_RECORD_BLOCKED)
		get_blocked(decoder, &record->blocked);
	else if (record->kind == PHD_RECORD_STACK)
		get_stack(decoder, &record->stack);
}

static int damaged(struct decoder *decoder, const char *cause)
{
	return phd_import_refuse(decoder->import,
				 "the recording is damaged at byte %" PRIu64
				 ": %s; `head -c %" PRIu64 " FILE` keeps the part before",
				 decoder->offset, cause, decoder->offset);
}

/* A process's state is the number of its counters. */
static int emit(struct decoder *decoder, const struct phd_record *record)
{
	struct phd_import *import = decoder->import;
	struct phd_imported_process *process = phd_import_process(import, record->pid);
	int r;

	if (!process != (record->kind == PHD_RECORD_START))
		return damaged(decoder,
			       process ? "a process starts twice" : "a process has no start");
	if (record->kind == PHD_RECORD_SAMPLE && record->sample.measured >> *process->state)
		return damaged(decoder, "a sample has more counts than its process has counters");

	r = phd_import_emit(import, record);
	if (r >= 0 && !process)
		*phd_import_process(import, record->pid)->state = decoder->source.layout.count;
	return r;
}

static int read_records(struct decoder *decoder, bool cut)
{
	int r = 0;

	while (r >= 0 && !phd_span_empty(decoder->rest)) {
		struct phd_record record;
		uint8_t tag = get_byte(decoder);

		if (tag == PHD_NATIVE_FINISH) {
			decoder->finished = true;
			return phd_span_empty(decoder->rest)
				       ? 0
				       : damaged(decoder, "records follow its end");
		}

		memset(&record, 0, sizeof(record));
		if (tag & PHD_NATIVE_SAMPLE)
			get_sample(decoder, tag, &record);
		else
			get_other(decoder, tag, &record);

		if (decoder->exhausted && cut)
			return 0;
		if (decoder->exhausted || decoder->invalid)
			return damaged(decoder, "a record is malformed");
		r = emit(decoder, &record);
	}
	return r;
}

static void advance(struct decoder *decoder, size_t size)
{
	phd_input_skip(&decoder->import->input, size);
	decoder->offset += size;
}

/* Returns 1 after a whole block, and 0 at the end of the file, wherever that falls. */
static int read_block(struct decoder *decoder)
{
	struct phd_import *import = decoder->import;
	struct phd_span block;
	size_t length;
	bool cut;
	int r = phd_input_peek(&import->input, PHD_NATIVE_FRAME_SIZE, &block, import->error);

	if (r < 0)
		return r;
	if (decoder->finished && !phd_span_empty(block))
		return damaged(decoder, "data follows its end");
	if (phd_span_length(block) < PHD_NATIVE_FRAME_SIZE)
		return 0;

	/* Without this check, a damaged length could pass for a cut. */
	length = load_little_endian(block.at, 2);
	if ((length ^ load_little_endian(block.at + 2, 2)) != UINT16_MAX)
		return damaged(decoder, "a block's length is corrupt");

	r = phd_input_peek(&import->input, PHD_NATIVE_FRAME_SIZE + length, &block, import->error);
	if (r < 0)
		return r;

	decoder->rest = (struct phd_span){ block.at + PHD_NATIVE_FRAME_SIZE, block.end };
	cut = phd_span_length(decoder->rest) < length;
	if (!cut && phd_span_hash(decoder->rest) != load_little_endian(block.at + 4, 8))
		return damaged(decoder, "a block fails its checksum");

	r = read_records(decoder, cut);
	advance(decoder, phd_span_length(block));
	return r < 0 ? r : !cut;
}

/* Returns as read_block() does. */
static int read_header(struct decoder *decoder)
{
	struct phd_import *import = decoder->import;
	struct phd_span header;
	uint64_t version;
	int r = phd_input_peek(&import->input, PHD_NATIVE_HEADER_SIZE, &header, import->error);

	if (r < 0 || phd_span_length(header) < PHD_NATIVE_HEADER_SIZE)
		return r;

	version = load_little_endian(header.at + PHD_NATIVE_MAGIC_SIZE, 4);
	if (!version || version > PHD_NATIVE_VERSION)
		return phd_error_set(import->error, -EPROTONOSUPPORT,
				     "a recording in version %" PRIu64 " of the format, and this "
				     "release reads up to version %d; use a newer phasectl",
				     version, PHD_NATIVE_VERSION);
	advance(decoder, PHD_NATIVE_HEADER_SIZE);
	return 1;
}

int phd_native_read(struct phd_import *import)
{
	struct decoder decoder = { .import = import };
	int r = read_header(&decoder);

	import->state_size = sizeof(uint64_t);
	while (r > 0)
		r = read_block(&decoder);
	if (r == 0 && !decoder.finished)
		phd_import_warn(import,
				"the recording was cut short after %" PRIu64
				" samples, as by a kill or a full disk",
				import->samples);
	return r;
}
