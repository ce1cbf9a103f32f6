/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The io.phased1.Manager interface. */
#include <errno.h>

#include "daemon/bus/access.h"
#include "daemon/bus/interfaces.h"
#include "daemon/bus/values.h"
#include "daemon/storage/save.h"
#include "daemon/targets/group.h"
#include "daemon/targets/owner.h"
#include "model/file.h"

/* A call whose first argument names a process, by PID or by pidfd. */
struct call {
	struct service *service;
	uid_t caller;
	struct phd_process *process;
	struct target *target;		 /* NULL if it is none */
	struct phd_trained_model *model; /* that it brings, or NULL */
	const char *unit;		 /* that it names, or NULL */
	struct phd_error error;
};

static void call_release_at(struct call *call)
{
	phd_process_free_at(&call->process);
	phd_model_unref(call->model);
}

/* A number that no target's process has can still stand for the group that shows it as its Pid. */
static int find_by_number(struct call *call, pid_t pid, bool or_first_pid)
{
	struct manager *manager = call->service->manager;

	if (or_first_pid && !manager_find(manager, pid))
		call->target = group_of_first_process(manager, pid, 0);
	return call->target ? 0 : phd_process_open(pid, &call->process, &call->error);
}

static int open_call(struct call *call, sd_bus_message *message, bool or_first_pid)
{
	struct manager *manager = call->service->manager;
	int r = access_identify(message, manager->user_mode, &call->caller, &call->error), pidfd;
	uint32_t pid = 0;

	if (r < 0)
		return r;

	if (sd_bus_message_read(message, "h", &pidfd) > 0) {
		r = phd_process_open_pidfd(pidfd, &call->process, &call->error);
	} else {
		sd_bus_message_read(message, "u", &pid);
		r = access_check_pid_namespace(message, &call->error)
			    ?: find_by_number(call, (pid_t)pid, or_first_pid);
	}
	if (r >= 0 && call->process)
		call->target = manager_find(manager, call->process->pid);
	return r;
}

static int need_target(struct call *call)
{
	const struct refusal *refusal;

	if (call->target)
		return 0;

	refusal = refusals_find(&call->service->manager->refusals, call->process->pid);
	if (refusal && refusal->start_nsec == phd_start_nsec(refusal->pid))
		return phd_error_set(&call->error, -ENXIO,
				     "PID %d is not attached; rule %s could not take it: %s",
				     refusal->pid, refusal->rule, refusal->reason);
	return phd_error_set(&call->error, -ENXIO, "PID %d is not attached", call->process->pid);
}

static int read_settings(struct call *call, sd_bus_message *message, struct phd_settings *settings)
{
	int model_fd,
		r = bus_read_settings(message, settings, &model_fd, &call->unit, &call->error);

	if (r < 0 || model_fd < 0)
		return r;
	return phd_tracker_check_trained(settings, &call->error)
		       ?: phd_model_unseal(model_fd, &call->model, &call->error);
}

/* The same request again succeeds. One for other settings would silently not get them. */
static int check_same(struct call *call, const struct phd_settings *asked)
{
	const struct phd_settings *settings = call->target->status->settings;
	char value[PHD_SETTING_TEXT_MAX];

	if (call->model && !phd_model_equal(call->model, call->target->model))
		return phd_error_set(&call->error, -EEXIST,
				     "PID %d is attached already, with %s model; detach it first",
				     call->target->pid, call->target->model ? "another" : "no");
	for (const struct phd_setting *row = phd_setting_table; row->name; row++)
		if (phd_settings_given(asked, row) && !phd_settings_agree(asked, settings, row))
			return phd_error_set(
				&call->error, -EEXIST,
				"PID %d is attached already, with %s=%s; detach it first",
				call->target->pid, row->name,
				phd_settings_format(settings, row, value));
	return 0;
}

/* Finds the group that the caller has for the unit already, if any. */
static int find_unit_group(struct call *call, struct phd_settings *given)
{
	struct manager *manager = call->service->manager;
	struct phd_settings settings = manager_settings_for(manager, NULL, given, call->caller);
	struct phd_match match;
	int r = manager_match_unit(manager, call->unit, call->caller, &match, &call->error);

	if (r < 0)
		return r;

	phd_settings_prefer_group(&settings);
	if (!settings.group)
		return 0;

	call->target = group_of_unit(manager, call->caller, match.unit);
	return phd_settings_set(given, "group", "yes", &call->error);
}

static int attach_new(struct call *call, struct phd_settings *settings)
{
	struct store *store = call->service->store;
	struct request request;
	int r = access_check_attach(call->caller, call->process, settings, &call->error);

	if (r == 0 && call->unit)
		r = find_unit_group(call, settings);
	if (r < 0)
		return r;
	if (call->target)
		return check_same(call, settings)
			       ?: save_and_add(store, call->target, PHD_TAKE(call->process),
					       &call->error);

	request = (struct request){ *settings, call->caller, .model = call->model,
				    .unit = call->unit };
	return save_and_attach(store, call->service->manager, PHD_TAKE(call->process), request,
			       &call->target, &call->error);
}

static int reply_with_path(sd_bus_message *message, const struct target *target)
{
	return sd_bus_reply_method_return(message, "o", BUS_TARGET_PATH(target->serial));
}

