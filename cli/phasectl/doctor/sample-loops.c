/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/doctor/sample-loops.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/bus.h"
#include "perf/event-selection.h"
#include "perf/sampler.h"

struct trial {
	struct loop_timing *timings; /* shared with the child */
	struct sampled_loops result;
	struct phd_rate_basis basis;
	struct phd_sampler *sampler;
	int code;
	struct phd_error *error;
};

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct trial *trial = userdata;

	for (size_t i = 0; record->kind == PHD_RECORD_SAMPLE && i < KNOWN_LOOP_COUNT; i++)
		if (loop_timing_covers(&trial->timings[i], &record->sample))
			phd_totals_add(&trial->result.totals[i], &trial->basis, &record->sample);
	return 0;
}

static void on_end(void *userdata, int code, const struct phd_error *error)
{
	struct trial *trial = userdata;
	const struct phd_sampler_status *status = phd_sampler_status(trial->sampler);

	trial->result.event_set = *status->event_set;
	phd_sampler_notes(status, &trial->result.notes);
	phd_sampler_free(PHD_TAKE(trial->sampler));
	trial->code = code < 0 ? phd_error_set(trial->error, code, "%s", error->message) : 0;
}

/* The child starts once `start_fd` has been written to. */
static int sample_child(struct trial *trial, pid_t child, int start_fd,
			const struct phd_settings *settings)
{
	PHD_AUTO(sd_event_unref) sd_event *loop = NULL;
	struct phd_sampler_options options = { settings, &trial->result.event_set, PHD_ANYONE };
	struct phd_sampler_listener listener = { { on_record, trial }, .ended = on_end };
	struct phd_process *process;
	int r = sd_event_new(&loop);

	r = r < 0 ? phd_error_set(trial->error, r, "cannot set up the event loop: %m") : 0;
	r = r ?: phd_process_open(child, &process, trial->error);
	r = r ?: phd_sampler_new(loop, process, &options, &listener, &trial->sampler, trial->error);
	if (r < 0)
		return r;

	r = eventfd_write(start_fd, 1) < 0 ? -errno : 0;
	while (trial->sampler && r >= 0)
		r = sd_event_run(loop, UINT64_MAX);
	if (!trial->sampler)
		return trial->code;

	phd_sampler_free(trial->sampler);
	return phd_error_set(trial->error, r, "cannot follow the loops: %m");
}

static _Noreturn void run_child(struct loop_timing *timings, int start_fd, pid_t parent)
{
	eventfd_t value;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	_exit(getppid() != parent || eventfd_read(start_fd, &value) < 0 ||
	      known_loops_run(timings) < 0);
}

static int run_trial(struct trial *trial, const struct phd_settings *settings)
{
	PHD_AUTO(close) int start_fd = eventfd(0, EFD_CLOEXEC);
	pid_t parent = getpid(), child = start_fd < 0 ? -1 : fork();
	int r;

	if (child < 0)
		return phd_error_set(trial->error, -errno, "cannot start the loops: %m");
	if (child == 0)
		run_child(trial->timings, start_fd, parent);

	r = sample_child(trial, child, start_fd, settings);
	if (r < 0)
		kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (r == 0 && !trial->timings[KNOWN_LOOP_COUNT - 1].turns[KNOWN_LOOP_ROUNDS - 1].end_nsec)
		return phd_error_set(trial->error, -ENOMEM,
				     "the loops did not finish; they need 512 MiB of memory");
	return r;
}

int sample_loops(const struct phd_settings *settings, struct sampled_loops *ret,
		 struct phd_error *error)
{
	struct trial trial = { .error = error };
	int r = phd_select_events(settings, &trial.result.event_set, error);

	if (r < 0)
		return r;

	trial.timings = mmap(NULL, sizeof(ret->timings), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (trial.timings == MAP_FAILED)
		return phd_error_set(error, -errno, "cannot start the loops: %m");

	phd_rate_basis_init(&trial.basis, &trial.result.event_set.source);
	r = run_trial(&trial, settings);
	memcpy(trial.result.timings, trial.timings, sizeof(ret->timings));
	munmap(trial.timings, sizeof(ret->timings));
	if (r == 0)
		*ret = trial.result;
	return r;
}
