/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reading.h"

#define FIRST "            gzip    12/12        5.001000:    1000000 cpu-clock:            4005d0\n"

CLAIM(a_timers_period_is_a_samples_span)
{
	READS_AS(FIRST "            gzip    12/13   [001] 5.002000123:     999000 cpu-clock:  "
		       "ffffffff81000010 schedule+0x10 ([kernel.kallsyms])\n",
		 "format perf script\n"
		 "start 12 'gzip' 5 addresses kernel timed\n"
		 "12/12 5.001+0.001 @4005d0\n"
		 "12/13 5.002000123+0.000999 @ffffffff81000010 kernel cpu=1\n"
		 "end 12 5.002000123\n");
}

CLAIM(a_name_may_look_like_any_other_field)
{
	static const char *const names[] = { "a b",	  "12",	    "worker 7", "7 1.5: a,b",
					     "1/2 [003]", "dead b", "x: y",	"1 2.000000:" };
	char text[256], start[64];

	for (size_t i = 0; i < PHD_LENGTH(names); i++) {
		snprintf(start, sizeof(start),
			 "'%s' 5 addresses kernel timed\n12/12 5.001+0.001 @add\n", names[i]);
		snprintf(text, sizeof(text),
			 "%16s    12/12     5.001000:    1000000 cpu-clock: %17s\n", names[i],
			 "add");
		READS_WITH(text, start);
		snprintf(text, sizeof(text),
			 "%s    12/12     5.001000:    1000000 cpu-clock: \n\t%16s\n", names[i],
			 "add");
		READS_WITH(text, start);
	}
}

CLAIM(a_thread_may_have_no_name_or_one_like_a_comment)
{
	READS_WITH(FIRST
		   "                    12/13        5.002000:    1000000 cpu-clock:  4005d1\n"
		   "              #1    12/14        5.003000:    1000000 cpu-clock:  4005d2\n",
		   "12/13 5.002+0.001 @4005d1\n12/14 5.003+0.001 @4005d2\n");
}

CLAIM(an_address_of_decimal_digits_is_no_period_and_no_id)
{
	READS_WITH("    5.001000:            401000 add\n", "\n5.001+0.001 @401000\n");
	READS_WITH("    5.001000:       2000            401000 add\n", "\n5.001+0.001 @401000\n");
	READS_WITH("           401000 add\n", "\n1+1 @401000\n");
	READS_WITH("a 1 5.001000: 401000 main\n", " @401000\n");
	READS_WITH("   1000000            401000\n", "\n1+1 @401000\n");
	READS_WITH("   12            401000\n", "\n12/12 1+1 @401000\n");
}

CLAIM(a_data_address_is_not_taken_for_code)
{
	READS_WITH("a 1/1 5.001000: 10 page-faults:     7fef7641db60 _DYNAMIC+0x0 (/lib/libc.so.6)"
		   "     7fef76448df9 relocate+0x187 (/lib/ld.so)\n",
		   " @7fef76448df9\n");
}

CLAIM(a_call_chain_overrides_the_data_address_above_it)
{
	READS_WITH("a 1/1 5.001000: 10 page-faults:     7fef7641db60\n\t            11ce\n",
		   " @11ce\n");
}

CLAIM(a_call_chain_gives_its_innermost_frame_within_its_file)
{
	static const char *const text = "a 1/1 5.001000: 1000000 cpu-clock: \n"
					"\t            11ce f(int) const+0x25 (inlined)\n"
					"\t            11ce g+0x25 (/bin/a)\n"
					"\t            1264 main+0x20 (/bin/a)\n\n"
					"a 1/1 5.002000: 1000000 cpu-clock: \n\n"
					"a 1/1 5.003000: 1000000 cpu-clock: \n"
					"\t            11ce g+0x25 (/bin/a)\n\n"
					"a 1/1 5.004000: 1000000 cpu-clock: \n"
					"\t            11ce h+0x25 (/lib/libc.so.6)\n";
	PHD_AUTO(free) char *transcript = transcript_of(text, strlen(text));
	unsigned long long addresses[3];
	char *at = transcript;

	for (size_t i = 0; i < PHD_LENGTH(addresses); i++) {
		addresses[i] = strtoull(strchr(at, '@') + 1, &at, 16);
		ck_assert_uint_eq(addresses[i] & UINT32_MAX, 0x11ce);
	}
	ck_assert_ptr_nonnull(strstr(at, "\nend 1 5.004\n"));
	ck_assert_ptr_null(strchr(at, '@'));
	ck_assert_uint_eq(addresses[0], addresses[1]);
	ck_assert_uint_ne(addresses[0], addresses[2]);
}

