/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one phase really loses while it is lowered, from its rate of instructions. It does no I/O
 * and reads no clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SLOWDOWN_CHECK_WINDOWS = 9
};

struct rate_window {
	double rate; /* instructions for each second of CPU time */
	uint64_t end_nsec;
};

/* The latest, oldest first */
struct rate_windows {
	struct rate_window items[SLOWDOWN_CHECK_WINDOWS];
	size_t count;
};

/* Zero it to start. It lasts over all the visits of its phase. */
struct slowdown_check {
	struct rate_windows usual, lowered;
	uint64_t usual_until_nsec; /* when the usual rate must be measured again */
	uint64_t exceeded_until_nsec;
};

/* Takes a window that was all at full speed, or all lowered. */
void slowdown_check_add(struct slowdown_check *check, double rate, bool lowered, double budget,
			uint64_t now_nsec);

/* A visit has proved to have ended then, so later windows hold other work. */
void slowdown_check_end_visit(struct slowdown_check *check, uint64_t end_nsec);

/* Two phases have proved to be one. */
void slowdown_check_merge(struct slowdown_check *check, const struct slowdown_check *other);

/* NULL if the phase may be lowered, and otherwise the word of phasectl-govern(1) for why not. */
const char *slowdown_check_veto(const struct slowdown_check *check, uint64_t now_nsec);
