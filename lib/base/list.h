/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arrays that grow at their end. Zero the array and its count to start, and free it to end. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

/* Gives 0 or -ENOMEM. The room doubles whenever the count is a power of two, so the array must have
 * been built by these macros alone. */
#define PHD_PUSH(array, count, ...)                                                      \
	({                                                                               \
		void *grown = phd_make_room(array, count, sizeof(__typeof__(*(array)))); \
		if (grown) {                                                             \
			(array) = grown;                                                 \
			(array)[count] = (__VA_ARGS__);                                  \
			(count)++;                                                       \
		}                                                                        \
		grown ? 0 : -ENOMEM;                                                     \
	})

/* The same, with the new item's initialisers. */
#define PHD_APPEND(array, count, ...) PHD_PUSH(array, count, (__typeof__(*(array))){ __VA_ARGS__ })

#define PHD_LIST(type)                   \
	struct {                         \
		__typeof__(type) *items; \
		size_t count;            \
	}

#define PHD_LIST_APPEND(list, ...) PHD_PUSH((list)->items, (list)->count, __VA_ARGS__)

/* NULL if it is empty. */
#define PHD_LIST_LAST(list) ((list)->count ? &(list)->items[(list)->count - 1] : NULL)

#define PHD_LIST_SORT(list, compare) \
	phd_sort((list)->items, (list)->count, sizeof(*(list)->items), compare)

/* For a function that qsort() calls. */
#define PHD_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void *phd_make_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, 2 * count ?: 1, size);
}

/* An index that refers to no item */
#define PHD_NONE UINT32_MAX

/* A zeroed array of a fixed length. It is NULL only if memory ran out, even for a count of 0. */
#define PHD_ZEROS(array, count) calloc((size_t)(count) + 1, sizeof(*(array)))

/* These two are for items that begin with a uint64_t key, such as an address. PHD_FLOOR() gives the
 * index of the last item whose key is at most `key`, or PHD_NONE. */
#define PHD_SORT(array, count) phd_sort(array, count, sizeof(*(array)), phd_compare_keys)
#define PHD_FLOOR(array, count, key) phd_find_floor(array, count, sizeof(*(array)), key)

/* Records and symbols often come in order, and qsort() takes nearly as long for those. */
static inline void phd_sort(void *array, size_t count, size_t size,
			    int (*compare)(const void *, const void *))
{
	for (size_t i = 1; i < count; i++) {
		if (compare((char *)array + (i - 1) * size, (char *)array + i * size) > 0) {
			qsort(array, count, size, compare);
			return;
		}
	}
}

static inline int phd_compare_keys(const void *a, const void *b)
{
	return PHD_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline uint32_t phd_find_floor(const void *array, uint32_t count, size_t size, uint64_t key)
{
	uint32_t low = 0, high = count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)array + middle * size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low - 1;
}
