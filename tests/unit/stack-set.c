/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/stack-set.h"

#include <stdlib.h>

#include "base/hash.h"
#include "claim.h"
#include "phase/stack-queue.h"

/* Every frame of a stack has the same address. */
static void push(struct phd_stack_queue *queue, uint64_t sample, uint64_t address,
		 unsigned int depth)
{
	uint64_t frames[PHD_STACK_DEPTH_MAX];

	for (unsigned int i = 0; i < depth; i++)
		frames[i] = address;
	if (phd_stack_queue_push(queue, sample, 0, &(struct phd_stack){ frames, depth }) < 0)
		ck_abort();
}

static double share_of(const struct phd_stack_set *set, uint64_t address)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < set->count; i++) {
		struct phd_stack stack = phd_stack_set_at(set, i);

		ck_assert_uint_eq(stack.frames[0], stack.frames[stack.depth - 1]);
		count += stack.frames[0] == address;
	}
	return (double)count / set->count;
}

CLAIM(merged_sets_keep_the_shares_of_deep_and_shallow_stacks)
{
	struct phd_stack_set *deep = NULL, *shallow = NULL;
	struct phd_stack_queue queue = { 0 };

	for (uint64_t i = 0; i < 4000; i++)
		push(&queue, i, i < 1000 ? 1 : 2, i < 1000 ? PHD_STACK_DEPTH_MAX : 3);
	phd_stack_queue_move(&queue, 1000, &deep);
	ck_assert_double_eq(share_of(deep, 1), 1);
	phd_stack_queue_move(&queue, 4000, &shallow);
	ck_assert_uint_eq(queue.count, 0);

	phd_stack_set_absorb(&deep, &shallow);
	ck_assert_ptr_null(shallow);
	ck_assert_uint_ge(deep->count, PHD_SET_STACKS / 2);
	ck_assert_double_eq_tol(share_of(deep, 1), 0.25, 0.07);
	free(deep);
}

CLAIM(stacks_without_samples_between_them_cannot_fill_the_memory)
{
	struct phd_stack_queue queue = { 0 };

	for (int i = 0; i < 1000; i++)
		push(&queue, 0, 1, 1);
	ck_assert_uint_le(queue.count, 8);
	phd_stack_queue_release(&queue);
}

CLAIM(stacks_that_were_taken_ever_more_rarely_stand_for_equal_times)
{
	struct phd_stack_set set;
	uint32_t number = 0;

	phd_stack_set_init(&set);
	for (unsigned int level = 0; level < PHD_STACK_LEVELS; level++) {
		uint64_t address = level < PHD_STACK_LEVELS - 2 ? 1 : 2;

		for (unsigned int i = 0; i < PHD_STACKS_A_LEVEL; i++)
			phd_stack_set_add(&set, &(struct phd_stack){ &address, 1, level }, 0,
					  phd_hash_mix(++number));
	}
	phd_stack_set_even_out(&set);
	ck_assert_uint_eq(phd_stack_set_offered(&set), PHD_STACKS_ENOUGH);
	ck_assert_double_eq_tol(share_of(&set, 2), 0.75, 0.12);
}

CLAIM(a_stray_stack_of_a_high_level_leaves_a_young_phase_its_stacks)
{
	struct phd_stack_set set;
	uint64_t address = 1;

	phd_stack_set_init(&set);
	for (unsigned int i = 0; i < 10; i++)
		phd_stack_set_add(&set,
				  &(struct phd_stack){ &address, 1, i ? 0 : PHD_STACK_LEVELS - 1 },
				  0, phd_hash_mix(i));
	phd_stack_set_even_out(&set);
	ck_assert_uint_eq(set.count, 10);
}
