/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stand-in for a PMU at the system-call boundary, for LD_PRELOAD into a program with one thread.
 *
 * A real task-clock event backs each hardware leader, and a dummy each hardware member, so that
 * addresses, times, forks and exits are those of real processes. The counts are the model's.
 * $STAND_IN names a folder with
 *
 *	scenario	the machine; see scenario.h
 *	devices/	what stands for /sys/bus/event_source/devices
 *	modalias	what stands for /sys/devices/system/cpu/modalias, if there is one
 *	log		a JSON line for each event that is opened, and each new period */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "relay.h"
#include "scenario.h"

#define REAL(name)                                                       \
	({                                                               \
		static typeof(name) *real_;                              \
		real_ = real_ ?: (typeof(real_))dlsym(RTLD_NEXT, #name); \
	})

/* The argument that follows a variadic function's last named one */
#define NEXT_ARGUMENT(last, type)                 \
	({                                        \
		va_list list_;                    \
		va_start(list_, last);            \
		type next_ = va_arg(list_, type); \
		va_end(list_);                    \
		next_;                            \
	})

#define EXPORT __attribute__((visibility("default")))

#define SECOND_NSEC UINT64_C(1000000000)
#define READING_NSEC 50

struct group {
	int fd; /* the leader's */
	uint64_t period_nsec;
	struct model model;
	struct relay relay;
	uint64_t sample_nsec; /* while it is enabled on the program itself, when a sample is due */
	struct group *next;
};

static struct group *groups;

/* While a program has a PMU's group on itself, its CLOCK_MONOTONIC is this, and shows the
 * scenario's costs without the real machine's. Otherwise it is 0. */
static uint64_t own_clock_nsec;

static struct group *find(int fd)
{
	struct group *group;

	LL_SEARCH_SCALAR(groups, group, fd, fd);
	return group;
}

__attribute__((format(printf, 1, 2))) static void record(const char *format, ...)
{
	FILE *log = fopen(scenario_path("log"), "ae");
	va_list arguments;

	if (!log)
		abort();
	va_start(arguments, format);
	vfprintf(log, format, arguments);
	va_end(arguments);
	fclose(log);
}

static void follow_clock(struct group *group)
{
	uint64_t period_nsec = model_period_nsec(&group->model);

	if (period_nsec != group->period_nsec)
		REAL(ioctl)(group->fd, PERF_EVENT_IOC_PERIOD, &period_nsec);
	group->period_nsec = period_nsec;
}

/* Runs wherever the program could next learn that a ring has records. */
static void pump(void)
{
	int saved = errno;

	if (groups)
		scenario_reload();
	for (struct group *group = groups; group; group = group->next) {
		relay_pump(&group->relay, &group->model);
		follow_clock(group);
	}
	errno = saved;
}

static int pumped(int result)
{
	pump();
	return result;
}

static int open_backing(struct perf_event_attr attr, const struct model *model, pid_t tid,
			int leader_fd)
{
	if (attr.type != PERF_TYPE_SOFTWARE) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = leader_fd < 0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
		attr.config1 = attr.config2 = 0;
	}

	/* So that the tests are the same for root and for others */
	attr.exclude_kernel = attr.exclude_hv = true;
	if (leader_fd < 0)
		attr.sample_period = model_period_nsec(model);
	return (int)REAL(syscall)(SYS_perf_event_open, &attr, tid, -1, leader_fd,
				  PERF_FLAG_FD_CLOEXEC);
}

