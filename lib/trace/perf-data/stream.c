/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-data/stream.h"

#include "parse/decompressor.h"

enum {
	RECORD_BYTES_MAX = UINT16_MAX
};

struct stream {
	struct phd_import *import;
	uint64_t bytes_left;
	phd_perf_record_taker *take;
	void *userdata;

	/* The compressed records are one stream, in which a record may lie across two of them. */
	struct phd_decompressor *decompressor;
	unsigned int unpacked_bytes;
	char unpacked[4 * RECORD_BYTES_MAX];
};

/* Takes the first record off `bytes`. Returns 1, 0 if they hold less than a record, or -EBADMSG. */
static int split(struct stream *stream, struct phd_span *bytes, struct phd_perf_record *ret)
{
	struct perf_event_header header;

	if (phd_span_length(*bytes) < sizeof(header))
		return 0;
	memcpy(&header, bytes->at, sizeof(header));
	if (header.size < sizeof(header))
		return phd_perf_refuse_record(stream->import);
	if (phd_span_length(*bytes) < header.size)
		return 0;

	*ret = (struct phd_perf_record){ header.type, header.misc };
	ret->fields.rest = (struct phd_span){ bytes->at + sizeof(header), bytes->at + header.size };
	bytes->at += header.size;
	return 1;
}

static int take_unpacked(struct stream *stream)
{
	struct phd_span bytes = { stream->unpacked, stream->unpacked + stream->unpacked_bytes };
	struct phd_perf_record record;
	int r = 0;

	while (r >= 0 && (r = split(stream, &bytes, &record)) > 0)
		r = stream->take(stream->userdata, record);
	stream->unpacked_bytes = phd_span_length(bytes);
	memmove(stream->unpacked, bytes.at, stream->unpacked_bytes);
	return r;
}

static int take_compressed(struct stream *stream, struct phd_perf_record record)
{
	struct phd_span packed = record.fields.rest;
	int r = 0;

	if (record.type == PHD_PERF_COMPRESSED2)
		packed = phd_perf_fields_take(&record.fields,
					      phd_perf_fields_number(&record.fields, 8), 1);
	if (!stream->decompressor && phd_decompressor_new(packed, &stream->decompressor) <= 0)
		return phd_perf_refuse_record(stream->import);

	while (r >= 0 &&
	       (r = phd_decompressor_run(stream->decompressor, &packed,
					 stream->unpacked + stream->unpacked_bytes,
					 sizeof(stream->unpacked) - stream->unpacked_bytes,
					 stream->import->error)) > 0) {
		stream->unpacked_bytes += r;
		r = take_unpacked(stream);
	}
	return r;
}

static int peek(struct stream *stream, uint64_t size, struct phd_span *ret)
{
	return phd_input_peek(&stream->import->input, MIN(size, stream->bytes_left), ret,
			      stream->import->error);
}

static int skip(struct stream *stream, uint64_t size)
{
	struct phd_span bytes;
	int r;

	while ((r = peek(stream, MIN(size, RECORD_BYTES_MAX), &bytes)) >= 0 &&
	       !phd_span_empty(bytes)) {
		phd_input_skip(&stream->import->input, phd_span_length(bytes));
		stream->bytes_left -= phd_span_length(bytes);
		size -= phd_span_length(bytes);
	}
	return r;
}

/* Some records are followed by data that their size does not count. */
static uint64_t trailing_bytes(struct phd_perf_record record)
{
	if (record.type == PHD_PERF_TRACING_DATA)
		return phd_perf_fields_number(&record.fields, 4);
	return record.type == PHD_PERF_AUXTRACE ? phd_perf_fields_number(&record.fields, 8) : 0;
}

/* Returns 1 after a record, and 0 where there is no whole one. */
static int read_record(struct stream *stream)
{
	struct perf_event_header header;
	struct phd_perf_record record = { 0 };
	struct phd_span bytes;
	int r = peek(stream, sizeof(header), &bytes);

	if (r < 0 || phd_span_length(bytes) < sizeof(header))
		return r;
	memcpy(&header, bytes.at, sizeof(header));
	r = peek(stream, MAX(header.size, sizeof(header)), &bytes)
		    ?: split(stream, &bytes, &record);
	if (r <= 0)
		return r;

	if (record.type == PHD_PERF_COMPRESSED || record.type == PHD_PERF_COMPRESSED2)
		r = take_compressed(stream, record);
	else
		r = stream->take(stream->userdata, record);
	return r < 0 ? r : skip(stream, header.size + trailing_bytes(record)) ?: 1;
}

int phd_perf_stream_read(struct phd_import *import, uint64_t size, phd_perf_record_taker *take,
			 void *userdata)
{
	PHD_AUTO(free) struct stream *stream = calloc(1, sizeof(*stream));
	struct phd_span rest;
	int r;

	if (!stream)
		return phd_error_set(import->error, -ENOMEM, "%m");

	stream->import = import;
	stream->bytes_left = size;
	stream->take = take;
	stream->userdata = userdata;
	do
		r = read_record(stream);
	while (r > 0);
	phd_decompressor_free_at(&stream->decompressor);
	return r ?: peek(stream, 1, &rest) ?: !phd_span_empty(rest);
}
