/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decompresses gzip, xz and zstd, piece by piece. Streams may follow one another. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "parse/span.h"

enum {
	PHD_COMPRESSION_MAGIC_SIZE = 5
};

struct phd_decompressor;

/* Chooses by the first bytes. Returns 1, 0 if they begin no compressed stream, or -ENOMEM. */
int phd_decompressor_new(struct phd_span start, struct phd_decompressor **ret);
void phd_decompressor_free(struct phd_decompressor *decompressor);
PHD_DEFINE_AUTO(struct phd_decompressor *, phd_decompressor_free)

/* Takes bytes from `packed`. Returns how many it has written, which is 0 only once it has taken
 * them all, or -EBADMSG. */
int phd_decompressor_run(struct phd_decompressor *decompressor, struct phd_span *packed,
			 void *buffer, unsigned int size, struct phd_error *error);

/* Whether the bytes so far end where a stream does. */
bool phd_decompressor_is_complete(const struct phd_decompressor *decompressor);
