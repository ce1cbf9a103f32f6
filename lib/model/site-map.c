/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/site-map.h"

#include "base/hash.h"
#include "model/build.h"

#define KERNEL_ALIGNMENT (UINT64_C(2) << 20)
#define KERNEL_MODULES_START UINT64_C(0xffffffffc0000000) /* on x86-64 */
#define KERNEL_MODULE_ALIGNMENT 4096
/* Within the kernel's zone, and each in a block of 4 MiB of its own */
#define MODULES_OFFSET (UINT64_C(4) << 20)
#define VDSO_OFFSET (UINT64_C(8) << 20)

enum {
	ZONE_BITS = 23,
	NOTABLE_SAMPLES = 8,
};

void phd_site_map_release(struct phd_site_map *map)
{
	free(map->files.items);
}

static uint64_t first_site(const struct phd_build *build)
{
	uint64_t hash = build->id_size ? phd_hash_bytes(build->id, build->id_size)
				       : phd_hash_bytes(build->name, strlen(build->name));

	return phd_site(1 + phd_hash_mix(hash) % ((1U << ZONE_BITS) - 1), 0);
}

bool phd_site_map_is_notable(const struct phd_saved_phases *saved, const struct phd_build *build)
{
	uint64_t start = first_site(build);

	for (unsigned int phase = 1; phase <= saved->count; phase++) {
		unsigned int column = phd_saved_column(phase);
		unsigned int samples =
			phd_blocks_count_range(saved->blocks, saved->block_count, column, start,
					       start + PHD_SITE_ANYWHERE);

		if (samples >= NOTABLE_SAMPLES &&
		    (float)samples >= PHD_NOTABLE_SHARE * (float)saved->blocks->counts[column])
			return true;
	}
	return false;
}

/* Once an upgrade has deleted a file that is mapped, it is listed again, and may have no id. */
static const struct phd_site_file *find_deleted(const struct phd_site_map *map,
						const struct phd_space *places,
						const struct phd_module *module)
{
	for (size_t i = map->files.count; !module->build_id_size && i-- > 0;)
		if (phd_path_is_deleted(module->path, places->modules[i]->path))
			return &map->files.items[i];
	return NULL;
}

int phd_site_map_update(struct phd_site_map *map, const struct phd_code_map *code_map)
{
	const struct phd_space *places = &code_map->places;

	while (map->files.count < places->module_count) {
		const struct phd_module *module = places->modules[map->files.count];
		const struct phd_site_file *deleted = find_deleted(map, places, module);
		struct phd_site_file file = { 0 };

		if (deleted)
			file = *deleted;
		else if (phd_build_of_module(module, &file.build))
			file.start = first_site(&file.build);
		else if (strcmp(module->path, "[vdso]") == 0)
			file.start = first_site(&map->kernel) + VDSO_OFFSET;
		if (PHD_LIST_APPEND(&map->files, file) < 0)
			return -ENOMEM;
	}
	return 0;
}

uint64_t phd_site_map_run_start(const struct phd_site_map *map)
{
	return PHD_SITES_GENERATED | (phd_hash_mix(map->run) & -PHD_SITES_PER_RUN);
}

static uint64_t kernel_offset(uint64_t address)
{
	if (address >= KERNEL_MODULES_START)
		return MODULES_OFFSET + address % KERNEL_MODULE_ALIGNMENT;
	return address % KERNEL_ALIGNMENT;
}

uint64_t phd_site_map_translate(const struct phd_site_map *map, const struct phd_code_map *code_map,
				const struct phd_sample *sample)
{
	uint64_t code = sample->mapped_code, tags;
	struct phd_place place;

	if (sample->kernel)
		return first_site(&map->kernel) + kernel_offset(code);

	place = phd_space_find(&code_map->places, code);
	if (place.module && map->files.items[place.module->index].start)
		return map->files.items[place.module->index].start +
		       place.offset % PHD_SITE_ANYWHERE;

	/* The image and the layer share the bits that the run leaves. */
	tags = (code >> PHD_IMAGE_SHIFT) << PHD_LAYER_SHIFT;
	return phd_site_map_run_start(map) | (code + tags) % PHD_SITES_PER_RUN;
}
