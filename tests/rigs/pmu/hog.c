/* SPDX-License-Identifier: GPL-2.0-or-later */
/* hog COUNTERS: pins that many of CPU 0's counters, as the NMI watchdog pins one. It prints a line
 * when it has them, and holds them until it is killed. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.pinned = 1 };

	if (argc != 2)
		errx(2, "usage: hog COUNTERS");

	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) < 0)
			err(1, "perf_event_open");

	puts("holding");
	fflush(stdout);
	pause();
	return 0;
}
