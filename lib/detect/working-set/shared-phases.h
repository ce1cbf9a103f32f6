/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Passes known phases between running detectors, by way of their saved form. Unlike a model's, such
 * phases keep their labels, go on learning and may merge, as if one detector had seen it all.
 * Functions that return an int return 0 or -ENOMEM. */
#pragma once

#include "detect/working-set/known-phases.h"

/* Zero it to start, and release `saved` to end. */
struct phd_shared_phases {
	struct phd_saved_phases saved;
	struct phd_known_phase phases[PHD_SAVED_PHASES_MAX + 1]; /* by number, as in `saved` */
};

/* Makes the detector's state, before its first sample. Its own labels will follow `last_label`. It
 * starts in the phase `first_label`, if it has taken that by then. */
int phd_shared_phases_join(void *detector, uint64_t last_label, uint64_t first_label);

/* The detector takes the phases that it lacks, or knows less well, and merges those that it has
 * learnt twice. It keeps any phase of its own that has code between the two addresses. */
int phd_shared_phases_take(const struct phd_shared_phases *shared, void *detector,
			   uint64_t own_start, uint64_t own_end);

/* Replaces them with all that the detector knows, unless it has yet to observe a sample. */
int phd_shared_phases_give(struct phd_shared_phases *shared, const void *detector);

bool phd_shared_phases_has(const struct phd_shared_phases *shared, uint64_t label);

/* Does nothing unless the detector has both. */
void phd_shared_phases_merge(void *detector, uint64_t gone, uint64_t kept);

/* The same, but `kept` forgets the code that it had. It must have both. */
void phd_shared_phases_replace(void *detector, uint64_t gone, uint64_t kept);

/* The detector's own, once it has joined. */
const struct phd_known_phases *phd_shared_phases_known(const void *detector);
