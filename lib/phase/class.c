/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/class.h"

#include <math.h>

/* A measure counts as high above `middle`, and then stays high down to `low`, or the reverse. */
struct band {
	double low, middle, high;
};

static const struct band kernel_share = { 0.4, 0.6, 0.6 };
static const struct band memory_share = { 0.4, 0.5, 0.55 };

/* Before Linux 6.9, Zen 2 and later offer a count of stalls that means nothing. Few stalls beside
 * an IPC below this are not believed. */
static const double least_unstalled_ipc = 0.5;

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

/* A low IPC and many stalls also come from long arithmetic, so they never show memory. */
static bool rules_out_memory(const struct phd_totals *totals, const struct phd_rate_basis *basis,
			     bool compute)
{
	double most = phd_totals_most_memory_share(totals, basis);
	double ipc = phd_totals_per_cycle(totals, basis, PHD_ROLE_INSTRUCTIONS);

	if (ipc < least_unstalled_ipc &&
	    phd_totals_per_cycle(totals, basis, PHD_ROLE_STALLS) < memory_share.high)
		return false;
	return !isnan(most) && !is_high(&memory_share, most, false, compute);
}

enum phd_class phd_class_of(const struct phd_totals *totals, const struct phd_rate_basis *basis,
			    enum phd_class previous)
{
	bool memory = previous == PHD_CLASS_MEMORY, compute = previous == PHD_CLASS_COMPUTE;
	double share = phd_totals_memory_share(totals, basis);

	if (is_high(&kernel_share, phd_totals_kernel_share(totals, basis),
		    previous == PHD_CLASS_KERNEL, false))
		return PHD_CLASS_KERNEL;

	if (isnan(share))
		return rules_out_memory(totals, basis, compute) ? PHD_CLASS_COMPUTE
								: PHD_CLASS_UNKNOWN;
	return is_high(&memory_share, share, memory, compute) ? PHD_CLASS_MEMORY
							      : PHD_CLASS_COMPUTE;
}
