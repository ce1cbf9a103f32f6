/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads that are alive, as the records tell. Zero the table's pointer to start. */
#pragma once

#include <uthash.h>

#include "parse/span.h"

enum {
	PHD_PERF_COMM_SIZE = 16
};

/* A main thread stays until its process has no other. */
struct phd_perf_thread {
	uint32_t tid;
	unsigned int others; /* in a main thread: how many more threads its process has */
	bool exited;
	char name[PHD_PERF_COMM_SIZE];
	UT_hash_handle hh;
};

/* NULL if it is not known. */
struct phd_perf_thread *phd_perf_threads_find(struct phd_perf_thread *threads, uint32_t tid);

/* Adds or renames a thread. Returns 0 or -ENOMEM. */
int phd_perf_threads_name(struct phd_perf_thread **threads, uint32_t pid, uint32_t tid,
			  struct phd_span name);

/* Returns whether the thread was the last of its process. */
bool phd_perf_threads_exit(struct phd_perf_thread **threads, uint32_t pid, uint32_t tid);
