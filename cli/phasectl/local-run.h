/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples a command or a running process without the daemon, and reports its phases. */
#pragma once

#include "cli/common/output.h"
#include "cli/events/event-printer.h"
#include "perf/sampler.h"
#include "trace/native/writer.h"

struct local_run {
	/* `record` sets these, and `run` may set the first. */
	struct output output;	   /* committed once sampling has begun */
	struct phd_writer *writer; /* the caller's, or NULL */

	struct phd_settings settings;
	char **command; /* or else `pid` */
	pid_t pid;
	struct phd_trained_model *model; /* or NULL */
	struct phd_event_set event_set;
	struct printer printer;
	struct event_printer *queue;
	struct phd_kernel kernel; /* only identified, so it holds nothing to release */
	sd_event *loop;
	struct phd_cpu_wide *cpu_wide;
	struct phd_unwinder *unwinder;
	struct sampled_process *processes;
	bool failed, model_used, model_refused;
};

/* Takes --pid, or else the arguments as a command. Refuses what cannot be sampled here, before
 * anything has been started or written. Zero `run` first. Returns an exit status. */
int local_run_init(struct local_run *run, const struct options *options);
void local_run_release_at(struct local_run *run);

/* Samples until the process ends or, for a PID, a signal comes, and prints the events to `stream`.
 * Returns an exit status, or dies by the signal that ended the command. */
int local_run_sample(struct local_run *run, FILE *stream);
