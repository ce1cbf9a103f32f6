/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "parse/input.h"
#include "reading.h"

CLAIM(an_unsupported_file_gets_the_command_that_converts_it)
{
	READS_WITH("2ELIFREPh", "`perf script -F +pid -i FILE | phasectl analyze -`");
	READS_WITH("BZh9", "`bzip2 -dc FILE |");
	READS_WITH("\xff\xfet", "`iconv -f UTF-16 -t UTF-8 FILE |");
	READS_WITH(" Performance counter stats for 'ls':\n\n  1,234   cycles\n",
		   "run perf stat with -I");
	READS_WITH("1234,,cycles,999,100.00,,\n", "run perf stat with -I");
}

CLAIM(emptiness_and_binary_data_are_named)
{
	PHD_AUTO(free) char *binary = transcript_of("cycles\n1\n\0\n", 11);

	ck_assert_ptr_nonnull(strstr(binary, "line 3: binary data"));
	READS_WITH(repeated("", "# comment @\n", 400000), "error no data in the first 4 MiB");
	READS_AS("", "error the input is empty\n");
	READS_AS("\n# nothing\n", "error the input has only comments and empty lines\n");
}

CLAIM(a_failure_to_read_is_named)
{
	PHD_AUTO(close) int fd = open("/", O_RDONLY | O_CLOEXEC);
	PHD_AUTO(free) char *transcript = transcript_of_fd(fd, NULL);

	ck_assert_str_eq(transcript, "error cannot read it: Is a directory\n");
}

CLAIM(a_line_has_a_limit)
{
	size_t limit = PHD_LINE_MAX_MIB << 20;
	PHD_AUTO(free) char *text = calloc(1, limit + 2);

	ck_assert_ptr_nonnull(text);
	memset(text, ' ', limit);
	memcpy(text, "T:1:5", sizeof("T:1:5") - 1);
	READS_WITH(text, "end 0 1\n");
	text[limit] = ' ';
	READS_AS(text, "error line 1: longer than the limit of 16 MiB\n");
}

/* A child writes `text` in pieces, which a packet socket keeps apart. Returns the reading end. */
static int trickle(const char *text, size_t piece)
{
	int ends[2];

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	if (fork() == 0) {
		close(ends[0]);
		for (size_t left = strlen(text); left; left -= MIN(left, piece), text += piece)
			REQUIRE(write(ends[1], text, MIN(left, piece)) > 0);
		_exit(0);
	}
	close(ends[1]);
	return ends[0];
}

CLAIM(the_result_does_not_depend_on_how_the_bytes_arrive)
{
	static const char *const texts[] = {
		"\xef\xbb\xbftime;cycles\r\n1;1.200\r\n\r\n2;1.300\r\n3;1,5\r\nx;1\r\n",
		"a 1/1 5.001000: \r\n\t              10\r\n\r\na 1/1 5.002000: \r\n\t              "
		"20",
	};

	for (size_t i = 0; i < PHD_LENGTH(texts); i++) {
		for (size_t piece = 1; piece <= 7; piece++) {
			PHD_AUTO(close) int fd = trickle(texts[i], piece);
			PHD_AUTO(free) char *trickled = transcript_of_fd(fd, NULL);

			READS_AS(texts[i], trickled);
			wait(NULL);
		}
	}
}

static int stop(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	return record->kind == PHD_RECORD_SAMPLE ? phd_error_set(error, -EBADMSG, "enough") : 0;
}

CLAIM(samples_are_handed_on_while_a_pipe_is_still_open)
{
	static const char *const formats[][2] = {
		{ "", "a 1/1 @.000000: 10\n" },
		{ "", "@.000000000,5,,cs\n" },
		{ "time,cs\n", "@,5\n" },
		{ "", "T:1:@\n" },
		{ "", "a\nb\n" },
	};

	for (size_t i = 0; i < PHD_LENGTH(formats); i++) {
		const char *text = repeated(formats[i][0], formats[i][1], 300);
		PHD_AUTO(free) char *transcript = NULL;
		int ends[2];

		ck_assert_int_eq(pipe2(ends, O_NONBLOCK | O_CLOEXEC), 0);
		ck_assert_int_eq(write(ends[1], text, strlen(text)), strlen(text));
		transcript = transcript_of_fd(ends[0], &(struct phd_record_sink){ stop, NULL });
		ck_assert_ptr_nonnull(strstr(transcript, "\nerror enough\n"));
		close(ends[0]);
		close(ends[1]);
	}
}
