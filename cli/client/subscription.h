/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the daemon's targets on an event loop, across restarts of the daemon. What returns an int
 * gives an exit status. */
#pragma once

#include "cli/client/client.h"
#include "cli/client/pid-filter.h"
#include "cli/events/event.h"

/* `target` is the state of the event's process, with the event applied. EVENT_DAEMON has no target,
 * and ends all of them without an EVENT_END: the next daemon's come as EVENT_TARGET again. */
typedef void subscription_handler(void *userdata, const struct event *event, struct target *target);

struct subscription {
	/* The subscriber may use these. */
	sd_event *loop;
	struct client client;
	struct target *targets; /* by path; one that ends is removed before its event */
	char owner[64];	 /* the daemon's unique name, or ""; a call to it never starts a daemon */
	int exit_signal; /* the one that ended the loop, or 0 */
	bool started;	 /* the targets that were there at first have all been given */
	bool awaits_daemon; /* set it to start without PIDs while there is no daemon yet */

	subscription_handler *handler;
	void *userdata;
	struct pid_filter pids;
	bool held;
};

/* Creates the loop. */
int subscription_init(struct subscription *subscription, subscription_handler *handler,
		      void *userdata);

/* Takes one that is zeroed, too. */
void subscription_release_at(struct subscription *subscription);

/* Follows the PIDs in the arguments, or every target if there are none. The handler gets an
 * EVENT_TARGET for each present one before this returns.
 *
 * The subscription ends the loop: with 0 when all of the given PIDs have ended, and with 1 and a
 * message when the bus has gone. It never replaces a status that the caller gave. */
int subscription_start(struct subscription *subscription, const struct options *options);

/* Whether the target is one of the running daemon's, and has not ended. */
bool subscription_has(const struct subscription *subscription, const struct target *target);

/* Gives the handler the target's latest transition again, or its EVENT_TARGET if none has come. */
void subscription_repeat(const struct subscription *subscription, struct target *target);

/* Ends the loop at each signal that asks a program to end, unless it was ignored, as by nohup. */
int subscription_exit_on_signals(struct subscription *subscription);

/* While it is held, the end of the given PIDs does not end the loop. */
void subscription_hold(struct subscription *subscription, bool held);

/* Runs the loop to its end. */
int subscription_run(struct subscription *subscription);
