/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file or a pipe, as bytes or as lines. It reads no more often than it must, so that a pipe's
 * lines are handed on as they arrive. */
#pragma once

#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "parse/span.h"

enum {
	PHD_LINE_MAX_MIB = 16, /* a large program's basic-block vector is a line of megabytes */
	PHD_LOOKAHEAD_BYTES = 4 << 20,
};

struct phd_line {
	struct phd_span text; /* without its line end and trailing spaces */
	uint64_t number;
};

/* Sets an error about the line with this number, and yields -EBADMSG. */
#define phd_line_error(error, number, format, ...)                                      \
	phd_error_set(error, -EBADMSG, "line %" PRIu64 ": " format, (uint64_t)(number), \
		      ##__VA_ARGS__)

struct phd_input {
	int fd;
	bool owns_fd;
	struct phd_packed_input *packed; /* NULL unless it is being decompressed */
	char *buffer;
	char *at, *end;	  /* what has been read but not taken */
	const char *held; /* while not NULL, nothing in the buffer moves */
	uint64_t held_line_number;
	bool held_after_return, held_unterminated;
	uint64_t line_number;
	bool ended;
	bool cut_short;	   /* it ended in the middle of a compressed stream */
	bool after_return; /* a line feed now would belong to the last line */
	bool unterminated; /* the last line had no line end */
};

/* Borrows `fd`. Returns 0 or -ENOMEM. */
int phd_input_init(struct phd_input *input, int fd);
void phd_input_release(struct phd_input *input);

/* If the input begins as gzip, xz or zstd does, it gives the decompressed bytes from now on. Call
 * it before anything else. */
int phd_input_decompress(struct phd_input *input, struct phd_error *error);

/* Goes to an offset from the start, after which pread() works on `fd`. A pipe or compressed input,
 * of which nothing may have been taken, is first copied to a temporary file. */
int phd_input_seek(struct phd_input *input, off_t offset, struct phd_error *error);

/* Shows the next `size` bytes, or fewer at the end of the input, without taking them. */
int phd_input_peek(struct phd_input *input, size_t size, struct phd_span *ret,
		   struct phd_error *error);

/* Skips the mark that some editors put at the start of UTF-8. `start` is from phd_input_peek(). */
static inline void phd_input_skip_bom(struct phd_input *input, struct phd_span start)
{
	if (phd_span_starts_with(start, "\xef\xbb\xbf"))
		input->at += 3;
}

static inline void phd_input_skip(struct phd_input *input, size_t size)
{
	input->at += size;
}

/* Takes the next line, which LF, CRLF or CR ends. Returns 1, 0 at the end of the input, or a
 * negative errno. Unless the input is held, the line lasts until the next call. */
int phd_input_line(struct phd_input *input, struct phd_line *ret, struct phd_error *error);

/* Looking ahead: after hold(), every line stays valid, the latest one included. The input seems to
 * end some PHD_LOOKAHEAD_BYTES later. rewind() lets go, and makes `line` the next again. */
void phd_input_hold(struct phd_input *input);
void phd_input_rewind(struct phd_input *input, const struct phd_line *line);

/* Lets go, and carries on as if no line had been taken since hold(). */
void phd_input_rewind_to_hold(struct phd_input *input);
