/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `perf script` text says of threads, and its processes as one group. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reading.h"
#include "trace/reader.h"

struct seen {
	char others[512]; /* all records but samples and symbols, as far as they fit */
	struct phd_sample first[8], last;
	size_t samples;
	int status;
};

static int take(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	static const char *const kinds[] = { [PHD_RECORD_START] = "start",
					     [PHD_RECORD_LOSS] = "loss",
					     [PHD_RECORD_EXEC] = "exec",
					     [PHD_RECORD_MAPPING] = "mapping",
					     [PHD_RECORD_END] = "end" };
	struct seen *seen = userdata;
	size_t length = strlen(seen->others), room = sizeof(seen->others) - length;

	if (record->kind == PHD_RECORD_SAMPLE) {
		if (seen->samples < PHD_LENGTH(seen->first))
			seen->first[seen->samples] = record->sample;
		seen->last = record->sample;
		seen->samples++;
	} else if (record->kind == PHD_RECORD_THREAD) {
		snprintf(seen->others + length, room, "%s[%u]/%s[%u], ", record->thread.program,
			 record->thread.pid, record->thread.name, record->thread.tid);
	} else if (record->kind != PHD_RECORD_SYMBOL && record->kind != PHD_RECORD_STACK) {
		snprintf(seen->others + length, room, "%s %u, ", kinds[record->kind], record->pid);
	}
	return 0;
}

static void ignore(void *userdata, enum phd_notice notice, const char *text)
{
}

static struct seen read_with(bool group, const char *text)
{
	PHD_AUTO(close) int fd = memfd_create("script", MFD_CLOEXEC);
	struct phd_settings settings;
	struct seen seen = { 0 };

	phd_settings_init(&settings);
	settings.group = group;
	ck_assert_int_eq(pwrite(fd, text, strlen(text), 0), strlen(text));
	seen.status = phd_trace_read(
		fd, &settings, &(struct phd_reader_listener){ { take, &seen }, ignore }, NULL);
	return seen;
}

CLAIM(a_thread_is_named_before_its_first_sample_and_when_its_name_changes)
{
	struct seen seen = read_with(false, "main 7/7 5.001000: 1110 f (/a)\n"
					    "io 7/8 5.002000: 1110 f (/a)\n"
					    "io 7/8 5.003000: 1110 f (/a)\n"
					    "gc 7/8 5.004000: 1110 f (/a)\n");

	ck_assert_str_eq(seen.others,
			 "start 7, main[7]/main[7], main[7]/io[8], main[7]/gc[8], end 7, ");
}

CLAIM(a_lone_id_with_more_samples_than_one_thread_can_have_is_no_tid)
{
	struct seen busy =
		read_with(false, repeated("", "a 7 5.000000: 1000000 cpu-clock: 1110\n", 99));
	struct seen single =
		read_with(false, repeated("", "a 7 @.000000: 1000000 cpu-clock: 1110\n", 99));

	ck_assert_uint_eq(busy.last.tid, 0);
	ck_assert_uint_eq(single.last.tid, 7);
}

/* Each has one function in two processes, and then other code. */
CLAIM(a_group_gives_the_same_code_one_address_whatever_the_file_tells_of_it)
{
	static const char *const texts[] = {
		"a 1/1 5.000000: PERF_RECORD_MMAP2 1/1: [0x7f0000001000(0x4000) @ 0x1000 fe:00 9 "
		"0]: r-xp /a\n"
		"a 2/2 5.000000: PERF_RECORD_MMAP2 2/2: [0x7e0000001000(0x4000) @ 0x1000 fe:00 9 "
		"0]: r-xp /a\n"
		"b 3/3 5.000000: PERF_RECORD_MMAP2 3/3: [0x7f0000001000(0x4000) @ 0x1000 fe:00 8 "
		"0]: r-xp /b\n"
		"a 1/1 5.001000: 1000000 cpu-clock: 7f0000002110\n"
		"a 2/2 5.002000: 1000000 cpu-clock: 7e0000002110\n"
		"b 3/3 5.003000: 1000000 cpu-clock: 7f0000002110\n",

		"a 1/1 5.001000: 1000000 cpu-clock: \n\t 2110 f+0x10 (/a)\n\n"
		"a 2/2 5.002000: 1000000 cpu-clock: \n\t 2110 f+0x10 (/a)\n\n"
		"b 3/3 5.003000: 1000000 cpu-clock: \n\t 2110 f+0x10 (/b)\n\n",

		"a 1/1 5.001000: 7f0000002110 [unknown] (/a+0x2110)\n"
		"a 2/2 5.002000: 7e0000002110 [unknown] (/a+0x2110)\n"
		"a 3/3 5.003000: 7f0000002110 [unknown] (/a+0x3110)\n",

		"a 1/1 5.001000: 7f0000002110 f+0x10 (/a)\n"
		"a 2/2 5.002000: 7e0000002110 f+0x10 (/a)\n"
		"a 3/3 5.003000: 7f0000002110 g+0x10 (/a)\n",

		"a 1/1 5.001000: 402110 [unknown] (/a)\n"
		"a 2/2 5.002000: 402110 [unknown] (/a)\n"
		"b 3/3 5.003000: 402110 [unknown] (/b)\n",
	};

	for (size_t i = 0; i < PHD_LENGTH(texts); i++) {
		struct seen seen = read_with(true, texts[i]);

		ck_assert_msg(seen.status == 0 && seen.samples == 3 &&
				      seen.first[0].address == seen.first[1].address &&
				      seen.first[0].address != seen.first[2].address,
			      "%s", texts[i]);
	}
}

CLAIM(a_group_is_one_stream_in_which_only_a_lone_first_process_execs)
{
	struct seen seen = read_with(true, "sh 1/1 5.001000: 1110 f (/sh)\n"
					   "make 1/1 5.002000: PERF_RECORD_COMM exec: make:1/1\n"
					   "make 2/2 5.003000: 1110 f (/make)\n"
					   "as 2/2 5.004000: PERF_RECORD_COMM exec: as:2/2\n"
					   "as 2/2 5.005000: PERF_RECORD_LOST lost 3\n"
					   "as 2/2 5.006000: 1110 f (/as)\n");

	ck_assert_str_eq(seen.others, "start 1, sh[1]/sh[1], exec 1, make[2]/make[2], loss 1, "
				      "as[2]/as[2], end 1, ");
}

CLAIM(a_group_may_have_any_number_of_processes)
{
	struct seen seen = read_with(true, repeated("", "cc1 @/@ @.000000: 1110 f (/cc1)\n", 5000));

	ck_assert_int_eq(seen.status, 0);
	ck_assert_uint_eq(seen.samples, 5000);
}

CLAIM(a_group_refuses_a_file_that_is_sorted_by_process)
{
	static const char text[] = "a 1/1 9.000000: 1110 f (/a)\nb 2/2 5.000000: 1110 f (/b)\n";

	ck_assert_int_eq(read_with(false, text).status, 0);
	ck_assert_int_eq(read_with(true, text).status, -EBADMSG);
}
