/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One perf_event group on one thread or CPU, and the records that it yields. */
#pragma once

#include <sys/types.h>

#include "perf/event-set.h"
#include "perf/perf-ring.h"
#include "perf/registers.h"

/* What failed to open, where it was not a counter of the layout. */
enum {
	PHD_EVENT_GROUP_CLOCK = -1,
	PHD_EVENT_GROUP_RING = -2,
	PHD_EVENT_GROUP_PAPI = -3
};

/* The records other than samples that a thread can make in a loop */
enum phd_side_band {
	PHD_SIDE_BAND_NAMES, /* without these, an exec closes the group */
	PHD_SIDE_BAND_MAPPINGS,
	PHD_SIDE_BANDS
};

struct phd_event_group_options {
	uint64_t period; /* in the leader's unit */
	size_t ring_size;
	unsigned int muted; /* bit i: it reports nothing of side band i */
	bool prompt;	    /* every record wakes the reader, not only a ring that is half full */
	bool registers;	    /* samples carry them */
};

/* As the kernel lays it out, for a read() and in a sample. The values are running totals. */
struct phd_event_group_reading {
	uint64_t count, enabled_nsec, running_nsec;
	uint64_t values[PHD_COUNTERS_MAX + 1];
};

/* A thread's CPU time, and how much of it was counted. */
struct phd_usage {
	uint64_t enabled_nsec, running_nsec;
};

struct phd_event_group {
	int fds[PHD_COUNTERS_MAX + 1]; /* the leader, then the members */
	unsigned int fd_count;
	uint16_t events;
	uint8_t core_type;
	bool hybrid, kernel, registers;
	bool stale;	/* `last` is too old for the next sample to be measured against it */
	bool throttled; /* the kernel has held it back since `last` */
	bool full;	/* a refresh found no room for another sample */
	bool lost;	/* records were dropped since `last` */
	int64_t clock_offset_nsec; /* from the kernel's times to ours */
	struct phd_perf_ring ring;
	struct phd_event_group_reading last;
	struct phd_usage accounted; /* up to the last sample or phd_event_group_add_usage() */
	struct phd_usage sampled;   /* what the last sample spanned */
	uint64_t read_nsec;	    /* the time of the last record that was read */
	struct phd_event_group *next_pending;
};

/* The layout of PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct PHD_PERF_RING_VIEW phd_task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

/* Opens the group for one type of core, disabled. A `tid` of 0 is the caller. On failure it
 * returns a negative errno and leaves the counter's index, or a constant above, in `failed`. */
int phd_event_group_open(struct phd_event_group *group, const struct phd_event_set *event_set,
			 unsigned int core, pid_t tid,
			 const struct phd_event_group_options *options, int *failed);

/* Opens an event that takes no samples. It reports the forks and exits, on one CPU, of a thread
 * and of all its later descendants. If `group` is open already, the event shares its ring and the
 * caller closes it. Returns the event's descriptor or a negative errno. */
int phd_event_group_open_forks(struct phd_event_group *group, pid_t tid, int cpu, size_t ring_size);

void phd_event_group_close(struct phd_event_group *group);

void phd_event_group_enable(const struct phd_event_group *group);
void phd_event_group_disable(const struct phd_event_group *group);
void phd_event_group_set_period(const struct phd_event_group *group, uint64_t period);

/* The size of each sample in the ring, at most. */
size_t phd_event_group_sample_size(const struct phd_event_set *event_set);

/* If the ring has records, adds the group to the list `pending`. */
bool phd_event_group_refresh(struct phd_event_group *group, struct phd_event_group **pending);

/* The link, in that list, to the group whose next record is the earliest. */
struct phd_event_group **phd_event_group_earliest(struct phd_event_group **pending);

/* The time of the next record in the ring. */
uint64_t phd_event_group_next_nsec(const struct phd_event_group *group);

/* Copies the next record out, but for a sample's registers. They can be read in the ring until
 * phd_perf_ring_give_back(). */
struct phd_registers phd_event_group_take(struct phd_event_group *group,
					  union phd_perf_ring_record *ret);

/* Turns a PERF_RECORD_SAMPLE into a sample. Returns false for one that is of no use. */
bool phd_event_group_decode(struct phd_event_group *group, const union phd_perf_ring_record *record,
			    struct phd_sample *ret);

/* Records were dropped. These give the CPU time that no sample or earlier call has accounted for:
 * up to now, and up to the first sample after the loss, which is of no other use. */
uint64_t phd_event_group_skip_to_now(struct phd_event_group *group);
uint64_t phd_event_group_skip_sample(struct phd_event_group *group,
				     const union phd_perf_ring_record *record);

/* Adds what the thread has used since its last sample or the last such call. Give all the groups of
 * a thread the same `usage`, in order. */
void phd_event_group_add_usage(struct phd_event_group *group, struct phd_usage *usage);
