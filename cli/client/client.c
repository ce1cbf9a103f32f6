/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/client/client.h"

#include <errno.h>
#include <string.h>

#include "base/given.h"
#include "base/list.h"
#include "cli/common/message.h"
#include "proc/process.h"

int client_open(struct client *client, const struct options *options)
{
	struct phd_error error;
	int r;

	client->user = options->values[OPTION_USER] != NULL;
	r = (client->user ? sd_bus_open_user : sd_bus_open_system)(&client->bus);
	if (r >= 0)
		return 0;

	phd_bus_explain_absence(r, client->user, &error);
	return fail("%s", error.message);
}

void client_close_at(struct client *client)
{
	sd_bus_flush_close_unref(client->bus);
}

/* The bus and the daemon refuse by the same name, and sd_bus_call() does not tell who replied. The
 * daemon refuses no ping. */
static bool is_denied_by_bus(const struct client *client)
{
	return sd_bus_call_method(client->bus, PHD_BUS_NAME, PHD_BUS_ROOT, PHD_BUS_DRIVER ".Peer",
				  "Ping", NULL, NULL, "") == -EACCES;
}

/* NoSuchUnit: the bus would have started the service, but it is disabled. */
static bool is_not_running(const sd_bus_error *error)
{
	return sd_bus_error_has_names(error, SD_BUS_ERROR_SERVICE_UNKNOWN,
				      SD_BUS_ERROR_NAME_HAS_NO_OWNER,
				      "org.freedesktop.systemd1.NoSuchUnit");
}

static int report_error(const struct client *client, const char *method, const sd_bus_error *error)
{
	if (client->lenient &&
	    sd_bus_error_has_names(error, PHD_BUS_ERROR("NotAttached"),
				   PHD_BUS_ERROR("NoSuchProcess"), SD_BUS_ERROR_UNKNOWN_OBJECT))
		return CLIENT_ABSENT;

	if (client->awaits_daemon &&
	    (is_not_running(error) || sd_bus_error_has_name(error, SD_BUS_ERROR_NO_REPLY)))
		return CLIENT_ABSENT;
	if (is_not_running(error))
		return fail(
			client->user
				? "phased is not running on the session bus; start `phased --user`"
				: "phased is not running on the system bus; run `systemctl start "
				  "phased`, or use --user or `phasectl run`");
	if (sd_bus_error_has_name(error, SD_BUS_ERROR_UNKNOWN_OBJECT))
		return fail("the target has ended");

	/* The bus's own refusal lists the message's fields, which helps nobody. */
	if (sd_bus_error_has_name(error, SD_BUS_ERROR_ACCESS_DENIED) && is_denied_by_bus(client))
		return fail("permission denied; be root or in group phased, or use `phasectl run`");
	if (sd_bus_error_has_names(error, SD_BUS_ERROR_ACCESS_DENIED, SD_BUS_ERROR_INVALID_ARGS) ||
	    strncmp(error->name, PHD_BUS_NAME, strlen(PHD_BUS_NAME)) == 0)
		return fail("%s", error->message ?: error->name);
	return fail("%s failed: %s", method, error->message ?: error->name);
}

int client_call(const struct client *client, sd_bus_message *request, int built,
		sd_bus_message **ret)
{
	PHD_AUTO(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;

	if (built < 0)
		return fail("cannot call phased: %s", strerror(-built));
	return sd_bus_call(client->bus, request, 0, &error, ret) < 0
		       ? report_error(client, sd_bus_message_get_member(request), &error)
		       : 0;
}

int client_call_target(const struct client *client, const char *path, const char *method)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *request = NULL;
	int r = sd_bus_message_new_method_call(client->bus, &request, PHD_BUS_NAME, path,
					       PHD_BUS_TARGET, method);

	return client_call(client, request, r, NULL);
}

static int append_settings(sd_bus_message *request, const struct attach_request *attach)
{
	int r = sd_bus_message_open_container(request, 'a', "{sv}");

	for (struct phd_given given = { attach->settings }; r >= 0 && phd_given_next(&given);)
		r = sd_bus_message_append(request, "{sv}", given.row->name, "s", given.value);
	if (r >= 0 && attach->model_fd >= 0)
		r = sd_bus_message_append(request, "{sv}", PHD_BUS_MODEL_KEY, "h",
					  attach->model_fd);
	if (r >= 0 && attach->unit)
		r = sd_bus_message_append(request, "{sv}", PHD_BUS_UNIT_KEY, "s", attach->unit);
	return r < 0 ? r : sd_bus_message_close_container(request);
}

static int read_path(sd_bus_message *reply, char **ret)
{
	const char *path = "";

	if (ret) {
		sd_bus_message_read(reply, "o", &path);
		*ret = need(strdup(path));
	}
	return 0;
}

int client_call_manager(const struct client *client, const char *method, pid_t pid,
			const struct attach_request *attach, char **ret_path)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *request = NULL;
	struct phd_error error;
	PHD_AUTO(close) int pidfd = phd_pidfd_open(pid, &error);
	int r, status;

	if (pidfd < 0)
		return client->lenient && pidfd == -ESRCH ? CLIENT_ABSENT
							  : fail("%s", error.message);

	r = sd_bus_message_new_method_call(client->bus, &request, PHD_BUS_NAME, PHD_BUS_ROOT,
					   PHD_BUS_MANAGER, method);
	if (r >= 0)
		r = sd_bus_message_append(request, "h", pidfd);
	if (r >= 0 && attach)
		r = append_settings(request, attach);

	status = client_call(client, request, r, &reply);
	return status ?: read_path(reply, ret_path);
}

