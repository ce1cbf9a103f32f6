/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>

#include "base/units.h"
#include "perf/sampler.h"

static bool papi_is_evicted(struct phd_member *members)
{
	FOR_EACH_MEMBER(member, members)
		for (const struct phd_thread *thread = member->threads.list; thread;
		     thread = thread->next)
			if (thread->papi && phd_papi_is_evicted(thread->papi))
				return true;
	return false;
}

unsigned int phd_sampler_count_threads(const struct phd_sampler_status *status)
{
	bool open = status->paused || phd_rate_mode_opens_threads(status->rate->mode);
	unsigned int count = 0;

	FOR_EACH_MEMBER(member, status->members)
		count += open ? phd_thread_table_count_chosen(&member->threads)
			      : phd_process_thread_count(member->process);
	return count;
}

static void note_mode(const struct phd_rate_control *rate, struct phd_notes *notes)
{
	if (rate->mode == PHD_RATE_MODE_CPU_WIDE)
		PHD_NOTE(notes,
			 "sampling CPU-wide, without software counters: events on its threads "
			 "would slow their context switches");
	else if (rate->mode != PHD_RATE_MODE_THREADS)
		PHD_NOTE(notes,
			 "sampling now and then, and whenever it stalls, so other transitions "
			 "can come late: frequent context switches would exceed the budget");
	else if (phd_rate_is_over_budget(rate))
		PHD_NOTE(notes,
			 "sampling at a low rate: frequent context switches would exceed the "
			 "budget");
}

/* It has no place for some events, and a CPU may refuse any. */
static void note_cpu_wide_events(const struct phd_sampler_status *status, struct phd_notes *notes)
{
	const struct phd_event_set *event_set = status->event_set;
	unsigned int left =
		phd_event_set_on_pmu(event_set) & ~event_set->stuck & ~status->cpu_wide_measured;

	for (; left; left &= left - 1)
		PHD_NOTE(notes, "%s is left out: it is not counted CPU-wide",
			 event_set->source.layout.counters[__builtin_ctz(left)].name);
}

static void note_left_out(const struct phd_sampler_status *status, struct phd_notes *notes)
{
	const struct phd_error *reason = NULL;
	unsigned int refused = 0;

	FOR_EACH_MEMBER(member, status->members) {
		refused += member->threads.refused;
		reason = member->threads.refused ? &member->threads.open_error : reason;
	}
	if (reason)
		PHD_NOTE(notes, "%u threads are left out: %s", refused, reason->message);
	else if (status->left_out)
		PHD_NOTE(notes, "a process was left out: %s", status->left_out->message);
}

static void note_undumpable(const struct phd_sampler_status *status, struct phd_notes *notes)
{
	FOR_EACH_MEMBER(member, status->event_set->source.memory ? status->members : NULL) {
		if (member->data.dumpable)
			continue;
		PHD_NOTE(notes,
			 "memory_share is not estimated for PID %d: it is not dumpable, so its "
			 "registers are not taken",
			 member->process->pid);
		return;
	}
}

void phd_sampler_notes(const struct phd_sampler_status *status, struct phd_notes *ret)
{
	double rate_hz = (double)PHD_SEC / (double)phd_rate_full_period_nsec(status->rate);

	phd_event_set_notes(status->event_set, ret);
	if (status->settings->period_cycles && !status->event_set->hardware)
		PHD_NOTE(ret, "the setting cycles needs the hardware back end, so rate applies");
	if (status->rate->full.cap == PHD_RATE_CAP_MAX_RATE)
		PHD_NOTE(ret, "the threads share max-rate, at %.0f samples a CPU second", rate_hz);
	if (status->rate->full.cap == PHD_RATE_CAP_KERNEL)
		PHD_NOTE(ret,
			 "held to %.0f samples a CPU second: kernel.perf_event_max_sample_rate is "
			 "%" PRIu64,
			 rate_hz, status->rate->kernel_max_hz);
	if (status->rate->full.cap == PHD_RATE_CAP_COST)
		PHD_NOTE(ret, "held to %.0f samples a CPU second: each takes %.0f microseconds",
			 rate_hz, status->rate->sample_nsec / PHD_USEC);
	note_mode(status->rate, ret);
	if (status->rate->mode == PHD_RATE_MODE_CPU_WIDE && status->samples)
		note_cpu_wide_events(status, ret);
	if (status->cpu_wide_refusal &&
	    (status->rate->mode != PHD_RATE_MODE_THREADS || phd_rate_is_over_budget(status->rate)))
		PHD_NOTE(ret, "not sampling CPU-wide: %s", status->cpu_wide_refusal);
	if (status->lost_forks)
		PHD_NOTE(ret, "forks came faster than they were read, so children of short-lived "
			      "parents may be missing");
	if (papi_is_evicted(status->members))
		PHD_NOTE(ret, "others hold PAPI's counters, so its counts are missing for now");
	note_undumpable(status, ret);
	note_left_out(status, ret);
}
