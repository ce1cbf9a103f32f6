/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/thread-times.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <uthash.h>

#include "cli/common/message.h"
#include "proc/kernel-file.h"
#include "proc/process.h"

enum {
	/* A server's thousands of sleeping threads would cost more than could be saved. One that
	 * wakes counts as a bystander until it is found. */
	POLLS_PER_SCAN = 10,

	/* However many targets there are, the governor must still be able to restore a policy. */
	SPARE_DESCRIPTORS = 8,

	/* proc(5) numbers the fields of `stat` from 1. */
	NAME_FIELD = 2,
	CPU_FIELD = 39,
};

struct thread {
	pid_t tid;
	unsigned int cpu;
	uint64_t runtime_nsec;
	uint64_t last_poll, poll_until; /* numbers of polls */
	UT_hash_handle hh;
};

struct thread_times {
	struct phd_process *process;
	const char *pattern;
	struct thread *threads;
	uint64_t polls;
};

int thread_times_new(pid_t pid, const char *pattern, struct thread_times **ret,
		     struct phd_error *error)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = NULL;
	int r = phd_process_open(pid, &process, error);

	if (r < 0)
		return r;
	if (process->directory >= getdtablesize() - SPARE_DESCRIPTORS)
		return phd_error_set(error, -EMFILE, "cannot examine PID %d: %m", pid);

	*ret = need(malloc(sizeof(**ret)));
	**ret = (struct thread_times){ PHD_TAKE(process), pattern };
	return 0;
}

static void remove_thread(struct thread_times *times, struct thread *thread)
{
	HASH_DEL(times->threads, thread);
	free(thread);
}

void thread_times_free(struct thread_times *times)
{
	while (times->threads)
		remove_thread(times, times->threads);
	phd_process_free(times->process);
	free(times);
}

static int add_thread(void *userdata, pid_t tid)
{
	struct thread_times *times = userdata;
	struct thread *thread;

	HASH_FIND_INT(times->threads, &tid, thread);
	if (!thread) {
		thread = need(calloc(1, sizeof(*thread)));
		thread->tid = tid;
		HASH_ADD_INT(times->threads, tid, thread);
		need(thread->hh.tbl);
	}
	return 0;
}

/* Reads the thread's CPU. Returns whether it is one of those that count. */
static bool read_cpu(const struct thread_times *times, struct thread *thread)
{
	char line[1024], *name, *field;

	phd_kernel_file_read(times->process->directory, line, sizeof(line), "task/%d/stat",
			     thread->tid);
	name = strchr(line, '(');
	field = strrchr(line, ')');
	if (!name || !field)
		return false;

	*field = '\0';
	for (int i = NAME_FIELD; field && i < CPU_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;
	thread->cpu = (unsigned int)strtoul(field, NULL, 10);
	return fnmatch(times->pattern, name + 1, 0) == 0;
}

static void poll_thread(struct thread_times *times, struct thread *thread,
			thread_times_visitor *visitor, void *userdata)
{
	struct thread before = *thread;
	struct phd_schedstat schedstat;

	/* Unlike the times in `stat`, this one is not rounded to 10 ms. */
	if (phd_process_schedstat(times->process, thread->tid, &schedstat) < 0) {
		remove_thread(times, thread);
		return;
	}
	thread->runtime_nsec = schedstat.cpu_nsec;
	thread->last_poll = times->polls;
	if (thread->runtime_nsec == before.runtime_nsec || !read_cpu(times, thread))
		return;

	thread->poll_until = times->polls + (before.last_poll ? POLLS_PER_SCAN : 1);
	if (before.last_poll && before.last_poll + 1 == times->polls &&
	    thread->runtime_nsec > before.runtime_nsec)
		visitor(userdata, before.cpu, thread->cpu,
			(int64_t)(thread->runtime_nsec - before.runtime_nsec));
}

void thread_times_poll(struct thread_times *times, thread_times_visitor *visitor, void *userdata)
{
	bool scan = times->polls++ % POLLS_PER_SCAN == 0;
	struct thread *thread, *next;

	/* These come first, so that their times are read as near as can be to those of the CPUs. */
	HASH_ITER(hh, times->threads, thread, next)
		if (times->polls <= thread->poll_until)
			poll_thread(times, thread, visitor, userdata);
	if (!scan)
		return;

	phd_process_each_thread(times->process, add_thread, times);
	HASH_ITER(hh, times->threads, thread, next)
		if (thread->last_poll != times->polls)
			poll_thread(times, thread, visitor, userdata);
}