int client_call_named(const struct client *client, const char *method, pid_t pid, char **ret_path)
{
	PHD_AUTO(free) char *by_pidfd = string_printf("%sPidfd", method);
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	PHD_AUTO(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;
	PHD_AUTO(close) int pidfd = phd_pidfd_open(pid, NULL);
	struct client lenient = { client->bus, client->user, true };
	int status = pidfd < 0 ? CLIENT_ABSENT
			       : client_call_manager(&lenient, by_pidfd, pid, NULL, ret_path);

	if (status != CLIENT_ABSENT)
		return status;
	if (sd_bus_call_method(client->bus, PHD_BUS_NAME, PHD_BUS_ROOT, PHD_BUS_MANAGER, method,
			       &error, &reply, "u", pid) >= 0)
		return read_path(reply, ret_path);
	if (sd_bus_error_has_names(&error, SD_BUS_ERROR_ACCESS_DENIED,
				   PHD_BUS_ERROR("NoResources")))
		return report_error(client, method, &error);

	/* It is no group's either, so what counts is why the first call failed. */
	return client_call_manager(client, by_pidfd, pid, NULL, ret_path);
}

int client_get_target(const struct client *client, const char *path, struct target **ret)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *request = NULL;
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	int r = sd_bus_message_new_method_call(client->bus, &request, PHD_BUS_NAME, path,
					       PHD_BUS_DRIVER ".Properties", "GetAll");
	int status = client_call(client, request,
				 r < 0 ? r : sd_bus_message_append(request, "s", PHD_BUS_TARGET),
				 &reply);

	if (!status)
		*ret = target_read_properties(reply, path);
	return status;
}

/* What the calls of client_get_phases() share */
struct phases_calls {
	const struct client *client;
	int status;
};

static void on_phases(void *userdata, struct target *target, const sd_bus_error *error)
{
	struct phases_calls *calls = userdata;

	if (error && !calls->status && !sd_bus_error_has_name(error, SD_BUS_ERROR_UNKNOWN_OBJECT))
		calls->status = report_error(calls->client, "ListPhases", error);
}

static int wait_for_phases(sd_bus *bus, const struct target *target)
{
	int r = 0;

	while (target->phases_call.slot && (r >= 0 || r == -EINTR))
		r = sd_bus_process(bus, NULL) ?: sd_bus_wait(bus, UINT64_MAX);
	return target->phases_call.slot ? r : 0;
}

int client_get_phases(const struct client *client, const struct targets *targets)
{
	struct phases_calls calls = { client };
	size_t sent = 0;
	int r = 0;

	for (size_t done = 0; done < targets->count && r >= 0 && !calls.status; done++) {
		while (r >= 0 && sent < targets->count && sent < done + CLIENT_CALLS_MAX)
			r = target_request_phases(targets->items[sent++], client->bus, PHD_BUS_NAME,
						  on_phases, &calls);
		r = r < 0 ? r : wait_for_phases(client->bus, targets->items[done]);
	}
	while (sent)
		target_cancel_request(targets->items[--sent]);
	return r < 0 && !calls.status ? fail("cannot call phased: %s", strerror(-r)) : calls.status;
}

sd_bus_message *client_get_refused(const struct client *client)
{
	sd_bus_message *reply = NULL;

	sd_bus_get_property(client->bus, PHD_BUS_NAME, PHD_BUS_ROOT, PHD_BUS_MANAGER, "Refused",
			    NULL, &reply, "a(usss)");
	return reply;
}

int client_get_totals(const struct client *client, const char *method, sd_bus_message **ret)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *request = NULL;
	int r = sd_bus_message_new_method_call(client->bus, &request, PHD_BUS_NAME, PHD_BUS_ROOT,
					       PHD_BUS_STATISTICS, method);

	return client_call(client, request,
			   r < 0 ? r : sd_bus_message_set_auto_start(request, false), ret);
}

static int by_pid(const void *left, const void *right)
{
	return PHD_COMPARE((*(struct target *const *)left)->pid,
			   (*(struct target *const *)right)->pid);
}

static int add_all(const struct client *client, struct targets *targets)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *request = NULL;
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	int r = sd_bus_message_new_method_call(client->bus, &request, PHD_BUS_NAME, PHD_BUS_ROOT,
					       PHD_BUS_DRIVER ".ObjectManager",
					       "GetManagedObjects");
	int status = client_call(client, request, r, &reply);

	if (status)
		return status;

	sd_bus_message_enter_container(reply, 'a', NULL);
	while (sd_bus_message_enter_container(reply, 'e', NULL) > 0) {
		struct target *target = target_read_object(reply);

		if (target)
			need_ok(PHD_LIST_APPEND(targets, target));
		sd_bus_message_exit_container(reply);
	}
	if (targets->count)
		qsort(targets->items, targets->count, sizeof(struct target *), by_pid);
	return 0;
}

static int add_one(const struct client *client, const char *argument, struct targets *targets)
{
	PHD_AUTO(free) char *path = NULL;
	struct target *target;
	pid_t pid;
	int status = options_parse_pid(argument, &pid);

	status = status ?: client_call_named(client, "Find", pid, &path);
	status = status ?: client_get_target(client, path, &target);
	if (!status)
		need_ok(PHD_LIST_APPEND(targets, target));
	return status;
}

int client_get_targets(const struct client *client, const struct options *options,
		       struct targets *targets)
{
	int status = options->argument_count ? 0 : add_all(client, targets);

	for (int i = 0; i < options->argument_count && !status; i++)
		status = add_one(client, options->arguments[i], targets);
	return status;
}
