/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A phase's call stacks with their functions' names, as a flame graph needs them. */
#pragma once

#include "cli/events/names.h"

struct named_stack {
	double cpu_nsec;
	unsigned int depth;
	struct function *frames; /* the outermost first; their shares are 0 */
};

/* No two stacks have the same functions. They are sorted by those, from the outermost on, and their
 * times add up to the phase's CPU time. */
struct phase_stacks {
	uint32_t phase;
	unsigned int
		taken; /* the stacks that these stand for. If 0, each of these is one function. */
	size_t count;
	struct spelt_function *functions; /* they own the frames' texts */
	struct named_stack items[];
};

/* Those of the phase at `index` of the samples. It exits when memory runs out. */
struct phase_stacks *phase_stacks_new(const struct phase_samples *samples, size_t index,
				      struct phd_symbolizer *symbolizer);
void phase_stacks_free(struct phase_stacks *stacks);
PHD_DEFINE_AUTO(struct phase_stacks *, phase_stacks_free)
