/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many threads the limits on descriptors and locked memory allow, and at what rate. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/capability.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/units.h"
#include "cli/phasectl/doctor/doctor.h"
#include "perf/sampler.h"
#include "proc/kernel-file.h"

enum {
	/* A JVM or a database server soon has this many. */
	ENOUGH_THREADS = 256,
	/* The standard streams, the loop and the process, and those that sampling leaves free */
	OTHER_DESCRIPTORS = 16 + PHD_SPARE_DESCRIPTORS,
};

PHD_DEFINE_AUTO(cap_t, cap_free)

static void add_thread_limit(struct checks *checks, const char *name, const char *limit,
			     uint64_t threads, const char *fix)
{
	bool enough = threads >= ENOUGH_THREADS;

	checks_add(checks, name, enough ? CHECK_OK : CHECK_WARNING,
		   "%s, enough for %s%" PRIu64 " threads%s%s", limit, enough ? "" : "only ",
		   threads, enough ? "" : "; ", enough ? "" : fix);
}

/* Sampling raises the soft limit to the hard one. */
static void check_descriptors(struct checks *checks, uint64_t per_thread)
{
	struct rlimit limit;
	char text[32];

	getrlimit(RLIMIT_NOFILE, &limit);
	snprintf(text, sizeof(text), "%" PRIu64, (uint64_t)limit.rlim_max);
	add_thread_limit(checks, "descriptors", text,
			 (limit.rlim_max - MIN(limit.rlim_max, OTHER_DESCRIPTORS)) / per_thread,
			 "raise the hard RLIMIT_NOFILE (ulimit -Hn)");
}

/* The kernel charges a ring to the user's allowance, and what is over to RLIMIT_MEMLOCK. */
static void check_locked_memory(struct checks *checks, uint64_t per_thread)
{
	PHD_AUTO(cap_free) cap_t held = cap_get_proc();
	cap_flag_value_t exempt = CAP_CLEAR;
	struct rlimit limit;
	char text[32];
	uint64_t kib;

	cap_get_flag(held, CAP_IPC_LOCK, CAP_EFFECTIVE, &exempt);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (exempt || limit.rlim_cur == RLIM_INFINITY ||
	    phd_kernel_setting("perf_event_paranoid", 0) < 0) {
		checks_add(checks, "locked memory", CHECK_OK, "unlimited");
		return;
	}

	kib = phd_kernel_setting("perf_event_mlock_kb", 0) * sysconf(_SC_NPROCESSORS_ONLN) +
	      limit.rlim_cur / 1024;
	snprintf(text, sizeof(text), "%" PRIu64 " KiB", kib);
	add_thread_limit(checks, "locked memory", text, kib * 1024 / per_thread,
			 "raise RLIMIT_MEMLOCK (ulimit -l) or kernel.perf_event_mlock_kb");
}

void check_limits(struct checks *checks, const struct phd_sampler_status *status)
{
	const struct phd_thread *thread = status->members->threads.list;
	const struct phd_rate_control *rate = status->rate;
	uint64_t descriptors = 0, bytes = 0;
	bool held = rate->full.cap == PHD_RATE_CAP_KERNEL;

	for (unsigned int i = 0; thread && i < thread->group_count; i++) {
		descriptors += thread->groups[i].group.fd_count;
		bytes += thread->groups[i].group.ring.mapped_size;
	}
	check_descriptors(checks, MAX(descriptors, 1));
	check_locked_memory(checks, MAX(bytes, 1));

	checks_add(checks, "rate", held ? CHECK_WARNING : CHECK_OK,
		   "%.0f samples a CPU second, %s the kernel's cap of %" PRIu64 "%s",
		   (double)PHD_SEC / (double)phd_rate_full_period_nsec(rate),
		   held ? "held down by" : "under", rate->kernel_max_hz,
		   held ? "; raise kernel.perf_event_max_sample_rate" : "");
}
