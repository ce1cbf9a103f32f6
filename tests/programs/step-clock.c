/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For LD_PRELOAD: one process's wall clock is off by as many seconds as the symbolic link that
 * STEP_CLOCK names says at the time. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	const char *link = getenv("STEP_CLOCK");
	int r = (int)syscall(SYS_clock_gettime, clock, time);
	char seconds[32] = "";

	if (r == 0 && clock == CLOCK_REALTIME && link &&
	    readlink(link, seconds, sizeof(seconds) - 1) > 0)
		time->tv_sec += strtol(seconds, NULL, 10);
	return r;
}
