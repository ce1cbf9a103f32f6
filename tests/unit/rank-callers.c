/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/rank-callers.h"

#include <ctype.h>

#include "base/hash.h"
#include "claim.h"

enum {
	PHASES = 3
};

static struct phd_reservoir reservoirs[PHASES];
static struct phd_stack_set stacks[PHASES];
static struct phd_symbolizer *symbolizer;
static struct phd_elf_cache elf_cache;

static uint64_t address_of(const char *function)
{
	uint64_t address = phd_hash_bytes(function, strlen(function)) >> 32;
	struct phd_record record = { PHD_RECORD_SYMBOL, .symbol = { address, function, "/bin/x" } };

	if (strncmp(function, "libc:", strlen("libc:")) == 0)
		record.symbol.path = "/lib/libc.so.6";
	if (strncmp(function, "py:", strlen("py:")) == 0 ||
	    (isupper(*function) && !strchr(function, '_')))
		record.symbol.path = "/tmp/perf-1.map";
	if (strncmp(function, "kernel:", strlen("kernel:")) == 0)
		record.symbol.address |= UINT64_C(1) << 63;

	symbolizer = symbolizer ?: phd_symbolizer_new(&elf_cache, 0);
	ck_assert_int_eq(phd_symbolizer_take(symbolizer, &record), 0);
	return record.symbol.address;
}

/* The functions are the innermost first, with spaces between. */
static void add(unsigned int phase, unsigned int times, const char *functions)
{
	PHD_AUTO(free) char *copy = strdup(functions);
	uint64_t frames[PHD_STACK_DEPTH_MAX];
	struct phd_stack stack = { frames };

	if (!stacks[phase].count)
		phd_stack_set_init(&stacks[phase]);
	for (char *rest = copy; rest;)
		frames[stack.depth++] = address_of(strsep(&rest, " "));
	for (reservoirs[phase].cpu_nsec += times; times; times--)
		phd_stack_set_add(&stacks[phase], &stack, 0, 0);
}

static const char *name_of(unsigned int phase)
{
	struct phd_name callers[PHASES];

	ck_assert_int_eq(phd_rank_callers(symbolizer, reservoirs, stacks, PHASES, callers), 0);
	return callers[phase].function;
}

CLAIM(the_outermost_caller_that_no_other_phase_has_gives_the_name)
{
	add(0, 20, "compare libc:qsort sort compact loop main _start");
	add(0, 10, "libc:qsort sort compact loop main _start");
	add(1, 30, "libc:printf report loop main _start");
	ck_assert_str_eq(name_of(0), "compact");
	ck_assert_str_eq(name_of(1), "report");
}

CLAIM(a_phase_alone_is_named_after_the_innermost_function_that_covers_it)
{
	add(0, 10, "get dispatch loop main");
	add(0, 10, "set dispatch loop main");
	ck_assert_str_eq(name_of(0), "dispatch");
}

CLAIM(a_brief_start_up_sets_nothing_apart)
{
	add(0, 200, "dispatch loop main");
	add(1, 4, "parse configure main");
	ck_assert_str_eq(name_of(0), "dispatch");
	ck_assert_str_eq(name_of(1), "configure");
}

CLAIM(a_scripts_function_goes_before_the_interpreters)
{
	add(0, 20, "list_sort eval py:rank eval call_method py:module eval main");
	add(1, 20, "eval py:parse eval py:module eval main");
	ck_assert_str_eq(name_of(0), "py:rank");
	ck_assert_str_eq(name_of(1), "py:parse");
}

CLAIM(a_runtimes_stubs_give_no_name)
{
	add(0, 20, "py:render Interpreter StubRoutines main");
	add(1, 20, "py:parse Builtin:JSEntry py::<module>:/a.py main");
	add(2, 20, "Builtins_InterpreterEntryTrampoline Builtins_JSEntry main");
	ck_assert_str_eq(name_of(2), "");
	ck_assert_str_eq(name_of(0), "py:render");
	ck_assert_str_eq(name_of(1), "py:parse");
}

CLAIM(the_kernel_gives_no_name_and_the_c_library_only_the_last)
{
	add(0, 9, "kernel:finish_task_switch libc:epoll_wait");
	add(0, 8, "kernel:finish_task_switch libc:write");
	add(0, 3, "find_key");
	add(1, 20, "kernel:copy libc:read libc:fread main");
	ck_assert_str_eq(name_of(0), "");
	ck_assert_str_eq(name_of(1), "libc:fread");
}
