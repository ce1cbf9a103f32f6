/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ring through which the kernel delivers an event's records. */
#pragma once

#include <limits.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Room for the largest record that we ask for: a mapping with its path. */
union phd_perf_ring_record {
	struct perf_event_header header;
	uint64_t words[(PATH_MAX + 256) / sizeof(uint64_t)];
};

/* Marks a structure through which such a record is read. */
#define PHD_PERF_RING_VIEW __attribute__((may_alias))

struct phd_perf_ring {
	struct perf_event_mmap_page *page; /* NULL if it is not mapped */
	size_t mapped_size;
	const char *data;
	uint64_t mask, head, tail;
};

/* Maps at least `size` bytes of data. Returns 0 or a negative errno. */
int phd_perf_ring_map(struct phd_perf_ring *ring, int fd, size_t size);
void phd_perf_ring_unmap(struct phd_perf_ring *ring);

/* Looks at what the kernel has written, and tells whether there is anything to read. */
bool phd_perf_ring_refresh(struct phd_perf_ring *ring);

/* These read only what was there at the last refresh. */
static inline bool phd_perf_ring_empty(const struct phd_perf_ring *ring)
{
	return ring->tail == ring->head;
}

static inline size_t phd_perf_ring_room(const struct phd_perf_ring *ring)
{
	return ring->mask + 1 - (ring->head - ring->tail);
}

/* The next record's header, and its 64-bit word at byte `offset`. */
const struct perf_event_header *phd_perf_ring_peek(const struct phd_perf_ring *ring);
uint64_t phd_perf_ring_peek_word(const struct phd_perf_ring *ring, size_t offset);

/* Copies the next record out and gives its room back. */
void phd_perf_ring_take(struct phd_perf_ring *ring, union phd_perf_ring_record *ret);

/* The same in two steps. Between them, what was not copied can be read in the ring. */
void phd_perf_ring_take_part(struct phd_perf_ring *ring, size_t most,
			     union phd_perf_ring_record *ret);
void phd_perf_ring_give_back(struct phd_perf_ring *ring);
