/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/name-sums.h"

#include <string.h>
#include <uthash.h>

#include "base/hash.h"
#include "base/list.h"
#include "cli/common/message.h"

enum {
	DESCRIBED_MAX = 256
};

struct name_sum {
	uint64_t processes, samples;
	UT_hash_handle hh;
	char name[];
};

void name_sums_add(struct name_sum **sums, const char *name, uint64_t samples)
{
	struct name_sum *sum;

	HASH_FIND_STR(*sums, name, sum);
	if (!sum) {
		sum = need(calloc(1, sizeof(*sum) + strlen(name) + 1));
		stpcpy(sum->name, name);
		HASH_ADD_STR(*sums, name, sum);
		need(sum->hh.tbl);
	}
	sum->processes++;
	sum->samples += samples;
}

void name_sums_free(struct name_sum *sums)
{
	PHD_HASH_FREE(sums, free);
}

static int by_samples(const struct name_sum *a, const struct name_sum *b)
{
	return PHD_COMPARE(b->samples, a->samples);
}

struct json_object *name_sums_describe(struct name_sum **sums)
{
	struct json_object *list = json_new_array();

	HASH_SORT(*sums, by_samples);
	for (const struct name_sum *sum = *sums;
	     sum && json_object_array_length(list) < DESCRIBED_MAX; sum = sum->hh.next) {
		struct json_object *object;

		if (sum->processes == 1)
			continue;
		object = json_new_object();
		json_set_text(object, "name", sum->name);
		json_set_number(object, "count", sum->processes);
		json_set_number(object, "samples", sum->samples);
		json_append(list, object);
	}
	return list;
}
