/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call stacks of the samples that no phase has been given yet, in order of time. */
#pragma once

#include "phase/stack-set.h"

/* Zero it to start. */
struct phd_stack_queue {
	struct phd_queued_stack *first, *last;
	uint64_t pushed;
	unsigned int count;
};

void phd_stack_queue_release(struct phd_stack_queue *queue);

/* `sample` is the number in the ring of the sample that it goes with. Returns 0 or -ENOMEM. */
int phd_stack_queue_push(struct phd_stack_queue *queue, uint64_t sample, uint64_t time_nsec,
			 const struct phd_stack *stack);

/* Adds the stacks of the samples from `first` up to `end` to `set`. */
void phd_stack_queue_copy(const struct phd_stack_queue *queue, uint64_t first, uint64_t end,
			  struct phd_stack_set *set);

/* Takes out the stacks of the samples before `end`, and adds them to `*set`. That is allocated if
 * it is NULL, and without memory for it they are lost. */
void phd_stack_queue_move(struct phd_stack_queue *queue, uint64_t end, struct phd_stack_set **set);
