/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/access.h"

#include <errno.h>

#include "daemon/manager.h"

PHD_DEFINE_AUTO(sd_bus_creds *, sd_bus_creds_unref)

int access_identify(const struct manager *manager, sd_bus_message *call, struct caller *ret,
		    struct phd_error *error)
{
	PHD_AUTO(sd_bus_creds_unref) sd_bus_creds *credentials = NULL;
	struct caller caller = { 0 };

	/* Without SD_BUS_CREDS_AUGMENT these come from the socket, never from a racy /proc. */
	int r = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID | SD_BUS_CREDS_PID, &credentials);

	if (r >= 0)
		r = sd_bus_creds_get_euid(credentials, &caller.user);
	if (r < 0)
		return phd_error_set(error, -EACCES, "the bus does not say who is calling");

	sd_bus_creds_get_pid(credentials, &caller.pid);
	if (caller.user == 0 || (manager->user && caller.user == geteuid()))
		caller.user = PHD_ANYONE;
	*ret = caller;
	return 0;
}

int access_check_control(const struct caller *caller, const struct target *target,
			 struct phd_error *error)
{
	const struct phd_thread *thread = target->status->threads->list;

	if (caller->user == PHD_ANYONE)
		return 0;
	if (*target->rule)
		return phd_error_set(error, -EACCES,
				     "PID %d is watched by rule %s; only root can change that",
				     target->pid, target->rule);
	if (caller->user == target->owner ||
	    phd_process_belongs(target->status->process, thread ? thread->tid : target->pid,
				caller->user))
		return 0;
	return phd_error_set(error, -EACCES, "PID %d is another user's, or setuid; that takes root",
			     target->pid);
}

int access_check_numbering(const struct caller *caller, struct phd_error *error)
{
	if (!caller->pid || phd_shares_pid_namespace(caller->pid))
		return 0;
	return phd_error_set(error, -EINVAL,
			     "the caller is in another PID namespace; name the process by a pidfd");
}
