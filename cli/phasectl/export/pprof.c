/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A gzipped pprof profile. Messages that follow one another are read as one, so each sample and
 * each function is written as a profile of its own, and none is kept in memory. */
#include <math.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/units.h"
#include "cli/phasectl/export/exporter.h"
#include "cli/phasectl/export/pprof.pb-c.h"

/* For deflateInit2(): the largest window, with gzip's header */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct location {
	struct stack_frame frame;
	uint64_t id; /* also that of its function */
	UT_hash_handle hh;
};

struct writer {
	ProtobufCBuffer buffer;
	z_stream zlib;
	FILE *stream;
	struct stack_table *table;
	struct location *locations;
	uint64_t *mappings; /* the id of each text that is a file's name, or 0 */
	uint64_t mapping_count;
};

static void compress_bytes(struct writer *writer, const uint8_t *bytes, size_t size, int flush)
{
	uint8_t block[BUFSIZ];

	writer->zlib.next_in = (uint8_t *)bytes;
	writer->zlib.avail_in = size;
	do {
		writer->zlib.next_out = block;
		writer->zlib.avail_out = sizeof(block);
		deflate(&writer->zlib, flush);
		fwrite(block, 1, sizeof(block) - writer->zlib.avail_out, writer->stream);
	} while (!writer->zlib.avail_out);
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	compress_bytes((struct writer *)buffer, bytes, size, Z_NO_FLUSH);
}

/* The mapping says that its names are known, or pprof would look for the file. */
static uint64_t mapping_of(struct writer *writer, uint32_t file)
{
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (writer->mappings[file])
		return writer->mappings[file];

	mapping.id = writer->mappings[file] = ++writer->mapping_count;
	mapping.filename = file;
	mapping.has_functions = true;
	profile.n_mapping = 1;
	profile.mapping = (Pprof__Mapping *[]){ &mapping };
	pprof__profile__pack_to_buffer(&profile, &writer->buffer);
	return mapping.id;
}

static void write_location(struct writer *writer, const struct location *known)
{
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	function.id = location.id = line.function_id = known->id;
	function.name = known->frame.name;
	function.filename = known->frame.file;
	location.mapping_id = mapping_of(writer, known->frame.file);
	location.n_line = profile.n_location = profile.n_function = 1;
	location.line = (Pprof__Line *[]){ &line };
	profile.location = (Pprof__Location *[]){ &location };
	profile.function = (Pprof__Function *[]){ &function };
	pprof__profile__pack_to_buffer(&profile, &writer->buffer);
}

static uint64_t location_of(struct writer *writer, const struct stack_frame *frame)
{
	struct location *location;

	HASH_FIND(hh, writer->locations, frame, sizeof(*frame), location);
	if (location)
		return location->id;

	location = need(calloc(1, sizeof(*location)));
	location->frame = *frame;
	location->id = HASH_COUNT(writer->locations) + 1;
	HASH_ADD(hh, writer->locations, frame, sizeof(*frame), location);
	need(location->hh.tbl);
	write_location(writer, location);
	return location->id;
}

static Pprof__Label make_label(struct writer *writer, const char *key, uint32_t text,
			       uint32_t number)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	label.key = stack_table_text(writer->table, key);
	label.str = text;
	label.num = number;
	return label;
}

static void write_sample(struct writer *writer, const struct stack_entry *entry)
{
	Pprof__Label labels[] = { make_label(writer, "phase", 0, entry->labels.phase),
				  make_label(writer, "phase_name", entry->labels.phase_name, 0),
				  make_label(writer, "process", entry->labels.process, 0) };
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	uint64_t locations[PHD_STACK_DEPTH_MAX];

	assert(entry->depth <= PHD_LENGTH(locations));
	for (uint32_t i = 0; i < entry->depth; i++)
		locations[i] = location_of(writer, &entry->frames[entry->depth - 1 - i]);

	sample.n_location_id = entry->depth;
	sample.location_id = locations;
	sample.n_value = profile.n_sample = 1;
	sample.value = (int64_t[]){ llround(entry->cpu_nsec) };
	sample.n_label = PHD_LENGTH(labels);
	sample.label = (Pprof__Label *[]){ &labels[0], &labels[1], &labels[2] };
	profile.sample = (Pprof__Sample *[]){ &sample };
	pprof__profile__pack_to_buffer(&profile, &writer->buffer);
}

/* It comes last, when there are no more texts. */
static void write_header(struct writer *writer)
{
	struct stack_table *table = writer->table;
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	PHD_AUTO(free) char **texts = NULL;

	type.type = stack_table_text(table, "cpu");
	type.unit = stack_table_text(table, "nanoseconds");
	texts = need(PHD_ZEROS(texts, table->texts.strings.count));
	for (uint32_t i = 0; i < table->texts.strings.count; i++)
		texts[i] = (char *)phd_string_table_get(&table->texts, i);

	profile.n_sample_type = 1;
	profile.sample_type = (Pprof__ValueType *[]){ &type };
	profile.period_type = &type;
	profile.duration_nanos = (int64_t)(table->last_nsec - table->first_nsec);
	profile.n_string_table = table->texts.strings.count;
	profile.string_table = texts;
	pprof__profile__pack_to_buffer(&profile, &writer->buffer);
}

static void write_stacks(struct stack_table *table, FILE *stream)
{
	PHD_AUTO(free) uint64_t *mappings = need(PHD_ZEROS(mappings, table->texts.strings.count));
	struct writer writer = {
		{ append }, .stream = stream, .table = table, .mappings = mappings
	};

	need_ok(deflateInit2(&writer.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			     MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY));
	/* pprof takes the first mapping's name for the program's. */
	mapping_of(&writer, table->entries->labels.process);
	for (const struct stack_entry *entry = table->entries; entry; entry = entry->hh.next)
		write_sample(&writer, entry);
	write_header(&writer);

	compress_bytes(&writer, NULL, 0, Z_FINISH);
	deflateEnd(&writer.zlib);
	PHD_HASH_FREE(writer.locations, free);
}

const struct export_format pprof_format = {
	.name = "pprof",
	.binary = true,
	.ended = exporter_add_stacks,
	.write_stacks = write_stacks,
};
