/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two steps, compact() and report(), which spend their time in the functions that they call. It
 * does the first until SIGUSR1 has it change over. With the argument "secret" it is not dumpable,
 * and with "nap" it sleeps for a moment after each step. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifdef __clang__
#define STEP __attribute__((noinline))
#else
#define STEP __attribute__((noipa))
#endif

enum {
	COUNT = 4096
};

static volatile sig_atomic_t reporting;
static volatile unsigned int sum;
static unsigned int values[COUNT];

static void change_over(int number)
{
	reporting = !reporting;
}

static int compare(const void *left, const void *right)
{
	unsigned int a = *(const unsigned int *)left, b = *(const unsigned int *)right;

	return (a > b) - (a < b);
}

STEP static void sort_values(void)
{
	for (unsigned int i = 0; i < COUNT; i++)
		values[i] = (values[i] + i) * 2654435761U;
	qsort(values, COUNT, sizeof(*values), compare);
	sum += values[0];
}

STEP static void compact(void)
{
	sort_values();
	sum++;
}

STEP static unsigned int digest(unsigned int value)
{
	/* With something on the stack, a compiler gives even a leaf a frame. */
	volatile unsigned int rounds[64];

	for (unsigned int i = 0; i < 100000; i++)
		rounds[i % 64] = value = value * 31 + i;
	return rounds[value % 64];
}

STEP static void print_line(void)
{
	sum += digest(sum);
}

STEP static void report(void)
{
	print_line();
	sum++;
}

static bool has_argument(char **arguments, const char *word)
{
	while (*++arguments)
		if (strcmp(*arguments, word) == 0)
			return true;
	return false;
}

int main(int argc, char **argv)
{
	bool naps = has_argument(argv, "nap");

	signal(SIGUSR1, change_over);
	prctl(PR_SET_DUMPABLE, !has_argument(argv, "secret"));
	puts("ready");
	fflush(stdout);
	for (;;) {
		(reporting ? report : compact)();
		if (naps)
			usleep(1);
	}
}
