/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/memory-source.h"

#include <math.h>

const char *phd_memory_source_name(bool counters, bool registers)
{
	if (counters)
		return registers ? PHD_MEMORY_SOURCE_BOTH : PHD_MEMORY_SOURCE_COUNTERS;
	return registers ? PHD_MEMORY_SOURCE_REGISTERS : "";
}

const char *phd_memory_source_available(const struct phd_source *source)
{
	bool counters = false;

	for (unsigned int i = 0; i < source->layout.count; i++)
		counters |= phd_role_shows_memory(source->layout.counters[i].role);
	return phd_memory_source_name(counters, source->memory);
}

const char *phd_memory_source_used(const struct phd_totals *totals,
				   const struct phd_rate_basis *basis)
{
	if (!isnan(phd_totals_counted_memory_share(totals, basis)))
		return PHD_MEMORY_SOURCE_COUNTERS;
	return phd_memory_source_name(false, !isnan(phd_totals_memory_share(totals, basis)));
}
