/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/targets/target.h"

#include <errno.h>

#include "base/bus.h"
#include "base/text.h"

void target_notify(struct target *target, struct target_event event)
{
	for (const struct target_observer *each = target->observers; each->notify; each++)
		each->notify(each->userdata, target, &event);
}

static void on_event(void *userdata, const struct phd_event *event)
{
	struct target *target = userdata;

	if (event->kind == PHD_EVENT_TRANSITION && target->status->settings->log)
		log_entry(LOG_INFO,
			  (struct log_subject){ "transition", target->pid, target->status->name,
						target->rule, event->transition },
			  "phase %u -> %u, %s", event->transition->from, event->transition->to,
			  phd_class_name(event->transition->class));
	target_notify(target, (struct target_event){ TARGET_PHASE, event });
}

/* The first warnings come from within phd_session_new(), before there is a status with a name. */
static void on_warning(void *userdata, uint32_t pid, const char *text)
{
	struct target *target = userdata;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];
	struct phd_task task = { 0 };

	if (target->status) {
		target_log(target, LOG_WARNING, "note", "%s", text);
		return;
	}
	phd_process_task(target->process, target->process->pid, &task);
	phd_text_escape(name, sizeof(name), task.name);
	log_entry(LOG_WARNING, (struct log_subject){ "note", target->pid, name, target->rule },
		  "%s", text);
}

static void on_wrong_build(void *userdata, const struct phd_error *reason)
{
	struct target *target = userdata;

	if (asprintf(&target->model_note, "watched without its model: %s", reason->message) < 0)
		target->model_note = NULL;
	on_warning(target, target->pid, target->model_note ?: reason->message);
	if (target->status)
		target_notify(target, (struct target_event){ TARGET_LOST_MODEL });
}

static int on_record(void *userdata, const struct phd_record *record, struct phd_error *error)
{
	if (record->kind == PHD_RECORD_EXEC)
		target_notify(userdata, (struct target_event){ TARGET_RENAMED });
	return 0;
}

static void on_opened(void *userdata)
{
	target_notify(userdata, (struct target_event){ TARGET_OPENED });
}

int target_start(struct target *target, sd_event *loop, struct phd_process *process,
		 const struct phd_session_options *options, struct phd_session_listener listener,
		 struct phd_error *error)
{
	int r;

	listener.events = (struct phd_event_sink){ on_event, target, on_warning };
	listener.record = on_record;
	listener.opened = on_opened;
	listener.wrong_build = options->drops_model ? on_wrong_build : NULL;
	target->process = process;
	r = phd_session_new(loop, process, options, &listener, &target->session, error);
	if (r < 0)
		return r;

	target->status = phd_session_status(target->session);
	if (target->group)
		target->process = NULL;
	return 0;
}

void target_free(struct target *target)
{
	if (target->session)
		phd_session_free(target->session);
	phd_model_unref(target->model);
	free(target->model_note);
	free(target->match);
	free(target);
}

int target_set_paused(struct target *target, bool paused, struct phd_error *error)
{
	int r;

	if (paused == target->status->paused)
		return 0;

	r = phd_session_set_paused(target->session, paused, error);
	if (r < 0)
		return r;

	target_log(target, LOG_INFO, paused ? "paused" : "resumed", paused ? "paused" : "resumed");
	target_notify(target, (struct target_event){ TARGET_PAUSE_CHANGED });
	return 0;
}

int target_configure(struct target *target, const struct phd_settings *settings,
		     struct phd_error *error)
{
	bool changed = settings->given != target->status->settings->given;

	for (const struct phd_setting *row = phd_setting_table; row->name; row++) {
		if (phd_settings_agree(settings, target->status->settings, row))
			continue;
		if (!row->live)
			return phd_error_set(error, -ESTALE, "setting %s has changed", row->name);
		changed = true;
	}
	return changed ? phd_session_configure(target->session, settings, error) : 0;
}

static const char *explain_sleep(const struct phd_process *process)
{
	struct phd_task task = { 0 };

	phd_process_task(process, process->pid, &task);
	return task.stopped ? PHD_ACTIVITY_STOPPED : PHD_ACTIVITY_ASLEEP;
}

const char *target_activity(const struct target *target)
{
	const struct phd_history *history = target_history(target);
	const struct phd_sampler_status *status = target->status;

	if (status->paused)
		return "paused";
	if (!status->members)
		return "no process is running";
	if (!phd_sampler_count_threads(status))
		return "no thread matches the setting threads";
	if (status->unsampled)
		return status->event_set->source.kernel
			       ? "working, but no samples come"
			       : "working in the kernel, which is not sampled";
	if (history->waiting)
		return "in a phase still shorter than min-phase";
	if (history->phase->behaviour.running)
		return "working steadily";
	if (history->phase->behaviour.wait)
		return history->phase->behaviour.wait == PHD_WAIT_STOPPED ? PHD_ACTIVITY_STOPPED
									  : "blocked";
	return status->asleep && !status->watching ? explain_sleep(status->members->process)
						   : "not yet known to be idle";
}

const char *end_reason_name(enum end_reason reason)
{
	static const char *const names[] = {
		[END_EXITED] = "exited",
		[END_DETACHED] = "detached",
		[END_DENIED] = "denied",
		[END_FAILED] = "failed",
		[END_RECONFIGURED] = "reconfigured",
		[END_STOPPING] = "stopping",
	};

	return names[reason];
}

bool target_tree_includes(const struct target *root, const struct target *member)
{
	while (member && member != root)
		member = member->parent;
	return member;
}

/* The table by_serial is in the order of attaching, so a child comes after its parent. */
struct target *target_tree_next(const struct target *root, const struct target *member)
{
	struct target *next = root->had_children ? member->by_serial.next : NULL;

	while (next && !target_tree_includes(root, next))
		next = next->by_serial.next;
	return next;
}
