/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The visits to one piece of work in both recordings, cut in the same way as far as possible. */
#pragma once

#include "cli/phasectl/diff/pairing.h"

struct series {
	PHD_LIST(struct recorded_visit) visits;
	double length_nsec, cpu_nsec; /* the sums */
	double memory_share;	      /* or NAN */
	double code_nsec;	      /* as in pairing.h */
	double extent; /* of the recording: one run if both are whole, or else its duration */
};

enum change {
	CHANGE_LONGER,
	CHANGE_SHORTER,
	CHANGE_MORE_FREQUENT,
	CHANGE_LESS_FREQUENT,
	CHANGE_MORE_TIME,
	CHANGE_LESS_TIME,
	CHANGE_MORE_MEMORY_BOUND,
	CHANGE_LESS_MEMORY_BOUND,
	CHANGE_NEW,
	CHANGE_GONE,
	CHANGE_COUNT,
};

struct comparison {
	const struct cluster *cluster; /* that names it */
	struct series series[SIDES];   /* one has no visits if the work is new or gone */
	bool own_code;		       /* as in pairing.h */

	/* See changes.h. */
	unsigned int changes; /* a bit for each one that is beyond the noise */
	double length_noise;  /* the change in length that would just be beyond it */
};

struct total {
	struct times {
		double wall_nsec, cpu_nsec, idle_nsec;
	} times[SIDES];
	bool whole; /* both recordings are, so the program has decided their lengths */

	/* As in a comparison, for the wall time of whole runs */
	unsigned int changes;
	double length_noise;
};

struct comparisons {
	struct comparison *items;
	size_t count;
	struct total total;
};

/* It points into the recordings. */
struct comparisons comparisons_make(const struct recording recordings[SIDES],
				    const struct pairs *pairs);
void comparisons_release_at(struct comparisons *comparisons);

static inline bool comparison_is_paired(const struct comparison *comparison)
{
	return comparison->series[BEFORE].visits.count && comparison->series[AFTER].visits.count;
}

static inline bool comparison_has(const struct comparison *comparison, enum change change)
{
	return comparison->changes >> change & 1;
}

/* 0 without visits */
static inline double series_mean_nsec(const struct series *series)
{
	return series->visits.count ? series->length_nsec / (double)series->visits.count : 0;
}

static inline double total_wall_ratio(const struct total *total)
{
	return total->times[AFTER].wall_nsec / total->times[BEFORE].wall_nsec;
}

static inline double comparison_time_ratio(const struct comparison *comparison)
{
	return comparison->series[AFTER].length_nsec / comparison->series[BEFORE].length_nsec;
}

static inline double comparison_length_ratio(const struct comparison *comparison)
{
	return series_mean_nsec(&comparison->series[AFTER]) /
	       series_mean_nsec(&comparison->series[BEFORE]);
}
