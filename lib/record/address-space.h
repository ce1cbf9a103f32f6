/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's executable memory, as its MAPPING and EXEC records tell it. It turns an address into
 * a place in a file, which is the same in every run. */
#pragma once

#include "record/record.h"

enum {
	/* Bounds what a process can make us hold. Later ones are not known. */
	PHD_SPACE_MODULES_MAX = 4096,
	PHD_SPACE_REGIONS_MAX = 8192,
	PHD_SPACE_PATHS_BYTES = 512 << 10,
};

/* A mapped file, or a name such as [vdso] or //anon. It lasts as long as the space. */
struct phd_module {
	unsigned int index; /* in `modules` */
	uint8_t build_id[PHD_BUILD_ID_MAX];
	uint8_t build_id_size; /* 0 if unknown */
	char path[];	       /* raw bytes */
};

struct phd_place {
	const struct phd_module *module;
	uint64_t offset; /* in the file; the address itself if the memory has no file */
};

struct phd_region {
	uint64_t start, end;
	struct phd_place place; /* of its start */
};

/* In order of address, and apart. Zero it to start, and free `items` to end. */
struct phd_regions {
	struct phd_region *items;
	unsigned int count;
};

/* The index of the first region that ends after the address, or their number. */
unsigned int phd_regions_after(const struct phd_regions *regions, uint64_t address);

/* NULL if none holds the address. */
const struct phd_region *phd_regions_find(const struct phd_regions *regions, uint64_t address);

/* Replaces whatever lay under it, unless there is no room. Returns 0 or -ENOMEM. */
int phd_regions_insert(struct phd_regions *regions, const struct phd_region *region);

/* Zero it to start. */
struct phd_space {
	struct phd_module **modules;
	struct phd_regions regions;
	unsigned int module_count;
	size_t paths_bytes;
};

void phd_space_release(struct phd_space *space);

/* Takes any record, and heeds MAPPING and EXEC. Returns 0 or -ENOMEM. */
int phd_space_take(struct phd_space *space, const struct phd_record *record);

/* The place at which a mapping starts, without mapping it. Its module is added if it is new, and is
 * NULL if there is no room. Returns 0 or -ENOMEM. */
int phd_space_place(struct phd_space *space, const struct phd_mapping *mapping,
		    struct phd_place *ret);

/* Whether a new mapping may be left out. */
bool phd_space_is_full(const struct phd_space *space);

/* Where nothing is known to be mapped, `module` is NULL and `offset` is the address. */
struct phd_place phd_space_find(const struct phd_space *space, uint64_t address);

/* Whether the mapping is of the module's file, in the same build as far as both tell. */
bool phd_module_matches(const struct phd_module *module, const struct phd_mapping *mapping);

static inline bool phd_path_is_anonymous(const char *path)
{
	return path[0] != '/' ? path[0] != '[' : path[1] == '/';
}

/* The same, or memory from MAP_HUGETLB, which the kernel lists as a deleted file */
static inline bool phd_path_has_no_file(const char *path)
{
	return phd_path_is_anonymous(path) ||
	       strncmp(path, "/anon_hugepage", strlen("/anon_hugepage")) == 0;
}

static inline bool phd_path_is_memfd(const char *path)
{
	return strncmp(path, "/memfd:", strlen("/memfd:")) == 0;
}

static inline bool phd_module_is_anonymous(const struct phd_module *module)
{
	return phd_path_is_anonymous(module->path);
}
