/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/data-map.h"

void phd_data_map_release(struct phd_data_map *map)
{
	free(map->ranges);
	*map = (struct phd_data_map){ 0 };
}

int phd_data_map_add(struct phd_data_map *map, uint64_t start, uint64_t end)
{
	struct phd_data_range *last = map->count ? &map->ranges[map->count - 1] : NULL;
	uint64_t offset = last ? last->offset + last->end - last->start : 0;

	/* The kernel lists a range again if it has grown during the reading. */
	if (last && start <= last->end) {
		last->end = end > last->end ? end : last->end;
		return 0;
	}
	return PHD_APPEND(map->ranges, map->count, start, end, offset);
}
