/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-data/threads.h"

#include <assert.h>
#include <errno.h>

struct phd_perf_thread *phd_perf_threads_find(struct phd_perf_thread *threads, uint32_t tid)
{
	struct phd_perf_thread *thread;

	HASH_FIND(hh, threads, &tid, sizeof(tid), thread);
	return thread;
}

static struct phd_perf_thread *add(struct phd_perf_thread **threads, uint32_t pid, uint32_t tid)
{
	struct phd_perf_thread *main_thread = phd_perf_threads_find(*threads, pid);
	struct phd_perf_thread *thread = calloc(1, sizeof(*thread));

	if (thread) {
		thread->tid = tid;
		HASH_ADD(hh, *threads, tid, sizeof(tid), thread);
	}
	if (!thread || !thread->hh.tbl) {
		free(thread);
		return NULL;
	}
	if (main_thread)
		main_thread->others++;
	return thread;
}

int phd_perf_threads_name(struct phd_perf_thread **threads, uint32_t pid, uint32_t tid,
			  struct phd_span name)
{
	struct phd_perf_thread *thread =
		phd_perf_threads_find(*threads, tid) ?: add(threads, pid, tid);

	if (!thread)
		return -ENOMEM;
	thread->exited = false;
	phd_span_copy(name, thread->name, sizeof(thread->name));
	return 0;
}

static void drop(struct phd_perf_thread **threads, struct phd_perf_thread *thread)
{
	assert(*threads);
	HASH_DEL(*threads, thread);
	free(thread);
}

bool phd_perf_threads_exit(struct phd_perf_thread **threads, uint32_t pid, uint32_t tid)
{
	struct phd_perf_thread *main_thread = phd_perf_threads_find(*threads, pid);
	struct phd_perf_thread *thread = phd_perf_threads_find(*threads, tid);

	if (!thread)
		return false;
	if (thread == main_thread) {
		thread->exited = true;
	} else {
		drop(threads, thread);
		if (main_thread && main_thread->others)
			main_thread->others--;
	}

	if (!main_thread || !main_thread->exited || main_thread->others)
		return false;
	drop(threads, main_thread);
	return true;
}
