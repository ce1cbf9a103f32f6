/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries the kernel and the PMU on phasectl itself, with the same code that samples a target. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/bus.h"
#include "cli/phasectl/doctor/doctor.h"
#include "perf/event-selection.h"
#include "perf/papi.h"
#include "perf/sampler.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"

/* The CPU time in which a sample must come, at the lowest rate too. */
#define SAMPLE_TIMEOUT_NSEC PHD_SEC

enum {
	/* A JVM or a database server soon has this many. */
	ENOUGH_THREADS = 256,
	/* The standard streams, the loop and the process, and those that sampling leaves free */
	OTHER_DESCRIPTORS = 16 + PHD_SPARE_DESCRIPTORS,
};

PHD_DEFINE_AUTO(cap_t, cap_free)

static void check_kernel(struct checks *checks)
{
	struct utsname system;

	uname(&system);
	if (strverscmp(system.release, "5.12") >= 0)
		checks_add(checks, "kernel", CHECK_OK, "Linux %s", system.release);
	else
		checks_add(checks, "kernel", CHECK_WARNING,
			   "Linux %s lacks parts of perf_event that phased uses; run 5.12 or later",
			   system.release);
}

/* With `refused`, sampling was denied, and this setting may be the reason. */
static void check_paranoia(struct checks *checks, bool refused)
{
	int64_t level = phd_kernel_setting("perf_event_paranoid", INT64_MIN);

	if (level == INT64_MIN)
		checks_add(checks, "paranoia", CHECK_SKIPPED,
			   "kernel.perf_event_paranoid cannot be read");
	else if (level > 2 && refused)
		checks_add(
			checks, "paranoia", CHECK_WARNING,
			"kernel.perf_event_paranoid is %" PRId64
			", as Debian and Ubuntu set it: sampling even your own processes takes "
			"CAP_SYS_ADMIN, which the system's phased has; join group phased and use "
			"`phasectl attach`, or put kernel.perf_event_paranoid=2 in /etc/sysctl.d",
			level);
	else
		checks_add(checks, "paranoia", CHECK_OK,
			   "kernel.perf_event_paranoid is %" PRId64 ": plain users may sample %s",
			   level,
			   level > 2	? "nothing"
			   : level == 2 ? "their own user code"
					: "their own user and kernel code");
}

static void check_event_set(struct checks *checks, const struct phd_event_set *event_set)
{
	checks_add(checks, "user code", CHECK_OK, "may be sampled");
	if (event_set->kernel_refused)
		checks_add(checks, "kernel code", CHECK_WARNING,
			   "may not be sampled, so phases in system calls go unseen; use the "
			   "system's phased, or run `sudo sysctl kernel.perf_event_paranoid=1`");
	else
		checks_add(checks, "kernel code", CHECK_OK, "may be sampled");

	if (event_set->hardware)
		checks_add(checks, "PMU", CHECK_OK, "takes samples on cycles%s",
			   event_set->core_count > 1 ? ", on each type of core" : "");
	else
		checks_add(checks, "PMU", CHECK_WARNING,
			   "%s, so the software clock drives sampling; in a virtual machine have "
			   "the host expose its PMU, and elsewhere stop other profilers",
			   event_set->fallback);
}

static void check_memory_estimate(struct checks *checks, const struct phd_settings *settings,
				  const struct phd_event_set *event_set)
{
	const struct phd_memory_check *check = &event_set->memory_check;
	char figures[128] = "";

	if (!isnan(check->estimated))
		snprintf(figures, sizeof(figures),
			 "registers give a known loop a memory_share of %.2f, and timing %.2f",
			 check->estimated, check->timed);

	if (!settings->memory_estimate)
		checks_add(checks, "memory estimate", CHECK_SKIPPED, "memory-estimate is no");
	else if (check->failure)
		checks_add(checks, "memory estimate", CHECK_WARNING,
			   "is not used: %s%s%s; send the output of `phasectl doctor --self-test "
			   "--json` to phased's maintainers",
			   check->failure, *figures ? ": " : "", figures);
	else
		checks_add(checks, "memory estimate", CHECK_OK, "%s", figures);
}

