/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the samples of one visit add up to, in a small fixed space. */
#pragma once

#include "phase/programs.h"
#include "phase/totals.h"

enum {
	PHD_VISIT_CODE_MAX = 64
};

/* Code addresses that each stand for about `stride_nsec` of CPU time. The top bit is set for kernel
 * code. A long visit has at least half of the most that fit. */
struct phd_visit_code {
	uint64_t stride_nsec, passed_nsec, due_nsec, draws;
	unsigned int count;
	uint64_t addresses[PHD_VISIT_CODE_MAX];
};

/* Zero it to start. */
struct phd_visit_totals {
	struct phd_totals totals;
	struct phd_programs processes;
	struct phd_visit_code code;
};

/* For a tracker to keep up to date. While it reports a transition, `announced` is still the visit
 * that has ended. Zero it to start. */
struct phd_visit_tally {
	struct phd_visit_totals announced, candidate;
	uint64_t first; /* the samples before this one are left out */
};

/* Adds these samples of the ring of `names`. */
void phd_visit_totals_add(struct phd_visit_totals *visit, const struct phd_rate_basis *basis,
			  const struct phd_thread_names *names, uint64_t first, uint64_t end);
void phd_visit_totals_merge(struct phd_visit_totals *visit, const struct phd_visit_totals *other);
