/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a process can keep data. The ranges are numbered as if they lay end to end, so a distance
 * between two offsets counts bytes of data, however far apart the allocator has put them. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

struct phd_data_range {
	uint64_t start, end;
	uint64_t offset; /* of its start */
};

/* Zero it to start. */
struct phd_data_map {
	struct phd_data_range *ranges; /* in order, and none touches the next */
	uint32_t count;
};

void phd_data_map_release(struct phd_data_map *map);

/* Ranges must come in order. Returns 0 or -ENOMEM. */
int phd_data_map_add(struct phd_data_map *map, uint64_t start, uint64_t end);

static inline const struct phd_data_range *phd_data_map_find(const struct phd_data_map *map,
							     uint64_t address)
{
	uint32_t index = PHD_FLOOR(map->ranges, map->count, address);

	return index != PHD_NONE && address < map->ranges[index].end ? &map->ranges[index] : NULL;
}
