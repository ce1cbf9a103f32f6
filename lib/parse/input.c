/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "parse/input.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/temporary-file.h"
#include "parse/decompressor.h"

enum {
	READ_BYTES = 64 << 10,
	LINE_MAX_BYTES = PHD_LINE_MAX_MIB << 20,
	/* The line in hand, the look-ahead and its last line. Only the pages in use take memory. */
	BUFFER_BYTES = 2 * (LINE_MAX_BYTES + 2 * READ_BYTES + PHD_LOOKAHEAD_BYTES),
};

struct phd_packed_input {
	struct phd_decompressor *decompressor;
	struct phd_span unused; /* of `bytes` */
	char bytes[READ_BYTES + PHD_COMPRESSION_MAGIC_SIZE];
};

int phd_input_init(struct phd_input *input, int fd)
{
	char *buffer = mmap(NULL, BUFFER_BYTES + 1, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (buffer == MAP_FAILED)
		return -ENOMEM;

	*input = (struct phd_input){ .fd = fd, .buffer = buffer, .at = buffer, .end = buffer };
	return 0;
}

static void stop_decompressing(struct phd_input *input)
{
	if (input->packed)
		phd_decompressor_free(input->packed->decompressor);
	free(PHD_TAKE(input->packed));
}

void phd_input_release(struct phd_input *input)
{
	stop_decompressing(input);
	if (input->owns_fd)
		close(input->fd);
	munmap(input->buffer, BUFFER_BYTES + 1);
}

static void drop_taken_bytes(struct phd_input *input)
{
	if (input->held || input->at == input->buffer)
		return;

	memmove(input->buffer, input->at, input->end - input->at + 1);
	input->end -= input->at - input->buffer;
	input->at = input->buffer;
}

/* Both return the number of bytes, which is 0 at the end, or a negative errno. */
static int read_plain(int fd, char buffer[READ_BYTES], struct phd_error *error)
{
	ssize_t n = TEMP_FAILURE_RETRY(read(fd, buffer, READ_BYTES));

	return n < 0 ? phd_error_set(error, -errno, "cannot read it: %m") : (int)n;
}

static int read_packed(struct phd_input *input, struct phd_error *error)
{
	struct phd_packed_input *packed = input->packed;
	int n;

	while (!(n = phd_decompressor_run(packed->decompressor, &packed->unused, input->end,
					  READ_BYTES, error))) {
		n = read_plain(input->fd, packed->bytes, error);
		input->cut_short = !n && !phd_decompressor_is_complete(packed->decompressor);
		if (n <= 0)
			break;
		packed->unused = (struct phd_span){ packed->bytes, packed->bytes + n };
	}
	return n;
}

/* A NUL always follows the bytes read, and stops the search for a line's end. */
static int read_more(struct phd_input *input, struct phd_error *error)
{
	int n;

	drop_taken_bytes(input);
	if (input->buffer + BUFFER_BYTES - input->end < READ_BYTES)
		return phd_error_set(error, -E2BIG,
				     "line %" PRIu64 ": too many long lines to look past",
				     input->line_number + 1);

	n = input->packed ? read_packed(input, error) : read_plain(input->fd, input->end, error);
	if (n < 0)
		return n;

	input->ended = n == 0;
	input->end += n;
	*input->end = '\0';
	return 0;
}

int phd_input_peek(struct phd_input *input, size_t size, struct phd_span *ret,
		   struct phd_error *error)
{
	while ((size_t)(input->end - input->at) < size && !input->ended) {
		int r = read_more(input, error);

		if (r < 0)
			return r;
	}
	*ret = (struct phd_span){ input->at,
				  input->at + MIN(size, (size_t)(input->end - input->at)) };
	return 0;
}

int phd_input_decompress(struct phd_input *input, struct phd_error *error)
{
	PHD_AUTO(phd_decompressor_free) struct phd_decompressor *decompressor = NULL;
	struct phd_packed_input *packed;
	struct phd_span start;
	int r = phd_input_peek(input, PHD_COMPRESSION_MAGIC_SIZE, &start, error);

	if (r < 0 || !phd_decompressor_new(start, &decompressor))
		return r;

	packed = decompressor ? malloc(sizeof(*packed)) : NULL;
	if (!packed)
		return phd_error_set(error, -ENOMEM, "%m");

	packed->decompressor = PHD_TAKE(decompressor);
	packed->unused.at = packed->bytes;
	packed->unused.end = mempcpy(packed->bytes, input->at, input->end - input->at);
	input->packed = packed;
	input->at = input->end;
	input->ended = false;
	return 0;
}

static int copy_to_file(struct phd_input *input, struct phd_error *error)
{
	PHD_AUTO(close) int fd = phd_temporary_file_open(error);
	int r = MIN(fd, 0);

	while (r >= 0 && input->at < input->end) {
		r = phd_temporary_file_append(fd, input->at, input->end - input->at, error);
		input->at = input->end;
		r = r ?: read_more(input, error);
	}
	if (r < 0)
		return r;

	stop_decompressing(input);
	input->fd = PHD_TAKE_FD(fd);
	input->owns_fd = true;
	return 0;
}

int phd_input_seek(struct phd_input *input, off_t offset, struct phd_error *error)
{
	int r = input->packed || lseek(input->fd, 0, SEEK_CUR) < 0 ? copy_to_file(input, error) : 0;

	if (r < 0)
		return r;
	if (lseek(input->fd, offset, SEEK_SET) < 0)
		return phd_error_set(error, -errno, "cannot read it: %m");
	input->at = input->end;
	input->ended = false;
	return 0;
}

/* Reads until the buffer holds the whole of the next line, and returns its length. */
static int find_line_end(struct phd_input *input, struct phd_error *error)
{
	size_t length = 0;

	for (;;) {
		int r;

		if (input->after_return && input->at < input->end) {
			input->at += *input->at == '\n';
			input->after_return = false;
		}
		length += strcspn(input->at + length, "\r\n");
		if (length > LINE_MAX_BYTES)
			return phd_error_set(error, -E2BIG,
					     "line %" PRIu64 ": longer than the limit of %d MiB",
					     input->line_number + 1, PHD_LINE_MAX_MIB);
		if (input->at + length < input->end || input->ended)
			return (int)length;

		r = read_more(input, error);
		if (r < 0)
			return r;
	}
}

int phd_input_line(struct phd_input *input, struct phd_line *ret, struct phd_error *error)
{
	struct phd_span text;
	int length;

	if (input->held && input->at - input->held > PHD_LOOKAHEAD_BYTES)
		return 0;

	/* A reader that keeps looking ahead does all its reading while the input is held. */
	if (input->at - input->buffer > MAX(input->end - input->at, READ_BYTES))
		drop_taken_bytes(input);

	length = find_line_end(input, error);
	if (length < 0)
		return length;
	if (input->at == input->end)
		return 0;

	text = (struct phd_span){ input->at, input->at + length };
	input->line_number++;
	input->unterminated = text.end == input->end;
	input->after_return = *text.end == '\r';
	input->at += length + !input->unterminated;
	if (!*text.end && !input->unterminated)
		return phd_error_set(error, -EILSEQ, "line %" PRIu64 ": binary data, not text",
				     input->line_number);

	while (phd_span_ends_with(text, ' '))
		text.end--;
	*ret = (struct phd_line){ text, input->line_number };
	return 1;
}

void phd_input_hold(struct phd_input *input)
{
	input->held = input->at;
	input->held_line_number = input->line_number;
	input->held_after_return = input->after_return;
	input->held_unterminated = input->unterminated;
}

void phd_input_rewind(struct phd_input *input, const struct phd_line *line)
{
	input->at = input->buffer + (line->text.at - input->buffer);
	input->line_number = line->number - 1;
	input->held = NULL;
	input->after_return = input->unterminated = false;
}

void phd_input_rewind_to_hold(struct phd_input *input)
{
	input->at = input->buffer + (input->held - input->buffer);
	input->line_number = input->held_line_number;
	input->after_return = input->held_after_return;
	input->unterminated = input->held_unterminated;
	input->held = NULL;
}
