/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/bus.h"

#include <errno.h>

int phd_bus_explain_absence(int code, bool user, struct phd_error *error)
{
	if (!user)
		return phd_error_set(
			error, code,
			"cannot connect to the system bus: %m; start dbus, or use --user");
	if (code == -ENOMEDIUM)
		return phd_error_set(
			error, code,
			"there is no session bus; start one with `dbus-run-session -- $SHELL`");
	return phd_error_set(
		error, code,
		"cannot connect to the session bus: %m; check DBUS_SESSION_BUS_ADDRESS");
}
