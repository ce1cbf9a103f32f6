/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "proc/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "proc/clock.h"
#include "proc/kernel-file.h"
#include "proc/privilege.h"

PHD_DEFINE_AUTO(cap_t, cap_free)

/* From proc_pid_stat(5) and the kernel's include/linux/sched.h */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME = 15,
	STAT_START = 22,
	PF_EXITING = 0x4,
	PF_FORKNOEXEC = 0x40,
	PF_KTHREAD = 0x200000,
};

enum {
	/* Past this many PIDs, listing /proc is cheaper than trying each. */
	FEW_PIDS = 256
};

static uint64_t parse_ticks(const char *text)
{
	return strtoull(text, NULL, 10) * (PHD_SEC / sysconf(_SC_CLK_TCK));
}

/* Reads `directory`/`folder``id`/stat. The name, in parentheses, can hold any byte. */
static int read_task(int directory, const char *folder, pid_t id, struct phd_task *ret)
{
	char text[1024], *fields[STAT_START + 1], *name, *rest;
	int r = phd_kernel_file_read(directory, text, sizeof(text), "%s%d/stat", folder, id);
	unsigned long flags;

	if (r < 0)
		return r == -ENOENT ? -ESRCH : r;

	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || !rest[1])
		return -ESRCH;
	*rest = '\0';
	rest += 2;
	for (int i = STAT_STATE; i <= STAT_START; i++)
		fields[i] = strsep(&rest, " ") ?: "";

	flags = strtoul(fields[STAT_FLAGS], NULL, 10);
	*ret = (struct phd_task){
		.runnable = *fields[STAT_STATE] == 'R',
		.stopped = *fields[STAT_STATE] == 'T' || *fields[STAT_STATE] == 't',
		.exiting = flags & PF_EXITING,
		.kernel = flags & PF_KTHREAD,
		.forked = flags & PF_FORKNOEXEC,
		.parent = (pid_t)strtol(fields[STAT_PARENT], NULL, 10),
		.start_nsec = parse_ticks(fields[STAT_START]),
		.cpu_nsec =
			parse_ticks(fields[STAT_USER_TIME]) + parse_ticks(fields[STAT_SYSTEM_TIME]),
	};
	snprintf(ret->name, sizeof(ret->name), "%s", name + 1);
	return 0;
}

int phd_task_of(pid_t pid, struct phd_task *ret)
{
	return read_task(AT_FDCWD, "/proc/", pid, ret);
}

int phd_process_task(const struct phd_process *process, pid_t tid, struct phd_task *ret)
{
	return read_task(process->directory, "task/", tid, ret);
}

static int refuse_thread(pid_t pid, struct phd_error *error)
{
	char text[16];
	pid_t leader;

	phd_kernel_file_field(AT_FDCWD, "Tgid:", text, sizeof(text), "/proc/%d/status", pid);
	leader = (pid_t)strtol(text, NULL, 10);
	if (leader && leader != pid)
		return phd_error_set(error, -EINVAL, "%d is a thread of PID %d; give that PID", pid,
				     leader);
	return 0;
}

/* NSpid has a number for each namespace, from that of /proc down to the process's. A kernel without
 * PID namespaces has no such line. */
static int count_pid_namespaces(const char *name)
{
	char text[32];
	int r = phd_kernel_file_field(AT_FDCWD, "NSpid:", text, sizeof(text), "/proc/%s/status",
				      name);

	return r < 0 && r != -ENODATA ? r : 1 + !!strchr(text, '\t');
}

int phd_proc_check(struct phd_error *error)
{
	int r = count_pid_namespaces("self");

	if (r == 1)
		return 0;
	if (r < 0 && r != -ENOENT)
		return phd_error_set(error, r, "cannot read /proc: %m");
	return phd_error_set(error, -EXDEV,
			     "/proc does not show this PID namespace; mount one that does, as "
			     "`unshare --mount-proc` would");
}

