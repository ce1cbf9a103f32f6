/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the phases of a live process or group: a sampler whose records go to a tracker, and whose
 * rate follows what the tracker finds. */
#pragma once

#include "perf/sampler.h"
#include "phase/tracker.h"

struct phd_session;

/* The callbacks share the sink's userdata. All but the sink and ended() may be NULL. Those that
 * sampler.h has too mean the same here. */
struct phd_session_listener {
	struct phd_event_sink events;
	void (*ended)(void *userdata, int code, const struct phd_error *error);
	void (*child)(void *userdata, struct phd_process *child, bool newborn);
	void (*opened)(void *userdata);
	void (*left_out)(void *userdata, const struct phd_error *reason);
	int (*admit)(void *userdata, struct phd_process *process);
	void (*left)(void *userdata, pid_t pid);

	/* Sees each record before the tracker does. A failure ends the session. */
	int (*record)(void *userdata, const struct phd_record *record, struct phd_error *error);

	/* The process runs another build than the model's, and goes on as any other program would.
	 * Without this callback, that ends the session with -ENOEXEC. */
	void (*wrong_build)(void *userdata, const struct phd_error *reason);
};

struct phd_session_options {
	struct phd_sampler_options sampling;   /* but for its `parent` */
	const struct phd_session *parent;      /* whose listener took the process over, or NULL */
	const struct phd_trained_model *model; /* outlives the session; may be NULL */
	bool drops_model; /* at another build, before wrong_build() is called */
};

/* Takes over `process`, also when it fails. */
int phd_session_new(sd_event *loop, struct phd_process *process,
		    const struct phd_session_options *options,
		    const struct phd_session_listener *listener, struct phd_session **ret,
		    struct phd_error *error);
void phd_session_free(struct phd_session *session);
PHD_DEFINE_AUTO(struct phd_session *, phd_session_free)

/* These do what their namesakes in sampler.h do. */
int phd_session_add(struct phd_session *session, struct phd_process *process,
		    struct phd_error *error);
void phd_session_remove(struct phd_session *session, pid_t pid);
int phd_session_stop(struct phd_session *session, struct phd_error *error);
int phd_session_set_paused(struct phd_session *session, bool paused, struct phd_error *error);
int phd_session_configure(struct phd_session *session, const struct phd_settings *settings,
			  struct phd_error *error);
void phd_session_wake(struct phd_session *session);

/* Both are valid as long as the session, and always up to date. */
const struct phd_sampler_status *phd_session_status(const struct phd_session *session);
struct phd_tracker *phd_session_tracker(const struct phd_session *session);
