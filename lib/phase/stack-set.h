/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A uniform sample of a phase's call stacks, in a fixed space. Only what is in use is touched. */
#pragma once

#include "phase/sample-reservoir.h"

enum {
	PHD_SET_STACKS = 256,
	PHD_SET_FRAMES = 4096,
};

struct phd_kept_stack {
	uint64_t time_nsec;    /* when it ran */
	uint32_t key;	       /* random; the stacks with the lowest are kept */
	uint16_t first, depth; /* in `frames` */
};

struct phd_stack_set {
	unsigned int count, frame_count;
	unsigned int offered[PHD_STACK_LEVELS]; /* all that came, by their level */
	uint32_t key_max;			/* every stack with a higher key has been dropped */
	struct phd_kept_stack stacks[PHD_SET_STACKS];
	uint64_t frames[PHD_SET_FRAMES]; /* code addresses, as in a reservoir */
};

void phd_stack_set_init(struct phd_stack_set *set);

void phd_stack_set_add(struct phd_stack_set *set, const struct phd_stack *stack, uint64_t time_nsec,
		       uint32_t key);

/* `other` may be NULL. */
void phd_stack_set_merge(struct phd_stack_set *set, const struct phd_stack_set *other);

/* The number of stacks that came, whether or not they were kept */
unsigned int phd_stack_set_offered(const struct phd_stack_set *set);

/* Drops stacks of the lower levels, until each that is left stands for the same time. */
void phd_stack_set_even_out(struct phd_stack_set *set);

/* Moves the stacks of `*other` to `*set`, and leaves it NULL. Both are from malloc(), or NULL. */
void phd_stack_set_absorb(struct phd_stack_set **set, struct phd_stack_set **other);

/* Whether most of them tell more than the user code that was running. */
bool phd_stack_set_has_callers(const struct phd_stack_set *set);

static inline struct phd_stack phd_stack_set_at(const struct phd_stack_set *set, unsigned int index)
{
	return (struct phd_stack){ &set->frames[set->stacks[index].first],
				   set->stacks[index].depth };
}

/* One frame of a stack, for a symbolizer. Frame 0 is the innermost. */
static inline struct phd_weighted_sample phd_stack_set_frame(const struct phd_stack_set *set,
							     unsigned int index, unsigned int frame)
{
	return (struct phd_weighted_sample){ phd_stack_set_at(set, index).frames[frame],
					     set->stacks[index].time_nsec };
}
