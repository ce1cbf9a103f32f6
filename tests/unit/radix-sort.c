/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/radix-sort.h"

#include "base/hash.h"
#include "base/list.h"
#include "base/units.h"
#include "claim.h"

struct item {
	uint64_t key, number;
};

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return PHD_COMPARE(a->key, b->key) ?: PHD_COMPARE(a->number, b->number);
}

CLAIM(any_keys_are_sorted_and_equal_ones_keep_their_order)
{
	static const uint64_t masks[] = { 0, 1, 0xff0, 0x1ffff0, 0xc000000000000101, UINT64_MAX };
	struct item items[1000], expected[PHD_LENGTH(items)];

	for (size_t m = 0; m < PHD_LENGTH(masks); m++) {
		for (size_t count = 0; count <= PHD_LENGTH(items); count = 3 * count + 1) {
			for (size_t i = 0; i < count; i++)
				items[i] = expected[i] = (struct item){
					phd_hash_mix(phd_hash_mix(i + count)) & masks[m], i
				};
			qsort(expected, count, sizeof(*expected), compare_items);
			ck_assert_int_eq(phd_radix_sort(items, count, sizeof(*items)), 0);
			ck_assert_mem_eq(items, expected, count * sizeof(*items));
		}
	}
}
