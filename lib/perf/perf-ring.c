/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/perf-ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

int phd_perf_ring_map(struct phd_perf_ring *ring, int fd, size_t size)
{
	size_t page_size = sysconf(_SC_PAGESIZE), data_size = page_size;
	char *memory;

	while (data_size < size)
		data_size *= 2;

	/* Being writable tells the kernel not to overwrite what has not been read. */
	memory = mmap(NULL, page_size + data_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return -errno;

	*ring = (struct phd_perf_ring){ .page = (void *)memory,
					.mapped_size = page_size + data_size,
					.data = memory + page_size,
					.mask = data_size - 1 };
	return 0;
}

void phd_perf_ring_unmap(struct phd_perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->mapped_size);
	ring->page = NULL;
}

bool phd_perf_ring_refresh(struct phd_perf_ring *ring)
{
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	return !phd_perf_ring_empty(ring);
}

/* Records are whole words, so no word straddles the end of the ring. */
static const void *at(const struct phd_perf_ring *ring, size_t offset)
{
	return ring->data + ((ring->tail + offset) & ring->mask);
}

const struct perf_event_header *phd_perf_ring_peek(const struct phd_perf_ring *ring)
{
	return at(ring, 0);
}

uint64_t phd_perf_ring_peek_word(const struct phd_perf_ring *ring, size_t offset)
{
	return *(const uint64_t *)at(ring, offset);
}

void phd_perf_ring_take_part(struct phd_perf_ring *ring, size_t most,
			     union phd_perf_ring_record *ret)
{
	size_t size = phd_perf_ring_peek(ring)->size, copied = MIN(size, MIN(most, sizeof(*ret)));
	size_t before_end = MIN(copied, ring->mask + 1 - (ring->tail & ring->mask));

	memcpy(ret, at(ring, 0), before_end);
	memcpy((char *)ret + before_end, ring->data, copied - before_end);
	ring->tail += size;
}

void phd_perf_ring_give_back(struct phd_perf_ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}

void phd_perf_ring_take(struct phd_perf_ring *ring, union phd_perf_ring_record *ret)
{
	phd_perf_ring_take_part(ring, sizeof(*ret), ret);
	phd_perf_ring_give_back(ring);
}
