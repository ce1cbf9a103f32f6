/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far one process can be slowed within the budget. It does no I/O and reads no clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What became known of a process at `time_nsec`: a new phase, or a new class within one. */
struct phase_update {
	bool memory; /* its class */
	uint64_t time_nsec, onset_nsec;
	uint64_t expected_length_nsec; /* 0 without a forecast */
	double memory_share;	       /* the rate of that name, or NAN */
};

/* A period in which the process waits for memory. */
struct memory_period {
	uint64_t since_nsec, expected_end_nsec;
	uint64_t lag_nsec;   /* how late its end will be detected */
	double memory_share; /* the least that it can be */
};

/* Zero it to start. */
struct slowdown_model {
	bool memory;
	double memory_share;	    /* of the present phase, as it was measured, or NAN */
	struct memory_period visit; /* the present phase */
	struct memory_period run;   /* that, and the memory-bound phases straight before it */
	double earlier_share;	    /* the least of those phases */
};

/* The update for a class that changed within a phase, which comes with no rates and no forecast. */
struct phase_update phase_update_of_class(bool memory, uint64_t time_nsec);

void slowdown_model_update(struct slowdown_model *model, const struct phase_update *update);

/* Takes the present phase's `memory_share` over more samples than its update had. Returns whether
 * that differs enough to have been taken. */
bool slowdown_model_revise(struct slowdown_model *model, double memory_share);

/* Whether its class is memory, and it waits enough to count as such. */
bool slowdown_model_applies(const struct slowdown_model *model);

/* The share of its usual frequency that the process needs: 1 unless it is memory-bound and lowering
 * pays back. It only falls until the next update or revision. A `budget` of 0.03 allows a
 * slowdown of 3%. */
double slowdown_model_speed(const struct slowdown_model *model, double budget, uint64_t now_nsec);

/* When the speed next falls if no update comes, or UINT64_MAX. */
uint64_t slowdown_model_next_step_nsec(const struct slowdown_model *model, double budget,
				       uint64_t now_nsec);

/* By how much work takes longer at this speed. */
double slowdown_at(double speed, double memory_share);
