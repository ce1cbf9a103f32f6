/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every detector looks like to the tracker. A detector does no I/O, reads no clock and holds
 * no global state, so that the same samples always give the same findings.
 *
 * A method has up to two. Its code detector labels sets of code; its rate detector labels
 * signatures of counter rates within one set of code. A phase is a pair of such labels. Labels
 * start at 1, recur when the behaviour recurs, and are never given a second meaning. */
#pragma once

#include "record/sample-ring.h"

/* A new stretch of behaviour. Positions are indices into the ring. */
struct phd_change {
	uint64_t onset;	   /* its first sample; moved up to ring->first if it has left the ring */
	uint64_t end;	   /* offline: one past its last sample. Online: 0 */
	uint64_t label;	   /* the same as before only after resume() or for an offline detector */
	double confidence; /* from 0 to 1 */
};

/* A named series of values that `analyze` can print, such as the similarity of each chunk. */
struct phd_point {
	const char *series;
	uint64_t time_nsec;
	double value;
	uint64_t end; /* one past the last sample that it describes, or 0 if that is not said */

	/* From the wavelet detectors; otherwise NULL */
	const struct phd_counter *counter;  /* the one that heck reads */
	const struct phd_details *details;  /* in place of the value; see diagnostics.h */
	const struct phd_peak_result *peak; /* the test of the peak whose height is the value */
};

/* The exact bounds of a stretch that has ended, from a detector that leaves samples out of every
 * phase. */
struct phd_extent {
	uint64_t label;
	uint64_t first, end;
	uint64_t start_nsec, end_nsec;
};

struct phd_findings {
	void (*change)(void *userdata, const struct phd_change *change);
	/* Code detectors only: `gone` proved to be `kept`, and will not be used again. */
	void (*merge)(void *userdata, uint64_t gone, uint64_t kept);
	void (*point)(void *userdata, const struct phd_point *point);
	void *userdata;
	void (*extent)(void *userdata, const struct phd_extent *extent);
};

/* Outlives the detector. */
struct phd_detector_context {
	const struct phd_ring *ring;
	const struct phd_source *source;
	const struct phd_settings *settings;
	struct phd_findings findings;
};

struct phd_detector_ops {
	const char *name;

	/* Reports nothing before finish(), when the ring holds every sample. */
	bool offline;

	/* Optional: refuses settings that clash with -EINVAL. Otherwise it may raise `*lookback`,
	 * the number of samples that the ring keeps, up to PHD_RING_UNBOUNDED_SAMPLES. */
	int (*check)(const struct phd_settings *settings, uint64_t *lookback,
		     struct phd_error *error);

	/* Optional: the most time a sample, or memory, that checked settings can take, as a
	 * multiple of what the default ones can. */
	double (*weight)(const struct phd_settings *settings);

	/* -ENODATA if the source lacks what the detector reads; -EINVAL for settings that clash.
	 * Most targets sleep, so large tables should wait for the first samples. */
	int (*create)(const struct phd_detector_context *context, void **ret,
		      struct phd_error *error);
	void (*destroy)(void *detector);

	/* Takes the next sample; those of idle periods are skipped. The code detector sees each one
	 * first. Returns 0 or a negative errno. */
	int (*observe)(void *detector, uint64_t index, struct phd_error *error);

	/* Optional: there will be no more samples. */
	int (*finish)(void *detector, struct phd_error *error);

	/* Code detectors: the process starts or wakes, and `onset` is the next sample to be
	 * observed. Report a change as soon as the code can be named, even if it is the same. */
	void (*resume)(void *detector, uint64_t onset);

	/* Optional: evidence of a change is building up. A change of rates waits for the code
	 * detector's outcome, so that one real change gives one transition. A change of class waits
	 * for the rate detector's. */
	bool (*suspects_change)(const void *detector);

	/* Optional, for rate detectors, and cheap: more samples a second would decide sooner
	 * whether there is a change. */
	bool (*needs_full_rate)(const void *detector);

	/* Optional: the other detector's transition should wait. For a rate detector, the label
	 * that follow() gave may yet prove wrong, and a change at the same onset then replaces it.
	 * For a code detector, samples are being held back that may prove to be a change. */
	bool (*is_undecided)(const void *detector);

	/* Online rate detectors: from sample `onset` to the ring's end the process ran `code` (0 if
	 * there is no code detector). Start a new stretch there and return its signature's label,
	 * without reporting a change. `stepped` tells whether the rates changed there too. Some of
	 * those samples may have been observed already, and the rest will be. */
	uint64_t (*follow)(void *detector, uint64_t onset, uint64_t code, bool *stepped);
};

extern const struct phd_detector_ops phd_working_set_ops, phd_wavelet_ops, phd_chunks_ops,
	phd_heck_ops;
