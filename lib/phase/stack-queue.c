/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/stack-queue.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
	/* Bounds what a file can make us hold. */
	STACKS_A_SAMPLE = 8
};

struct phd_queued_stack {
	struct phd_queued_stack *next;
	uint64_t sample, time_nsec;
	uint32_t key;
	uint8_t depth, level, rank; /* among those of its sample, from 1 */
	uint64_t frames[];
};

static void pop(struct phd_stack_queue *queue)
{
	struct phd_queued_stack *first = queue->first;

	queue->first = first->next;
	if (!queue->first)
		queue->last = NULL;
	queue->count--;
	free(first);
}

void phd_stack_queue_release(struct phd_stack_queue *queue)
{
	while (queue->first)
		pop(queue);
}

int phd_stack_queue_push(struct phd_stack_queue *queue, uint64_t sample, uint64_t time_nsec,
			 const struct phd_stack *stack)
{
	unsigned int before = queue->last && queue->last->sample == sample ? queue->last->rank : 0;
	size_t size = stack->depth * sizeof(*stack->frames);
	struct phd_queued_stack *queued;

	if (before == STACKS_A_SAMPLE)
		return 0;
	queued = malloc(sizeof(*queued) + size);
	if (!queued)
		return -ENOMEM;

	*queued = (struct phd_queued_stack){ NULL,	   sample,
					     time_nsec,	   phd_hash_mix(++queue->pushed),
					     stack->depth, stack->level,
					     before + 1 };
	memcpy(queued->frames, stack->frames, size);
	*(queue->last ? &queue->last->next : &queue->first) = queued;
	queue->last = queued;
	queue->count++;
	return 0;
}

static void add(struct phd_stack_set *set, const struct phd_queued_stack *queued)
{
	phd_stack_set_add(set, &(struct phd_stack){ queued->frames, queued->depth, queued->level },
			  queued->time_nsec, queued->key);
}

void phd_stack_queue_copy(const struct phd_stack_queue *queue, uint64_t first, uint64_t end,
			  struct phd_stack_set *set)
{
	for (const struct phd_queued_stack *at = queue->first; at && at->sample < end;
	     at = at->next)
		if (at->sample >= first)
			add(set, at);
}

void phd_stack_queue_move(struct phd_stack_queue *queue, uint64_t end, struct phd_stack_set **set)
{
	for (; queue->first && queue->first->sample < end; pop(queue)) {
		if (!*set && (*set = malloc(sizeof(**set))))
			phd_stack_set_init(*set);
		if (*set)
			add(*set, queue->first);
	}
}
