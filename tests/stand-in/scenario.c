/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "scenario.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scenario scenario;

#define KEY(field, initial)                        \
	{                                          \
		(#field), &scenario.field, initial \
	}

static const struct {
	const char *name;
	double *value, initial;
} keys[] = {
	KEY(big, 4),
	KEY(little, 0),
	KEY(on_little, 0),
	KEY(extended, 1),
	KEY(counters, 8),
	KEY(pinned, 0),
	KEY(turns, 1),
	KEY(refusing, 0),
	KEY(lacking, ENOENT),
	KEY(interrupts, 1),
	KEY(dead, 0),
	KEY(frozen, 0),
	KEY(paranoid, 1),
	KEY(max_sample_rate, 100000),
	KEY(ghz, 3),
	KEY(ipc, 2),
	KEY(stalls, 0.2),
	KEY(l1, 5),
	KEY(llc, 0.5),
	KEY(branches, 150),
	KEY(branch_misses, 2),
	KEY(raw, 10),
	KEY(noise, 0.1),
	KEY(spoilt, 0),
	KEY(vendor, ANY_VENDOR),
	KEY(offline, 0),
	KEY(little_counters, 7),
	KEY(fixed, 0),
	KEY(watchdog, 0),
	KEY(llc_errno, 0),
	KEY(stalls_errno, 0),
	KEY(branches_errno, 0),
	KEY(spares_self, 0),
	KEY(junk_stalls, 0),
	KEY(sample_usec, 2),
	KEY(switch_usec, 1),
	KEY(load_stalls, 0.1),
	KEY(memory_stalls, 0.05),
	{ 0 },
};

const char *scenario_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", getenv("STAND_IN") ?: ".", name);
	return path;
}

static double *find(const char *name)
{
	for (size_t i = 0; keys[i].name; i++)
		if (strcmp(keys[i].name, name) == 0)
			return keys[i].value;
	errx(99, "stand-in: the scenario has no '%s'", name);
}

void scenario_reload(void)
{
	FILE *file = fopen(scenario_path("scenario"), "re");
	char name[32], value[32];

	if (!file)
		err(99, "stand-in: %s", scenario_path("scenario"));

	for (size_t i = 0; keys[i].name; i++)
		*keys[i].value = keys[i].initial;
	while (fscanf(file, " %31[^=]=%31s", name, value) == 2)
		*find(name) = strtod(value, NULL);
	fclose(file);
}
