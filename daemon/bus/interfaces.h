/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three interfaces of io.phased1(5), each in a file of its own. */
#pragma once

#include "base/bus.h"
#include "daemon/history/history.h"
#include "daemon/storage/store.h"
#include "daemon/targets/statistics.h"

/* What the methods act on. */
struct service {
	struct manager *manager;
	struct store *store;
	struct statistics *statistics;
	struct history *history;
	struct history_call *history_calls; /* that wait for their answers */
};

/* These add their objects to a bus, and return 0 or a negative errno. */
int manager_interface_add(sd_bus *bus, struct service *service);
int statistics_interface_add(sd_bus *bus, struct service *service);
int target_interface_add(sd_bus *bus, struct service *service);

/* The handler of ListCode and ListMappedCode; `userdata` is the target. */
int bus_list_code(sd_bus_message *message, void *userdata, sd_bus_error *failure);

/* The handler of ListHistory; `userdata` is the service. */
int bus_list_history(sd_bus_message *message, void *userdata, sd_bus_error *failure);

/* An observer that answers an Attach once the target's threads are all open, or have failed to. */
void manager_interface_on_target_event(void *userdata, struct target *target,
				       const struct target_event *event);
