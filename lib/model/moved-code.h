/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a phase of an earlier run again, although its generated code now lies elsewhere. */
#pragma once

#include "detect/working-set/known-phases.h"

/* The phases are counted by the sites of site-map.h, where this run's generated code begins at
 * `run_start`. Returns whether one of them, with a label after `last_label`, is an earlier one. */
bool phd_moved_code_match(const struct phd_known_phases *known, uint64_t run_start,
			  uint64_t last_label, uint64_t *ret_own, uint64_t *ret_earlier);
