/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's counters over time, in the rates of the phase table, and its use of the CPUs. */
#pragma once

#include "cli/phasectl/report/time-series.h"
#include "phase/totals.h"

enum {
	LOAD_SERIES_MAX = 3
};

typedef double share_function(const struct phd_totals *totals, const struct phd_rate_basis *basis);

struct rates {
	struct phd_source source;
	struct phd_rate_basis basis;
	struct {
		int base; /* the counter that it is divided by, or -1 for seconds */
		struct phd_quotient quotient;
	} divisors[PHD_COUNTERS_MAX];
	struct series_label labels[PHD_COUNTERS_MAX]; /* they point into `source` */
	struct time_series counters, load;

	/* The load comes first, and then shares of the CPU time. */
	struct series_label load_labels[LOAD_SERIES_MAX];
	share_function *shares[LOAD_SERIES_MAX];

	/* One sample says nothing of the load, so it is measured over windows. */
	struct time_range window;
	struct phd_totals totals; /* of the window */
	uint64_t known_nsec;	  /* a WORK record tells of the time after this */
};

void rates_start(struct rates *rates, const struct phd_record *start);
void rates_release(struct rates *rates);

/* `limit` is that of time_series_add(). The sample is the one in a tracker's ring, and the record
 * is any but a sample. */
void rates_add_sample(struct rates *rates, const struct phd_sample *sample, size_t limit);
void rates_add_record(struct rates *rates, const struct phd_record *record, size_t limit);
void rates_finish(struct rates *rates, size_t limit);

/* Downsamples them to `limit` buckets, and sets `load` and `counters` in `object`. */
void rates_describe(struct rates *rates, uint64_t origin_nsec, size_t limit,
		    struct json_object *object);
