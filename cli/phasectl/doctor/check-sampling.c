/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries the kernel and the PMU on phasectl itself, with the same code that samples a target. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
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

static void check_kernel(struct checks *checks)
{
	struct utsname system;

	uname(&system);
	if (strverscmp(system.release, "5.15") >= 0)
		checks_add(checks, "kernel", CHECK_OK, "Linux %s", system.release);
	else
		checks_add(checks, "kernel", CHECK_WARNING,
			   "Linux %s is older than any that phased supports; run 5.15 or later",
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
	struct phd_sampler_listener listener = { { ignore_record, &test }, .ended = on_end };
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
