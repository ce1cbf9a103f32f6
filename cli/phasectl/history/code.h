/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the code that visits ran, from its files and offsets and with the caller's own rights. */
#pragma once

#include "cli/phasectl/history/reader.h"

struct past_phase {
	struct past_target *target;
	const char *phase_set;
	uint32_t id;
	const char *program; /* that did most of the work, or "" */
};

/* Adds the visit's places, which together stand for `weight`. */
void past_code_add(struct phd_reservoir *reservoir, const struct past_visit *visit, double weight);

/* For the places of this target's visits. It lasts until the next page is read. */
struct phd_symbolizer *past_code_symbolizer(struct history_reader *reader,
					    struct past_target *target);

/* The functions with the largest shares, as those of phase 0. Free it. NULL if there is no code. */
struct phase_names *past_code_name(struct history_reader *reader, struct past_phase phase,
				   const struct phd_reservoir *reservoir, phase_namer *name);

/* `stacks` are the target's, or NULL. */
void past_code_stacks(const struct past_target *target, const struct past_stacks *stacks,
		      struct phd_stack_set *ret);