static int adopt(int pidfd, pid_t pid, struct phd_process **ret, struct phd_error *error)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = malloc(sizeof(*process));
	struct phd_task task = { 0 };
	char path[32];
	int r;

	if (!process)
		return phd_error_set(error, -ENOMEM, "%m");

	snprintf(path, sizeof(path), "/proc/%d", pid);
	*process = (struct phd_process){ pid, fcntl(pidfd, F_DUPFD_CLOEXEC, 3), -1 };
	if (process->pidfd >= 0)
		process->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	r = process->directory < 0 ? -errno : phd_process_task(process, pid, &task);
	if (r == -ENOENT || r == -ESRCH)
		return phd_error_set(error, -ESRCH, "no process has PID %d", pid);
	if (r < 0)
		return phd_error_set(error, r, "cannot examine PID %d: %m", pid);

	/* If it still lives, the directory that was opened under its number is its own. */
	if (phd_process_exited(process))
		return phd_error_set(error, -ESRCH, "PID %d has exited and is a zombie", pid);
	if (task.kernel)
		return phd_error_set(error, -EINVAL, "PID %d is a kernel thread, not a program",
				     pid);

	*ret = PHD_TAKE(process);
	return 0;
}

int phd_pidfd_open(pid_t pid, struct phd_error *error)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (pidfd >= 0)
		return pidfd;
	if (errno != ESRCH && errno != EINVAL && errno != ENOENT)
		return phd_error_set(error, -errno, "cannot examine PID %d: %m", pid);
	return (phd_proc_check(NULL) ? 0 : refuse_thread(pid, error))
		       ?: phd_error_set(error, -ESRCH, "no process has PID %u", pid);
}

int phd_process_open(pid_t pid, struct phd_process **ret, struct phd_error *error)
{
	PHD_AUTO(close) int pidfd = phd_pidfd_open(pid, error);

	return pidfd < 0 ? pidfd : phd_proc_check(error) ?: adopt(pidfd, pid, ret, error);
}

int phd_process_open_pidfd(int pidfd, struct phd_process **ret, struct phd_error *error)
{
	char text[16];
	pid_t pid;

	phd_kernel_file_field(AT_FDCWD, "Pid:", text, sizeof(text), "/proc/self/fdinfo/%d", pidfd);
	pid = (pid_t)strtol(text, NULL, 10);
	if (pid < 0)
		return phd_error_set(error, -ESRCH, "the process has exited");
	if (pid == 0)
		return phd_error_set(error, -EINVAL,
				     "the descriptor is not a pidfd of a process in sight");
	return refuse_thread(pid, error) ?: adopt(pidfd, pid, ret, error);
}

int phd_process_open_child(pid_t parent, pid_t pid, uint64_t born_nsec, struct phd_process **ret)
{
	PHD_AUTO(phd_process_free) struct phd_process *child = NULL;
	uint64_t age_nsec = phd_now_nsec() - born_nsec;
	struct phd_task task = { 0 };
	int r = phd_process_open(pid, &child, NULL) ?: phd_process_task(child, pid, &task);

	if (r < 0)
		return r;

	/* An orphan is known by its age. */
	if (task.parent != parent &&
	    (!born_nsec || task.start_nsec + age_nsec > phd_clock_nsec(CLOCK_BOOTTIME)))
		return -ESRCH;

	*ret = PHD_TAKE(child);
	return 0;
}

void phd_process_free(struct phd_process *process)
{
	close_at(&process->directory);
	close_at(&process->pidfd);
	free(process);
}

