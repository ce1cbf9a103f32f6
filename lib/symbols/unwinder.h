/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinds stacks by the call frame information of ELF files, so code needs no frame pointers. */
#pragma once

#include "base/cleanup.h"
#include "record/stack-dump.h"

/* One serves all processes, and keeps the tables that it has read. NULL when out of memory. */
struct phd_unwinder *phd_unwinder_new(void);
void phd_unwinder_free(struct phd_unwinder *unwinder);
PHD_DEFINE_AUTO(struct phd_unwinder *, phd_unwinder_free)