static int print_symbol(void *stream, const struct phd_record *record, struct phd_error *error)
{
	if (record->kind == PHD_RECORD_SYMBOL)
		fprintf(stream, "%s(%s)", record->symbol.name, record->symbol.path);
	if (record->kind == PHD_RECORD_SAMPLE)
		fputc('.', stream);
	return 0;
}

CLAIM(an_address_is_named_again_when_its_symbol_or_file_changes)
{
	static const char text[] = "a 1/1 5.001000: 1110 f+0x1 (/a.so) ABI:2 AX:0x1\n"
				   "a 1/1 5.002000: 1110 f+0x1 (/a.so) ABI:2 AX:0x2\n"
				   "a 1/1 5.003000: 1110 g+0x1 (/a.so)\n"
				   "a 1/1 5.004000: 1110 g+0x1 (/b.so)\n"
				   "a 1/1 5.005000: 1110 f+0x1 (/a.so)\n"
				   "a 1/1 5.006000: 1110 [unknown] ([unknown])\n";
	PHD_AUTO(close) int fd = memory_file(text, strlen(text));
	char told[128];
	FILE *stream = fmemopen(told, sizeof(told), "w");

	free(transcript_of_fd(fd, &(struct phd_record_sink){ print_symbol, stream }));
	fclose(stream);
	ck_assert_str_eq(told, "f(/a.so)..g(/a.so).g(/b.so).f(/a.so).().");
}

CLAIM(call_chains_need_no_times_and_no_other_field)
{
	READS_WITH("a b    12 \n\t            11ce\n\t            1264\n\na b    13 \n\t           "
		   " 11cf\n",
		   "'a b' 0 addresses\n12/12 1+1 @11ce\nstack 12 1 11ce 1264\n12/13 2+1 @11cf\n");
	READS_WITH("main \n\t            11ce\n\nworker 12 \n\t            11cf\n",
		   "\n2+1 @11cf\n");
	READS_WITH("\n\t            11ce\n\t            1264\n\n\n\t            11cf\n",
		   "addresses\n1+1 @11ce\nstack 0 1 11ce 1264\n2+1 @11cf\n");
}

CLAIM(a_groups_members_are_the_counts_of_its_leaders_samples)
{
	READS_WITH("a 1/1 5.001000: 2000 cpu_core/cycles/u: 10\n"
		   "a 1/1 5.001000: 3000 cpu_core/instructions/u: 10\n"
		   "a 1/1 5.001000: 7 r01: 10\n"
		   "a 1/1 5.002000: 2100 cpu_atom/cycles/u: 20\n"
		   "a 1/1 5.002000: 1000 cpu_atom/instructions/u: 20\n",
		   "addresses timed cycles:u instructions:u r01\n"
		   "1/1 5.001+0.001 @10 2000 3000 7\n"
		   "1/1 5.002+0.001 @20 core=1 2100 1000 0\n");
}

CLAIM(the_members_of_another_group_are_ignored)
{
	READS_WITH("a 1/1 5.001000: 2000 cycles: 10\na 1/1 5.001000: 3000 instructions: 10\n"
		   "a 1/1 5.001500: 500 branches: 20\na 1/1 5.001500: 7 branch-misses: 20\n",
		   "ignored branches\nignored branch-misses\n");
}

