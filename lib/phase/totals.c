/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/totals.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/units.h"

/* How far unsampled CPU time may exceed the time in which it is said to have been used. The kernel
 * adds to it only at its ticks, and a reading may reach back into the visit before. */
#define UNSAMPLED_SLACK_NSEC (100.0 * PHD_MSEC)
#define UNSAMPLED_SLACK_FACTOR 1.25

/* Below this share, the few samples that wait say little about the size of a phase's data. */
#define SIZED_SHARE_LEAST 0.2

/* A miss to DRAM holds a core up for at most this many cycles. As misses overlap, it usually takes
 * as long as this many instructions. */
#define MISS_MOST_CYCLES 400
#define MISS_USUAL_INSTRUCTIONS 200

/* Few programs keep up a higher IPC between their waits. */
#define UNSTALLED_IPC 3

void phd_rate_basis_init(struct phd_rate_basis *basis, const struct phd_source *source)
{
	basis->source = source;
	basis->instructions = phd_layout_find(&source->layout, PHD_ROLE_INSTRUCTIONS);
	basis->cycles = phd_layout_find(&source->layout, PHD_ROLE_CYCLES);
}

static void add_memory_estimate(struct phd_memory_total *total, const struct phd_sample *sample)
{
	double wait_nsec = (double)sample->span_nsec * sample->memory.percent / 100;

	total->samples++;
	total->span_nsec += (double)sample->span_nsec;
	total->wait_nsec += wait_nsec;
	total->sized_nsec += sample->memory.size_log2 ? wait_nsec : 0;
	total->size_log2_nsec += wait_nsec * sample->memory.size_log2;
}

void phd_totals_add(struct phd_totals *totals, const struct phd_rate_basis *basis,
		    const struct phd_sample *sample)
{
	totals->samples++;
	totals->span_nsec += (double)sample->span_nsec;
	if (sample->kernel)
		totals->kernel_nsec += (double)sample->span_nsec;
	totals->unsampled_nsec += (double)sample->unsampled_nsec;

	CPU_SET(sample->cpu, &totals->cpus);
	CPU_SET(sample->thread_serial % CPU_SETSIZE, &totals->threads);
	totals->unknown_cpu |= sample->cpu >= CPU_SETSIZE;
	totals->unknown_thread |= !sample->tid;

	if (sample->memory.known)
		add_memory_estimate(&totals->memory, sample);
	for (unsigned int left = sample->measured; left; left &= left - 1) {
		struct phd_counter_total *total = &totals->counters[__builtin_ctz(left)];
		double count = sample->counts[__builtin_ctz(left)];

		total->samples++;
		total->span_nsec += (double)sample->span_nsec;
		total->count += count;
		if (phd_sample_measured(sample, basis->instructions)) {
			total->count_with_instructions += count;
			total->instructions += sample->counts[basis->instructions];
		}
		if (phd_sample_measured(sample, basis->cycles)) {
			total->count_with_cycles += count;
			total->cycles += sample->counts[basis->cycles];
		}
	}
}

void phd_totals_merge(struct phd_totals *totals, const struct phd_totals *other)
{
	totals->samples += other->samples;
	totals->span_nsec += other->span_nsec;
	totals->kernel_nsec += other->kernel_nsec;
	totals->unsampled_nsec += other->unsampled_nsec;

	CPU_OR(&totals->cpus, &totals->cpus, &other->cpus);
	CPU_OR(&totals->threads, &totals->threads, &other->threads);
	totals->unknown_cpu |= other->unknown_cpu;
	totals->unknown_thread |= other->unknown_thread;

	totals->memory.samples += other->memory.samples;
	totals->memory.span_nsec += other->memory.span_nsec;
	totals->memory.wait_nsec += other->memory.wait_nsec;
	totals->memory.sized_nsec += other->memory.sized_nsec;
	totals->memory.size_log2_nsec += other->memory.size_log2_nsec;

	for (size_t i = 0; i < PHD_COUNTERS_MAX; i++) {
		struct phd_counter_total *total = &totals->counters[i];
		const struct phd_counter_total *more = &other->counters[i];

		total->samples += more->samples;
		total->span_nsec += more->span_nsec;
		total->count += more->count;
		total->count_with_instructions += more->count_with_instructions;
		total->instructions += more->instructions;
		total->count_with_cycles += more->count_with_cycles;
		total->cycles += more->cycles;
	}
}

unsigned int phd_totals_measured(const struct phd_totals *totals)
{
	unsigned int measured = 0;

	for (unsigned int i = 0; i < PHD_COUNTERS_MAX; i++)
		if (totals->counters[i].samples > 0)
			measured |= 1U << i;
	return measured;
}

