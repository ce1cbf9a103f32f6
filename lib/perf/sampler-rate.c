/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <sys/param.h>

#include "perf/sample-cost.h"
#include "perf/sampler-private.h"
#include "proc/clock.h"
#include "proc/kernel-file.h"

/* While polling, no record tells of a fork. */
#define POLL_CHILDREN_NSEC (100 * PHD_MSEC)

enum {
	/* Beyond this many, a poll estimates their CPU time, and does not read all their clocks. */
	FEW_MEMBERS = 16
};

void phd_sampler_read_kernel_cap(struct phd_sampler *sampler)
{
	int64_t max_hz = phd_kernel_setting("perf_event_max_sample_rate", INT_MAX);

	sampler->rate.kernel_max_hz = max_hz > 0 ? max_hz : 1;
}

/* A CPU's clock takes a little from every program, so it is not for a target that a user other than
 * root attached. It would not stop at a setuid exec either, nor count the events that were chosen.
 */
static bool allows_cpu_wide(const struct phd_sampler *sampler)
{
	const struct phd_settings *settings = &sampler->settings;

	if (!sampler->cpu_wide.cpu_wide || sampler->options.owner != PHD_ANYONE)
		return false;
	if (settings->cpu_wide == PHD_CPU_WIDE_AUTO)
		return !*settings->events && !sampler->event_set.polled;
	return settings->cpu_wide == PHD_CPU_WIDE_YES;
}

static void leave_cpu_wide(struct phd_sampler *sampler)
{
	if (sampler->mode != PHD_RATE_MODE_CPU_WIDE)
		return;
	phd_cpu_wide_leave(&sampler->cpu_wide);
	sampler->mode = PHD_RATE_MODE_POLLING;
}

static void leave_descendants(struct phd_sampler *sampler)
{
	FOR_EACH_MEMBER(member, sampler->status.members)
		phd_descendants_leave(&member->ancestor);
}

void phd_sampler_leave_shared_events(struct phd_sampler *sampler)
{
	leave_cpu_wide(sampler);
	leave_descendants(sampler);
	phd_stack_event_close(&sampler->stacks.event);
}

bool phd_sampler_close_threads(struct phd_sampler *sampler, bool all)
{
	uint64_t deadline_nsec = all ? UINT64_MAX : phd_sampler_deadline_nsec(sampler);
	bool closed = true;

	FOR_EACH_MEMBER(member, sampler->status.members)
		closed &= phd_thread_table_close_until(&member->threads, deadline_nsec);
	return closed;
}

/* Does nothing unless rate control has just chosen it, and has it choose again on failure. */
static void join_cpu_wide(struct phd_sampler *sampler, uint64_t now_nsec)
{
	int r;

	if (sampler->rate.mode != PHD_RATE_MODE_CPU_WIDE || sampler->mode == PHD_RATE_MODE_CPU_WIDE)
		return;

	sampler->cpu_wide.period_nsec = phd_rate_period_nsec(&sampler->rate);
	r = phd_cpu_wide_join(&sampler->cpu_wide, now_nsec);
	FOR_EACH_MEMBER(member, sampler->status.members)
		if (r >= 0 &&
		    (r = phd_cpu_wide_add(&sampler->cpu_wide, member->process,
					  member->data.dumpable)) < 0 &&
		    phd_process_exited(member->process))
			r = 0;
	if (r >= 0)
		return;

	phd_cpu_wide_leave(&sampler->cpu_wide);
	sampler->status.cpu_wide_refusal = phd_cpu_wide_refusal(sampler->cpu_wide.cpu_wide);
	phd_rate_refuse_cpu_wide(&sampler->rate, now_nsec);
}

static int open_threads(struct phd_sampler *sampler, struct phd_error *error)
{
	uint64_t deadline_nsec = UINT64_MAX;
	struct phd_error cause;
	int r = 0;

	FOR_EACH_MEMBER(member, sampler->status.members) {
		if (r >= 0 && !member->exited &&
		    (r = phd_member_open_threads(member, deadline_nsec, &cause)) < 0)
			r = phd_member_fail(member, r, &cause, error);
		sampler->rate.opened += phd_process_thread_count(member->process);

		/* The first event on a machine that has had none takes a while to open. */
		deadline_nsec = MIN(deadline_nsec, phd_sampler_deadline_nsec(sampler));
	}
	return r;
}

