/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles written as in Hind et al.'s paper: a letter for each sample. */
#pragma once

#include "rig.h"

/* Starts the chunks detector on an untimed source, as for a file of symbols. */
struct rig *spelling_start(const char *assignments);

/* Feeds the letters, and skips everything else. */
void spelling_feed(struct rig *rig, const char *text);

/* Returns a rig that has been through the whole profile. */
struct rig *spelling_run(const char *assignments, const char *text);

/* The letters of `text` with brackets round each phase. Valid until the next call on the rig. */
const char *spelling_structure(struct rig *rig, const char *text);
