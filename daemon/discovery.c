/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process can come to match by a fork, an exec, a new name, a new user or a move to another
 * cgroup. No notification tells of them all, and those that tell of some need privileges and a
 * descriptor for each CPU. So this polls, but cheaply: /proc is listed only if a PID has been
 * handed out since, and a process is examined only if its CPU clock has moved. */
#include "daemon/discovery.h"

#include <fcntl.h>
#include <uthash.h>

#include "source/clock.h"

#define SWEEP_USEC (500 * PHD_MSEC / PHD_USEC)
#define SLACK_USEC (250 * PHD_MSEC / PHD_USEC)

enum {
	/* A sleeping process can be moved to another cgroup. It is examined once in this many. */
	SWEEPS_ASLEEP = 32
};

struct sighting {
	pid_t pid;
	clockid_t clock;
	uint64_t cpu_nsec;
	unsigned int sweeps_asleep;
	/* The process that started at `start_nsec` is left alone until then. */
	uint64_t alone_nsec, start_nsec;
	UT_hash_handle hh;
};

static struct sighting *sight(struct discovery *discovery, pid_t pid)
{
	PHD_AUTO(free) struct sighting *fresh = NULL;
	struct sighting *known;

	HASH_FIND(hh, discovery->sightings, &pid, sizeof(pid), known);
	if (known)
		return known;

	fresh = calloc(1, sizeof(*fresh));
	if (!fresh || clock_getcpuclockid(pid, &fresh->clock) != 0)
		return NULL;

	fresh->pid = pid;
	fresh->cpu_nsec = UINT64_MAX;
	fresh->sweeps_asleep = pid % SWEEPS_ASLEEP;
	HASH_ADD(hh, discovery->sightings, pid, sizeof(pid), fresh);
	return fresh->hh.tbl ? PHD_TAKE(fresh) : NULL;
}

static int on_listed(void *userdata, pid_t pid)
{
	sight(userdata, pid);
	return 0;
}

static void leave_alone(struct sighting *sighting, uint64_t until_nsec)
{
	sighting->alone_nsec = until_nsec;
	sighting->start_nsec = phd_start_nsec(sighting->pid);
}

/* Returns false if the process has gone. */
static bool visit(const struct discovery *discovery, struct sighting *sighting, uint64_t now_nsec)
{
	struct timespec used;
	uint64_t cpu_nsec, wait_nsec;

	if (clock_gettime(sighting->clock, &used) < 0)
		return false;

	cpu_nsec = used.tv_sec * PHD_SEC + used.tv_nsec;
	if (cpu_nsec == sighting->cpu_nsec && ++sighting->sweeps_asleep % SWEEPS_ASLEEP)
		return true;
	sighting->cpu_nsec = cpu_nsec;
	if (now_nsec < sighting->alone_nsec &&
	    sighting->start_nsec == phd_start_nsec(sighting->pid))
		return true;

	wait_nsec = discovery->examine(discovery->userdata, sighting->pid);
	if (wait_nsec)
		leave_alone(sighting, now_nsec + wait_nsec);
	return true;
}

static void forget(struct discovery *discovery, struct sighting *sighting)
{
	HASH_DEL(discovery->sightings, sighting);
	free(sighting);
}

static int sweep(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct discovery *discovery = userdata;
	struct sighting *sighting, *next;
	pid_t newest_pid = phd_newest_pid();
	uint64_t now_nsec = phd_now_nsec();

	/* A PID is handed out a moment before /proc lists it, so the next sweep lists once more. */
	if (newest_pid != discovery->newest_pid || !newest_pid)
		discovery->listings_due = 2;
	discovery->newest_pid = newest_pid;
	if (discovery->listings_due && phd_each_id(AT_FDCWD, "/proc", on_listed, discovery) >= 0)
		discovery->listings_due--;

	HASH_ITER(hh, discovery->sightings, sighting, next)
		if (!visit(discovery, sighting, now_nsec))
			forget(discovery, sighting);

	sd_event_source_set_time(source, now_nsec / PHD_USEC + SWEEP_USEC);
	sd_event_source_set_time_accuracy(source, SLACK_USEC);
	return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

int discovery_start(struct discovery *discovery, sd_event *loop)
{
	discovery_stop(discovery);
	return sd_event_add_time(loop, &discovery->timer, CLOCK_MONOTONIC, 0, 1, sweep, discovery);
}

void discovery_stop(struct discovery *discovery)
{
	while (discovery->sightings)
		forget(discovery, discovery->sightings);
	discovery->timer = sd_event_source_disable_unref(discovery->timer);
	discovery->newest_pid = 0;
}

void discovery_exempt(struct discovery *discovery, pid_t pid)
{
	struct sighting *sighting = discovery->timer ? sight(discovery, pid) : NULL;

	if (sighting)
		leave_alone(sighting, UINT64_MAX);
}
