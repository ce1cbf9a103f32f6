/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/class.h"

#include <math.h>

/* A measure counts as high above `middle`, and then stays high down to `low`, or the reverse. */
struct band {
	double low, middle, high;
};

static const struct band kernel_share = { 0.4, 0.6, 0.6 };
static const struct band memory_share = { 0.4, 0.5, 0.55 };
static const struct band stall_share = { 0.4, 0.5, 0.6 };
static const struct band llc_misses_per_instruction = { 0.003, 0.005, 0.008 };

/* Between these two, IPC alone decides nothing. */
static const struct band slow_cycles_per_instruction = { 1 / 0.6, 1 / 0.5, 1 / 0.5 };
static const struct band fast_instructions_per_cycle = { 1.3, 1.5, 1.5 };

static bool is_high(const struct band *band, double value, bool was_high, bool was_low)
{
	if (was_high)
		return value >= band->low;
	return value >= (was_low ? band->high : band->middle);
}

const char *phd_class_name(enum phd_class class)
{
	static const char *const names[] = {
		[PHD_CLASS_UNKNOWN] = "unknown", [PHD_CLASS_IDLE] = "idle",
		[PHD_CLASS_COMPUTE] = "compute", [PHD_CLASS_MEMORY] = "memory",
		[PHD_CLASS_KERNEL] = "kernel",	 [PHD_CLASS_BLOCKED] = "blocked",
	};

	return names[class];
}

enum phd_class phd_class_of(const struct phd_totals *totals, const struct phd_rate_basis *basis,
			    enum phd_class previous)
{
	bool memory = previous == PHD_CLASS_MEMORY, compute = previous == PHD_CLASS_COMPUTE;
	double stalls = phd_totals_per_cycle(totals, basis, PHD_ROLE_STALLS);
	double misses = phd_totals_per_instruction(totals, basis, PHD_ROLE_LLC_MISSES);
	double ipc = phd_totals_per_cycle(totals, basis, PHD_ROLE_INSTRUCTIONS);
	double share = phd_totals_memory_share(totals, basis);
	bool fast = is_high(&fast_instructions_per_cycle, ipc, compute, false);

	if (is_high(&kernel_share, phd_totals_kernel_share(totals, basis),
		    previous == PHD_CLASS_KERNEL, false))
		return PHD_CLASS_KERNEL;

	/* Stalls also come from long arithmetic, and misses can be hidden by prefetching. Where
	 * both are measured, memory takes both. Without stalls, a high IPC means hidden misses. */
	if (!isnan(stalls) || !isnan(misses)) {
		bool stalled =
			isnan(stalls) ? !fast : is_high(&stall_share, stalls, memory, compute);
		bool missing = isnan(misses) ||
			       is_high(&llc_misses_per_instruction, misses, memory, compute);

		return stalled && missing ? PHD_CLASS_MEMORY : PHD_CLASS_COMPUTE;
	}

	if (!isnan(share))
		return is_high(&memory_share, share, memory, compute) ? PHD_CLASS_MEMORY
								      : PHD_CLASS_COMPUTE;
	if (ipc > 0 && is_high(&slow_cycles_per_instruction, 1 / ipc, memory, false))
		return PHD_CLASS_MEMORY;
	return fast ? PHD_CLASS_COMPUTE : PHD_CLASS_UNKNOWN;
}
