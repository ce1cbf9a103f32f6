/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which differences are more than two runs of one build would show. */
#pragma once

#include "cli/phasectl/diff/comparison.h"

/* Fills in `changes` and `length_noise`, and sorts: those with changes first, and then by the time
 * that is gained or lost. `noise` is the standard deviation of a ratio between two runs. */
void changes_find(struct comparisons *comparisons, double noise);

/* Such as "more frequent" */
const char *change_name(enum change change);
