/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names a model's phases, by replaying its traces with it. Each phase takes its name from the
 * process that spent the most time in it. */
#pragma once

#include "cli/events/names.h"
#include "train/train.h"

/* Zero it to start. */
struct trained_names {
	struct {
		uint64_t time_nsec;
		struct phase_names *names; /* of all that process's phases */
	} phases[PHD_MIXTURE_CLUSTERS_MAX + 1];
};

void trained_names_find(struct trained_names *names, const struct phd_trained_model *model,
			const struct phd_trace_set *traces);
void trained_names_release_at(struct trained_names *names);

/* NULL if the phase has no functions. */
const struct functions *trained_names_of_phase(const struct trained_names *names, unsigned int id);
