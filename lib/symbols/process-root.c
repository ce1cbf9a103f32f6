/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/process-root.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"
#include "proc/process.h"
#include "symbols/file.h"
#include "symbols/perf-map.h"

/* A file's times come from a clock that lags by up to a tick. */
#define TICK_NSEC ((int64_t)(10 * PHD_MSEC))

static int64_t on_wall_clock(clockid_t clock, uint64_t time_nsec)
{
	return (int64_t)(phd_clock_nsec(CLOCK_REALTIME) - phd_clock_nsec(clock) + time_nsec);
}

void phd_process_root_init(struct phd_process_root *root, pid_t pid)
{
	*root = (struct phd_process_root){ pid, { pid, geteuid() }, .tmp = -1 };
}

/* Nothing tells when it started. */
void phd_process_root_init_recorded(struct phd_process_root *root, pid_t pid, uint64_t until_nsec)
{
	*root = (struct phd_process_root){ pid, { pid, geteuid(), 1, until_nsec }, .tmp = -1 };
}

void phd_process_root_release(struct phd_process_root *root)
{
	close_at(&root->tmp);
}

/* The last number on a line of /proc/PID/status, or `otherwise`. */
static unsigned long last_number(pid_t pid, const char *key, unsigned long otherwise)
{
	char text[512];

	if (phd_kernel_file_field(AT_FDCWD, key, text, sizeof(text), "/proc/%d/status", pid) < 0)
		return otherwise;
	return strtoul(strrchr(text, '\t') ?: text, NULL, 10);
}

static void find_root(struct phd_process_root *root)
{
	char path[48], target[sizeof(root->prefix)] = "";
	pid_t tid = phd_live_thread(root->pid);
	struct stat ours, theirs;
	int tmp;

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", tid);
	if (stat("/proc/self/ns/mnt", &ours) < 0 || stat(path, &theirs) < 0)
		return;

	snprintf(path, sizeof(path), "/proc/%d/root", tid);
	if (ours.st_ino == theirs.st_ino) {
		if (readlink(path, target, sizeof(target) - 1) > 0)
			snprintf(root->prefix, sizeof(root->prefix), "%s", target[1] ? target : "");
		return;
	}

	snprintf(root->prefix, sizeof(root->prefix), "%s", path);
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", tid);
	tmp = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (tmp >= 0) {
		close_at(&root->tmp);
		root->tmp = tmp;
	}
}

static void read_owner(struct phd_map_owner *owner, pid_t pid, uint64_t start_nsec)
{
	owner->user = last_number(pid, "Uid:", owner->user);
	owner->inner_pid = (pid_t)last_number(pid, "NSpid:", owner->inner_pid ?: pid);
	if (!owner->since_nsec)
		owner->since_nsec = on_wall_clock(CLOCK_BOOTTIME, start_nsec);
}

void phd_process_root_refresh(struct phd_process_root *root)
{
	struct phd_task task, parent;

	if (phd_task_of(root->pid, &task) < 0 ||
	    (root->start_nsec && task.start_nsec != root->start_nsec))
		return;
	if (!root->start_nsec && root->inherits_map && task.forked &&
	    phd_task_of(task.parent, &parent) == 0 && task.parent > 1)
		read_owner(&root->parent, task.parent, parent.start_nsec);
	root->start_nsec = task.start_nsec;
	read_owner(&root->self, root->pid, task.start_nsec);
	find_root(root);
}

void phd_process_root_take(struct phd_process_root *root, const struct phd_record *record)
{
	if (record->kind != PHD_RECORD_EXEC)
		return;
	root->self.since_nsec = on_wall_clock(CLOCK_MONOTONIC, record->time_nsec);
	root->parent = (struct phd_map_owner){ 0 };
}

/* 0 if the file system does not tell. */
static uint64_t birth_nsec(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) < 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return 0;
	return status.stx_btime.tv_sec * PHD_SEC + status.stx_btime.tv_nsec;
}

/* Anyone can write to /tmp, and a map outlives its process. */
static bool is_own_map(const struct phd_map_owner *owner, int fd, const struct stat *map)
{
	return (map->st_uid == owner->user || map->st_uid == 0) &&
	       phd_file_changed_after(map, owner->since_nsec - TICK_NSEC) &&
	       (!owner->until_nsec || birth_nsec(fd) <= owner->until_nsec);
}

/* Returns a descriptor, or -1 if the process has no map. */
static int open_perf_map(const struct phd_process_root *root, const struct phd_map_owner *owner,
			 struct stat *map)
{
	PHD_AUTO(close) int fd = -1;
	char path[PATH_MAX + 32];

	if (!owner->since_nsec)
		return -1;
	if (root->tmp < 0)
		snprintf(path, sizeof(path), "%s/tmp/perf-%d.map", root->prefix, owner->inner_pid);
	else
		snprintf(path, sizeof(path), "/proc/self/fd/%d/perf-%d.map", root->tmp,
			 owner->inner_pid);

	fd = phd_file_open_regular(path, O_NOFOLLOW, map);
	return fd >= 0 && is_own_map(owner, fd, map) ? PHD_TAKE_FD(fd) : -1;
}

bool phd_process_root_has_perf_map(const struct phd_process_root *root)
{
	struct stat map;
	PHD_AUTO(close) int fd = open_perf_map(root, &root->self, &map);

	return fd >= 0;
}

void phd_process_root_read_perf_map(struct phd_process_root *root, struct phd_symbol_table *symbols)
{
	struct stat map = { 0 }, parents_map;
	PHD_AUTO(close) int fd = open_perf_map(root, &root->self, &map);
	PHD_AUTO(close) int parents_fd = open_perf_map(root, &root->parent, &parents_map);

	if ((fd < 0 && parents_fd < 0) || (symbols->count && phd_file_is_same(&map, &root->map)))
		return;

	root->map = map;
	phd_symbol_table_release(symbols);
	if (parents_fd >= 0)
		phd_perf_map_read(parents_fd, symbols);
	if (fd >= 0)
		phd_perf_map_read(fd, symbols);
}
