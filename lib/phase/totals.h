/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums over samples, and the rates that follow from them. */
#pragma once

#include <sched.h>

#include "record/record.h"

/* A count beside the instructions and cycles of the same samples, so that a gap in one counter
 * does not bend its ratio to another. */
struct phd_counter_total {
	double samples, span_nsec, count;
	double count_with_instructions, instructions;
	double count_with_cycles, cycles;
};

/* Over the samples that have a memory estimate. */
struct phd_memory_total {
	double samples, span_nsec, wait_nsec;
	double sized_nsec, size_log2_nsec; /* the wait with a known size, and that times the size */
};

struct phd_totals {
	double samples, span_nsec, kernel_nsec;
	double unsampled_nsec; /* CPU time that no sample stands for */

	/* Each of these sets limits the load, unless some sample did not tell. */
	cpu_set_t cpus, threads; /* a thread by its serial, modulo the size of the set */
	bool unknown_cpu, unknown_thread;

	struct phd_memory_total memory;
	struct phd_counter_total counters[PHD_COUNTERS_MAX];
};

/* A source, with the counters that the others are measured against looked up once. */
struct phd_rate_basis {
	const struct phd_source *source;
	int instructions, cycles;
};

struct phd_rate {
	char name[PHD_COUNTER_NAME_MAX + 16];
	double value;
};

/* What was not measured is absent. */
struct phd_rates {
	unsigned int count;
	struct phd_rate items[PHD_COUNTERS_MAX + 4];
};

/* The rate in which a kind of counter is usually quoted: `factor` times its count, over that of the
 * `base`. It is named `stem` and `unit`; there is no `stem` if the usual rate is per second. */
struct phd_quotient {
	const char *stem, *unit;
	enum phd_role base;
	double factor;
	double most; /* that is possible. Counters that are scaled, or read apart, can give more. */
};

struct phd_quotient phd_counter_quotient(const struct phd_counter *counter);

/* NAN if the base is not above 0. */
double phd_quotient_of(const struct phd_quotient *quotient, double count, double base);

void phd_rate_basis_init(struct phd_rate_basis *basis, const struct phd_source *source);

void phd_totals_add(struct phd_totals *totals, const struct phd_rate_basis *basis,
		    const struct phd_sample *sample);
void phd_totals_merge(struct phd_totals *totals, const struct phd_totals *other);

/* Bit i: some sample had counter i. */
unsigned int phd_totals_measured(const struct phd_totals *totals);

/* All three are NAN where it was not measured. */
double phd_totals_per_instruction(const struct phd_totals *totals,
				  const struct phd_rate_basis *basis, enum phd_role role);
double phd_totals_per_cycle(const struct phd_totals *totals, const struct phd_rate_basis *basis,
			    enum phd_role role);
double phd_totals_kernel_share(const struct phd_totals *totals, const struct phd_rate_basis *basis);

/* The most of the CPU time that can have waited for memory, by all the counters; NAN without any.
 */
double phd_totals_most_memory_share(const struct phd_totals *totals,
				    const struct phd_rate_basis *basis);

/* The share of CPU time that waits for memory: as the counters show it, unless they missed most of
 * the time; as registers show it; and the first of those that is known. Each may be NAN. */
double phd_totals_counted_memory_share(const struct phd_totals *totals,
				       const struct phd_rate_basis *basis);
double phd_totals_estimated_memory_share(const struct phd_totals *totals);
double phd_totals_memory_share(const struct phd_totals *totals, const struct phd_rate_basis *basis);

/* In both, `wall_nsec` is the time over which the samples were taken. The load is in CPUs, and at
 * most the number of the threads, or of the CPUs, that did the work. */
double phd_totals_load(const struct phd_totals *totals, const struct phd_rate_basis *basis,
		       uint64_t wall_nsec);
void phd_totals_rates(const struct phd_totals *totals, const struct phd_rate_basis *basis,
		      uint64_t wall_nsec, struct phd_rates *ret);
