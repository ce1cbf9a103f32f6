/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies records from the kernel's ring into the one that the program sees, as the model has them.
 */
#pragma once

#include "model.h"

struct relay {
	struct perf_event_mmap_page *real, *shown; /* of one size; NULL until they are mapped */
};

void relay_pump(const struct relay *relay, struct model *model);