void phd_raise_limits(void)
{
	static const int resources[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };
	struct rlimit limit;

	for (size_t i = 0; i < PHD_LENGTH(resources); i++)
		if (getrlimit(resources[i], &limit) == 0)
			setrlimit(resources[i], &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

pid_t phd_newest_pid(void)
{
	return (pid_t)phd_kernel_setting("ns_last_pid", 0);
}

uint64_t phd_start_nsec(pid_t pid)
{
	struct phd_task task;

	return phd_task_of(pid, &task) < 0 ? 0 : task.start_nsec;
}

bool phd_shares_pid_namespace(pid_t pid)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", pid);
	return count_pid_namespaces(name) == 1;
}

struct thread_search {
	int directory;
	char folder[32];
	pid_t found;
};

static int stop_if_alive(void *userdata, pid_t tid)
{
	struct thread_search *search = userdata;
	struct phd_task task;

	if (read_task(search->directory, search->folder, tid, &task) < 0 || task.exiting)
		return 0;
	search->found = tid;
	return -EEXIST;
}

static pid_t find_live_thread(struct thread_search *search)
{
	if (!stop_if_alive(search, search->found))
		phd_each_id(search->directory, search->folder, stop_if_alive, search);
	return search->found;
}

pid_t phd_live_thread(pid_t pid)
{
	struct thread_search search = { AT_FDCWD, .found = pid };

	snprintf(search.folder, sizeof(search.folder), "/proc/%d/task/", pid);
	return find_live_thread(&search);
}

bool phd_process_exited(const struct phd_process *process)
{
	return poll(&(struct pollfd){ .fd = process->pidfd, .events = POLLIN }, 1, 0) > 0;
}

int phd_process_inspect(const struct phd_process *process, const char *name, int flags)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_INSPECT);
	struct thread_search search = { process->directory, "task/", process->pid };
	char path[64];

	snprintf(path, sizeof(path), "task/%d/%s", find_live_thread(&search), name);
	return openat(process->directory, path, flags | O_CLOEXEC);
}

FILE *phd_process_open_file(const struct phd_process *process, const char *name)
{
	return phd_kernel_file_stream(phd_process_inspect(process, name, O_RDONLY));
}

bool phd_process_shares_users(const struct phd_process *process, pid_t tid)
{
	char ours[256], theirs[sizeof(ours)];

	phd_kernel_file_read(AT_FDCWD, ours, sizeof(ours), "/proc/self/uid_map");
	return phd_kernel_file_read(process->directory, theirs, sizeof(theirs), "task/%d/uid_map",
				    tid) < 0 ||
	       strcmp(ours, theirs) == 0;
}

/* Those held in another user namespace, as in a rootless container, are no rights in ours. */
static bool holds_capabilities(const struct phd_process *process, pid_t tid)
{
	PHD_AUTO(cap_free) cap_t held = cap_get_pid(tid);
	PHD_AUTO(cap_free) cap_t none = cap_init();

	if (!held || !none)
		return true;

	/* systemd gives this one to whole login sessions. */
	cap_set_flag(held, CAP_PERMITTED, 1, &(cap_value_t){ CAP_WAKE_ALARM }, CAP_CLEAR);
	return CAP_DIFFERS(cap_compare(held, none), CAP_PERMITTED) &&
	       phd_process_shares_users(process, tid);
}

bool phd_process_belongs(const struct phd_process *process, pid_t tid, uid_t user)
{
	char path[32], text[1024], line[64];
	struct stat file;

	/* The files of a process that is not dumpable, as after a setuid exec, belong to root. */
	snprintf(path, sizeof(path), "task/%d/status", tid);
	snprintf(line, sizeof(line), "\nUid:\t%u\t%u\t%u\t", user, user, user);
	return !holds_capabilities(process, tid) &&
	       fstatat(process->directory, path, &file, 0) == 0 && file.st_uid == user &&
	       phd_kernel_file_read(process->directory, text, sizeof(text), "%s", path) == 0 &&
	       strstr(text, line);
}

/* From <linux/pidfd.h> of Linux 6.16 */
struct pidfd_coredump_info {
	uint64_t mask;
	uint32_t other_fields[14], coredump_mask, spare;
};

