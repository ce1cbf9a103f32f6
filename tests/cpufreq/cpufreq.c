/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded, it makes a tree of plain files behave as cpufreq does. The file scaling_max_freq holds
 * the user's frequency QoS request. Reading it gives the least of all requests, within the driver's
 * range and rounded down to its table, once the work queue has run. A file in a policy's folder has
 * the kernel play a part:
 *
 *	offline		every other file is EBUSY
 *	refusing	a write is EINVAL
 *	clamp		a request of the kernel's own, as under a thermal limit
 *	delay		the milliseconds until a new request takes effect
 *	nominal		the top of the range while intel_pstate/no_turbo is 1 or boost is 0
 *	clock		that of a busy core with no limit
 *	siblings	the policies that share its clock
 *	ignoring	a limit shows, and has no effect on the clock
 *
 * scaling_cur_freq is the highest of its own limit and its siblings', up to `clock`. Without boost,
 * acpi-cpufreq keeps its range, whose top then no longer stands for the boost frequencies.
 *
 * Under the scaling_governor `performance`, the preference reads as that and a write is EBUSY.
 *
 * /proc/stat becomes that of a machine which runs nothing but the test. Each line of the file
 * $CPU_WORK has a CPU and a PID, whose real CPU time is that CPU's busy time. Each reading
 * adds a byte to the file $CPU_CHECKS. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	CPUS = 1024,
	TEXT_MAX = 64
};

static int really_open(int folder, const char *name, int flags, mode_t mode)
{
	return (int)syscall(SYS_openat, folder, name, flags, mode);
}

static bool has(int folder, const char *name)
{
	return faccessat(folder, name, F_OK, 0) == 0;
}

static char *contents(int folder, const char *name, char text[TEXT_MAX])
{
	int fd = really_open(folder, name, O_RDONLY, 0);
	ssize_t length = read(fd, text, TEXT_MAX - 1);

	close(fd);
	text[length > 0 ? length : 0] = '\0';
	return text;
}

static long number(int folder, const char *name)
{
	char text[TEXT_MAX];

	return strtol(contents(folder, name, text), NULL, 10);
}

static bool reads(int folder, const char *name, const char *wanted)
{
	char text[TEXT_MAX];

	return strcmp(contents(folder, name, text), wanted) == 0;
}

static double seconds_of(struct timespec time)
{
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return seconds_of(time);
}

static int open_number(long value)
{
	int fd = memfd_create("number", MFD_CLOEXEC);

	dprintf(fd, "%ld\n", value);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

/* Runs the work queue if it is due, and gives the request that it last saw. */
static long applied_request(int policy)
{
	long request = number(policy, "scaling_max_freq"), applied = number(policy, "applied");
	struct stat file = { 0 };
	int fd;

	fstatat(policy, "scaling_max_freq", &file, 0);
	if (!request || request == applied ||
	    (applied && has(policy, "delay") &&
	     seconds(CLOCK_REALTIME) <
		     seconds_of(file.st_mtim) + (double)number(policy, "delay") / 1000))
		return applied;

	fd = really_open(policy, "applied", O_WRONLY | O_CREAT, 0600);
	dprintf(fd, "%-20ld\n", request);
	close(fd);
	return request;
}

static bool has_boost(int policy)
{
	return !reads(policy, "../../intel_pstate/no_turbo", "1\n") &&
	       !reads(policy, "../boost", "0\n");
}

static bool is_acpi(int policy)
{
	return reads(policy, "scaling_driver", "acpi-cpufreq\n");
}

static long range_top(int policy)
{
	return number(policy,
		      has_boost(policy) || is_acpi(policy) ? "cpuinfo_max_freq" : "nominal");
}

static long limit_of(int policy)
{
	long limit = MIN(applied_request(policy), range_top(policy)), step;
	char table[TEXT_MAX], *next = contents(policy, "scaling_available_frequencies", table);

	limit = MAX(MIN(limit, number(policy, "clamp") ?: LONG_MAX),
		    number(policy, "cpuinfo_min_freq"));
	while ((step = strtol(next, &next, 10)))
		if (step <= limit)
			return step;
	return limit;
}

static long clock_wanted(int policy)
{
	long limit = limit_of(policy);

	if (has(policy, "ignoring") ||
	    (is_acpi(policy) && has_boost(policy) && limit == number(policy, "nominal")))
		return LONG_MAX;
	return limit;
}

static long clock_of(int policy)
{
	char text[TEXT_MAX], *rest = contents(policy, "siblings", text), *name;
	long wanted = clock_wanted(policy);

	while ((name = strtok_r(rest, " \n", &rest))) {
		int sibling = really_open(policy, name, O_PATH, 0);

		if (!has(sibling, "offline"))
			wanted = MAX(wanted, clock_wanted(sibling));
		close(sibling);
	}
	return MIN(wanted, number(policy, "clock"));
}

static int open_in_policy(int policy, const char *name, int flags)
{
	bool writing = (flags & O_ACCMODE) != O_RDONLY;
	bool overridden = strcmp(name, "energy_performance_preference") == 0 &&
			  reads(policy, "scaling_governor", "performance\n");

	if (has(policy, "offline") || (overridden && writing))
		return errno = EBUSY, -1;
	if (writing && has(policy, "refusing"))
		return errno = EINVAL, -1;

	if (strcmp(name, "scaling_max_freq") == 0) {
		long limit = limit_of(policy);

		if (!writing)
			return open_number(limit);
	}
	if (strcmp(name, "cpuinfo_max_freq") == 0)
		return open_number(range_top(policy));
	if (strcmp(name, "scaling_cur_freq") == 0 && has(policy, "clock"))
		return open_number(clock_of(policy));
	return really_open(policy, overridden ? "scaling_governor" : name, flags, 0);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int openat(int folder, const char *name, int flags, ...)
{
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return has(folder, "related_cpus") ? open_in_policy(folder, name, flags)
					   : really_open(folder, name, flags, mode);
}

static FILE *open_for_reading(const char *path)
{
	int fd = really_open(AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

static FILE *open_stat(void)
{
	FILE *work = open_for_reading(getenv("CPU_WORK"));
	FILE *stat = fdopen(memfd_create("stat", MFD_CLOEXEC), "w+");
	double busy[CPUS] = { 0 }, now = seconds(CLOCK_MONOTONIC);
	char line[TEXT_MAX], *pid;
	clockid_t clock;
	int checks;

	while (fgets(line, sizeof(line), work)) {
		unsigned long cpu = strtoul(line, &pid, 10);

		if (clock_getcpuclockid((pid_t)strtol(pid, NULL, 10), &clock) == 0)
			busy[cpu % CPUS] += seconds(clock);
	}
	fclose(work);

	checks = really_open(AT_FDCWD, getenv("CPU_CHECKS"), O_WRONLY | O_APPEND, 0);
	dprintf(checks, ".");
	close(checks);

	fputs("cpu  0 0 0 0 0 0 0 0 0 0\n", stat);
	for (int cpu = 0; cpu < CPUS; cpu++)
		fprintf(stat, "cpu%d 0 0 0 %ld 0 0 0 0 0 0\n", cpu,
			(long)((now - busy[cpu]) * (double)sysconf(_SC_CLK_TCK)));
	rewind(stat);
	return stat;
}

/* The governor opens no stream for writing. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode)
{
	return strcmp(path, "/proc/stat") == 0 ? open_stat() : open_for_reading(path);
}
