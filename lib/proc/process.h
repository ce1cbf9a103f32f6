/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A living process. Its descriptors stay bound to it, whoever gets its PID afterwards. */
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"
#include "record/address-space.h"

#define PHD_ANYONE ((uid_t)-1)

struct phd_process {
	pid_t pid;
	int pidfd;
	int directory;			  /* /proc/PID */
	struct phd_digest_cache *digests; /* borrowed, or NULL */
	struct phd_quota *threads;	  /* that sampling it counts against; the same */
};

struct phd_task {
	char name[PHD_NAME_MAX]; /* raw bytes */
	bool runnable, stopped, exiting, kernel;
	bool forked; /* and has made no exec since */
	pid_t parent;
	uint64_t start_nsec; /* on CLOCK_BOOTTIME, rounded down to a clock tick */
	uint64_t cpu_nsec;
};

/* Refuses, with -EXDEV, a /proc whose numbers are not those of our PID namespace. */
int phd_proc_check(struct phd_error *error);

/* Returns a pidfd, or a negative errno. */
int phd_pidfd_open(pid_t pid, struct phd_error *error);

/* Both refuse what cannot be a target: -ESRCH for a process that is gone or a zombie, and -EINVAL
 * for a thread or a kernel thread. `pidfd` is borrowed. */
int phd_process_open(pid_t pid, struct phd_process **ret, struct phd_error *error);
int phd_process_open_pidfd(int pidfd, struct phd_process **ret, struct phd_error *error);
/* Returns -ESRCH if the PID has passed on from the child that had it. `born_nsec` is when it was
 * forked, or 0 if that is not known. */
int phd_process_open_child(pid_t parent, pid_t pid, uint64_t born_nsec, struct phd_process **ret);

void phd_process_free(struct phd_process *process);
PHD_DEFINE_AUTO(struct phd_process *, phd_process_free)

/* A thread costs descriptors and locked memory, so the usual soft limits are soon reached. */
void phd_raise_limits(void);

/* The PID that the kernel handed out last, or 0. */
pid_t phd_newest_pid(void);

/* Describes the process that has this PID now. Returns 0 or a negative errno. */
int phd_task_of(pid_t pid, struct phd_task *ret);

/* When the process that has this PID now started, or 0. */
uint64_t phd_start_nsec(pid_t pid);

/* Whether the process is known to number processes as we do. */
bool phd_shares_pid_namespace(pid_t pid);

/* The main thread or, if that has exited, another. Only the folder of a live one in /proc shows the
 * process's memory, program, root and namespaces. */
pid_t phd_live_thread(pid_t pid);

bool phd_process_exited(const struct phd_process *process);

/* Both open a name in a live thread's folder in /proc, with the right to inspect it. They fail with
 * -1 and NULL. */
int phd_process_inspect(const struct phd_process *process, const char *name, int flags);
FILE *phd_process_open_file(const struct phd_process *process, const char *name);

/* Whether the thread numbers users as we do, as far as can be told. */
bool phd_process_shares_users(const struct phd_process *process, pid_t tid);

/* Describes one of its threads. Returns 0, or a negative errno: -ESRCH if it has no such thread. */
int phd_process_task(const struct phd_process *process, pid_t tid, struct phd_task *ret);

/* Whether the thread is this user's alone, and has gained no rights by its exec. */
bool phd_process_belongs(const struct phd_process *process, pid_t tid, uid_t user);

/* 1 if it allows core dumps and 0 if not, or a negative errno if its thread `tid` has gone. Before
 * Linux 6.16, a process of root's always seems to. */
int phd_process_dumpable(const struct phd_process *process, pid_t tid);

/* What the scheduler has counted for a thread. A running one's CPU time lags by up to a tick. */
struct phd_schedstat {
	uint64_t cpu_nsec;
	uint64_t switches; /* to a CPU */
};

/* Returns 0, or a negative errno and zeros. */
int phd_process_schedstat(const struct phd_process *process, pid_t tid, struct phd_schedstat *ret);

/* The CPU time of all its threads, past and present, or 0 if it is gone. */
uint64_t phd_process_cpu_nsec(const struct phd_process *process);

/* Counts a main thread that has exited, too. Takes constant time. */
unsigned int phd_process_thread_count(const struct phd_process *process);

/* A negative return ends the walk and is passed on. */
typedef int phd_id_visitor(void *userdata, pid_t id);

/* Visits the entries of a folder that are numbers, such as the processes in /proc. */
int phd_each_id(int directory, const char *path, phd_id_visitor *visit, void *userdata);
int phd_process_each_thread(const struct phd_process *process, phd_id_visitor *visit,
			    void *userdata);

/* Visits the processes whose PIDs were handed out after `after` and up to `newest`, or all if
 * either is 0. It may also visit threads, and PIDs that are not in use. */
int phd_each_pid_between(pid_t after, pid_t newest, phd_id_visitor *visit, void *userdata);

/* 0 if there is no such process. */
pid_t phd_parent_pid(pid_t pid);