static uint64_t real_nsec(void)
{
	struct timespec now;

	REAL(clock_gettime)(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NSEC + now.tv_nsec;
}

static int open_event(const struct perf_event_attr *attr, pid_t tid, int leader_fd)
{
	struct group *group = find(leader_fd);
	struct model model = group ? group->model : (struct model){ .own = tid == 0 };
	int fd;

	scenario_reload();
	errno = model_add(&model, attr);
	fd = errno ? -1 : open_backing(*attr, &model, tid, leader_fd);
	if (fd < 0)
		return -1;

	if (!group) {
		group = calloc(1, sizeof(*group));
		*group = (struct group){ fd, model_period_nsec(&model) };
		LL_PREPEND(groups, group);
	}
	group->model = model;
	if (model.own && model.pmu && !own_clock_nsec)
		own_clock_nsec = real_nsec();

	/* The event for call stacks comes and goes with the phases. */
	if (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		return fd;
	record("{\"tid\":%d,\"pmu\":%u,\"type\":%u,\"config\":\"%llx\",\"config1\":\"%llx\","
	       "\"period\":%llu,\"pinned\":%d,\"exclusive\":%d,\"exclude_kernel\":%d,"
	       "\"build_id\":%d}\n",
	       tid, model.pmu, attr->type, attr->config, attr->config1, attr->sample_period,
	       attr->pinned, attr->exclusive, attr->exclude_kernel, attr->build_id);
	return fd;
}

static bool is_on_own_pmu(const struct group *group)
{
	return group->model.own && group->model.pmu;
}

static void toggle(struct group *group, bool enabled)
{
	own_clock_nsec += (uint64_t)(500 * scenario.switch_usec);
	group->sample_nsec = enabled ? own_clock_nsec + group->period_nsec : 0;
}

static void read_own_clock(struct timespec *ret)
{
	own_clock_nsec += READING_NSEC;
	for (struct group *group = groups; group; group = group->next) {
		if (!group->sample_nsec || own_clock_nsec < group->sample_nsec)
			continue;
		if (group->model.pmu == (scenario.on_little ? scenario.little : scenario.big))
			own_clock_nsec += (uint64_t)(1000 * scenario.sample_usec);
		group->sample_nsec = own_clock_nsec + group->period_nsec;
	}
	*ret = (struct timespec){ (time_t)(own_clock_nsec / SECOND_NSEC),
				  (long)(own_clock_nsec % SECOND_NSEC) };
}

/* Time must not go back. */
static void leave_own_clock(void)
{
	while (real_nsec() < own_clock_nsec)
		continue;
	own_clock_nsec = 0;
}

/* The C library's headers give these functions' parameters reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT long syscall(long number, ...)
{
	void *words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, void *);
	va_end(list);

	if (number == SYS_perf_event_open)
		return open_event(words[0], (pid_t)(long)words[1], (int)(long)words[3]);
	return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

EXPORT int close(int fd)
{
	struct group *group = find(fd);

	if (group) {
		if (is_on_own_pmu(group))
			leave_own_clock();
		LL_DELETE(groups, group);
		free(group);
	}
	return REAL(close)(fd);
}

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *real = REAL(mmap)(address, size, protection, flags, fd, offset);
	struct group *group = find(fd);

	if (!group || real == MAP_FAILED)
		return real;

	group->relay.real = real;
	group->relay.shown = REAL(mmap)(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return group->relay.shown;
}

EXPORT int munmap(void *address, size_t size)
{
	struct group *group;

	LL_SEARCH_SCALAR(groups, group, relay.shown, address);
	if (group) {
		REAL(munmap)(group->relay.real, size);
		group->relay = (struct relay){ 0 };
	}
	return REAL(munmap)(address, size);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
	const void *argument = NEXT_ARGUMENT(request, void *);
	struct group *group = find(fd);

	if (group && is_on_own_pmu(group) &&
	    (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE))
		toggle(group, request == PERF_EVENT_IOC_ENABLE);
	if (group && request == PERF_EVENT_IOC_DISABLE)
		return pumped(REAL(ioctl)(fd, request, argument));
	if (!group || request != PERF_EVENT_IOC_PERIOD)
		return REAL(ioctl)(fd, request, argument);

	group->model.period = *(const uint64_t *)argument;
	if (group->model.pmu)
		record("{\"period\":%llu}\n", (unsigned long long)group->model.period);
	follow_clock(group);
	return 0;
}

EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
	struct group *group = find(fd);
	struct reading real;
	ssize_t length;

	if (!group)
		return REAL(read)(fd, buffer, size);

	pump();
	length = REAL(read)(fd, &real, size < sizeof(real) ? size : sizeof(real));
	if (length > 0) {
		model_advance(&group->model, &real);
		memcpy(buffer, &group->model.shown, length);
	}
	return length;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (clock != CLOCK_MONOTONIC || !own_clock_nsec)
		return REAL(clock_gettime)(clock, time);

	read_own_clock(time);
	return 0;
}

EXPORT int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
	return pumped(REAL(epoll_ctl)(epoll, operation, fd, event));
}

EXPORT int epoll_wait(int epoll, struct epoll_event *events, int most, int timeout)
{
	return pumped(REAL(epoll_wait)(epoll, events, most, timeout));
}

EXPORT int epoll_pwait2(int epoll, struct epoll_event *events, int most,
			const struct timespec *timeout, const sigset_t *mask)
{
	return pumped(REAL(epoll_pwait2)(epoll, events, most, timeout, mask));
}

EXPORT DIR *opendir(const char *path)
{
	bool devices = strcmp(path, "/sys/bus/event_source/devices") == 0;

	return REAL(opendir)(devices ? scenario_path("devices") : path);
}

static int open_setting(const double *value)
{
	int fd = memfd_create("setting", MFD_CLOEXEC);

	scenario_reload();
	dprintf(fd, "%.0f\n", *value);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

EXPORT int openat(int directory, const char *path, int flags, ...)
{
	if (strcmp(path, "/proc/sys/kernel/perf_event_paranoid") == 0)
		return open_setting(&scenario.paranoid);
	if (strcmp(path, "/proc/sys/kernel/perf_event_max_sample_rate") == 0)
		return open_setting(&scenario.max_sample_rate);
	if (strcmp(path, "/sys/devices/system/cpu/modalias") == 0)
		path = scenario_path("modalias");
	return REAL(openat)(directory, path, flags, NEXT_ARGUMENT(flags, mode_t));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
