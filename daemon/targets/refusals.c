/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/targets/refusals.h"

#include <fcntl.h>

#include "base/hash.h"
#include "proc/kernel-file.h"
#include "proc/process.h"

static void drop(struct refusals *refusals, struct refusal *refusal)
{
	HASH_DEL(refusals->by_pid, refusal);
	free(refusal);
}

struct refusal *refusals_find(const struct refusals *refusals, pid_t pid)
{
	struct refusal *refusal;

	HASH_FIND(hh, refusals->by_pid, &pid, sizeof(pid), refusal);
	return refusal;
}

void refusals_remove(struct refusals *refusals, pid_t pid)
{
	struct refusal *refusal = refusals_find(refusals, pid);

	if (refusal)
		drop(refusals, refusal);
}

void refusals_drop_exited(struct refusals *refusals)
{
	struct refusal *refusal, *next;

	HASH_ITER(hh, refusals->by_pid, refusal, next)
		if (phd_start_nsec(refusal->pid) != refusal->start_nsec)
			drop(refusals, refusal);
	refusals->living = HASH_COUNT(refusals->by_pid);
}

void refusals_add(struct refusals *refusals, pid_t pid, const char *rule, const char *reason)
{
	PHD_AUTO(free) struct refusal *refusal = calloc(1, sizeof(*refusal) + strlen(reason) + 1);
	char name[PHD_NAME_MAX] = "";

	refusals_remove(refusals, pid);
	if (HASH_COUNT(refusals->by_pid) > 2 * refusals->living)
		refusals_drop_exited(refusals);
	if (!refusal)
		return;

	refusal->pid = pid;
	refusal->start_nsec = phd_start_nsec(pid);
	phd_kernel_file_read(AT_FDCWD, name, sizeof(name), "/proc/%d/comm", pid);
	phd_text_escape(refusal->name, sizeof(refusal->name), name);
	snprintf(refusal->rule, sizeof(refusal->rule), "%s", rule);
	stpcpy(refusal->reason, reason);
	HASH_ADD(hh, refusals->by_pid, pid, sizeof(pid), refusal);
	if (refusal->hh.tbl)
		PHD_TAKE(refusal);
}

void refusals_clear(struct refusals *refusals)
{
	PHD_HASH_FREE(refusals->by_pid, free);
	refusals->living = 0;
}
