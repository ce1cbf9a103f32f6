/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <sys/param.h>

#include "perf/drain.h"
#include "perf/sampler-private.h"
#include "proc/clock.h"

static int take_loss(struct phd_sampler *sampler, struct phd_record *record, uint64_t cpu_nsec,
		     struct phd_error *error)
{
	int r;

	record->lost = cpu_nsec / phd_rate_period_nsec(&sampler->rate);
	sampler->status.lost += record->lost;
	sampler->status.usage.enabled_nsec += cpu_nsec;
	phd_sampler_need_scan(sampler, 0);
	r = phd_sampler_deliver(sampler, record, error);
	return r < 0 || !record->lost ? r
				      : phd_sampler_begin_gap(sampler, record->time_nsec, error);
}

/* A thread that stalled while it had no events is taken to have run the same code since. */
static void extend_to_stall(struct phd_sampler *sampler, struct phd_sample *sample)
{
	sampler->stalled_tid = 0;
	if (sample->time_nsec > sampler->rate.mode_nsec + PHD_SAMPLER_LATE_NSEC)
		return;

	sample->span_nsec += sampler->stalled_nsec;
	sample->measured = 0;
}

static int take_sample(struct phd_sampler *sampler, struct phd_member *member,
		       struct phd_record *record, struct phd_usage usage,
		       const struct phd_registers *registers, struct phd_build_place place,
		       struct phd_error *error)
{
	struct phd_sample *sample = &record->sample;
	int r;

	phd_event_set_mask_stuck(&sampler->event_set, sample);
	if (sampler->mode == PHD_RATE_MODE_CPU_WIDE)
		sampler->status.cpu_wide_measured |= sample->measured;
	phd_rate_add_sample(&sampler->rate, sample->span_nsec,
			    sampler->rate.cycles && sample->measured & 1 &&
					    phd_sampler_has_threads(sampler)
				    ? sample->counts[0]
				    : 0,
			    sample->cpu);
	if (sampler->stalled_tid && (pid_t)sample->tid == sampler->stalled_tid)
		extend_to_stall(sampler, sample);

	if (member)
		phd_member_estimate_memory(member, registers, sample);
	r = phd_sampler_deliver_sample(sampler, member, record, place, error);
	if (r)
		return MIN(r, 0);

	if (member)
		phd_switch_meter_add(&sampler->meter, member->process, (pid_t)sample->tid);
	phd_sampler_note_sample(sampler, member, sample);
	sampler->status.samples++;
	sampler->status.usage.enabled_nsec += MAX(usage.enabled_nsec, sample->span_nsec);
	sampler->status.usage.running_nsec += usage.running_nsec;
	return 0;
}

static int on_record(void *userdata, struct phd_record *record, const struct phd_usage *usage,
		     const struct phd_registers *registers, struct phd_error *error)
{
	struct phd_member *member = userdata;

	switch (record->kind) {
	case PHD_RECORD_SAMPLE:
		return take_sample(member->sampler, member, record, *usage, registers,
				   (struct phd_build_place){ 0 }, error);
	case PHD_RECORD_EXEC:
		return phd_member_take_exec(member, record->name, record->time_nsec, error);
	case PHD_RECORD_MAPPING:
		return phd_member_take_mapping(member, record, error);
	default:
		member->mappings.outdated = member->needs_owner_check = true;
		return take_loss(member->sampler, record, usage->enabled_nsec, error);
	}
}

static int take_thread(struct phd_member *member, pid_t tid, uint64_t born_nsec,
		       struct phd_error *error)
{
	const struct phd_thread *thread = phd_thread_table_find(&member->threads, tid);
	struct phd_sampler *sampler = member->sampler;
	struct phd_task task = { 0 };

	sampler->rate.fork_nsec = born_nsec;
	sampler->rate.started++;

	/* One whose ring has been read was opened in time, by a scan. */
	if (phd_now_nsec() <= born_nsec + PHD_SAMPLER_LATE_NSEC ||
	    (thread && (!thread->chosen || thread->read_nsec)) ||
	    (phd_process_task(member->process, tid, &task) == 0 && !task.cpu_nsec))
		return 0;

	sampler->status.usage.enabled_nsec += task.cpu_nsec;
	return phd_sampler_begin_gap(sampler, born_nsec, error);
}

static int on_fork(void *userdata, pid_t pid, pid_t tid, uint64_t time_nsec,
		   struct phd_error *error)
{
	struct phd_member *member = userdata;

	if (pid == member->process->pid)
		return take_thread(member, tid, time_nsec, error);

	phd_sampler_take_child(member->sampler, member, pid, time_nsec);
	return 0;
}

static void on_rename(void *member, pid_t tid, const char *name)
{
	phd_member_take_name(member, tid, name);
}

static void on_throttle(void *member)
{
	phd_sampler_read_kernel_cap(((struct phd_member *)member)->sampler);
}

static int take_cpu_wide(struct phd_sampler *sampler, const struct phd_cpu_wide_record *taken,
			 struct phd_error *error)
{
	struct phd_member *member = phd_member_find(sampler, taken->pid);
	struct phd_record record = { PHD_RECORD_SAMPLE, .sample = taken->sample };
	uint64_t span_nsec = taken->sample.span_nsec;

	switch (taken->kind) {
	case PHD_CPU_WIDE_SAMPLE:
		return take_sample(sampler, member, &record,
				   (struct phd_usage){ span_nsec, span_nsec }, &taken->registers,
				   taken->place, error);
	case PHD_CPU_WIDE_STACK:
		return member ? phd_member_take_chain(member, taken, error) : 0;
	case PHD_CPU_WIDE_FORK:
		phd_sampler_take_child(sampler, phd_member_find(sampler, taken->parent), taken->pid,
				       taken->time_nsec);
		return 0;
	case PHD_CPU_WIDE_EXEC:
		return member ? phd_member_take_exec(member, NULL, taken->time_nsec, error) : 0;
	default:
		phd_sampler_need_scan(sampler, 0);
		return phd_sampler_resynchronise(sampler, taken->time_nsec, error);
	}
}

void phd_sampler_take_cpu_wide(void *userdata, const struct phd_cpu_wide_record *record)
{
	struct phd_sampler *sampler = userdata;

	sampler->failure =
		sampler->failure ?: take_cpu_wide(sampler, record, &sampler->failure_error);
}

int phd_sampler_drain(struct phd_sampler *sampler, uint64_t now_nsec, uint64_t deadline_nsec,
		      struct phd_error *error)
{
	static const struct phd_drain_listener listener = { on_record, on_fork, on_rename,
							    on_throttle };
	struct phd_event_group *pending = NULL;

	if (sampler->mode == PHD_RATE_MODE_CPU_WIDE)
		phd_cpu_wide_read(sampler->cpu_wide.cpu_wide, now_nsec);
	if (sampler->failure)
		return phd_error_set(error, sampler->failure, "%s", sampler->failure_error.message);
	if (!phd_sampler_has_threads(sampler) || !sampler->status.members)
		return 0;

	phd_descendants_read(&sampler->status.members->ancestor);
	FOR_EACH_MEMBER(member, sampler->status.members)
		phd_thread_table_list_pending(&member->threads, now_nsec, &pending);
	return phd_drain(pending, deadline_nsec, &listener, error);
}

int phd_sampler_flush(struct phd_sampler *sampler, struct phd_error *error)
{
	FOR_EACH_MEMBER(member, sampler->status.members)
		phd_thread_table_activate_pending(&member->threads);
	return phd_sampler_drain(sampler, phd_now_nsec(), UINT64_MAX, error);
}