static double ratio(double count, double base)
{
	return base > 0 ? count / base : NAN;
}

static const struct phd_counter_total *
total_of(const struct phd_totals *totals, const struct phd_rate_basis *basis, enum phd_role role)
{
	static const struct phd_counter_total nothing;
	int counter = phd_layout_find(&basis->source->layout, role);

	return counter < 0 ? &nothing : &totals->counters[counter];
}

double phd_totals_per_instruction(const struct phd_totals *totals,
				  const struct phd_rate_basis *basis, enum phd_role role)
{
	const struct phd_counter_total *total = total_of(totals, basis, role);

	return ratio(total->count_with_instructions, total->instructions);
}

double phd_totals_per_cycle(const struct phd_totals *totals, const struct phd_rate_basis *basis,
			    enum phd_role role)
{
	const struct phd_counter_total *total = total_of(totals, basis, role);

	return ratio(total->count_with_cycles, total->cycles);
}

double phd_totals_kernel_share(const struct phd_totals *totals, const struct phd_rate_basis *basis)
{
	return basis->source->kernel ? ratio(totals->kernel_nsec, totals->span_nsec) : NAN;
}

double phd_totals_estimated_memory_share(const struct phd_totals *totals)
{
	return ratio(totals->memory.wait_nsec, totals->memory.span_nsec);
}

/* fmin() passes over what was not measured. Whichever level cache-misses counts, it has every miss
 * to DRAM. */
double phd_totals_most_memory_share(const struct phd_totals *totals,
				    const struct phd_rate_basis *basis)
{
	double ipc = phd_totals_per_cycle(totals, basis, PHD_ROLE_INSTRUCTIONS);
	double stalls = phd_totals_per_cycle(totals, basis, PHD_ROLE_STALLS);
	double misses = fmin(phd_totals_per_cycle(totals, basis, PHD_ROLE_LLC_MISSES),
			     phd_totals_per_cycle(totals, basis, PHD_ROLE_CACHE_MISSES));
	double most =
		fmin(isnan(stalls) ? 1 - ipc / UNSTALLED_IPC : stalls, MISS_MOST_CYCLES * misses);

	return isnan(most) ? NAN : fmin(fmax(most, 0), 1);
}

/* A count of all stalls tells how far misses overlap. Without one, they get their usual weight. */
static double share_by_misses(const struct phd_totals *totals, const struct phd_rate_basis *basis)
{
	double most = phd_totals_most_memory_share(totals, basis);
	double weight = MISS_USUAL_INSTRUCTIONS *
			phd_totals_per_instruction(totals, basis, PHD_ROLE_LLC_MISSES);

	if (!isnan(phd_totals_per_cycle(totals, basis, PHD_ROLE_STALLS)))
		return most;
	return isnan(weight) ? NAN : fmin(weight / (weight + 1), most);
}

/* Counters miss time in which others hold the PMU, or in which a target is sampled CPU-wide. */
static bool can_decide(const struct phd_totals *totals, const struct phd_rate_basis *basis,
		       enum phd_role role)
{
	const struct phd_counter_total *total = total_of(totals, basis, role);

	return total->samples > 0 && 2 * total->span_nsec >= totals->memory.span_nsec;
}

double phd_totals_counted_memory_share(const struct phd_totals *totals,
				       const struct phd_rate_basis *basis)
{
	double stalls = phd_totals_per_cycle(totals, basis, PHD_ROLE_MEMORY_STALLS);

	if (!isnan(stalls) && can_decide(totals, basis, PHD_ROLE_MEMORY_STALLS))
		return fmin(stalls, 1);
	return can_decide(totals, basis, PHD_ROLE_LLC_MISSES) ? share_by_misses(totals, basis)
							      : NAN;
}

double phd_totals_memory_share(const struct phd_totals *totals, const struct phd_rate_basis *basis)
{
	double counted = phd_totals_counted_memory_share(totals, basis);

	return isnan(counted) ? phd_totals_estimated_memory_share(totals) : counted;
}

/* The geometric mean, over the time that waits. */
static double data_bytes(const struct phd_totals *totals)
{
	if (phd_totals_estimated_memory_share(totals) < SIZED_SHARE_LEAST)
		return NAN;
	return round(exp2(ratio(totals->memory.size_log2_nsec, totals->memory.sized_nsec)));
}