#define PIDFD_GET_COREDUMP_INFO _IOWR(0xff, 11, struct pidfd_coredump_info)

enum {
	INFO_COREDUMP = 1 << 4,
	COREDUMP_AS_USER = 1 << 2
};

int phd_process_dumpable(const struct phd_process *process, pid_t tid)
{
	struct pidfd_coredump_info info = { INFO_COREDUMP };
	struct stat folder, file;
	struct phd_task task;
	char path[32];

	if (ioctl(process->pidfd, PIDFD_GET_COREDUMP_INFO, &info) == 0 && info.coredump_mask)
		return !!(info.coredump_mask & COREDUMP_AS_USER);

	/* Otherwise its files belong to root, and only its folders to its user. */
	snprintf(path, sizeof(path), "task/%d/statm", tid);
	if (fstatat(process->directory, path, &file, 0) < 0 ||
	    fstatat(process->directory, "task", &folder, 0) < 0)
		return -ESRCH;
	if (file.st_uid == folder.st_uid && file.st_gid == folder.st_gid)
		return 1;
	return phd_process_task(process, tid, &task) < 0 || task.exiting ? -ESRCH : 0;
}

int phd_process_schedstat(const struct phd_process *process, pid_t tid, struct phd_schedstat *ret)
{
	char text[80] = "", *rest;
	int r = phd_kernel_file_read(process->directory, text, sizeof(text), "task/%d/schedstat",
				     tid);

	ret->cpu_nsec = strtoull(text, &rest, 10);
	ret->switches = strtoull(strrchr(rest, ' ') ?: rest, NULL, 10);
	return r;
}

uint64_t phd_process_cpu_nsec(const struct phd_process *process)
{
	struct timespec used = { 0 };
	clockid_t clock;

	if (clock_getcpuclockid(process->pid, &clock) == 0)
		clock_gettime(clock, &used);
	return used.tv_sec * PHD_SEC + used.tv_nsec;
}

unsigned int phd_process_thread_count(const struct phd_process *process)
{
	struct stat folder;

	return fstatat(process->directory, "task", &folder, 0) == 0 ? folder.st_nlink - 2 : 0;
}

int phd_each_id(int directory, const char *path, phd_id_visitor *visit, void *userdata)
{
	int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), r = 0;
	PHD_AUTO(closedir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder) {
		r = errno == ENOENT ? -ESRCH : -errno;
		close_at(&fd);
		return r;
	}
	for (const struct dirent *entry; r >= 0 && (entry = readdir(folder));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			r = visit(userdata, id);
	}
	return r;
}

int phd_process_each_thread(const struct phd_process *process, phd_id_visitor *visit,
			    void *userdata)
{
	return phd_each_id(process->directory, "task", visit, userdata);
}

struct pid_range {
	pid_t after;
	uint32_t span; /* how far past that it reaches, through any wrap */
	phd_id_visitor *visit;
	void *userdata;
};

static int visit_in_range(void *userdata, pid_t pid)
{
	const struct pid_range *range = userdata;

	if ((uint32_t)(pid - range->after - 1) >= range->span)
		return 0;
	return range->visit(range->userdata, pid);
}

int phd_each_pid_between(pid_t after, pid_t newest, phd_id_visitor *visit, void *userdata)
{
	struct pid_range range = { after, after && newest ? (uint32_t)(newest - after) : UINT32_MAX,
				   visit, userdata };
	int r = 0;

	if (range.span > FEW_PIDS)
		return phd_each_id(AT_FDCWD, "/proc", visit_in_range, &range);
	for (pid_t pid = after + 1; pid <= newest && r >= 0; pid++)
		r = visit(userdata, pid);
	return r;
}

pid_t phd_parent_pid(pid_t pid)
{
	struct phd_task task;

	return read_task(AT_FDCWD, "/proc/", pid, &task) < 0 ? 0 : task.parent;
}
