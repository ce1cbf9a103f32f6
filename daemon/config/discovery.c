/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process can come to match by a fork, an exec, a new name, a new user or a move to another
 * cgroup. No notification tells of them all, and those that tell of some need privileges and a
 * descriptor for each CPU. So this polls, but cheaply: it tries only the PIDs that were handed out
 * since, and examines a process only if its CPU clock has moved. */
#include "daemon/config/discovery.h"

#include <uthash.h>

#include "proc/clock.h"

#define SCAN_USEC (500 * PHD_MSEC / PHD_USEC)
#define SLACK_USEC (250 * PHD_MSEC / PHD_USEC)
/* Attaching to a thousand processes at a stretch would keep the loop's other work waiting. */
#define SLICE_NSEC (20 * PHD_MSEC)

enum {
	/* A sleeping process can be moved to another cgroup, and a restored one can have any PID.
	 * Both are found once in this many scans. */
	SCANS_ASLEEP = 32,
};

struct candidate {
	pid_t pid;
	clockid_t clock;
	uint64_t cpu_nsec;
	unsigned int scans_asleep;
	/* The process that started at `start_nsec` is skipped until then. */
	uint64_t skip_nsec, start_nsec;
	UT_hash_handle hh;
};

static struct candidate *find_or_add(struct discovery *discovery, pid_t pid)
{
	PHD_AUTO(free) struct candidate *added = NULL;
	struct candidate *known;
	clockid_t clock;

	HASH_FIND(hh, discovery->candidates, &pid, sizeof(pid), known);
	if (known || clock_getcpuclockid(pid, &clock) != 0)
		return known;

	added = calloc(1, sizeof(*added));
	if (!added)
		return NULL;

	added->pid = pid;
	added->clock = clock;
	added->cpu_nsec = UINT64_MAX;
	added->scans_asleep = pid % SCANS_ASLEEP;
	HASH_ADD(hh, discovery->candidates, pid, sizeof(pid), added);
	return added->hh.tbl ? PHD_TAKE(added) : NULL;
}

static int on_listed(void *userdata, pid_t pid)
{
	find_or_add(userdata, pid);
	return 0;
}

static void skip_until(struct candidate *candidate, uint64_t until_nsec)
{
	candidate->skip_nsec = until_nsec;
	candidate->start_nsec = phd_start_nsec(candidate->pid);
}

/* Returns false if the process has gone, or needs no more examining. */
static bool visit(const struct discovery *discovery, struct candidate *candidate, uint64_t now_nsec)
{
	struct timespec used;
	uint64_t cpu_nsec, wait_nsec;

	if (clock_gettime(candidate->clock, &used) < 0)
		return false;

	cpu_nsec = used.tv_sec * PHD_SEC + used.tv_nsec;
	if (cpu_nsec == candidate->cpu_nsec && ++candidate->scans_asleep % SCANS_ASLEEP)
		return true;
	candidate->cpu_nsec = cpu_nsec;
	if (now_nsec < candidate->skip_nsec &&
	    candidate->start_nsec == phd_start_nsec(candidate->pid))
		return true;

	wait_nsec = discovery->examine(discovery->userdata, candidate->pid);
	if (wait_nsec == DISCOVERY_DONE)
		return false;
	if (wait_nsec)
		skip_until(candidate, now_nsec + wait_nsec);
	return true;
}

static void drop(struct discovery *discovery, struct candidate *candidate)
{
	HASH_DEL(discovery->candidates, candidate);
	free(candidate);
}

/* A PID is handed out a moment before its process exists, so each is tried in two scans. */
static void add_new_processes(struct discovery *discovery)
{
	pid_t since = discovery->scans++ % SCANS_ASLEEP ? discovery->newest_pids[1] : 0;
	pid_t newest = phd_newest_pid();

	phd_each_pid_between(since, newest, on_listed, discovery);
	discovery->newest_pids[1] = discovery->newest_pids[0];
	discovery->newest_pids[0] = newest;
}

static int scan(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct discovery *discovery = userdata;
	uint64_t now_nsec = phd_now_nsec();

	if (!discovery->next) {
		add_new_processes(discovery);
		discovery->next = discovery->candidates;
	}
	for (bool late = false; discovery->next && !late;) {
		struct candidate *candidate = discovery->next;

		discovery->next = candidate->hh.next;
		if (!visit(discovery, candidate, now_nsec))
			drop(discovery, candidate);
		late = phd_now_nsec() > now_nsec + SLICE_NSEC;
	}

	sd_event_source_set_time(source, now_nsec / PHD_USEC + (discovery->next ? 0 : SCAN_USEC));
	sd_event_source_set_time_accuracy(source, discovery->next ? 1 : SLACK_USEC);
	return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

int discovery_start(struct discovery *discovery, sd_event *loop)
{
	discovery_stop(discovery);
	return sd_event_add_time(loop, &discovery->timer, CLOCK_MONOTONIC, 0, 1, scan, discovery);
}

void discovery_stop(struct discovery *discovery)
{
	while (discovery->candidates)
		drop(discovery, discovery->candidates);
	discovery->timer = sd_event_source_disable_unref(discovery->timer);
	discovery->next = NULL;
	discovery->scans = 0;
}

int discovery_refresh(struct discovery *discovery, sd_event *loop)
{
	for (struct candidate *each = discovery->candidates; each; each = each->hh.next)
		each->cpu_nsec = UINT64_MAX;
	return discovery->timer ? 0 : discovery_start(discovery, loop);
}

void discovery_reconsider(struct discovery *discovery, pid_t pid)
{
	if (discovery->timer)
		find_or_add(discovery, pid);
}

void discovery_exempt(struct discovery *discovery, pid_t pid)
{
	struct candidate *candidate = discovery->timer ? find_or_add(discovery, pid) : NULL;

	if (candidate)
		skip_until(candidate, UINT64_MAX);
}