static bool is_counted(const struct phd_event_set *event_set, const char *event)
{
	const char *names[PHD_COUNTERS_MAX + 2];

	phd_event_set_event_names(event_set, names);
	for (const char **name = names; *name; name++)
		if (strcmp(*name, event) == 0)
			return true;
	return false;
}

/* The event set refuses a chosen event that it cannot count, and says why. */
static int try_event(const struct phd_settings *settings, const char *event,
		     struct phd_error *error)
{
	struct phd_settings alone = *settings;
	struct phd_event_set event_set;
	int r = phd_settings_set(&alone, "events", event, error);

	r = r ?: phd_select_events(&alone, &event_set, error);
	if (r == 0 && event_set.stuck >> (event_set.source.layout.count - 1) & 1)
		return phd_error_set(error, -ENODATA,
				     "it opens but stays at zero; in a virtual machine, have the "
				     "host expose it");
	return r;
}

static void check_default_events(struct checks *checks, const struct phd_settings *defaults,
				 const struct phd_event_set *event_set)
{
	struct phd_error error;
	const char *event;

	for (unsigned int i = 0; (event = phd_event_set_default_event(i)); i++) {
		if (is_counted(event_set, event))
			checks_add(checks, event, CHECK_OK, "counts");
		else if (try_event(defaults, event, &error) == 0)
			checks_add(
				checks, event, CHECK_WARNING,
				"counts alone, but no counter is left for it; choose it with "
				"the setting events, or run `sudo sysctl kernel.nmi_watchdog=0`");
		else
			checks_add(checks, event, CHECK_SKIPPED, "%s", error.message);
	}
}

static void check_settings(struct checks *checks, const struct phd_settings *settings)
{
	char *list = strdupa(settings->events);
	struct phd_error error;
	struct phd_event_set event_set;
	bool each = true;

	for (const char *event; (event = phd_encoding_next_name(&list));) {
		int r = try_event(settings, event, &error);

		checks_add(checks, event, r < 0 ? CHECK_WARNING : CHECK_OK, "%s%s",
			   r < 0 ? error.message : "counts",
			   r < 0 && !strchr(error.message, ';') ? "; leave it out" : "");
		each &= r >= 0;
	}
	if (!settings->given || !each)
		return;

	if (phd_select_events(settings, &event_set, &error) < 0)
		checks_add(checks, "settings", CHECK_WARNING, "%s", error.message);
	else
		checks_add(checks, "settings", CHECK_OK, "work together, on the %s back end",
			   phd_event_set_backend_name(&event_set));
}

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

static void check_limits(struct checks *checks, const struct phd_sampler_status *status)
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

struct first_sample {
	int result;
	struct phd_error error;
};

static int ignore_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	return 0;
}

static void on_end(void *userdata, int code, const struct phd_error *error)
{
	*(struct first_sample *)userdata = (struct first_sample){ code, *error };
}

static uint64_t never_steady(void *userdata)
{
	return 0;
}

/* Works until the thread has the ring of a busy one, which is what the limits must hold. */
static void await_samples(struct first_sample *test, sd_event *loop,
			  const struct phd_sampler_status *status)
{
	uint64_t deadline_nsec = phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) + SAMPLE_TIMEOUT_NSEC;

	while (test->result >= 0 &&
	       !(status->members->threads.list && status->members->threads.list->busy) &&
	       phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) < deadline_nsec &&
	       sd_event_run(loop, 0) >= 0)
		for (volatile int i = 0; i < 100000; i++)
			;
	if (test->result >= 0 && !status->samples)
		test->result = phd_error_set(
			&test->error, -ENODATA,
			"the events open, but no sample comes; try the setting backend=software");
}

