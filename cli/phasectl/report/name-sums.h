/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes of each name, added up. A page may have no room for them all, but its sums count
 * every one. */
#pragma once

#include "cli/common/json.h"

struct name_sum;

/* `*sums` is NULL to start. */
void name_sums_add(struct name_sum **sums, const char *name, uint64_t samples);
void name_sums_free(struct name_sum *sums);

/* The largest of those that have several processes */
struct json_object *name_sums_describe(struct name_sum **sums);
