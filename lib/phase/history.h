/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the changes that the detectors agree on into numbered phases and transitions, and keeps
 * account of where the time and the samples went. */
#pragma once

#include "phase/event.h"
#include "phase/stack-queue.h"
#include "phase/table.h"
#include "phase/visit-totals.h"

/* From `onset_nsec` on, the process behaves this way. */
struct phd_visit {
	struct phd_behaviour behaviour;
	uint64_t onset_nsec;
	uint64_t unobserved_nsec; /* of the time before the onset */
	uint64_t first, end; /* its samples in the ring; an `end` of 0 means up to the latest */
	double confidence;
	const char *detectors[3];
};

struct phd_history {
	uint32_t pid;
	const struct phd_ring *ring;
	struct phd_rate_basis basis;
	struct phd_event_sink sink;
	uint64_t min_phase_nsec;
	struct phd_visit_tally *tally; /* borrowed, or NULL */

	struct phd_thread_names threads; /* they are charged for the candidate */
	struct phd_table table;
	struct phd_forecast forecast;
	uint64_t start_nsec, now_nsec;
	uint64_t unobserved_nsec; /* of that time. It counts for no phase. */
	bool in_gap;

	/* What subscribers were last told */
	struct phd_phase *phase;
	uint64_t sequence, onset_nsec, onset_unobserved_nsec;
	char phase_set[PHD_SET_NAME_SIZE]; /* that of the ids that last, or "" */

	/* A visit that is still shorter than min-phase */
	bool waiting;
	struct phd_visit candidate;
	struct phd_totals candidate_totals;
	struct phd_programs candidate_programs;
	struct phd_reservoir *candidate_code;	/* NULL if it is idle, or will not wait */
	struct phd_stack_set *candidate_stacks; /* or NULL */
	uint64_t left_nsec, returned_nsec; /* when the announced phase was left, and came back */

	uint64_t accounted;	       /* samples before this one are in some phase's totals */
	struct phd_stack_queue stacks; /* those of the later samples */

	/* The review of the class in this visit */
	struct {
		uint64_t end, end_nsec;	    /* of the last window */
		unsigned int measured;	    /* the counters that any window had */
		unsigned int disagreements; /* windows in a row that showed another class */
	} review;
};

struct phd_phase_summary {
	uint32_t id;
	enum phd_class class;
	uint64_t visits, time_nsec;
	uint64_t last_seen_nsec; /* since 1970; 0 unless someone with a clock has filled it in */
	double share;
	struct phd_rates rates;
	char memory_source[PHD_NAME_MAX]; /* as in memory-source.h */
	struct phd_shares programs;
};

/* The caller zeroes it and fills the first group of fields. Returns 0 or -ENOMEM. */
int phd_history_start(struct phd_history *history, uint64_t now_nsec);
void phd_history_release(struct phd_history *history);

/* Both announce what has become due, and return 0 or -ENOMEM. */
int phd_history_begin_visit(struct phd_history *history, const struct phd_visit *visit);
int phd_history_advance(struct phd_history *history, uint64_t now_nsec);

/* The running phase has used this much CPU time since the latest sample, without giving one. */
void phd_history_add_work(struct phd_history *history, uint64_t cpu_nsec);

/* Nothing was observed from the latest time that it was given up to `now_nsec`. */
void phd_history_skip(struct phd_history *history, uint64_t now_nsec);

/* How much of the time from the start up to `now_nsec` was observed. */
uint64_t phd_history_observed_nsec(const struct phd_history *history, uint64_t now_nsec);

/* Announces a change of class, if the latest samples of a running phase show one. It waits for a
 * while if `changing`: those samples may prove to be another phase's. */
void phd_history_classify(struct phd_history *history, bool changing);

/* Adds the samples before `end` to a phase for good: call it before they leave the ring. */
void phd_history_account(struct phd_history *history, uint64_t end);

/* The code `gone` proved to be `kept`. If it was the one running, `signature` now labels it. */
void phd_history_merge(struct phd_history *history, uint64_t gone, uint64_t kept,
		       const uint64_t *signature);

/* The phases so far can be left, but not entered again. `set` may be NULL. */
void phd_history_enter_set(struct phd_history *history, struct phd_phase_set *set);

/* Gives each phase the id that the set has for it by now, and announces that as a merge. */
void phd_history_follow_set(struct phd_history *history);

/* Describes the phase at `index` of the table, with the present visit lasting up to `now_nsec`. Its
 * class is that of its rates over all visits. */
void phd_history_summarise(const struct phd_history *history, unsigned int index, uint64_t now_nsec,
			   struct phd_phase_summary *ret);

/* When that phase was last observed. */
uint64_t phd_history_last_seen_nsec(const struct phd_history *history, unsigned int index,
				    uint64_t now_nsec);

/* Where the running phase at `index` of the table has spent its CPU time, with the present visit
 * lasting up to the sample `end`. */
void phd_history_reservoir(const struct phd_history *history, unsigned int index, uint64_t end,
			   struct phd_reservoir *ret);

/* The same for its call stacks, of which it may have none. */
void phd_history_stacks(const struct phd_history *history, unsigned int index, uint64_t end,
			struct phd_stack_set *ret);

/* How many the present visit's phase has had. PHD_STACKS_ENOUGH if it is not running, or is old. */
unsigned int phd_history_count_stacks(const struct phd_history *history);

/* The programs of the phase at `index`, with their shares of the CPU time that they account for. */
void phd_history_programs(const struct phd_history *history, unsigned int index,
			  struct phd_shares *ret);

/* That of the present phase, over all its visits, or NAN. */
double phd_history_memory_share(const struct phd_history *history);

/* What the samples of the announced visit add up to so far. It needs a `tally`. */
void phd_history_visit_totals(const struct phd_history *history, struct phd_visit_totals *ret);
