/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/process-list.h"

#include <stdio.h>

#include "proc/process.h"

enum {
	/* A build starts thousands, so the list is pruned whenever it has grown by this many. */
	PRUNE_STEP = 64
};

static void release_process(struct phd_listed_process *process)
{
	phd_process_root_release(&process->root);
	phd_symbol_table_release(&process->jit);
}

void phd_process_list_release(struct phd_process_list *list)
{
	while (list->count)
		release_process(&list->items[--list->count]);
	free(list->items);
}

static bool has_exited(const struct phd_process_root *root)
{
	return !root->start_nsec || phd_start_nsec(root->pid) != root->start_nsec;
}

/* Drops those that have exited and left no JIT map, but for the first. */
static void prune(struct phd_process_list *list)
{
	size_t kept = 1;

	for (size_t i = kept; i < list->count; i++) {
		struct phd_listed_process *process = &list->items[i];

		if (has_exited(&process->root) && !phd_process_root_has_perf_map(&process->root))
			release_process(process);
		else
			list->items[kept++] = *process;
	}
	list->count = list->pruned_count = kept;
}

int phd_process_list_add(struct phd_process_list *list, pid_t pid)
{
	struct phd_listed_process process = { .program = "" };

	if (list->count >= list->pruned_count + PRUNE_STEP)
		prune(list);
	phd_process_root_init(&process.root, pid);
	/* The parents of a group's other members are in the list themselves. */
	process.root.inherits_map = !list->count;
	return PHD_LIST_APPEND(list, process);
}

int phd_process_list_add_recorded(struct phd_process_list *list, pid_t pid, uint64_t until_nsec)
{
	struct phd_listed_process process = { .program = "" };

	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].root.pid == pid)
			return 0;

	phd_process_root_init_recorded(&process.root, pid, until_nsec);
	if (!phd_process_root_has_perf_map(&process.root))
		return 0;
	list->jit_fresh = false;
	return PHD_LIST_APPEND(list, process);
}

/* NULL if it is new, or if its PID is listed for an earlier process. */
static struct phd_listed_process *find(const struct phd_process_list *list, pid_t pid)
{
	for (size_t i = list->count; i--;) {
		const struct phd_process_root *root = &list->items[i].root;
		uint64_t start_nsec;

		if (root->pid != pid)
			continue;
		start_nsec = root->start_nsec ? phd_start_nsec(pid) : 0;
		return start_nsec && start_nsec != root->start_nsec ? NULL : &list->items[i];
	}
	return NULL;
}

/* A process enters a container between its fork and its exec, and the exec gives it a new name. */
static int take_thread(struct phd_process_list *list, const struct phd_thread_name *thread)
{
	struct phd_listed_process *process = find(list, (pid_t)thread->pid);

	if (process && strcmp(process->program, thread->program) == 0)
		return 0;
	if (!process && phd_process_list_add(list, (pid_t)thread->pid) < 0)
		return -ENOMEM;

	process = process ?: &list->items[list->count - 1];
	snprintf(process->program, sizeof(process->program), "%s", thread->program);
	phd_process_root_refresh(&process->root);
	list->jit_fresh = false;
	return *process->root.prefix && process != list->items;
}

int phd_process_list_take(struct phd_process_list *list, const struct phd_record *record)
{
	if (record->kind == PHD_RECORD_THREAD)
		return take_thread(list, &record->thread);

	if (record->kind == PHD_RECORD_EXEC) {
		phd_process_root_take(&list->items->root, record);
		phd_symbol_table_release(&list->items->jit);
		list->jit_fresh = false;
	}
	return 0;
}

void phd_process_list_refresh(struct phd_process_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		phd_process_root_refresh(&list->items[i].root);
	list->jit_fresh = false;
}

static void read_jit_maps(struct phd_process_list *list)
{
	for (size_t i = 0; i < list->count && !list->jit_fresh; i++)
		phd_process_root_read_perf_map(&list->items[i].root, &list->items[i].jit);
	list->jit_fresh = true;
}

bool phd_process_list_has_jit(struct phd_process_list *list)
{
	read_jit_maps(list);
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].jit.count)
			return true;
	return false;
}

const char *phd_process_list_find_jit(struct phd_process_list *list, uint64_t address)
{
	const char *found = NULL;

	read_jit_maps(list);
	for (size_t i = 0; i < list->count; i++) {
		const char *name = phd_symbol_table_find(&list->items[i].jit, address);

		if (name && found && strcmp(name, found) != 0)
			return NULL;
		found = found ?: name;
	}
	return found;
}
