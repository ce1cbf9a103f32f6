/* SPDX-License-Identifier: GPL-2.0-or-later */
/* hog most|all: pins CPU 0's counters, as the NMI watchdog pins one. It prints a line when it has
 * them, and holds them until it is killed. "most" leaves the cycle counter, the only one whose
 * overflow QEMU signals on time. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	GENERAL_COUNTERS = 6
};

static void pin(enum perf_hw_id event)
{
	struct perf_event_attr attr = { PERF_TYPE_HARDWARE, sizeof(attr), event, .pinned = 1 };

	if (syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) < 0)
		err(1, "perf_event_open");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: hog most|all");

	for (int i = 0; i < GENERAL_COUNTERS; i++)
		pin(PERF_COUNT_HW_INSTRUCTIONS);
	if (strcmp(argv[1], "all") == 0)
		pin(PERF_COUNT_HW_CPU_CYCLES);

	puts("holding");
	fflush(stdout);
	pause();
	return 0;
}
