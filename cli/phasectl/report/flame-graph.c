/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/flame-graph.h"

#include <math.h>
#include <string.h>

#include "cli/common/message.h"
#include "cli/events/shorten-name.h"
#include "cli/events/stacks.h"
#include "cli/phasectl/report/time-series.h"

enum {
	NAME_WIDTH = 120
};

void flame_graphs_release(struct flame_graphs *graphs)
{
	free(graphs->frames.items);
	phd_string_table_release(&graphs->names);
	*graphs = (struct flame_graphs){ 0 };
}

/* No frame comes before its caller. */
static int by_width(const void *left, const void *right)
{
	const struct flame_frame *a = left, *b = right;

	return PHD_COMPARE(b->share, a->share)
		       ?: PHD_COMPARE(a->depth, b->depth) ?: PHD_COMPARE(a->order, b->order);
}

static int by_order(const void *left, const void *right)
{
	const struct flame_frame *a = left, *b = right;

	return PHD_COMPARE(a->order, b->order);
}

static void prune(struct flame_graphs *graphs, size_t limit)
{
	if (graphs->frames.count <= limit)
		return;

	PHD_LIST_SORT(&graphs->frames, by_width);
	graphs->frames.count = limit;
	PHD_LIST_SORT(&graphs->frames, by_order);
}

/* How many of their outermost frames are the same */
static unsigned int shared_depth(const struct named_stack *a, const struct named_stack *b)
{
	unsigned int depth = 0;

	while (depth < a->depth && depth < b->depth &&
	       strcmp(a->frames[depth].name, b->frames[depth].name) == 0)
		depth++;
	return depth;
}

/* Adds the frames that the stack at `first` does not share with the one before. They are sorted, so
 * the others that pass through a frame follow it. */
static void add_stack(struct flame_graphs *graphs, const struct phase_stacks *stacks, size_t first,
		      const unsigned int *shared, double whole_nsec)
{
	const struct named_stack *stack = &stacks->items[first];

	for (unsigned int depth = shared[first]; depth < stack->depth; depth++) {
		PHD_AUTO(free) char *name = fit_name(stack->frames[depth].name, NAME_WIDTH);
		const struct flame_frame *last = PHD_LIST_LAST(&graphs->frames);
		struct flame_frame frame = { stacks->phase, depth,
					     .order = last ? last->order + 1 : 0 };
		double cpu_nsec = stack->cpu_nsec;

		for (size_t i = first + 1; i < stacks->count && shared[i] > depth; i++)
			cpu_nsec += stacks->items[i].cpu_nsec;
		frame.share = (uint32_t)lround(1000 * cpu_nsec / whole_nsec);
		need_ok(phd_string_table_intern(&graphs->names, phd_span_of(name), &frame.name));
		need_ok(PHD_LIST_APPEND(&graphs->frames, frame));
	}
}

static void add_phase(struct flame_graphs *graphs, const struct phase_stacks *stacks)
{
	PHD_AUTO(free) unsigned int *shared = need(calloc(stacks->count + 1, sizeof(*shared)));
	double whole_nsec = 0;

	for (size_t i = 0; i < stacks->count; i++) {
		whole_nsec += stacks->items[i].cpu_nsec;
		shared[i] = i ? shared_depth(&stacks->items[i - 1], &stacks->items[i]) : 0;
	}
	for (size_t i = 0; whole_nsec > 0 && i < stacks->count; i++)
		add_stack(graphs, stacks, i, shared, whole_nsec);
}

void flame_graphs_make(struct flame_graphs *graphs, const struct phase_samples *samples,
		       struct phd_symbolizer *symbolizer, size_t limit)
{
	for (size_t i = 0; phd_symbolizer_has_code(symbolizer) && i < samples->count; i++) {
		PHD_AUTO(phase_stacks_free)
		struct phase_stacks *stacks = phase_stacks_new(samples, i, symbolizer);

		add_phase(graphs, stacks);
		prune(graphs, limit);
	}
}

struct json_object *flame_graphs_describe(struct flame_graphs *graphs, size_t limit)
{
	PHD_AUTO(phd_string_table_release) struct phd_string_table used = { 0 };
	struct json_object *object = json_new_object();
	struct json_object *frames = json_new_array(), *names = json_new_array();

	prune(graphs, limit);
	for (size_t i = 0; i < graphs->frames.count; i++) {
		const struct flame_frame *frame = &graphs->frames.items[i];
		const char *name = phd_string_table_get(&graphs->names, frame->name);
		uint32_t number = 0;

		need_ok(phd_string_table_intern(&used, phd_span_of(name), &number));
		if (number == json_object_array_length(names))
			json_append(names, need(json_object_new_string(name)));
		json_append_number(frames, frame->phase);
		json_append_number(frames, frame->depth);
		json_append_number(frames, number);
		json_append_number(frames, frame->share);
	}
	json_set(object, "names", names);
	json_set(object, "frames", frames);
	return object;
}
