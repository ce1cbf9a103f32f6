/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose a target's samples are. No record tells of a thread's end, so the table forgets threads
 * that have long had no sample when it is full. A thread that takes a new name gets a new entry,
 * and its earlier samples keep the old one. */
#pragma once

#include <uthash.h>

#include "base/list.h"
#include "phase/shares.h"
#include "record/sample-ring.h"

enum {
	/* The table has room for this many, beside one for each sample in the ring. */
	PHD_SLEEPING_THREADS_MAX = 3072,
	/* As in the kernel. A longer name is cut. */
	PHD_COMM_SIZE = 16,
	PHD_PROGRAM_SIZE = 32, /* with room for a subcommand */
};

struct phd_thread_entry {
	uint32_t tid, pid; /* the PID is 0 if no THREAD record has given it */
	uint32_t number;   /* in the table, from 1 */
	uint64_t serial;   /* counts the tids, in the order in which they came */
	uint64_t end;	   /* its samples are all before this one */
	bool current;	   /* it is the latest for its tid, and so in the hash table */
	bool used;	   /* since the search for room last passed it */
	double cpu_nsec;   /* see phd_thread_names_charge() */
	char name[PHD_COMM_SIZE],
		program[PHD_PROGRAM_SIZE]; /* raw, padded with NULs; empty if unknown */
	UT_hash_handle hh;
};

/* Zero it, and set the first two. */
struct phd_thread_names {
	const struct phd_ring *ring;
	uint32_t pid; /* of every thread, if the source has no THREAD records */

	PHD_LIST(struct phd_thread_entry *) entries;
	struct phd_thread_entry *by_tid, *latest;
	size_t hand; /* where the search for room goes on */
	uint64_t serials;
};

void phd_thread_names_release(struct phd_thread_names *names);

/* Both return 0 or -ENOMEM. The second fills in whose the ring's newest sample is. */
int phd_thread_names_take(struct phd_thread_names *names, const struct phd_thread_name *thread);
int phd_thread_names_label(struct phd_thread_names *names);

/* The entry of a sample in the ring, or NULL if it has no tid. */
static inline struct phd_thread_entry *phd_thread_names_of(const struct phd_thread_names *names,
							   const struct phd_sample *sample)
{
	return sample->thread_entry ? names->entries.items[sample->thread_entry - 1] : NULL;
}

/* Adds the CPU time of these samples of the ring to their threads. */
void phd_thread_names_charge(struct phd_thread_names *names, uint64_t first, uint64_t end);
void phd_thread_names_clear_charges(struct phd_thread_names *names);

/* The threads and the processes that were charged most, with their shares of `cpu_nsec`. Of equal
 * ones, the newer comes first. Returns 0 or -ENOMEM. */
int phd_thread_names_rank(const struct phd_thread_names *names, double cpu_nsec,
			  struct phd_shares *ret_threads, struct phd_shares *ret_processes);
