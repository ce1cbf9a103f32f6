/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events to open on each thread. With a PMU and without, only this list differs. */
#pragma once

#include "perf/cpu-family.h"
#include "perf/event-encoding.h"
#include "record/record.h"

/* How the memory estimate did on a known loop. Both shares are NAN if it was not tried. */
struct phd_memory_check {
	double estimated, timed;
	const char *failure;  /* why it is not used, or NULL */
	uint64_t cache_bytes; /* of the last level, as far as one core can count on it */
};

/* Plain data. In each mask, bit i stands for counter i of the source's layout. */
struct phd_event_set {
	struct phd_source source;
	struct phd_encoding events[PHD_COUNTERS_MAX];
	const struct phd_cpu_family *family;

	/* Counter 0, cycles, drives sampling. Otherwise task-clock does, outside the layout. */
	bool hardware;
	double leader_per_nsec;
	double sample_nsec; /* what a sample takes from its thread; 0 if that was not measured */
	double switch_nsec; /* what setting up the PMU adds to each switch away and back */

	/* A group cannot span the core types of a hybrid CPU, so each gets its own. */
	unsigned int core_count;
	struct {
		uint32_t pmu; /* 0 unless the CPU is hybrid */
		uint16_t events;
		uint16_t renumbered; /* opened by this core's own numbers for them */
		uint64_t numbers[PHD_COUNTERS_MAX];
	} cores[PHD_CORE_TYPES_MAX];
	bool numbered; /* generic events are opened by each core's own numbers for them */

	/* The events that failed to open on some type of core. They need not be in the layout. */
	unsigned int refusal_count;
	struct phd_event_refusal {
		char name[PHD_COUNTER_NAME_MAX];
		int code; /* a negative errno; -ENOSPC if the PMU has too few counters */
	} refusals[PHD_COUNTERS_MAX];

	uint16_t held_by_others; /* left out, as others hold the counters that they need */
	uint16_t stuck;		 /* opened, but never seen to count */
	uint16_t polled;	 /* counted by PAPI, outside the groups */

	/* Why the software clock was not what was asked for, or NULL */
	const char *fallback;
	bool kernel_refused;

	struct phd_memory_check memory_check;

	int64_t clock_offset_nsec; /* of our time namespace */
};

/* Counts are scaled up for the time that multiplexing took, but not across a longer gap. */
enum {
	PHD_MOST_SCALE = 16
};

enum {
	PHD_NOTES_MAX = 2 * PHD_COUNTERS_MAX + 12
};

/* Printable lines that tell people where sampling falls short of what was asked. */
struct phd_notes {
	unsigned int count;
	struct phd_error lines[PHD_NOTES_MAX];
};

#define PHD_NOTE(notes, ...) phd_error_format(&(notes)->lines[(notes)->count++], 0, __VA_ARGS__)

/* Adds cycles, and then the default events or those of the setting. Returns the mask of the
 * counters that the user chose. */
int phd_event_set_list(struct phd_event_set *event_set, const struct phd_settings *settings,
		       struct phd_error *error);

/* Finds the types of core, and which of the listed events each of them has. */
void phd_event_set_list_cores(struct phd_event_set *event_set, uint16_t chosen);

/* Keeps only the counters that are open somewhere, so that nothing else is ever named. */
void phd_event_set_compact(struct phd_event_set *event_set);

/* The counters that would take one of the PMU's. */
uint16_t phd_event_set_hardware_events(const struct phd_event_set *event_set);

/* Names one of the events that are counted unless others are chosen. NULL ends them. */
const char *phd_event_set_default_event(unsigned int index);

/* The counters that are open on some type of core. */
uint16_t phd_event_set_opened(const struct phd_event_set *event_set);

/* Those that are open and take a counter of the PMU. */
uint16_t phd_event_set_on_pmu(const struct phd_event_set *event_set);

/* A counter's event, as one type of core takes it. */
struct phd_encoding phd_event_set_encoding(const struct phd_event_set *event_set, unsigned int core,
					   unsigned int counter);

/* Before Linux 6.6, a generic event cannot be aimed at one type of Arm core. This puts the cores'
 * own events in their place, and drops those for which there are none. */
void phd_event_set_use_numbers(struct phd_event_set *event_set);

/* Whether every hardware group needs the cycles event: as its leader, or to keep the group on its
 * type of core. */
bool phd_event_set_needs_cycles(const struct phd_event_set *event_set);

/* Records why an event is left out, for its note. */
void phd_event_set_add_refusal(struct phd_event_set *event_set, const char *name, int code);

/* Why this event is left out, or NULL. */
const struct phd_event_refusal *phd_event_set_find_refusal(const struct phd_event_set *event_set,
							   const char *name);

/* The reason in words. */
const char *phd_event_refusal_text(const struct phd_event_refusal *refusal);

/* Leaves a counter out on one type of core. */
void phd_event_set_leave_out(struct phd_event_set *event_set, unsigned int core,
			     unsigned int counter, int code);

/* Gives up the last hardware counter, and in the end the hardware leader. Returns false if there
 * was none. */
bool phd_event_set_shrink(struct phd_event_set *event_set);

/* Lets task-clock drive sampling, for the reason given, and keeps the counters. */
void phd_event_set_lead_by_clock(struct phd_event_set *event_set, const char *why);

/* Gives up every hardware counter for the reason given. */
void phd_event_set_fall_back(struct phd_event_set *event_set, const char *why);

/* Counters that count in `sample` are no longer stuck. The rest are marked as not
 * measured. */
void phd_event_set_mask_stuck(struct phd_event_set *event_set, struct phd_sample *sample);

/* The notes that hold for any process that it samples. */
void phd_event_set_notes(const struct phd_event_set *event_set, struct phd_notes *ret);

const char *phd_event_set_backend_name(const struct phd_event_set *event_set);

/* The events that are being counted, the leader first, then NULL. */
void phd_event_set_event_names(const struct phd_event_set *event_set,
			       const char *names[PHD_COUNTERS_MAX + 2]);