static bool check_sample(struct checks *checks, struct phd_settings settings,
			 const struct phd_event_set *event_set)
{
	PHD_AUTO(sd_event_unref) sd_event *loop = NULL;
	PHD_AUTO(phd_sampler_free) struct phd_sampler *sampler = NULL;
	struct phd_sampler_options options = { &settings, event_set, PHD_ANYONE };
	struct first_sample test;
	struct phd_sampler_listener listener = { { ignore_record, &test },
						 .ended = on_end,
						 .steady_nsec = never_steady };
	struct phd_process *self;
	int r = sd_event_new(&loop);

	settings.children = settings.group = false;
	phd_settings_set(&settings, "threads", "*", NULL);
	r = r < 0 ? phd_error_set(&test.error, r, "cannot set up the event loop: %m") : 0;
	r = r ?: phd_process_open(getpid(), &self, &test.error);
	test.result = r ?: phd_sampler_new(loop, self, &options, &listener, &sampler, &test.error);
	if (sampler)
		await_samples(&test, loop, phd_sampler_status(sampler));
	if (test.result < 0) {
		checks_add(checks, "sample", CHECK_WARNING, "%s", test.error.message);
		return false;
	}

	checks_add(checks, "sample", CHECK_OK, "taken from phasectl itself, on the %s back end",
		   phd_event_set_backend_name(phd_sampler_status(sampler)->event_set));
	check_limits(checks, phd_sampler_status(sampler));
	return true;
}

/* With no process added, the filter passes nothing. */
static void check_cpu_wide(struct checks *checks, const struct phd_event_set *event_set)
{
	PHD_AUTO(phd_cpu_wide_free) struct phd_cpu_wide *cpu_wide = phd_cpu_wide_new();
	struct phd_cpu_wide_client client = { cpu_wide, event_set };
	int r = cpu_wide ? phd_cpu_wide_join(&client, phd_now_nsec()) : -ENOMEM;
	const char *why = (cpu_wide ? phd_cpu_wide_refusal(cpu_wide) : NULL) ?: strerror(-r);

	phd_cpu_wide_leave(&client);
	if (r >= 0)
		checks_add(checks, "CPU-wide", CHECK_OK,
			   "the BPF filter loads, and a CPU's clock opens");
	else if (r == -EPERM && geteuid() != 0)
		checks_add(checks, "CPU-wide", CHECK_SKIPPED,
			   "is only for root and the system's phased");
	else
		checks_add(checks, "CPU-wide", CHECK_WARNING, "%s%s", why,
			   strchr(why, ';') ? "" : "; see CPU-WIDE SAMPLING in phased(8)");
}

static void check_papi(struct checks *checks)
{
	struct phd_error error;

	if (phd_papi_probe(&error) < 0)
		checks_add(checks, "PAPI", CHECK_WARNING, "%s", error.message);
	else
		checks_add(checks, "PAPI", CHECK_OK, "counts its presets");
}

bool check_sampling(struct checks *checks, const struct phd_settings *settings)
{
	struct phd_settings defaults;
	struct phd_error error;
	struct phd_event_set event_set;
	bool sampled;
	int r;

	phd_raise_limits();
	phd_settings_init(&defaults);
	r = phd_select_events(&defaults, &event_set, &error);

	check_kernel(checks);
	check_paranoia(checks, r == -EACCES);
	if (r < 0) {
		checks_add(checks, "user code", CHECK_WARNING, "%s", error.message);
		return false;
	}

	check_event_set(checks, &event_set);
	check_default_events(checks, &defaults, &event_set);
	check_settings(checks, settings);

	/* Settings that do not work have had their warning, and leave the default event set in
	 * place. */
	phd_select_events(settings, &event_set, NULL);
	sampled = check_sample(checks, *settings, &event_set);
	check_memory_estimate(checks, settings, &event_set);
	check_cpu_wide(checks, &event_set);
	check_papi(checks);
	return sampled;
}
