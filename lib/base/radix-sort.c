/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/radix-sort.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS
};

static uint64_t key_of(const char *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

static void sort_by_digit(const char *from, char *to, size_t count, size_t size, unsigned int shift)
{
	size_t starts[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(key_of(from + i * size) >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + size * starts[(key_of(from + i * size) >> shift) % DIGITS]++,
		       from + i * size, size);
}

int phd_radix_sort(void *array, size_t count, size_t size)
{
	PHD_AUTO(free) char *spare = reallocarray(NULL, count + 1, size);
	char *from = array, *to = spare;
	uint64_t varying = 0;

	if (!spare)
		return -ENOMEM;

	for (size_t i = 1; i < count; i++)
		varying |= key_of(from) ^ key_of(from + i * size);
	while (varying) {
		unsigned int shift = __builtin_ctzll(varying);
		char *sorted = to;

		sort_by_digit(from, to, count, size, shift);
		to = from;
		from = sorted;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	if (from != array)
		memcpy(array, from, count * size);
	return 0;
}
