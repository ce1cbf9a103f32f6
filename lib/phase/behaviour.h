/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a phase's id stands for, in a process's table and in a set that is remembered. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/wait.h"

enum {
	PHD_PHASE_IDLE = 0,
	PHD_PHASES_MAX = 128
};

/* What the detectors call a phase. Without one of them, its label is 0. */
struct phd_behaviour {
	bool running; /* false for the idle phase, and for blocked ones */
	uint64_t code, signature;
	enum phd_wait wait; /* of a blocked phase */
};

static inline bool phd_behaviour_equal(const struct phd_behaviour *a, const struct phd_behaviour *b)
{
	return a->running == b->running && a->code == b->code && a->signature == b->signature &&
	       a->wait == b->wait;
}
