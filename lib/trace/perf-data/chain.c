/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a sample's call chain, and its dump of the user's stack, into a stack. */
#include <unistd.h>

#include "trace/perf-data/importer.h"

/* In code without frame pointers the kernel follows whatever the register holds, so the chain ends
 * at the first address that is not code. */
static void take_frames(struct phd_task_sample *own, const struct phd_script_maps *maps,
			const struct phd_perf_sample *sample)
{
	const struct phd_mapping *mapping = NULL;
	struct phd_perf_fields chain = sample->chain;
	bool is_return = false;

	while (!phd_span_empty(chain.rest) && own->depth < PHD_STACK_DEPTH_MAX) {
		uint64_t address = phd_perf_fields_number(&chain, 8);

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

struct process {
	struct phd_perf_data *data;
	uint32_t pid;
};

/* Without memory, a stack only ends early. */
static struct phd_place find_code(const void *userdata, uint64_t address)
{
	const struct process *process = userdata;
	const struct phd_mapping *mapping =
		phd_script_maps_find(&process->data->script.tasks.maps, process->pid, address);
	struct phd_place place;

	if (!mapping || address >> 63 ||
	    phd_space_place(&process->data->files, mapping, &place) < 0)
		return (struct phd_place){ NULL, address };
	place.offset += address - mapping->start;
	return place;
}

/* The files are those that this process sees. Only a damaged record is out of alignment. */
static void unwind(struct phd_perf_data *data, const struct phd_perf_event *event,
		   const struct phd_perf_sample *sample)
{
	struct phd_unwinder *unwinder = data->import->listener->unwinder;
	struct phd_task_sample *own = &data->script.sample;
	struct process process = { data, sample->pid };
	struct phd_stack_dump dump = { getpid(), { find_code, &process }, .mask = UINT64_MAX };

	if (!unwinder || (uintptr_t)sample->user_state % sizeof(uint64_t) ||
	    own->depth == PHD_STACK_DEPTH_MAX)
		return;

	dump.words = (const void *)sample->user_state;
	own->depth +=
		phd_stack_dump_unwind(dump, event->attr.sample_regs_user, unwinder,
				      own->frames + own->depth, PHD_STACK_DEPTH_MAX - own->depth);
}

void phd_perf_data_take_chain(struct phd_perf_data *data, const struct phd_perf_event *event,
			      const struct phd_perf_sample *sample)
{
	data->script.sample.depth = 0;
	take_frames(&data->script.sample, &data->script.tasks.maps, sample);
	if (sample->user_state && event->attr.exclude_callchain_user)
		unwind(data, event, sample);
}
