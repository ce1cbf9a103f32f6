/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/stacks.h"

#include <string.h>
#include <uthash.h>

#include "base/hash.h"
#include "base/list.h"
#include "cli/common/message.h"

/* Most frames recur in many stacks, and spelling a name takes far longer than finding it. */
struct spelt_function {
	struct spelling_key {
		const char *function, *file;
		uint64_t offset, has_offset;
	} key;
	struct function function;
	UT_hash_handle hh;
};

static struct function spell(struct spelt_function **known, const struct phd_name *name)
{
	struct spelling_key key = { name->function, name->file, name->offset, name->has_offset };
	struct spelt_function *spelt;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it hashes bytes */
	HASH_FIND(hh, *known, &key, sizeof(key), spelt);
	if (spelt)
		return spelt->function;

	spelt = need(malloc(sizeof(*spelt)));
	*spelt = (struct spelt_function){ key, function_of(name, 0) };
	HASH_ADD(hh, *known, key, sizeof(key), spelt);
	need(spelt->hh.tbl);
	return spelt->function;
}

static void spelt_function_free(struct spelt_function *spelt)
{
	free(spelt->function.name);
	free(spelt->function.file);
	free(spelt);
}

static struct named_stack name_stack(struct phase_stacks *stacks, struct phd_symbolizer *symbolizer,
				     struct phd_stack stack, uint64_t time_nsec, double cpu_nsec)
{
	struct named_stack named = { cpu_nsec, stack.depth,
				     need(calloc(stack.depth, sizeof(*named.frames))) };

	for (unsigned int i = 0; i < stack.depth; i++) {
		struct phd_weighted_sample frame = { stack.frames[i], time_nsec };
		struct phd_name name = phd_symbolizer_name(symbolizer, &frame);

		named.frames[stack.depth - 1 - i] = spell(&stacks->functions, &name);
	}
	return named;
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
			free(stacks->items[i].frames);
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
			name_stack(stacks, symbolizer, phd_stack_set_at(set, i),
				   set->stacks[i].time_nsec, code->cpu_nsec / set->count);
	for (unsigned int i = taken; i < count; i++) {
		const struct phd_weighted_sample *sample = &code->samples[i];

		stacks->items[i] =
			name_stack(stacks, symbolizer, (struct phd_stack){ &sample->address, 1 },
				   sample->time_nsec, sample->cpu_nsec);
	}
	join_equal(stacks);
	return stacks;
}

void phase_stacks_free(struct phase_stacks *stacks)
{
	for (size_t i = 0; i < stacks->count; i++)
		free(stacks->items[i].frames);
	PHD_HASH_FREE(stacks->functions, spelt_function_free);
	free(stacks);
}
