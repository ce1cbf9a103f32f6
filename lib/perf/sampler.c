/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>

#include "perf/open-error.h"
#include "perf/sampler-private.h"
#include "proc/clock.h"

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	phd_sampler_poll(userdata);
	return 0;
}

static void init(struct phd_sampler *sampler, const struct phd_process *process,
		 const struct phd_sampler_options *options)
{
	sampler->options = *options;
	sampler->digests = process->digests ?: &sampler->own_digests;
	sampler->settings = *options->settings;
	sampler->event_set = sampler->whole_event_set = *options->event_set;
	sampler->cpu_wide = (struct phd_cpu_wide_client){ options->cpu_wide, &sampler->event_set,
							  phd_sampler_take_cpu_wide, sampler,
							  sampler->settings.group };
	sampler->idle_check.settings = &sampler->settings;
	sampler->cpu_nsec = 1;
	sampler->status = (struct phd_sampler_status){
		.name = sampler->name,
		.pid = process->pid,
		.settings = &sampler->settings,
		.event_set = &sampler->event_set,
		.rate = &sampler->rate,
	};
}

static void remove_sources(struct phd_sampler *sampler)
{
	sampler->timer = sd_event_source_disable_unref(sampler->timer);
	sampler->exit = sd_event_source_disable_unref(sampler->exit);
	FOR_EACH_MEMBER(member, sampler->status.members)
		member->exit = sd_event_source_disable_unref(member->exit);
}

static void destroy(struct phd_sampler *sampler)
{
	remove_sources(sampler);
	phd_sampler_leave_shared_events(sampler);
	while (sampler->status.members)
		phd_member_free(sampler->status.members);
	phd_code_pool_release(&sampler->pool);
	phd_memory_estimator_free(sampler->estimator);
	free(sampler->named);
	free(sampler);
}
PHD_DEFINE_AUTO(struct phd_sampler *, destroy)

int phd_sampler_new(sd_event *loop, struct phd_process *process,
		    const struct phd_sampler_options *options,
		    const struct phd_sampler_listener *listener, struct phd_sampler **ret,
		    struct phd_error *error)
{
	PHD_AUTO(destroy) struct phd_sampler *sampler = calloc(1, sizeof(*sampler));
	uint64_t now_nsec = phd_now_nsec();
	struct phd_member *first;
	int r;

	if (!sampler) {
		phd_process_free(process);
		return phd_error_set(error, -ENOMEM, "%m");
	}
	sampler->loop = loop;
	sampler->listener = *listener;
	init(sampler, process, options);

	r = phd_member_new(sampler, process, &first, error);
	if (r < 0)
		return r;
	r = sd_event_add_time(loop, &sampler->timer, CLOCK_MONOTONIC, 0, 1, on_timer, sampler);
	if (r < 0)
		return phd_open_error_explain(r, PHD_EVENT_GROUP_CLOCK, process, error);

	r = phd_sampler_open(sampler, now_nsec, error);
	r = r ?: phd_member_deliver_start(first, now_nsec, error);
	if (r < 0)
		return r;

	phd_member_follow_descendants(first,
				      options->parent ? options->parent->status.members : NULL);
	phd_sampler_need_scan(sampler, options->newborn ? process->pid : 0);
	sampler->gathering = sampler->settings.group && !options->newborn;
	sampler->status.opening =
		first->threads.incomplete || (options->shares_loop && sampler->settings.group);
	*ret = PHD_TAKE(sampler);
	return 0;
}

static int on_closing_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct phd_sampler *sampler = userdata;

	if (phd_sampler_close_threads(sampler, false))
		destroy(sampler);
	else
		phd_sampler_set_timer(sampler, 0, PHD_USEC);
	return 0;
}

static int on_exit_of_loop(sd_event_source *source, void *userdata)
{
	destroy(userdata);
	return 0;
}

void phd_sampler_free(struct phd_sampler *sampler)
{
	remove_sources(sampler);
	phd_sampler_leave_shared_events(sampler);
	sampler->cpu_limit = (struct phd_token_bucket){ 0 };
	if (phd_sampler_close_threads(sampler, false) ||
	    sd_event_add_exit(sampler->loop, &sampler->exit, on_exit_of_loop, sampler) < 0 ||
	    sd_event_add_time(sampler->loop, &sampler->timer, CLOCK_MONOTONIC,
			      phd_now_nsec() / PHD_USEC, 1, on_closing_timer, sampler) < 0)
		destroy(sampler);
}

/* The loop may come to the exit long after it. */
static uint64_t end_nsec(const struct phd_sampler *sampler)
{
	const struct phd_member *last = sampler->status.members;
	uint64_t exit_nsec = last ? last->threads.exit_nsec : sampler->exit_nsec;

	if (!exit_nsec || sampler->in_gap || !phd_sampler_has_threads(sampler) ||
	    (last ? last->next || last->threads.table : sampler->options.outlives_members))
		return phd_now_nsec();
	return exit_nsec;
}

int phd_sampler_stop(struct phd_sampler *sampler, struct phd_error *error)
{
	return phd_sampler_flush(sampler, error)
		       ?: phd_sampler_mark(sampler, PHD_RECORD_END, end_nsec(sampler), error);
}

int phd_sampler_pause(struct phd_sampler *sampler, struct phd_error *error)
{
	int r = phd_sampler_flush(sampler, error)
			?: phd_sampler_begin_gap(sampler, phd_now_nsec(), error);

	if (r < 0)
		return r;

	phd_sampler_leave_shared_events(sampler);
	phd_sampler_close_threads(sampler, true);
	sampler->status.paused = true;
	/* For the members that have exited */
	phd_sampler_set_timer(sampler, 0, PHD_USEC);
	if (sampler->status.opening)
		sampler->listener.opened(sampler->listener.records.userdata);
	sampler->status.opening = false;
	return 0;
}

int phd_sampler_resume(struct phd_sampler *sampler, struct phd_error *error)
{
	bool paused = sampler->status.paused;
	int r;

	sampler->status.paused = false;
	r = paused ? phd_sampler_reopen_whole(sampler, error) : 0;
	sampler->status.paused = r < 0;
	phd_sampler_set_timer(sampler, 0, PHD_USEC);
	return r;
}

int phd_sampler_configure(struct phd_sampler *sampler, const struct phd_settings *settings,
			  struct phd_error *error)
{
	bool paused = sampler->status.paused;
	int r = phd_sampler_pause(sampler, error);

	if (r < 0)
		return r;

	sampler->settings = *settings;
	return paused ? 0 : phd_sampler_resume(sampler, error);
}

void phd_sampler_wake(struct phd_sampler *sampler)
{
	FOR_EACH_MEMBER(member, sampler->status.members)
		if (phd_thread_table_activate_pending(&member->threads))
			member->threads.wake(member);
}

const struct phd_sampler_status *phd_sampler_status(const struct phd_sampler *sampler)
{
	return &sampler->status;
}
