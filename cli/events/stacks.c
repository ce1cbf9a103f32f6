/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/stacks.h"

#include <string.h>

#include "base/list.h"
#include "cli/common/message.h"

static struct named_stack name_stack(struct phd_symbolizer *symbolizer, struct phd_stack stack,
				     uint64_t time_nsec, double cpu_nsec)
{
	struct named_stack named = { cpu_nsec, stack.depth,
				     need(calloc(stack.depth, sizeof(*named.frames))) };

	for (unsigned int i = 0; i < stack.depth; i++) {
		struct phd_weighted_sample frame = { stack.frames[i], time_nsec };
		struct phd_name name = phd_symbolizer_name(symbolizer, &frame);

		named.frames[stack.depth - 1 - i] = function_of(&name, 0);
	}
	return named;
}

static void release_stack(struct named_stack *stack)
{
	for (unsigned int i = 0; i < stack->depth; i++) {
		free(stack->frames[i].name);
		free(stack->frames[i].file);
	}
	free(stack->frames);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct named_stack *a = left, *b = right;

	for (unsigned int i = 0; i < a->depth && i < b->depth; i++) {
		int order = strcmp(a->frames[i].name, b->frames[i].name)
				    ?: strcmp(a->frames[i].file, b->frames[i].file);

		if (order)
			return order;
	}
	return PHD_COMPARE(a->depth, b->depth);
}

static void join_equal(struct phase_stacks *stacks)
{
	size_t kept = 0;

	qsort(stacks->items, stacks->count, sizeof(*stacks->items), compare_stacks);
	for (size_t i = 0; i < stacks->count; i++) {
		if (kept && compare_stacks(&stacks->items[kept - 1], &stacks->items[i]) == 0) {
			stacks->items[kept - 1].cpu_nsec += stacks->items[i].cpu_nsec;
			release_stack(&stacks->items[i]);
		} else {
			stacks->items[kept++] = stacks->items[i];
		}
	}
	stacks->count = kept;
}

struct phase_stacks *phase_stacks_new(const struct phase_samples *samples, size_t index,
				      struct phd_symbolizer *symbolizer)
{
	const struct phd_reservoir *code = &samples->reservoirs[index];
	const struct phd_stack_set *set = &samples->stacks[index];
	unsigned int taken = phd_stack_set_has_callers(set) ? set->count : 0;
	size_t count = taken ?: code->count;
	struct phase_stacks *stacks =
		need(malloc(sizeof(*stacks) + count * sizeof(*stacks->items)));

	*stacks = (struct phase_stacks){ samples->ids[index], taken, count };
	for (unsigned int i = 0; i < taken; i++)
		stacks->items[i] =
			name_stack(symbolizer, phd_stack_set_at(set, i), set->stacks[i].time_nsec,
				   code->cpu_nsec / set->count);
	for (unsigned int i = taken; i < count; i++) {
		const struct phd_weighted_sample *sample = &code->samples[i];

		stacks->items[i] = name_stack(symbolizer, (struct phd_stack){ &sample->address, 1 },
					      sample->time_nsec, sample->cpu_nsec);
	}
	join_equal(stacks);
	return stacks;
}

void phase_stacks_free(struct phase_stacks *stacks)
{
	for (size_t i = 0; i < stacks->count; i++)
		release_stack(&stacks->items[i]);
	free(stacks);
}
