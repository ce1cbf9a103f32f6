/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>

#include "perf/sampler-private.h"
#include "proc/clock.h"

static bool follows_children(const struct phd_sampler *sampler)
{
	return sampler->settings.children || sampler->settings.group;
}

static void join(struct phd_sampler *sampler, const struct phd_member *parent,
		 struct phd_process *child, bool newborn)
{
	const struct phd_sampler_listener *listener = &sampler->listener;
	pid_t pid = child->pid;
	struct phd_error error;
	int r;

	if (pid == getpid() ||
	    (listener->admit && listener->admit(listener->records.userdata, child) < 0)) {
		if (sampler->mode == PHD_RATE_MODE_CPU_WIDE)
			phd_cpu_wide_remove(&sampler->cpu_wide, child);
		phd_process_free(child);
		return;
	}

	r = phd_member_join(sampler, child, parent, newborn, &error);
	if (r >= 0)
		return;

	phd_sampler_leave_out(sampler, r, &error);
	if (listener->left)
		listener->left(listener->records.userdata, pid);
}

/* `born_nsec` is 0 for a child that was found in /proc. */
static void offer(struct phd_sampler *sampler, const struct phd_member *parent, pid_t pid,
		  uint64_t born_nsec, bool newborn)
{
	struct phd_process *child;

	if (phd_member_find(sampler, pid) ||
	    phd_process_open_child(parent ? parent->process->pid : -1, pid, born_nsec, &child) < 0)
		return;
	if (sampler->settings.group)
		join(sampler, parent, child, newborn);
	else
		sampler->listener.child(sampler->listener.records.userdata, child, newborn);
}

static void on_descendant(void *userdata, pid_t pid, uint64_t born_nsec)
{
	struct phd_member *ancestor = userdata;

	offer(ancestor->sampler, ancestor, pid, born_nsec, true);
}

void phd_member_follow_descendants(struct phd_member *member, const struct phd_member *parent)
{
	const struct phd_sampler *sampler = member->sampler;

	if (!follows_children(sampler) || sampler->options.outlives_members ||
	    !phd_sampler_has_threads(sampler) || member->ancestor.descendants)
		return;

	/* A group's members share their events. */
	if (sampler->settings.group)
		parent = sampler->status.members;
	member->ancestor = (struct phd_ancestor){ member->process, on_descendant, member };
	phd_descendants_join(&member->ancestor, parent ? &parent->ancestor : NULL);
}

void phd_sampler_take_child(struct phd_sampler *sampler, struct phd_member *parent, pid_t pid,
			    uint64_t born_nsec)
{
	if (!follows_children(sampler))
		return;

	sampler->rate.fork_nsec = born_nsec;
	sampler->rate.started += sampler->settings.group;
	if (parent)
		phd_descendants_read(&parent->ancestor);
	if (!parent || !phd_descendants_include(&parent->ancestor, pid))
		offer(sampler, parent, pid, born_nsec, true);
}

void phd_sampler_need_scan(struct phd_sampler *sampler, pid_t after)
{
	if (!sampler->scan_is_due || !after)
		sampler->scan_after = after;
	sampler->scan_is_due = follows_children(sampler);
}

struct scan {
	struct phd_sampler *sampler;
	bool newborn;
	uint64_t deadline_nsec;
};

/* A slice takes in at least one, however long the listing has taken. */
static int on_process(void *userdata, pid_t pid)
{
	const struct scan *scan = userdata;
	const struct phd_member *parent = phd_member_find(scan->sampler, phd_parent_pid(pid));

	if (!parent || parent->exited || phd_member_find(scan->sampler, pid))
		return 0;

	offer(scan->sampler, parent, pid, 0, scan->newborn);
	return phd_member_find(scan->sampler, pid) && phd_now_nsec() > scan->deadline_nsec ? -EAGAIN
											   : 0;
}

/* Not every kernel has /proc/PID/task/TID/children. */
bool phd_sampler_scan_children(struct phd_sampler *sampler)
{
	pid_t after = sampler->scan_after;
	struct scan scan = { sampler, after };

	if (!sampler->scan_is_due)
		return true;

	sampler->scan_is_due = false;
	scan.deadline_nsec = phd_sampler_deadline_nsec(sampler);
	if (phd_each_pid_between(after, after ? phd_newest_pid() : 0, on_process, &scan) != -EAGAIN)
		return true;

	sampler->scan_after = after;
	return false;
}
