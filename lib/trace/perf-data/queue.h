/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts records in order of time. perf copies one ring after another, in rounds, so no record is
 * older than the newest of the round before last. */
#pragma once

#include "trace/perf-data/stream.h"

/* Set the first three, and zero the rest. */
struct phd_perf_queue {
	struct phd_import *import;
	phd_perf_record_taker *take;
	void *userdata;

	struct phd_perf_queued *items;
	size_t count;
	char *bytes, *spare; /* of the records; those that stay are moved from one to the other */
	size_t used;
	uint64_t newest_nsec, last_round_nsec;
};

void phd_perf_queue_release(struct phd_perf_queue *queue);

int phd_perf_queue_add(struct phd_perf_queue *queue, struct phd_perf_record record,
		       uint64_t time_nsec);
int phd_perf_queue_end_round(struct phd_perf_queue *queue);
int phd_perf_queue_finish(struct phd_perf_queue *queue);
