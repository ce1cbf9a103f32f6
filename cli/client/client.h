/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Talks to the daemon. What returns an int gives an exit status, and has printed why it failed. */
#pragma once

#include "base/bus.h"
#include "cli/client/target.h"
#include "cli/common/options.h"

struct client {
	sd_bus *bus;
	bool user;
	/* A process that has gone or is no target then gives CLIENT_ABSENT, and no message. */
	bool lenient;
	bool awaits_daemon; /* the same for a daemon that is not running, or ends during a call */
};

enum {
	CLIENT_ABSENT = -1,

	/* Calls to have under way at once. A system bus lets a connection wait for 128 replies. */
	CLIENT_CALLS_MAX = 64,
};

struct attach_request {
	const struct phd_settings *settings;
	int model_fd;	  /* sealed, or -1 */
	const char *unit; /* that the process was found in, or NULL */
};

int client_open(struct client *client, const struct options *options);
void client_close_at(struct client *client);

/* `built` is what building the request returned. `ret` may be NULL. */
int client_call(const struct client *client, sd_bus_message *request, int built,
		sd_bus_message **ret);

/* Calls a method that takes no arguments and has no result. */
int client_call_target(const struct client *client, const char *path, const char *method);

/* Calls a method of the manager on a pidfd, which holds in any PID namespace, and on `attach`
 * unless that is NULL. `ret_path`, unless NULL, gets the path that the method returns; free it. */
int client_call_manager(const struct client *client, const char *method, pid_t pid,
			const struct attach_request *attach, char **ret_path);

/* The same for "Find" and "Detach", with a PID that a user has given. That also stands for a group
 * that shows it, once its first process has gone. */
int client_call_named(const struct client *client, const char *method, pid_t pid, char **ret_path);

int client_get_target(const struct client *client, const char *path, struct target **ret);

/* Adds the targets that the arguments name by PID, or all of them if there are none. */
int client_get_targets(const struct client *client, const struct options *options,
		       struct targets *targets);

/* Gives each of the targets its phases, unless it has ended meanwhile. */
int client_get_phases(const struct client *client, const struct targets *targets);

/* The reply to a Get of the manager's property Refused, or NULL from a daemon that lacks it */
sd_bus_message *client_get_refused(const struct client *client);

/* The reply to GetTotals or GetPhaseTotals. It does not start a daemon that was stopped. */
int client_get_totals(const struct client *client, const char *method, sd_bus_message **ret);
