/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a sample's call chain into a stack. */
#include "trace/perf-data/importer.h"

/* In code without frame pointers the kernel follows whatever the register holds, so the chain ends
 * at the first address that is not code. */
static void take_frames(struct phd_task_sample *own, const struct phd_script_maps *maps,
			const struct phd_perf_sample *sample)
{
	const struct phd_mapping *mapping = NULL;
	struct phd_fields chain = sample->chain;
	bool is_return = false;

	while (!phd_span_empty(chain.rest) && own->depth < PHD_STACK_DEPTH_MAX) {
		uint64_t address = phd_fields_number(&chain, 8);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			is_return = false;
			continue;
		}
		if (is_return && !(address >> 63) &&
		    (!mapping || address - mapping->start >= mapping->length))
			mapping = phd_script_maps_find(maps, sample->pid, address);
		if (is_return && (address >> 63 ? !(own->frames[own->depth - 1] >> 63) : !mapping))
			return;

		own->frames[own->depth++] = address - is_return;
		is_return = true;
	}
}

int phd_perf_data_take_chain(struct phd_perf_data *data, const struct phd_perf_event *event,
			     const struct phd_perf_sample *sample)
{
	data->script.sample.depth = 0;
	take_frames(&data->script.sample, &data->script.tasks.maps, sample);
	return 0;
}
