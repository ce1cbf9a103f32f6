/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/native/writer.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "trace/native/format.h"

enum {
	/* More than a START with every setting that a mask can hold, each at its longest. */
	RECORD_MAX = 24 * 1024
};

struct phd_writer {
	int fd;
	int failure;
	struct phd_native_history last;
	size_t used;
	uint8_t block[PHD_NATIVE_FRAME_SIZE + PHD_NATIVE_BLOCK_MAX];
};

static void store_little_endian(uint8_t *bytes, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint8_t *reserve(struct phd_writer *writer, size_t size)
{
	assert(size <= sizeof(writer->block) - writer->used);
	writer->used += size;
	return writer->block + writer->used - size;
}

static void put_byte(struct phd_writer *writer, uint8_t byte)
{
	*reserve(writer, 1) = byte;
}

static void put_number(struct phd_writer *writer, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		put_byte(writer, (uint8_t)(number | 0x80));
	put_byte(writer, (uint8_t)number);
}

static void put_difference(struct phd_writer *writer, uint64_t *last, uint64_t value)
{
	uint64_t difference = value - *last;

	put_number(writer, difference << 1 ^ -(difference >> 63));
	*last = value;
}

static void put_text(struct phd_writer *writer, const char *text, size_t size)
{
	size_t length = strnlen(text, size - 1);

	memcpy(reserve(writer, length), text, length);
	put_byte(writer, 0);
}

static void put_count(struct phd_writer *writer, double count)
{
	uint64_t bits;

	if (!signbit(count) && count < 0x1p53 && count == (double)(uint64_t)count) {
		put_number(writer, (uint64_t)count << 1);
		return;
	}
	memcpy(&bits, &count, sizeof(bits));
	put_number(writer, PHD_NATIVE_REAL);
	store_little_endian(reserve(writer, sizeof(bits)), sizeof(bits), bits);
}

/* Returns `flag` if the field had to be stored. */
static uint8_t put_if_new(struct phd_writer *writer, uint8_t flag, uint64_t *last, uint64_t value)
{
	if (value == *last)
		return 0;
	put_difference(writer, last, value);
	return flag;
}

static void put_sample(struct phd_writer *writer, uint32_t pid, const struct phd_sample *sample)
{
	struct phd_native_history *last = &writer->last;
	uint8_t *tag = reserve(writer, 1);

	*tag = PHD_NATIVE_SAMPLE | (sample->kernel ? PHD_NATIVE_IN_KERNEL : 0);
	*tag |= put_if_new(writer, PHD_NATIVE_NEW_PID, &last->pid, pid);
	*tag |= put_if_new(writer, PHD_NATIVE_NEW_TID, &last->tid, sample->tid);
	*tag |= put_if_new(writer, PHD_NATIVE_NEW_CPU, &last->cpu, sample->cpu);
	*tag |= put_if_new(writer, PHD_NATIVE_NEW_CORE_TYPE, &last->core_type, sample->core_type);
	*tag |= put_if_new(writer, PHD_NATIVE_NEW_MEASURED, &last->measured,
			   sample->measured | (sample->estimated ? PHD_NATIVE_ESTIMATED : 0) |
				   (sample->memory.known ? PHD_NATIVE_MEMORY : 0));
	*tag |= put_if_new(writer, PHD_NATIVE_NEW_SPAN, &last->span_nsec, sample->span_nsec);
	put_difference(writer, &last->time_nsec, sample->time_nsec);
	put_difference(writer, &last->addresses[sample->kernel], sample->address);
	if (sample->memory.known)
		put_number(writer, sample->memory.percent << PHD_NATIVE_SIZE_BITS |
					   sample->memory.size_log2);

	for (int i = 0; i < PHD_COUNTERS_MAX; i++)
		if (phd_sample_measured(sample, i))
			put_count(writer, sample->counts[i]);
}

/* Defaults are stored too, as a later release may have others. */
static void put_settings(struct phd_writer *writer, const struct phd_settings *settings)
{
	char value[PHD_SETTING_TEXT_MAX];

	for (const struct phd_setting *setting = phd_setting_table; setting->name; setting++) {
		put_text(writer, setting->name, PHD_NAME_MAX);
		put_text(writer, phd_settings_format(settings, setting, value), sizeof(value));
		put_number(writer, phd_settings_given(settings, setting));
	}
	put_text(writer, "", 1);
}

static void put_start(struct phd_writer *writer, const struct phd_start *start)
{
	const struct phd_source *source = start->source;

	put_text(writer, start->name, PHD_NAME_MAX);
	put_number(writer, (source->addresses ? PHD_NATIVE_HAS_ADDRESSES : 0) |
				   (source->kernel ? PHD_NATIVE_HAS_KERNEL : 0) |
				   (source->timed ? PHD_NATIVE_HAS_TIMES : 0) |
				   (source->ticks ? PHD_NATIVE_HAS_TICKS : 0) |
				   (source->memory ? PHD_NATIVE_HAS_MEMORY : 0) |
				   (start->settings ? PHD_NATIVE_HAS_SETTINGS : 0));
	put_number(writer, source->layout.count);
	for (unsigned int i = 0; i < source->layout.count; i++) {
		put_text(writer, source->layout.counters[i].name, PHD_COUNTER_NAME_MAX);
		put_number(writer, source->layout.counters[i].role);
	}
	if (start->settings)
		put_settings(writer, start->settings);
}

static void put_mapping(struct phd_writer *writer, const struct phd_mapping *mapping)
{
	assert(mapping->build_id_size <= PHD_BUILD_ID_MAX);
	put_number(writer, mapping->start);
	put_number(writer, mapping->length);
	put_number(writer, mapping->offset);
	put_text(writer, mapping->path, PATH_MAX);
	put_number(writer, mapping->build_id_size);
	memcpy(reserve(writer, mapping->build_id_size), mapping->build_id, mapping->build_id_size);
}

static void put_thread(struct phd_writer *writer, const struct phd_thread_name *thread)
{
	put_number(writer, thread->tid);
	put_number(writer, thread->pid);
	put_text(writer, thread->name, PHD_NAME_MAX);
	put_text(writer, thread->program, PHD_NAME_MAX);
}

static void put_blocked(struct phd_writer *writer, const struct phd_blocked *blocked)
{
	put_number(writer, blocked->wait);
	put_number(writer, blocked->length_nsec);
}

static void put_stack(struct phd_writer *writer, const struct phd_stack *stack)
{
	uint64_t last = 0;

	assert(stack->depth && stack->depth <= PHD_STACK_DEPTH_MAX);
	put_number(writer, stack->level);
	put_number(writer, stack->depth);
	for (unsigned int i = 0; i < stack->depth; i++)
		put_difference(writer, &last, stack->frames[i]);
}

static void put_other(struct phd_writer *writer, const struct phd_record *record)
{
	assert(record->kind < sizeof(phd_native_tags) && phd_native_tags[record->kind]);
	put_byte(writer, phd_native_tags[record->kind]);
	put_number(writer, record->pid);
	put_difference(writer, &writer->last.time_nsec, record->time_nsec);

	if (record->kind == PHD_RECORD_START)
		put_start(writer, &record->start);
	else if (record->kind == PHD_RECORD_LOSS)
		put_number(writer, record->lost);
	else if (record->kind == PHD_RECORD_EXEC)
		put_text(writer, record->name, PHD_NAME_MAX);
	else if (record->kind == PHD_RECORD_MAPPING)
		put_mapping(writer, &record->mapping);
	else if (record->kind == PHD_RECORD_THREAD)
		put_thread(writer, &record->thread);
	else if (record->kind == PHD_RECORD_WORK)
		put_number(writer, record->cpu_nsec);
	else if (record->kind == PHD_RECORD_BLOCKED)
		put_blocked(writer, &record->blocked);
	else if (record->kind == PHD_RECORD_STACK)
		put_stack(writer, &record->stack);
}

static int send_buffer(struct phd_writer *writer, size_t size, struct phd_error *error)
{
	for (size_t sent = 0; sent < size && !writer->failure;) {
		ssize_t n = write(writer->fd, writer->block + sent, size - sent);

		if (n >= 0)
			sent += n;
		else if (errno != EINTR)
			writer->failure = -errno;
	}
	writer->used = PHD_NATIVE_FRAME_SIZE;
	if (writer->failure)
		return phd_error_set(error, writer->failure, "cannot write the recording: %m");
	return 0;
}

int phd_writer_new(int fd, struct phd_writer **ret, struct phd_error *error)
{
	PHD_AUTO(phd_writer_free) struct phd_writer *writer = calloc(1, sizeof(*writer));
	int r;

	if (!writer)
		return phd_error_set(error, -ENOMEM, "%m");

	writer->fd = fd;
	memcpy(reserve(writer, PHD_NATIVE_MAGIC_SIZE), PHD_NATIVE_MAGIC, PHD_NATIVE_MAGIC_SIZE);
	store_little_endian(reserve(writer, 4), 4, PHD_NATIVE_VERSION);
	r = send_buffer(writer, writer->used, error);
	if (r < 0)
		return r;

	*ret = PHD_TAKE(writer);
	return 0;
}

void phd_writer_free(struct phd_writer *writer)
{
	free(writer);
}

int phd_writer_write(struct phd_writer *writer, const struct phd_record *record,
		     struct phd_error *error)
{
	if (record->kind == PHD_RECORD_SAMPLE)
		put_sample(writer, record->pid, &record->sample);
	else if (record->kind != PHD_RECORD_SYMBOL)
		put_other(writer, record);

	if (writer->failure || sizeof(writer->block) - writer->used < RECORD_MAX)
		return phd_writer_flush(writer, error);
	return 0;
}

int phd_writer_flush(struct phd_writer *writer, struct phd_error *error)
{
	size_t length = writer->used - PHD_NATIVE_FRAME_SIZE;

	store_little_endian(writer->block, 2, length);
	store_little_endian(writer->block + 2, 2, ~length);
	store_little_endian(writer->block + 4, 8,
			    phd_hash_bytes(writer->block + PHD_NATIVE_FRAME_SIZE, length));
	return send_buffer(writer, length ? writer->used : 0, error);
}

int phd_writer_finish(struct phd_writer *writer, struct phd_error *error)
{
	put_byte(writer, PHD_NATIVE_FINISH);
	return phd_writer_flush(writer, error);
}
