/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call frame information (.eh_frame) of the files that were last unwound through. No file is
 * kept open, and no symbol is read. */
#pragma once

#include <elfutils/libdw.h>
#include <sys/types.h>

#include "record/address-space.h"

/* Zero it to start. */
struct phd_frame_tables {
	struct phd_frame_table *list; /* the most recently used first */
	unsigned int count;
};

void phd_frame_tables_release(struct phd_frame_tables *tables);

/* The rules for the code at a place in a file of the process, or NULL. Free them. */
Dwarf_Frame *phd_frame_tables_find(struct phd_frame_tables *tables, pid_t pid,
				   struct phd_place place);
