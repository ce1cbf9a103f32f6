/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the files of a process on this machine are, which may be in another mount namespace. */
#pragma once

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "record/record.h"
#include "symbols/symbol-table.h"

/* Whose JIT map, and from when. The times are on the wall clock. */
struct phd_map_owner {
	pid_t inner_pid; /* in its own PID namespace */
	uid_t user;
	int64_t since_nsec;  /* an older map is another program's; 0 if nothing is known yet */
	uint64_t until_nsec; /* and so is one that was created later; 0 for a live process */
};

struct phd_process_root {
	pid_t pid;
	struct phd_map_owner self;
	/* Until its exec, a fork runs code that only its parent's map lists. */
	struct phd_map_owner parent;
	bool inherits_map;
	char prefix[PATH_MAX]; /* what goes before its paths */
	/* Its /tmp in another namespace, or -1. A JVM writes its map as it exits, which ends the
	 * namespace. No folder is held in our own namespace, where that would block an unmount. */
	int tmp;
	uint64_t start_nsec; /* tells it from a later process with its PID */
	struct stat map;     /* as it was last read */
};

void phd_process_root_init(struct phd_process_root *root, pid_t pid);
void phd_process_root_init_recorded(struct phd_process_root *root, pid_t pid, uint64_t until_nsec);
void phd_process_root_release(struct phd_process_root *root);

/* Reads the process's state from /proc. What the caller may not see is assumed to equal its own. */
void phd_process_root_refresh(struct phd_process_root *root);

/* Takes any live record. Only EXEC has an effect. */
void phd_process_root_take(struct phd_process_root *root, const struct phd_record *record);

bool phd_process_root_has_perf_map(const struct phd_process_root *root);

/* Replaces `symbols` if the process has a JIT map, and its own has changed. */
void phd_process_root_read_perf_map(struct phd_process_root *root,
				    struct phd_symbol_table *symbols);