static void measure_sample_cost(struct phd_sampler *sampler, const struct phd_rate_window *window)
{
	if (phd_rate_needs_sample_cost(&sampler->rate, window))
		sampler->rate.sample_nsec = phd_sample_cost_nsec(&sampler->event_set);
}

void phd_sampler_review_first(struct phd_sampler *sampler)
{
	uint64_t deadline_nsec = phd_sampler_deadline_nsec(sampler);
	struct phd_rate_window window;

	if (sampler->options.newborn || !sampler->status.members ||
	    sampler->rate.mode != PHD_RATE_MODE_THREADS)
		return;

	FOR_EACH_MEMBER(member, sampler->status.members)
		if (!phd_switch_meter_add_busy(&sampler->meter, member->process) ||
		    phd_now_nsec() > deadline_nsec)
			break;
	window = phd_switch_meter_measure(&sampler->meter);
	measure_sample_cost(sampler, &window);
	phd_rate_review_first(&sampler->rate, &window, phd_now_nsec());
	phd_switch_meter_read(&sampler->meter, 0);
}

int phd_sampler_open(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error)
{
	int r;

	phd_sampler_close_threads(sampler, true);
	leave_cpu_wide(sampler);
	sampler->meter = (struct phd_switch_meter){ 0 };
	sampler->rate = (struct phd_rate_control){
		&sampler->settings,
		sampler->event_set.hardware,
		sampler->event_set.leader_per_nsec,
		.cpu_wide_allowed = allows_cpu_wide(sampler),
		.keeps_full_rate = sampler->options.keeps_full_rate,
		.samples_kernel = sampler->event_set.source.kernel,
		.sample_nsec = sampler->event_set.sample_nsec,
		.switch_nsec = sampler->event_set.switch_nsec,
	};
	phd_sampler_read_kernel_cap(sampler);
	phd_rate_start(&sampler->rate, now_nsec);
	phd_idle_check_reset(&sampler->idle_check, now_nsec);
	sampler->surveyed_cpu_nsec = phd_sampler_cpu_nsec(sampler);

	phd_sampler_review_first(sampler);
	join_cpu_wide(sampler, now_nsec);
	sampler->mode = sampler->rate.mode;
	r = phd_sampler_has_threads(sampler) ? open_threads(sampler, error) : 0;
	sampler->rate.opened = 0;
	return r;
}

static int deliver_work(struct phd_sampler *sampler, uint64_t cpu_nsec, uint64_t now_nsec,
			struct phd_error *error)
{
	struct phd_record record = { PHD_RECORD_WORK, .time_nsec = now_nsec, .cpu_nsec = cpu_nsec };

	if (!cpu_nsec)
		return 0;

	phd_idle_check_add_work(&sampler->idle_check, now_nsec);
	sampler->status.usage.enabled_nsec += cpu_nsec;
	return phd_sampler_deliver(sampler, &record, error);
}

/* The CPU time since the last call */
static uint64_t poll_cpu_nsec(struct phd_sampler *sampler, uint64_t estimate_nsec)
{
	uint64_t before_nsec = sampler->polled_cpu_nsec;

	sampler->polled_cpu_nsec =
		HASH_COUNT(sampler->by_pid) <= FEW_MEMBERS ? phd_sampler_cpu_nsec(sampler) : 0;
	return before_nsec && sampler->polled_cpu_nsec ? sampler->polled_cpu_nsec - before_nsec
						       : estimate_nsec;
}

static void poll_children(struct phd_sampler *sampler, uint64_t now_nsec)
{
	if (sampler->mode == PHD_RATE_MODE_POLLING)
		phd_sampler_need_scan(sampler, sampler->polled_pid);
	sampler->polled_pid = phd_newest_pid();
	sampler->polled_children_nsec = now_nsec + POLL_CHILDREN_NSEC;
}

