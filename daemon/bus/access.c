/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/bus/access.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "daemon/targets/members.h"
#include "daemon/targets/owner.h"
#include "perf/open-error.h"

/* The bit of a raw event that adds in the core's other hardware thread */
#if defined(__x86_64__) || defined(__i386__)
#define ANY_THREAD (UINT64_C(1) << 21)
#else
#define ANY_THREAD 0
#endif

/* The bus has these from the caller's socket, and not from a racy /proc. */
static int ask_about_sender(sd_bus_message *call, const char *method, uint32_t *ret)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	int r = sd_bus_call_method(sd_bus_message_get_bus(call), PHD_BUS_DRIVER,
				   "/org/freedesktop/DBus", PHD_BUS_DRIVER, method, NULL, &reply,
				   "s", sd_bus_message_get_sender(call));

	return r < 0 ? r : sd_bus_message_read(reply, "u", ret);
}

int access_identify(sd_bus_message *call, bool user_mode, uid_t *ret, struct phd_error *error)
{
	uint32_t user = PHD_ANYONE;

	if (ask_about_sender(call, "GetConnectionUnixUser", &user) < 0 || user == PHD_ANYONE)
		return phd_error_set(error, -EACCES, "the bus does not say who is calling");

	*ret = owner_from_uid(user, user_mode);
	return 0;
}

/* A caller outside the bus's own namespace has no PID there. */
int access_check_pid_namespace(sd_bus_message *call, struct phd_error *error)
{
	uint32_t pid = 0;

	ask_about_sender(call, "GetConnectionUnixProcessID", &pid);
	if (pid && phd_shares_pid_namespace((pid_t)pid))
		return 0;
	return phd_error_set(error, -EINVAL,
			     "the caller is in another PID namespace; name the process by a pidfd");
}

static bool counts_other_threads(const struct phd_encoding *event)
{
	return (event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX) &&
	       event->config[0] & ANY_THREAD;
}

/* An event that does not parse is for the event set to refuse. */
int access_check_attach(uid_t caller, const struct phd_process *process,
			const struct phd_settings *settings, struct phd_error *error)
{
	char *list = strdupa(caller == PHD_ANYONE ? "" : settings->events);
	struct phd_encoding event;
	int r = owner_check(caller, process, error);

	if (r < 0)
		return r;

	for (const char *name; (name = phd_encoding_next_name(&list));)
		if (phd_encoding_parse(name, &event, NULL) == 0 && counts_other_threads(&event))
			return phd_error_set(error, -EACCES,
					     "event '%s' counts whatever shares the core; that "
					     "takes root",
					     name);
	return 0;
}

int access_check_group(uid_t caller, uid_t owner, pid_t pid, struct phd_error *error)
{
	if (caller == PHD_ANYONE || caller == owner)
		return 0;
	return phd_error_set(error, -EACCES,
			     "PID %d is a group, which can hold others' processes; only root and "
			     "the user who attached it may do that",
			     pid);
}

int access_check_code(uid_t caller, const struct target *target, struct phd_error *error)
{
	int r;

	if (!target->group)
		return owner_check_living(caller, target->process, error);

	r = access_check_group(caller, target->owner, target->pid, error);
	for (const struct member *member = target->members; member; member = member->next)
		r = r ?: owner_check(caller, member->process, error);
	return r;
}

/* Whoever runs a daemon of their own may do all with it, but is not root. */
bool access_may_see_kernel(uid_t caller, bool user_mode)
{
	return caller == PHD_ANYONE && (!user_mode || geteuid() == 0);
}

int access_check_control(uid_t caller, const struct target *target, struct phd_error *error)
{
	if (caller == PHD_ANYONE)
		return 0;
	if (*target->rule)
		return phd_error_set(error, -EACCES,
				     "PID %d is watched by rule %s; only root can change that",
				     target->pid, target->rule);
	if (target->group)
		return access_check_group(caller, target->owner, target->pid, error);

	/* What is done to a target is done to its tree. The user who attached a target can always
	 * end it, even if it has gained rights while it was paused. */
	for (const struct target *member = target; member;
	     member = target_tree_next(target, member)) {
		int r = caller == member->owner ? 0 : owner_check(caller, member->process, error);

		if (r == -EACCES && member != target)
			return phd_error_set(error, r, "PID %d leads to PID %d, which " PHD_FOREIGN,
					     target->pid, member->pid);
		if (r < 0)
			return r;
	}
	return 0;
}
