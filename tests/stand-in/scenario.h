/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine that the stand-in plays. $STAND_IN/scenario holds words such as pinned=1, named after
 * these fields. The last of a name counts, so a test changes the machine by appending. */
#pragma once

/* Whose raw event codes the PMU takes. Any other code counts at the rate `raw`. */
enum vendor {
	ANY_VENDOR,
	INTEL,
	AMD,
	ARM
};

struct scenario {
	/* The perf_event types of the core PMUs. `little` is 0 unless the CPU is hybrid, and both
	 * are without a PMU. */
	double big, little;
	double on_little; /* where every thread runs */
	double extended;  /* generic events can name a PMU, which on arm64 they cannot before 6.6 */

	double vendor;
	double offline; /* the type of a PMU that has no CPU */

	double counters, little_counters; /* that take any event */
	double fixed;	 /* more: the first for cycles, the second for instructions */
	double watchdog; /* it counts cycles, for good */
	double pinned;	 /* counters that others hold for good */
	double turns;	 /* groups that share the rest, ours included */
	double refusing; /* the errno of every hardware event, or 0 */
	double lacking;	 /* the errno of an event that the PMU does not offer */
	double llc_errno, stalls_errno, branches_errno; /* of the generic events for those, or 0 */
	double spares_self; /* `refusing` and those three hold only for other threads */
	double junk_stalls; /* the generic event for stalls counts something rare instead */
	double interrupts;  /* without them, sampling is EOPNOTSUPP */
	double dead;	    /* events open and are scheduled, but count next to nothing */
	double frozen;	    /* samples come, but time_running stands still */

	/* Another tool asks for build ids, and so the flag for them is on every MMAP2 record. */
	double spoilt;

	/* What a sample takes, and putting a group on the PMU and taking it off. Only a program's
	 * groups on itself, with which it can measure these, are slowed. */
	double sample_usec, switch_usec;

	/* kernel.perf_event_*. The caller is taken to have no capabilities. */
	double paranoid, max_sample_rate;

	/* The work, on a big core. A negative rate is an event that the PMU does not offer. */
	double ghz, ipc;
	double stalls, load_stalls, memory_stalls;    /* a cycle: all, on any load, and on DRAM */
	double l1, llc, branches, branch_misses, raw; /* in 1,000 instructions */
	double noise; /* the share by which a count in a sample may be off, either way */
};

extern struct scenario scenario;

void scenario_reload(void);

/* The path of a file in $STAND_IN, valid until the next call. */
const char *scenario_path(const char *name);