CLAIM(events_sampled_on_their_own_are_named_as_ignored)
{
	READS_WITH("a 1/1 5.000100: 1 page-faults: 30\n"
		   "a 1/1 5.000200: 1 page-faults: 30\n"
		   "a 1/1 5.001000: 1000000 cpu-clock/period=1000000/: 10\n"
		   "a 1/1 5.001500: sched:sched_switch: prev_comm=a prev_pid=1\n",
		   "ignored page-faults\nignored sched:sched_switch\n"
		   "start 1 'a' 5 addresses kernel timed\n1/1 5.001+0.001 @10\nend");
}

CLAIM(the_span_of_a_cycles_sample_leaves_out_sleep)
{
	const char *text = repeated("",
				    "a 1/1 @.000000: 9 cycles: 10\na 1/1 @.010000: 9 cycles: 10\n"
				    "a 1/1 @.020000: 9 cycles: 10\na 1/1 @.030000: 9 cycles: 10\n",
				    30);

	READS_WITH(text, "1/1 30.02+0.01 ");
	READS_WITH(text, "1/1 30+0.01 ");
}

CLAIM(each_pid_is_a_process_and_the_idle_task_is_none)
{
	static const char *const text =
		"a 1/1 5.001000: 1000000 cpu-clock: 10\n"
		"swapper 0/0 5.001500: 1000000 cpu-clock: ffffffff81000010\n"
		"b 2/3 5.002000: 1000000 cpu-clock: 10\n"
		":-1 -1/-1 5.002500: 1000000 cpu-clock: 10\n"
		"a 1/1 5.003000: 1000000 cpu-clock: 10\n";

	READS_WITH(text,
		   "@10\nstart 2 'b' 5.001 addresses kernel timed\n2/3 5.002+0.001 @10\n1/1 5.003");
}

CLAIM(without_pids_threads_are_one_process_if_they_share_code)
{
	static const char *const text =
		"sh 10 5.001000: ffffffff81000010 f ([kernel.kallsyms])\n"
		"java 11 5.002000: 55550000 main (/usr/bin/java)\n"
		"java 11 5.003000: 7f0000001000 f (/lib/libc.so.6)\n"
		"GC Thread#0 12 5.004000: ffffffff81000010 f ([kernel.kallsyms])\n"
		"GC Thread#0 12 5.004500: 7f0000002000 f (/lib/libc.so.6)\n"
		"java 11 5.004700: 7f1100000000 f (/tmp/perf-11.map)\n"
		"pool-1 13 5.005000: 7f1200000000 f (/tmp/perf-11.map)\n"
		"java 14 5.006000: 7f2200001000 f (/lib/libc.so.6)\n";

	READS_WITH(text, "\n11/11 5.002");
	READS_WITH(text, "\n11/12 5.004+");
	READS_WITH(text, "\n11/13 5.005");
	READS_WITH(text, "\n14/14 5.006");
	READS_WITH(text, "warning the file has no PIDs");
}

CLAIM(without_pids_threads_with_nothing_in_common_stay_apart)
{
	READS_WITH("client 100 1.000000:\n\tffffffff81000100 send ([kernel.kallsyms])\n\n"
		   "java 200 1.001000:\n\t7f1100002200 serve (/tmp/perf-199.map)\n",
		   "start 200 'java'");
	READS_WITH("a 1 1.000000: 401000 f (/bin/python3)\nb 2 1.001000: 401000 f (/bin/python3)\n"
		   "a 1 1.002000: 7f0000001000 f (/lib/libm.so)\n"
		   "b 2 1.003000: 7f2200001000 f (/lib/libm.so)\n",
		   "\n2/2 1.001");
}

CLAIM(without_pids_a_child_leaves_its_parent_at_its_exec)
{
	static const char *const text = "sh 1 1.000000: 7f0000001000 f (/lib/libc.so.6)\n"
					"sh 2 1.001000: 7f0000001000 f (/lib/libc.so.6)\n"
					"xz 2 1.002000: 7f2200001000 f (/lib/liblzma.so.5)\n";

	READS_WITH(text, "\n1/2 1.001");
	READS_WITH(text, "start 2 'xz'");
}

