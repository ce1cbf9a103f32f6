/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libsystemd and libelf load these three libraries anyway. libarchive would bring libxml2 and ICU
 * into every start of phasectl. */
#include "parse/decompressor.h"

#define ZLIB_CONST

#include <errno.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/units.h"

enum {
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
	ZSTD_WINDOW_BITS = 31, /* as with zstd --long=31 */
};

enum progress {
	DAMAGED,
	WITHIN_STREAM,
	END_OF_STREAM
};

struct room {
	uint8_t *at, *end;
};

struct phd_decompressor {
	const struct codec *codec;
	enum progress progress;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
};

struct codec {
	const char *name, *magic;
	bool (*begin_stream)(struct phd_decompressor *decompressor);
	enum progress (*run)(struct phd_decompressor *decompressor, struct phd_span *packed,
			     struct room *room);
};

static bool begin_gzip(struct phd_decompressor *decompressor)
{
	inflateEnd(&decompressor->gzip);
	return inflateInit2(&decompressor->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static enum progress run_gzip(struct phd_decompressor *decompressor, struct phd_span *packed,
			      struct room *room)
{
	z_stream *stream = &decompressor->gzip;
	int r;

	stream->next_in = (const uint8_t *)packed->at;
	stream->avail_in = phd_span_length(*packed);
	stream->next_out = room->at;
	stream->avail_out = room->end - room->at;
	r = inflate(stream, Z_NO_FLUSH);
	packed->at = (const char *)stream->next_in;
	room->at = stream->next_out;
	if (r == Z_STREAM_END)
		return END_OF_STREAM;
	return r == Z_OK || r == Z_BUF_ERROR ? WITHIN_STREAM : DAMAGED;
}

static bool begin_xz(struct phd_decompressor *decompressor)
{
	return lzma_stream_decoder(&decompressor->xz, UINT64_MAX, 0) == LZMA_OK;
}

static enum progress run_xz(struct phd_decompressor *decompressor, struct phd_span *packed,
			    struct room *room)
{
	lzma_stream *stream = &decompressor->xz;
	lzma_ret r;

	stream->next_in = (const uint8_t *)packed->at;
	stream->avail_in = phd_span_length(*packed);
	stream->next_out = room->at;
	stream->avail_out = room->end - room->at;
	r = lzma_code(stream, LZMA_RUN);
	packed->at = (const char *)stream->next_in;
	room->at = stream->next_out;
	if (r == LZMA_STREAM_END)
		return END_OF_STREAM;
	return r == LZMA_OK || r == LZMA_BUF_ERROR ? WITHIN_STREAM : DAMAGED;
}

static bool begin_zstd(struct phd_decompressor *decompressor)
{
	decompressor->zstd = decompressor->zstd ?: ZSTD_createDCtx();
	return decompressor->zstd &&
	       !ZSTD_isError(ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax,
						    ZSTD_WINDOW_BITS));
}

static enum progress run_zstd(struct phd_decompressor *decompressor, struct phd_span *packed,
			      struct room *room)
{
	ZSTD_inBuffer input = { packed->at, phd_span_length(*packed) };
	ZSTD_outBuffer output = { room->at, room->end - room->at };
	size_t r = ZSTD_decompressStream(decompressor->zstd, &output, &input);

	packed->at += input.pos;
	room->at += output.pos;
	if (ZSTD_isError(r))
		return DAMAGED;
	return r ? WITHIN_STREAM : END_OF_STREAM;
}

static const struct codec codecs[] = {
	{ "gzip", "\x1f\x8b", begin_gzip, run_gzip },
	{ "xz", "\3757zXZ", begin_xz, run_xz },
	{ "zstd", "\x28\xb5\x2f\xfd", begin_zstd, run_zstd },
	{ "zstd", "\x50\x2a\x4d\x18", begin_zstd, run_zstd }, /* pzstd's skippable frame */
};

int phd_decompressor_new(struct phd_span start, struct phd_decompressor **ret)
{
	for (size_t i = 0; i < PHD_LENGTH(codecs); i++) {
		struct phd_decompressor *decompressor;

		if (!phd_span_starts_with(start, codecs[i].magic))
			continue;
		decompressor = malloc(sizeof(*decompressor));
		if (!decompressor)
			return -ENOMEM;
		*decompressor = (struct phd_decompressor){ &codecs[i], END_OF_STREAM };
		*ret = decompressor;
		return 1;
	}
	return 0;
}

void phd_decompressor_free(struct phd_decompressor *decompressor)
{
	inflateEnd(&decompressor->gzip);
	lzma_end(&decompressor->xz);
	ZSTD_freeDCtx(decompressor->zstd);
	free(decompressor);
}

int phd_decompressor_run(struct phd_decompressor *decompressor, struct phd_span *packed,
			 void *buffer, unsigned int size, struct phd_error *error)
{
	const struct codec *codec = decompressor->codec;
	struct room room = { buffer, (uint8_t *)buffer + size };

	do {
		if (decompressor->progress == END_OF_STREAM) {
			/* Zeros may pad a stream. */
			while (!phd_span_empty(*packed) && !*packed->at)
				packed->at++;
			if (phd_span_empty(*packed))
				break;
			if (!codec->begin_stream(decompressor))
				return phd_error_set(error, -ENOMEM, "%m");
		}
		if (decompressor->progress != DAMAGED)
			decompressor->progress = codec->run(decompressor, packed, &room);
		if (decompressor->progress == DAMAGED)
			return phd_error_set(error, -EBADMSG,
					     "the %s data is damaged; copy the file again",
					     codec->name);
	} while (room.at == buffer && !phd_span_empty(*packed));
	return (int)(room.at - (uint8_t *)buffer);
}

bool phd_decompressor_is_complete(const struct phd_decompressor *decompressor)
{
	return decompressor->progress == END_OF_STREAM;
}
