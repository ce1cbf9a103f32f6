/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bounds the processes that a sink has open, since each costs it a tracker. The records of any more
 * wait in a temporary file, and each such process is handed over whole at its END. */
#pragma once

#include "base/cleanup.h"
#include "record/record.h"

enum {
	PHD_SPOOL_OPEN_MAX = 128
};

struct phd_spool;

/* NULL when out of memory. */
struct phd_spool *phd_spool_new(const struct phd_record_sink *sink);
void phd_spool_free(struct phd_spool *spool);
PHD_DEFINE_AUTO(struct phd_spool *, phd_spool_free)

/* A sink's function, with the spool as its userdata */
int phd_spool_take(void *userdata, const struct phd_record *record, struct phd_error *error);
