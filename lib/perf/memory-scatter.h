/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How widely one register's values are scattered at one instruction, and whether they come in an
 * order that a prefetcher can follow. */
#pragma once

#include "perf/memory-operands.h"

enum {
	PHD_SCATTER_LINES = 8
};

/* Zero it to start. */
struct phd_scatter {
	uint32_t lines[PHD_SCATTER_LINES]; /* the latest */
	uint8_t count, next;
	uint8_t steps;	  /* since it grew large enough for order to matter; it stops at a few */
	int8_t trust;	  /* rises while its values refer to data, and falls when one does not */
	float size_log2;  /* in bytes */
	float repeats;	  /* lately, of lines that samples had met */
	float reuse;	  /* the share of values in blocks that samples had met */
	float disorder;	  /* above 0 if the steps are mostly irregular */
	float pace;	  /* of the last step, in bytes a nanosecond */
	float sweep_pace; /* the mean of the even ones, in a sweep */
	float round_nsec; /* what that sweep takes to cover its data, or 0 */
};

/* One value of the register */
struct phd_access {
	uint32_t line;
	bool line_met, block_met; /* by a recent sample, at any instruction */
	bool in_sweep;		  /* it lies where the thread's sweep was due */
	/* Since the thread's last sample that had data in this register; 0 if there was none */
	float step_bytes, step_nsec;
};

void phd_scatter_add(struct phd_scatter *scatter, const struct phd_access *access);

/* The register held a number that refers to no data. */
void phd_scatter_doubt(struct phd_scatter *scatter);

enum phd_pattern {
	PHD_PATTERN_NUMBER, /* too many of its values have referred to no data */
	PHD_PATTERN_NEW,    /* it ranges over much data, and it is too early to say how */
	PHD_PATTERN_SWEEP,  /* it moves through the data at an even pace, or in small steps */
	PHD_PATTERN_FEW,    /* it has few different values, however far apart */
	PHD_PATTERN_SCATTER,
	PHD_PATTERN_COUNT
};

enum phd_pattern phd_scatter_pattern(const struct phd_scatter *scatter);
