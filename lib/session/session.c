/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/session.h"

#include <errno.h>

struct phd_session {
	struct phd_session_listener listener;
	const struct phd_trained_model *model;
	bool drops_model;
	struct phd_sampler *sampler;
	struct phd_tracker *tracker;
};

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	struct phd_session *session = userdata;
	const struct phd_session_listener *listener = &session->listener;
	int r = listener->record ? listener->record(listener->events.userdata, record, error) : 0;

	if (r < 0)
		return r;
	if (record->kind == PHD_RECORD_START)
		return phd_tracker_new_trained(session->model, record, record->start.settings,
					       &listener->events, &session->tracker, error);

	r = phd_tracker_feed(session->tracker, record, error);
	if (r != -ENOEXEC || !listener->wrong_build)
		return r;

	r = session->drops_model ? phd_tracker_drop_model(session->tracker, error) : 0;
	if (r >= 0)
		listener->wrong_build(listener->events.userdata, error);
	return r;
}

static uint64_t steady_nsec(void *userdata)
{
	return phd_tracker_steady_nsec(((struct phd_session *)userdata)->tracker);
}

static unsigned int count_stacks(void *userdata)
{
	return phd_history_count_stacks(
		phd_tracker_history(((struct phd_session *)userdata)->tracker));
}

static void on_end(void *userdata, int code, const struct phd_error *error)
{
	const struct phd_session_listener *listener = &((struct phd_session *)userdata)->listener;

	listener->ended(listener->events.userdata, code, error);
}

static void on_child(void *userdata, struct phd_process *child, bool newborn)
{
	const struct phd_session_listener *listener = &((struct phd_session *)userdata)->listener;

	listener->child(listener->events.userdata, child, newborn);
}

static void on_opened(void *userdata)
{
	const struct phd_session_listener *listener = &((struct phd_session *)userdata)->listener;

	if (listener->opened)
		listener->opened(listener->events.userdata);
}

static void on_left_out(void *userdata, const struct phd_error *reason)
{
	const struct phd_session_listener *listener = &((struct phd_session *)userdata)->listener;

	if (listener->left_out)
		listener->left_out(listener->events.userdata, reason);
}

static int on_admit(void *userdata, struct phd_process *process)
{
	const struct phd_session_listener *listener = &((struct phd_session *)userdata)->listener;

	return listener->admit ? listener->admit(listener->events.userdata, process) : 0;
}

static void on_left(void *userdata, pid_t pid)
{
	const struct phd_session_listener *listener = &((struct phd_session *)userdata)->listener;

	if (listener->left)
		listener->left(listener->events.userdata, pid);
}

int phd_session_new(sd_event *loop, struct phd_process *process,
		    const struct phd_session_options *options,
		    const struct phd_session_listener *listener, struct phd_session **ret,
		    struct phd_error *error)
{
	PHD_AUTO(phd_session_free) struct phd_session *session = malloc(sizeof(*session));
	const struct phd_sampler_listener relay = { { on_record, session },
						    steady_nsec,
						    on_end,
						    on_child,
						    on_opened,
						    on_left_out,
						    on_admit,
						    on_left,
						    count_stacks };
	struct phd_sampler_options sampling = options->sampling;
	int r;

	if (!session) {
		phd_process_free(process);
		return phd_error_set(error, -ENOMEM, "%m");
	}
	*session = (struct phd_session){ *listener, options->model, options->drops_model };

	/* A model was trained at the full rate, and some detectors cannot ask for it back. */
	sampling.keeps_full_rate |= options->model || !phd_method_warns_early(sampling.settings);
	/* A model must know the program at once. */
	sampling.lazy_mappings &= !options->model;
	sampling.parent = options->parent ? options->parent->sampler : NULL;
	r = phd_sampler_new(loop, process, &sampling, &relay, &session->sampler, error);
	if (r < 0)
		return r;

	*ret = PHD_TAKE(session);
	return 0;
}

void phd_session_free(struct phd_session *session)
{
	if (session->sampler)
		phd_sampler_free(session->sampler);
	if (session->tracker)
		phd_tracker_free(session->tracker);
	free(session);
}

int phd_session_add(struct phd_session *session, struct phd_process *process,
		    struct phd_error *error)
{
	return phd_sampler_add(session->sampler, process, error);
}

void phd_session_remove(struct phd_session *session, pid_t pid)
{
	phd_sampler_remove(session->sampler, pid);
}

int phd_session_stop(struct phd_session *session, struct phd_error *error)
{
	return phd_sampler_stop(session->sampler, error);
}

int phd_session_set_paused(struct phd_session *session, bool paused, struct phd_error *error)
{
	return (paused ? phd_sampler_pause : phd_sampler_resume)(session->sampler, error);
}

int phd_session_configure(struct phd_session *session, const struct phd_settings *settings,
			  struct phd_error *error)
{
	phd_tracker_configure(session->tracker, settings);
	return phd_sampler_configure(session->sampler, settings, error);
}

void phd_session_wake(struct phd_session *session)
{
	phd_sampler_wake(session->sampler);
}

const struct phd_sampler_status *phd_session_status(const struct phd_session *session)
{
	return phd_sampler_status(session->sampler);
}

struct phd_tracker *phd_session_tracker(const struct phd_session *session)
{
	return session->tracker;
}
