/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins the layers: the targets, their storage and the bus. */
#pragma once

#include "daemon/bus/connection.h"
#include "daemon/bus/interfaces.h"
#include "daemon/reconcile.h"
#include "daemon/storage/set-cache.h"

struct daemon {
	const char *config_path; /* as it was given, or NULL */
	struct manager manager;
	struct statistics statistics;
	struct store store;
	struct state_folder state_folder;
	struct set_cache sets;
	struct history history;
	struct reconciler reconciler;
	struct service service;
	struct connection connection;
	struct target_observer observers[8];
};

/* Takes over `config`. Nothing is attached until the connection has been started and has the name.
 */
void daemon_init(struct daemon *daemon, sd_event *loop, bool user_mode, struct config *config);

/* Ends every target, but leaves them stored. */
void daemon_release(struct daemon *daemon);