/* Returns the CPU time that was not sampled. */
static uint64_t review(struct phd_sampler *sampler, uint64_t now_nsec)
{
	struct phd_rate_window window =
		phd_switch_meter_read(&sampler->meter, now_nsec - sampler->rate.reviewed_nsec);
	bool polled = sampler->mode == PHD_RATE_MODE_POLLING;

	if (polled)
		window.cpu_nsec = poll_cpu_nsec(sampler, window.cpu_nsec);
	if (polled && now_nsec >= sampler->polled_children_nsec)
		poll_children(sampler, now_nsec);
	measure_sample_cost(sampler, &window);
	phd_rate_review(&sampler->rate, &window, now_nsec);
	return polled ? window.cpu_nsec : 0;
}

/* Polling has ended. If that is because the switches have, the next sample tells what has run since
 * they did. */
static int end_polling(struct phd_sampler *sampler, uint64_t cpu_nsec, struct phd_error *error)
{
	cpu_nsec += poll_cpu_nsec(sampler, 0);
	sampler->stalled_tid =
		sampler->mode == PHD_RATE_MODE_THREADS
			? phd_switch_meter_busiest(&sampler->meter, &sampler->stalled_nsec)
			: 0;
	if (sampler->stalled_tid)
		cpu_nsec -= MIN(cpu_nsec, sampler->stalled_nsec);
	return deliver_work(sampler, cpu_nsec, sampler->rate.mode_nsec, error);
}

/* Closing the threads is left to the polls, a slice at a time. */
static int change_mode(struct phd_sampler *sampler, uint64_t unsampled_nsec, uint64_t now_nsec,
		       struct phd_error *error)
{
	bool polled = sampler->mode == PHD_RATE_MODE_POLLING;
	int r;

	poll_children(sampler, now_nsec);
	r = phd_sampler_flush(sampler, error);
	phd_sampler_leave_shared_events(sampler);
	phd_sampler_need_scan(sampler, sampler->polled_pid);
	sampler->mode = sampler->rate.mode;
	if (r < 0 || !phd_sampler_has_threads(sampler)) {
		poll_cpu_nsec(sampler, 0);
		return r;
	}

	phd_sampler_close_threads(sampler, true);
	r = open_threads(sampler, error);
	if (r >= 0 && polled)
		r = end_polling(sampler, unsampled_nsec, error);
	FOR_EACH_MEMBER(member, sampler->status.members)
		phd_member_follow_descendants(member, NULL);
	return r ?: phd_sampler_resynchronise(sampler, now_nsec, error);
}

static void apply_period(struct phd_sampler *sampler)
{
	uint64_t period = phd_rate_period(&sampler->rate);
	uint64_t period_nsec = phd_rate_period_nsec(&sampler->rate);

	FOR_EACH_MEMBER(member, sampler->status.members)
		phd_thread_table_set_period(&member->threads, period,
					    HASH_COUNT(sampler->by_pid) <= FEW_MEMBERS);
	if (sampler->mode == PHD_RATE_MODE_CPU_WIDE &&
	    period_nsec != sampler->cpu_wide.period_nsec) {
		sampler->cpu_wide.period_nsec = period_nsec;
		phd_cpu_wide_update(&sampler->cpu_wide);
	}
}

int phd_sampler_update_rate(struct phd_sampler *sampler, uint64_t now_nsec, struct phd_error *error)
{
	const struct phd_sampler_listener *listener = &sampler->listener;
	struct phd_rate_control *rate = &sampler->rate;
	uint64_t unsampled_nsec =
		phd_rate_review_is_due(rate, now_nsec) ? review(sampler, now_nsec) : 0;
	int r;

	phd_rate_update(
		rate, listener->steady_nsec ? listener->steady_nsec(listener->records.userdata) : 0,
		sampler->idle_check.asleep, now_nsec);
	/* No record reports that the cap has been raised again. */
	if (rate->full.cap == PHD_RATE_CAP_KERNEL && rate->full.since_nsec == now_nsec)
		phd_sampler_read_kernel_cap(sampler);

	join_cpu_wide(sampler, now_nsec);
	if (phd_sampler_has_threads(sampler) == phd_rate_mode_opens_threads(rate->mode)) {
		sampler->mode = rate->mode;
		r = deliver_work(sampler, unsampled_nsec, now_nsec, error);
	} else {
		r = change_mode(sampler, unsampled_nsec, now_nsec, error);
	}
	apply_period(sampler);
	return r;
}
