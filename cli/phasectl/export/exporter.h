/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the formats of `phasectl export` share. */
#pragma once

#include "cli/phasectl/export/stack-table.h"

struct exporter {
	FILE *stream;
	pid_t pid;		   /* of the one target to export, or 0 */
	PHD_LIST(uint32_t) phases; /* those to export; all if it is empty */
	struct stack_table stacks;
};

struct export_format {
	const char *name;
	bool binary;

	/* As in a visit_listener, for the targets to export. The first may be NULL. */
	void (*record)(struct exporter *exporter, struct visited_target *target,
		       const struct phd_record *record);
	void (*ended)(struct exporter *exporter, const struct visited_target *target,
		      struct names *names);

	/* For a format that is made of the stacks of all targets. Otherwise it is NULL. */
	void (*write_stacks)(struct stack_table *stacks, FILE *stream);
};

extern const struct export_format perfetto_format, pprof_format, folded_format;

bool exporter_wants_phase(const struct exporter *exporter, uint32_t id);

/* An `ended` that adds the target's stacks to the table */
void exporter_add_stacks(struct exporter *exporter, const struct visited_target *target,
			 struct names *names);