void manager_interface_on_target_event(void *userdata, struct target *target,
				       const struct target_event *event)
{
	PHD_AUTO(sd_bus_error_free) sd_bus_error failure = SD_BUS_ERROR_NULL;

	if (!target->attach_call || (event->kind != TARGET_OPENED && event->kind != TARGET_ENDED))
		return;

	if (event->code < 0) {
		bus_refuse(&failure, event->code, event->error);
		sd_bus_reply_method_error(target->attach_call, &failure);
	} else {
		reply_with_path(target->attach_call, target);
	}
	target->attach_call = sd_bus_message_unref(target->attach_call);
}

static int attach(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	PHD_AUTO(call_release) struct call call = { userdata };
	struct phd_settings settings;
	int r = open_call(&call, message, false) ?: read_settings(&call, message, &settings);

	if (r >= 0 && call.target)
		r = access_check_control(call.caller, call.target, &call.error)
			    ?: check_same(&call, &settings);
	else if (r >= 0)
		r = attach_new(&call, &settings);
	if (r < 0)
		return bus_refuse(failure, r, &call.error);
	if (!call.target->status->opening || call.target->attach_call)
		return reply_with_path(message, call.target);

	call.target->attach_call = sd_bus_message_ref(message);
	return 1;
}

/* A target that could not be restored would otherwise come back at the next restart. */
static int detach_stored(struct call *call)
{
	PHD_AUTO(stored_target_release) struct stored_target stored = { .model = NULL };
	struct store *store = call->service->store;
	struct store_key key;

	if (store_find(store, call->process->pid, &key) < 0 ||
	    store_load(store, &key, &stored, NULL) < 0 || stored.by_rule || stored.state.detached ||
	    (key.kind == STORE_GROUP &&
	     group_of_first_process(call->service->manager, key.pid, key.start_nsec)))
		return need_target(call);

	if (key.kind == STORE_GROUP
		    ? access_check_group(call->caller, stored.owner, key.pid, &call->error)
		    : call->caller != stored.owner &&
			      owner_check(call->caller, call->process, &call->error))
		return -EACCES;
	return store_remove(store, &key, &call->error);
}

static int detach(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	PHD_AUTO(call_release) struct call call = { userdata };
	int r = open_call(&call, message, true);

	if (r >= 0 && call.target)
		r = access_check_control(call.caller, call.target, &call.error)
			    ?: save_and_detach(call.service->store, call.target, &call.error);
	else if (r >= 0)
		r = detach_stored(&call);
	if (r < 0)
		return bus_refuse(failure, r, &call.error);
	return sd_bus_reply_method_return(message, "");
}

static int find(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	PHD_AUTO(call_release) struct call call = { userdata };
	int r = open_call(&call, message, true) ?: need_target(&call);

	if (r < 0)
		return bus_refuse(failure, r, &call.error);
	return reply_with_path(message, call.target);
}

static int get_version(sd_bus *bus, const char *path, const char *interface, const char *property,
		       sd_bus_message *reply, void *userdata, sd_bus_error *failure)
{
	return sd_bus_message_append(reply, "s", PACKAGE_VERSION);
}

static int get_refused(sd_bus *bus, const char *path, const char *interface, const char *property,
		       sd_bus_message *reply, void *userdata, sd_bus_error *failure)
{
	struct manager *manager = ((struct service *)userdata)->manager;
	int r = sd_bus_message_open_container(reply, 'a', "(usss)");

	refusals_drop_exited(&manager->refusals);
	for (const struct refusal *each = manager->refusals.by_pid; each && r >= 0;
	     each = each->hh.next) {
		const struct member *member = members_find(manager->members, each->pid);

		if (!member || member->target->owner != PHD_ANYONE)
			r = sd_bus_message_append(reply, "(usss)", each->pid, each->name,
						  each->rule, each->reason);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

/* clang-format off */
static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD_WITH_ARGS("Attach", SD_BUS_ARGS("u", pid, "a{sv}", settings),
				SD_BUS_RESULT("o", target), attach, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("AttachPidfd", SD_BUS_ARGS("h", pidfd, "a{sv}", settings),
				SD_BUS_RESULT("o", target), attach, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("Detach", SD_BUS_ARGS("u", pid),
				SD_BUS_NO_RESULT, detach, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("DetachPidfd", SD_BUS_ARGS("h", pidfd),
				SD_BUS_NO_RESULT, detach, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("Find", SD_BUS_ARGS("u", pid),
				SD_BUS_RESULT("o", target), find, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("FindPidfd", SD_BUS_ARGS("h", pidfd),
				SD_BUS_RESULT("o", target), find, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("ListHistory", SD_BUS_ARGS("a{sv}", query),
				SD_BUS_RESULT("a(" PHD_BUS_HISTORY_ENTRY ")", targets,
					      "a(sutt)", totals, "s", cursor),
				bus_list_history, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_PROPERTY("Version", "s", get_version, 0, SD_BUS_VTABLE_PROPERTY_CONST),
	SD_BUS_PROPERTY("Refused", "a(usss)", get_refused, 0, 0),
	SD_BUS_VTABLE_END,
};
/* clang-format on */

int manager_interface_add(sd_bus *bus, struct service *service)
{
	int r = sd_bus_add_object_manager(bus, NULL, PHD_BUS_ROOT);

	return r < 0 ? r
		     : sd_bus_add_object_vtable(bus, NULL, PHD_BUS_ROOT, PHD_BUS_MANAGER, vtable,
						service);
}
