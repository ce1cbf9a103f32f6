/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording has the entries of a process's JIT map at its end, as Java writes its map only then.
 * Reading them first gives their names to the lines that come before. */
#pragma once

#include "base/list.h"
#include "cli/common/input.h"
#include "cli/events/event-printer.h"
#include "symbols/symbol-table.h"

/* Zero it to start. */
struct jit_preview {
	PHD_LIST(struct previewed_program {
		uint32_t pid;
		uint64_t time_nsec; /* of its START or EXEC */
		struct phd_symbol_table entries;
	})
	programs;
};

/* Finds nothing in a pipe or another format. */
void jit_preview_read(struct jit_preview *preview, const struct input *input,
		      const struct phd_settings *settings);
void jit_preview_release_at(struct jit_preview *preview);

/* Takes each record after `queue` has, and gives that the entries of a program as it starts. */
void jit_preview_take(const struct jit_preview *preview, const struct phd_record *record,
		      struct event_printer *queue);
