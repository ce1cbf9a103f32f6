/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/daemon.h"

#include "daemon/bus/signals.h"
#include "daemon/storage/recall.h"
#include "daemon/storage/save.h"

static int serve(void *userdata, sd_bus *bus)
{
	struct daemon *daemon = userdata;
	int r = manager_interface_add(bus, &daemon->service);

	r = r < 0 ? r : statistics_interface_add(bus, &daemon->service);
	r = r < 0 ? r : target_interface_add(bus, &daemon->service);
	if (r >= 0 && !daemon->reconciler.started) {
		history_configure(&daemon->history);
		reconcile_start(&daemon->reconciler);
	}
	return r;
}

void daemon_init(struct daemon *daemon, sd_event *loop, bool user_mode, struct config *config)
{
	*daemon = (struct daemon){
		.manager = { loop, user_mode, config, daemon->observers },
		.statistics = { &daemon->manager },
		.store = { .directory = -1 },
		.sets = { loop, &daemon->state_folder },
		.history = { &daemon->manager, &daemon->state_folder },
		.reconciler = { { &daemon->manager, &daemon->store }, &daemon->statistics },
		.service = { &daemon->manager, &daemon->store, &daemon->statistics, &daemon->history },
		.connection = { loop, user_mode, serve, daemon },
		.observers = {
			{ recall_on_target_event, &daemon->sets },
			{ save_on_target_event, &daemon->store },
			{ rules_on_target_event, &daemon->reconciler.rules },
			{ manager_interface_on_target_event },
			{ signals_on_target_event, &daemon->connection },
			{ statistics_on_target_event, &daemon->statistics },
			{ history_on_target_event, &daemon->history },
			{ NULL },
		},
	};
	state_folder_init(&daemon->state_folder, user_mode);
}

void daemon_release(struct daemon *daemon)
{
	rules_stop(&daemon->reconciler.rules);
	manager_release(&daemon->manager);
	statistics_release(&daemon->statistics);
	history_release(&daemon->history);

	/* Before the name goes, since the next daemon may start at once. */
	store_close(&daemon->store);
	set_cache_release(&daemon->sets);
	state_folder_close(&daemon->state_folder);
	connection_release(&daemon->connection);
	config_free(daemon->manager.config);
}
