/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/thread.h"

#include <errno.h>
#include <fnmatch.h>

#include "perf/open-error.h"
#include "perf/probe.h"

/* A disabled group would not report forks, so an unwanted one gets a period that never ends. */
#define NEVER (UINT64_C(1) << 50)

enum {
	/* A quiet thread's ring need only last until the thread is found to be busy. */
	QUIET_RING_SHARE = 8,
};

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct phd_thread *thread = userdata;

	thread->context->notify(thread, events & EPOLLHUP);
	return 0;
}

static int open_taps(struct phd_thread *thread, int *failed)
{
	const struct phd_thread_context *context = thread->context;
	struct phd_event_group_options options = context->options;
	int r = 0;

	options.prompt = !thread->busy;
	options.muted = thread->muted;
	if (!thread->busy)
		options.ring_size /= QUIET_RING_SHARE;

	if (context->event_set->polled && !thread->papi) {
		*failed = PHD_EVENT_GROUP_PAPI;
		r = phd_papi_open(context->event_set, thread->tid, &thread->papi);
	}
	while (r >= 0 && thread->group_count < context->event_set->core_count) {
		struct phd_thread_group *entry = &thread->groups[thread->group_count];

		r = phd_event_group_open(&entry->group, context->event_set, thread->group_count,
					 thread->tid, &options, failed);
		if (r < 0)
			return r;

		*failed = PHD_EVENT_GROUP_RING;
		entry->thread = thread;
		thread->group_count++;
		if (entry->group.fds[entry->group.fd_count - 1] >=
		    getdtablesize() - PHD_SPARE_DESCRIPTORS)
			return -EMFILE;

		r = sd_event_add_io(context->loop, &entry->readable, entry->group.fds[0], EPOLLIN,
				    on_readable, thread);
		if (r >= 0)
			r = sd_event_source_set_enabled(entry->readable, SD_EVENT_ONESHOT);
	}
	return r;
}

int phd_thread_open(const struct phd_thread_context *context, pid_t tid, bool busy,
		    unsigned int muted, struct phd_papi *papi, struct phd_thread **ret,
		    struct phd_error *error)
{
	size_t size =
		sizeof(**ret) + context->event_set->core_count * sizeof(struct phd_thread_group);
	PHD_AUTO(phd_thread_free) struct phd_thread *thread = calloc(1, size);
	const struct phd_process *process = context->process;
	int failed = PHD_EVENT_GROUP_CLOCK, r, found;
	struct phd_task task;
	bool allowed;

	if (!thread)
		return phd_error_set(error, -ENOMEM, "%m");

	*thread = (struct phd_thread){ context, tid,   context->options.period,
				       busy,	muted, .chosen = true };

	/* A group that never gets its counters gives no sample to bring it into a check. */
	thread->sampled = phd_event_set_on_pmu(context->event_set);
	thread->papi = papi ? phd_papi_share(papi) : NULL;
	r = open_taps(thread, &failed);

	/* Checked after the open, when neither a reused id nor a setuid exec can slip between: the
	 * kernel closes our events on the latter. */
	allowed = context->owner == PHD_ANYONE || phd_process_belongs(process, tid, context->owner);
	if (r >= 0 && allowed)
		phd_thread_enable(thread, true);

	/* From here on a new name comes as a record. */
	found = phd_process_task(process, tid, &task);
	if (r == -ESRCH || found == -ESRCH || (found == 0 && task.exiting))
		return -ESRCH;
	if (r < 0 && allowed &&
	    phd_probe_drop_failed(context->event_set, thread->group_count, tid, r, failed))
		return -ERESTART;
	if (r < 0 || found < 0)
		return phd_open_error_explain(r < 0 ? r : found, failed, process, error);
	if (!allowed)
		return phd_error_set(error, -EACCES, "PID %d " PHD_FOREIGN, process->pid);

	phd_thread_rename(thread, task.name);
	*ret = PHD_TAKE(thread);
	return 0;
}

void phd_thread_free(struct phd_thread *thread)
{
	FOR_EACH_GROUP(entry, thread) {
		sd_event_source_disable_unref(entry->readable);
		phd_event_group_close(&entry->group);
	}
	if (thread->papi && thread->enabled)
		phd_papi_enable(thread->papi, false);
	phd_papi_close_at(&thread->papi);
	free(thread);
}

void phd_thread_rename(struct phd_thread *thread, const char *name)
{
	bool chosen = fnmatch(thread->context->pattern, name, 0) == 0;

	FOR_EACH_GROUP(entry, thread)
		entry->group.stale |= chosen != thread->chosen;
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	thread->chosen = chosen;
	phd_thread_apply_period(thread);
}

void phd_thread_apply_period(struct phd_thread *thread)
{
	uint64_t period = thread->chosen ? thread->context->options.period : NEVER;

	if (period == thread->period)
		return;

	thread->period = period;
	FOR_EACH_GROUP(entry, thread)
		phd_event_group_set_period(&entry->group, period);
}

void phd_thread_enable(struct phd_thread *thread, bool enabled)
{
	if (enabled == thread->enabled)
		return;

	thread->enabled = enabled;
	if (thread->papi)
		phd_papi_enable(thread->papi, enabled);
	FOR_EACH_GROUP(entry, thread)
		(enabled ? phd_event_group_enable : phd_event_group_disable)(&entry->group);
}

bool phd_thread_has_records(struct phd_thread *thread)
{
	FOR_EACH_GROUP(entry, thread)
		if (phd_perf_ring_refresh(&entry->group.ring))
			return true;
	return false;
}

bool phd_thread_ring_is_filling(struct phd_thread *thread)
{
	FOR_EACH_GROUP(entry, thread)
		if (phd_perf_ring_refresh(&entry->group.ring) &&
		    phd_perf_ring_room(&entry->group.ring) < entry->group.ring.mask / 8 * 7)
			return true;
	return false;
}

bool phd_thread_listen(struct phd_thread *thread)
{
	bool listening = !thread->busy;

	FOR_EACH_GROUP(entry, thread)
		listening &= sd_event_source_set_enabled(entry->readable, SD_EVENT_ONESHOT) >= 0;

	/* Adding a perf descriptor to epoll polls it, and that uses up its readiness. */
	return listening && !phd_thread_has_records(thread);
}
