/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of a sample, in the order of perf_event_open(2). */
#pragma once

#include "trace/perf-data/header.h"

/* What the event does not sample is 0 or empty. */
struct phd_perf_sample {
	uint64_t address, time_nsec, period;
	uint32_t pid, tid;
	uint16_t cpu;
	struct phd_perf_fields counts; /* for phd_perf_sample_next_count() */
	struct phd_perf_fields chain;
	const char *user_state; /* as in stack-dump.h; NULL unless it has registers and a stack */
};

/* The event of one of the kernel's records, or NULL if it is a sample of no known event. */
const struct phd_perf_event *phd_perf_event_of(const struct phd_perf_header *header,
					       struct phd_perf_record record);

/* The time of one of the kernel's records, or 0. */
uint64_t phd_perf_time_of(const struct phd_perf_event *event, struct phd_perf_record record);

/* False if the record is too short. */
bool phd_perf_sample_parse(const struct phd_perf_event *event, struct phd_perf_fields fields,
			   struct phd_perf_sample *ret);

/* Takes the running total of the next member of the event's group. */
bool phd_perf_sample_next_count(const struct phd_perf_event *event, struct phd_perf_sample *sample,
				uint64_t *ret_id, uint64_t *ret_total);
