/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/code-pool.h"

/* Code that must move goes here, far from where Linux puts any, with its low bits as they were. */
#define MOVED_START (UINT64_C(1) << 44)
#define MOVED_STEP (UINT64_C(1) << 32)

enum {
	/* Workers that come and go with their JITs must leave room for files. */
	GENERATED_REGIONS_MAX = PHD_SPACE_REGIONS_MAX / 2
};

void phd_code_pool_release(struct phd_code_pool *pool)
{
	phd_space_release(&pool->places);
	*pool = (struct phd_code_pool){ 0 };
}

static bool is_generated(const struct phd_mapping *mapping)
{
	return phd_path_is_anonymous(mapping->path) ||
	       (phd_path_is_memfd(mapping->path) && !mapping->build_id_size);
}

/* A build id tells the same file under another path, as in a container. */
static bool is_same_file(const struct phd_module *module, const struct phd_mapping *mapping)
{
	if (phd_module_is_anonymous(module))
		return phd_path_is_anonymous(mapping->path);
	if (!module->build_id_size || module->build_id_size != mapping->build_id_size)
		return phd_module_matches(module, mapping);
	return memcmp(module->build_id, mapping->build_id, module->build_id_size) == 0;
}

/* Where the region would have the mapping start, if both were of one file. */
static uint64_t start_in(const struct phd_region *region, const struct phd_mapping *mapping)
{
	return region->start - region->place.offset + mapping->offset;
}

/* Whether no other code is in the way, if the mapping starts at `start`. */
static bool fits(const struct phd_regions *places, const struct phd_mapping *mapping,
		 uint64_t start)
{
	if (start + mapping->length < start)
		return false;

	for (unsigned int i = phd_regions_after(places, start);
	     i < places->count && places->items[i].start < start + mapping->length; i++) {
		const struct phd_region *region = &places->items[i];

		if (!is_same_file(region->place.module, mapping) ||
		    (!phd_path_is_anonymous(mapping->path) && start_in(region, mapping) != start))
			return false;
	}
	return true;
}

static uint64_t choose_start(struct phd_code_pool *pool, const struct phd_mapping *mapping)
{
	const struct phd_regions *places = &pool->places.regions;

	for (unsigned int i = 0; !is_generated(mapping) && i < places->count; i++) {
		const struct phd_region *region = &places->items[i];

		if (is_same_file(region->place.module, mapping) &&
		    fits(places, mapping, start_in(region, mapping)))
			return start_in(region, mapping);
	}
	if (fits(places, mapping, mapping->start))
		return mapping->start;
	return MOVED_START + pool->moved++ % PHD_SPACE_REGIONS_MAX * MOVED_STEP +
	       mapping->start % MOVED_STEP;
}

int phd_code_pool_add(struct phd_code_pool *pool, struct phd_regions *view,
		      struct phd_mapping *mapping)
{
	const struct phd_regions *places = &pool->places.regions;
	struct phd_region mapped = { mapping->start, mapping->start + mapping->length };
	const struct phd_region *known;
	int r;

	if (mapped.end <= mapped.start)
		return 0;

	mapping->start = mapped.place.offset = choose_start(pool, mapping);
	r = phd_regions_insert(view, &mapped);
	known = phd_regions_find(places, mapping->start);
	if (r < 0 || phd_space_is_full(&pool->places) ||
	    (is_generated(mapping) && places->count >= GENERATED_REGIONS_MAX) ||
	    (known && known->end >= mapping->start + mapping->length))
		return r;

	r = phd_space_take(&pool->places,
			   &(struct phd_record){ PHD_RECORD_MAPPING, .mapping = *mapping });
	return r ?: 1;
}

bool phd_code_pool_translate(const struct phd_code_pool *pool, const struct phd_regions *view,
			     uint64_t *address)
{
	const struct phd_region *region = phd_regions_find(view, *address);

	if (region)
		*address = region->place.offset + (*address - region->start);
	else if (phd_regions_find(&pool->places.regions, *address))
		*address = PHD_POOL_UNKNOWN;
	return region;
}

uint64_t phd_code_pool_find(const struct phd_code_pool *pool, struct phd_build_place place)
{
	const struct phd_regions *places = &pool->places.regions;

	for (unsigned int i = 0; place.build_id && i < places->count; i++) {
		const struct phd_region *region = &places->items[i];
		const struct phd_module *module = region->place.module;
		uint64_t within = place.offset - region->place.offset;

		if (module->build_id_size && within < region->end - region->start &&
		    memcmp(module->build_id, place.build_id, module->build_id_size) == 0)
			return region->start + within;
	}
	return PHD_POOL_UNKNOWN;
}
