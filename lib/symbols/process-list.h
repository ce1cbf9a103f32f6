/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes on this machine that one stream of records is of: a group's members, or just one.
 * Each may have a root and a JIT map of its own, and stays after its exit for the sake of that map.
 */
#pragma once

#include "base/list.h"
#include "symbols/process-root.h"

struct phd_listed_process {
	struct phd_process_root root;
	char program[PHD_NAME_MAX];  /* when its root was last read */
	struct phd_symbol_table jit; /* as it was last read */
};

/* Zero it to start. */
struct phd_process_list {
	struct phd_listed_process *items; /* in the order of adding */
	size_t count;
	size_t pruned_count; /* what was left when those that had exited were last dropped */
	bool jit_fresh;
};

void phd_process_list_release(struct phd_process_list *list);

/* Reads nothing yet. Returns 0 or -ENOMEM. */
int phd_process_list_add(struct phd_process_list *list, pid_t pid);

/* Adds a process of a recording that this host made before `until_nsec`, on the wall clock, if it
 * has left a JIT map. Returns 0 or -ENOMEM. */
int phd_process_list_add_recorded(struct phd_process_list *list, pid_t pid, uint64_t until_nsec);

/* Takes any live record, and heeds THREAD and EXEC. Returns 1 if it has found a process besides the
 * first whose root is not ours, and otherwise 0 or -ENOMEM. */
int phd_process_list_take(struct phd_process_list *list, const struct phd_record *record);

/* Reads the state of those that live, and marks all JIT maps stale. */
void phd_process_list_refresh(struct phd_process_list *list);

bool phd_process_list_has_jit(struct phd_process_list *list);

/* What the JIT maps call the code at an address. NULL if none has it, or if two differ. */
const char *phd_process_list_find_jit(struct phd_process_list *list, uint64_t address);