static bool add_rate(struct phd_rates *rates, const char *stem, const char *unit, double value)
{
	struct phd_rate *rate = &rates->items[rates->count];

	if (!isfinite(value))
		return false;

	snprintf(rate->name, sizeof(rate->name), "%s%s", stem, unit);
	rate->value = value;
	rates->count++;
	return true;
}

struct phd_quotient phd_counter_quotient(const struct phd_counter *counter)
{
	const char *stem = phd_role_name(counter->role) ?: counter->name;

	switch (counter->role) {
	case PHD_ROLE_INSTRUCTIONS:
		return (struct phd_quotient){ "ipc", "", PHD_ROLE_CYCLES, 1, INFINITY };
	case PHD_ROLE_STALLS:
		return (struct phd_quotient){ "stall_share", "", PHD_ROLE_CYCLES, 1, 1 };
	case PHD_ROLE_MEMORY_STALLS:
		return (struct phd_quotient){ "memory_stall_share", "", PHD_ROLE_CYCLES, 1, 1 };
	case PHD_ROLE_BRANCHES:
	case PHD_ROLE_BRANCH_MISSES:
		return (struct phd_quotient){ stem, "_pki", PHD_ROLE_INSTRUCTIONS, 1000, 1000 };
	case PHD_ROLE_CYCLES:
	case PHD_ROLE_PAGE_FAULTS:
	case PHD_ROLE_CONTEXT_SWITCHES:
		return (struct phd_quotient){ 0 };
	default:
		return (struct phd_quotient){ stem, "_pki", PHD_ROLE_INSTRUCTIONS, 1000, INFINITY };
	}
}

double phd_quotient_of(const struct phd_quotient *quotient, double count, double base)
{
	double value = quotient->factor * ratio(count, base);

	return value > quotient->most ? quotient->most : value;
}

/* Adds the rate in which this kind of counter is usually quoted, if its base was measured. */
static bool add_usual_rate(struct phd_rates *rates, const struct phd_counter *counter,
			   const struct phd_counter_total *total)
{
	struct phd_quotient usual = phd_counter_quotient(counter);
	double value = usual.base == PHD_ROLE_CYCLES
			       ? phd_quotient_of(&usual, total->count_with_cycles, total->cycles)
			       : phd_quotient_of(&usual, total->count_with_instructions,
						 total->instructions);

	return usual.stem && add_rate(rates, usual.stem, usual.unit, value);
}

static bool has_load(const struct phd_source *source)
{
	return source->addresses && source->timed;
}

/* Unsampled time can show that more threads were at work than the samples have met. */
static double most_load(const struct phd_totals *totals, double wall_nsec)
{
	double threads = totals->unknown_thread ? INFINITY : (double)CPU_COUNT(&totals->threads);
	double cpus = totals->unknown_cpu ? INFINITY : (double)CPU_COUNT(&totals->cpus);
	double unsampled = ceil(totals->unsampled_nsec /
				(UNSAMPLED_SLACK_FACTOR * wall_nsec + UNSAMPLED_SLACK_NSEC));

	return fmax(fmin(threads, cpus), unsampled);
}

/* The spans can add up to more than is possible. A first one reaches back before the onset, and a
 * clock on each CPU can meet a thread twice within one period. Rows follow one another. */
double phd_totals_load(const struct phd_totals *totals, const struct phd_rate_basis *basis,
		       uint64_t wall_nsec)
{
	double load = ratio(totals->span_nsec + totals->unsampled_nsec, (double)wall_nsec);
	double most = has_load(basis->source) ? most_load(totals, (double)wall_nsec) : 1;

	return load > most ? most : load;
}

void phd_totals_rates(const struct phd_totals *totals, const struct phd_rate_basis *basis,
		      uint64_t wall_nsec, struct phd_rates *ret)
{
	const struct phd_source *source = basis->source;
	double load = phd_totals_load(totals, basis, wall_nsec);

	ret->count = 0;
	if (has_load(source))
		add_rate(ret, "cpu_load", "", load);
	add_rate(ret, "kernel_share", "", phd_totals_kernel_share(totals, basis));
	add_rate(ret, "memory_share", "", phd_totals_memory_share(totals, basis));
	add_rate(ret, "data_bytes", "", data_bytes(totals));

	for (unsigned int i = 0; i < source->layout.count; i++) {
		const struct phd_counter *counter = &source->layout.counters[i];
		const struct phd_counter_total *total = &totals->counters[i];
		const char *stem = phd_role_name(counter->role) ?: counter->name;

		if (!add_usual_rate(ret, counter, total))
			add_rate(ret, stem, "_per_sec",
				 load * ratio(total->count * PHD_SEC, total->span_nsec));
	}
}
