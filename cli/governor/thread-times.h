/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the threads of one process have run, from /proc. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct thread_times;

/* A thread has run for `nsec` since the last poll. It was on `from_cpu` then, and is on `cpu`. */
typedef void thread_times_visitor(void *userdata, unsigned int from_cpu, unsigned int cpu,
				  int64_t nsec);

/* Only threads whose names match `pattern`, which is borrowed, count. It stays with this process
 * even if the PID is used again. Returns -ESRCH if the process has gone. */
int thread_times_new(pid_t pid, const char *pattern, struct thread_times **ret,
		     struct phd_error *error);
void thread_times_free(struct thread_times *times);

/* New threads and those that have slept for long are found only at every tenth poll. */
void thread_times_poll(struct thread_times *times, thread_times_visitor *visitor, void *userdata);
