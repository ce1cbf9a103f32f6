/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills a collector from the daemon's history, in place of a trace. */
#pragma once

#include "cli/phasectl/history/reader.h"
#include "cli/phasectl/report/collector.h"

/* The processes' times are then on the wall clock, and their `samples` count visits. Returns an
 * exit status. */
int collector_read_history(struct collector *collector, const struct options *options);
