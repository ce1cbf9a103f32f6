/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bottom-k sample: each stack has a random key, and those with the lowest keys stay. So two sets
 * merge into a uniform sample of both. Most stacks of a long trace cost one comparison. A stack
 * that stands for twice the time has half the key, and so is twice as likely to stay. */
#include "phase/stack-set.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"

void phd_stack_set_init(struct phd_stack_set *set)
{
	set->count = set->frame_count = 0;
	set->key_max = UINT32_MAX;
	memset(set->offered, 0, sizeof(set->offered));
}

static void append(struct phd_stack_set *set, const uint64_t *frames, struct phd_kept_stack stack)
{
	stack.first = set->frame_count;
	memmove(&set->frames[stack.first], frames, stack.depth * sizeof(*frames));
	set->frame_count += stack.depth;
	set->stacks[set->count++] = stack;
}

static void lower_key_max(struct phd_stack_set *set, uint32_t key_max)
{
	unsigned int count = set->count;

	set->key_max = MIN(set->key_max, key_max);
	set->count = set->frame_count = 0;
	for (unsigned int i = 0; i < count; i++)
		if (set->stacks[i].key <= set->key_max)
			append(set, &set->frames[set->stacks[i].first], set->stacks[i]);
}

static void keep(struct phd_stack_set *set, const struct phd_stack *stack, uint64_t time_nsec,
		 uint32_t key)
{
	while (key <= set->key_max) {
		if (set->count < PHD_SET_STACKS &&
		    set->frame_count + stack->depth <= PHD_SET_FRAMES) {
			append(set, stack->frames,
			       (struct phd_kept_stack){ time_nsec, key, .depth = stack->depth });
			return;
		}
		if (set->key_max < 8)
			return;
		lower_key_max(set, set->key_max - set->key_max / 8);
	}
}

void phd_stack_set_add(struct phd_stack_set *set, const struct phd_stack *stack, uint64_t time_nsec,
		       uint32_t key)
{
	set->offered[stack->level]++;
	keep(set, stack, time_nsec, key >> stack->level);
}

unsigned int phd_stack_set_offered(const struct phd_stack_set *set)
{
	unsigned int count = 0;

	for (unsigned int level = 0; level < PHD_STACK_LEVELS; level++)
		count += set->offered[level];
	return count;
}

/* A few stacks of a high level may have been taken for the phase before. */
void phd_stack_set_even_out(struct phd_stack_set *set)
{
	unsigned int level = PHD_STACK_LEVELS - 1;

	while (level && set->offered[level] < PHD_STACKS_A_LEVEL / 3)
		level--;
	lower_key_max(set, UINT32_MAX >> level);
}

void phd_stack_set_merge(struct phd_stack_set *set, const struct phd_stack_set *other)
{
	if (!other)
		return;

	lower_key_max(set, other->key_max);
	for (unsigned int i = 0; i < other->count; i++) {
		struct phd_stack stack = phd_stack_set_at(other, i);

		keep(set, &stack, other->stacks[i].time_nsec, other->stacks[i].key);
	}
	for (unsigned int level = 0; level < PHD_STACK_LEVELS; level++)
		set->offered[level] += other->offered[level];
}

void phd_stack_set_absorb(struct phd_stack_set **set, struct phd_stack_set **other)
{
	if (*set)
		phd_stack_set_merge(*set, *other);
	else
		*set = PHD_TAKE(*other);
	free(PHD_TAKE(*other));
}

bool phd_stack_set_has_callers(const struct phd_stack_set *set)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < set->count; i++)
		count += set->stacks[i].depth > 1 + (set->frames[set->stacks[i].first] >> 63);
	return 2 * count > set->count;
}
