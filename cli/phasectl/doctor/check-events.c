/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries each default event, and each that the settings choose. */
#include <errno.h>
#include <string.h>

#include "cli/phasectl/doctor/doctor.h"
#include "perf/event-selection.h"

static bool is_counted(const struct phd_event_set *event_set, const char *event)
{
	const char *names[PHD_COUNTERS_MAX + 2];

	phd_event_set_event_names(event_set, names);
	for (const char **name = names; *name; name++)
		if (strcmp(*name, event) == 0)
			return true;
	return false;
}

/* The event set refuses a chosen event that it cannot count, and says why. */
static int try_event(const struct phd_settings *settings, const char *event,
		     struct phd_error *error)
{
	struct phd_settings alone = *settings;
	struct phd_event_set event_set;
	int r = phd_settings_set(&alone, "events", event, error);

	r = r ?: phd_select_events(&alone, &event_set, error);
	if (r == 0 && event_set.stuck >> (event_set.source.layout.count - 1) & 1)
		return phd_error_set(error, -ENODATA,
				     "it opens but stays at zero; in a virtual machine, have the "
				     "host expose it");
	return r;
}

void check_default_events(struct checks *checks, const struct phd_settings *defaults,
			  const struct phd_event_set *event_set)
{
	struct phd_error error;
	const char *event;

	for (unsigned int i = 0; (event = phd_event_set_default_event(i)); i++) {
		if (is_counted(event_set, event))
			checks_add(checks, event, CHECK_OK, "counts");
		else if (try_event(defaults, event, &error) == 0)
			checks_add(
				checks, event, CHECK_WARNING,
				"counts alone, but no counter is left for it; choose it with "
				"the setting events, or run `sudo sysctl kernel.nmi_watchdog=0`");
		else
			checks_add(checks, event, CHECK_SKIPPED, "%s", error.message);
	}
}

void check_settings(struct checks *checks, const struct phd_settings *settings)
{
	char *list = strdupa(settings->events);
	struct phd_error error;
	struct phd_event_set event_set;
	bool each = true;

	for (const char *event; (event = phd_encoding_next_name(&list));) {
		int r = try_event(settings, event, &error);

		checks_add(checks, event, r < 0 ? CHECK_WARNING : CHECK_OK, "%s%s",
			   r < 0 ? error.message : "counts",
			   r < 0 && !strchr(error.message, ';') ? "; leave it out" : "");
		each &= r >= 0;
	}
	if (!settings->given || !each)
		return;

	if (phd_select_events(settings, &event_set, &error) < 0)
		checks_add(checks, "settings", CHECK_WARNING, "%s", error.message);
	else
		checks_add(checks, "settings", CHECK_OK, "work together, on the %s back end",
			   phd_event_set_backend_name(&event_set));
}
