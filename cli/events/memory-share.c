/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/memory-share.h"

#include <math.h>

#include "cli/common/table.h"
#include "cli/events/event.h"
#include "phase/memory-source.h"

bool memory_is_notable(const struct phd_phase_summary *phase)
{
	return phase->class == PHD_CLASS_MEMORY || !isnan(rates_find(&phase->rates, "data_bytes"));
}

void print_memory_share(FILE *stream, const struct phd_rates *rates)
{
	double share = rates_find(rates, "memory_share"), bytes = rates_find(rates, "data_bytes");
	char text[DURATION_TEXT_MAX];

	if (isnan(share))
		return;

	fprintf(stream, "; memory_share %.2f", share);
	if (!isnan(bytes))
		fprintf(stream, " over %s", format_bytes(bytes, text));
}

const char *memory_source_text(const char *source)
{
	if (strcmp(source, PHD_MEMORY_SOURCE_REGISTERS) == 0)
		return "estimated from registers, not counted";
	if (strcmp(source, PHD_MEMORY_SOURCE_COUNTERS) == 0)
		return "from counters";
	if (strcmp(source, PHD_MEMORY_SOURCE_BOTH) == 0)
		return "from counters, or estimated from registers where they do not tell";
	return "";
}

void print_memory_sources(FILE *stream, const struct phd_phase_summary *phases, size_t count)
{
	bool counters = false, registers = false, ran = false;
	const char *source;

	for (const struct phd_phase_summary *phase = phases; phase < phases + count; phase++) {
		counters |= strcmp(phase->memory_source, PHD_MEMORY_SOURCE_COUNTERS) == 0;
		registers |= strcmp(phase->memory_source, PHD_MEMORY_SOURCE_REGISTERS) == 0;
		ran |= phase->class != PHD_CLASS_IDLE && phase->class != PHD_CLASS_BLOCKED;
	}

	source = phd_memory_source_name(counters, registers);
	if (*source)
		fprintf(stream, "memory_share is %s.\n", memory_source_text(source));
	else if (ran)
		fputs("There is no memory_share: neither counters nor registers tell of memory.\n",
		      stream);
}