CLAIM(a_process_has_the_name_of_its_main_thread_or_else_of_its_program)
{
	static const char *const text = "worker 7/8 1.000000: 401000 f (/opt/app)\n"
					"server 7/7 1.001000: 7f0000001000 f (/lib/libc.so.6)\n";

	READS_WITH(text, "start 7 'server'");
	READS_WITHOUT(text, "exec");
	READS_WITH("worker 7/8 1.000000: 401000 f (/opt/app)\n", "start 7 'app'");
	READS_WITH("python3 7/8 1.000000: 401000 f (/bin/python3.11)\n", "start 7 'python3'");
}

CLAIM(a_call_chain_may_be_indented_with_blanks)
{
	READS_WITH(repeated("", "a 1 cpu-clock: \n            401000\n            401100\n\n", 3),
		   "1/1 3+1 @401000\nstack 1 3 401000 401100\nend");
}

CLAIM(a_call_chain_ends_where_it_leaves_the_code)
{
	READS_WITH("a 1/1 5.001000: cpu-clock: \n\tffffffff81000010 f ([kernel.kallsyms])\n"
		   "\t               7 [unknown] ([unknown])\n\t            1264 main (/bin/a)\n",
		   "stack 1 5.001 ffffffff81000010\nend");
}

CLAIM(a_file_of_the_idle_task_alone_says_so)
{
	READS_WITH("swapper 0 [000] 1.000000: 1000 cycles: ffffffff81000100 do_idle\n",
		   "error only the idle task was sampled");
}

CLAIM(a_new_name_is_an_exec_only_with_new_code)
{
	READS_WITH("sh 1/1 5.001000: 7f0000001000\nxz 1/1 5.002000: 7f9900001000\n", "exec 1 'xz'");
	READS_WITHOUT("a 1/1 5.001000: 7f0000001000\nbusy 1/1 5.002000: 7f0000002000\n", "exec");
}

CLAIM(side_band_losses_and_execs_become_records)
{
	READS_WITH(FIRST "gzip 12/12 5.002000: PERF_RECORD_LOST lost 7\nPERF_RECORD_FINISHED_INIT\n"
			 "xz 12/12 5.003000: PERF_RECORD_COMM exec: xz:12/12\n",
		   "@4005d0\nloss 12 5.001 7\nexec 12 'xz' 5.001\nend");
}

CLAIM(source_lines_are_skipped)
{
	assert_same_reading(FIRST, FIRST "  deflate.c:362\n|362      while (x)\n  gzip[11ce]\n");
}

CLAIM(a_slip_in_time_is_mended_but_disorder_is_refused)
{
	READS_WITH("a 1/1 5.002000: 10\na 1/2 5.001999: 20\n", "1/2 5.002+");
	READS_WITH("a 1/1 5.002000: 10\na 1/1 3.000000: 20\n",
		   "error line 2: the time goes backwards");
	READS_WITH(repeated("a 1/1 0.002000: 10\n", "a 1/1 0.001000: @\n", 50), "--deltatime");
	READS_WITH(FIRST "PERF_RECORD_FINISHED_ROUND\n", "error line 2: --show-round-events");
}

CLAIM(a_broken_line_is_refused_unless_it_is_a_cut_off_last_one)
{
	READS_WITH(FIRST "            gzip    12/12        5.00\n" FIRST, "error line 2: 'gzip");
	READS_WITH(FIRST "            gzip    12/12        5.002000:    1000000 cpu-clock:\n" FIRST,
		   "error line 2: a sample with no address");
	READS_WITH("a 1 5.001000: 9 cycles:u: 10\na 1 5.002000: 9 cycles:u: ??\n",
		   "error line 2: a sample");
	READS_WITH(FIRST FIRST "            gzip    12/12        5.00",
		   "warning the last line is left out");
	READS_WITH("gzip 12 5.001000: \ngzip 12 5.002000: \n", "add ip to `perf script -F`");
}

CLAIM(processes_have_a_limit)
{
	READS_WITHOUT(repeated("", "a @/@ 5.001000: 10\n", 4096), "error");
	READS_WITH(repeated("", "a @/@ 5.001000: 10\n", 4097),
		   "more than the limit of 4096 processes");
}
