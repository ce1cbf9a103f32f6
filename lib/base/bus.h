/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the daemon and its clients share of D-Bus. io.phased1(5) describes the names. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-bus.h>

#include "base/cleanup.h"
#include "base/error.h"

#define PHD_BUS_NAME "io.phased1"
#define PHD_BUS_ROOT "/io/phased1"
#define PHD_BUS_TARGETS PHD_BUS_ROOT "/target"
#define PHD_BUS_MANAGER PHD_BUS_NAME ".Manager"
#define PHD_BUS_STATISTICS PHD_BUS_NAME ".Statistics"
#define PHD_BUS_TARGET PHD_BUS_NAME ".Target"
#define PHD_BUS_ERROR(name) PHD_BUS_NAME ".Error." name

/* Among the settings of an Attach, a memfd that holds a model */
#define PHD_BUS_MODEL_KEY "model-fd"
/* Also among them, the unit whose processes make one group */
#define PHD_BUS_UNIT_KEY "unit"

/* The members of the structures that ListHistory returns */
#define PHD_BUS_VISIT "xxttsussbba{sd}a(usd)at"
#define PHD_BUS_HISTORY_ENTRY "a{sv}a(qayay)a(suaat)a(" PHD_BUS_VISIT ")"

/* A place in a visit's code has the number of its file above its offset, as it is stored. */
enum {
	PHD_BUS_OFFSET_BITS = 48,
	PHD_BUS_FILE_UNKNOWN = 0,
	PHD_BUS_FILE_KERNEL = 1,
	PHD_BUS_FILE_FIRST = 2,
};

/* What Activity says of a target that is in no phase of work */
#define PHD_ACTIVITY_ASLEEP "asleep"
#define PHD_ACTIVITY_STOPPED "stopped"

/* The bus's own name and interface */
#define PHD_BUS_DRIVER "org.freedesktop.DBus"

PHD_DEFINE_AUTO(sd_bus_message *, sd_bus_message_unref)
PHD_DEFINE_AUTO(sd_event *, sd_event_unref)

static inline void sd_bus_error_free_at(sd_bus_error *error)
{
	sd_bus_error_free(error);
}

/* Says why the bus could not be opened, and returns `code`. */
int phd_bus_explain_absence(int code, bool user, struct phd_error *error);
