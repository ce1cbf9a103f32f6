/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ELF files that symbolizers have read. Processes share them, because a build runs one compiler
 * thousands of times. */
#pragma once

#include <sys/stat.h>

#include "symbols/binary.h"
#include "symbols/kernel.h"

struct phd_elf_cache_entry {
	struct phd_binary *binary;
	struct stat status;
	char *debug_package; /* "" if there is none; NULL until someone asks */
	unsigned int references;
	struct phd_elf_cache_entry *prev, *next;
};

/* Zero it to start. */
struct phd_elf_cache {
	struct phd_elf_cache_entry *entries; /* the most recently used first */
	struct phd_kernel kernel;
	struct phd_binary *vdso; /* NULL until it is needed */
};

void phd_elf_cache_release(struct phd_elf_cache *cache);

/* Moves over the files that only `other` has read, as on another thread. Nothing may refer to its
 * entries. */
void phd_elf_cache_merge(struct phd_elf_cache *cache, struct phd_elf_cache *other);

/* Takes a reference. NULL if `path`, under `root`, cannot be read as an ELF file. */
struct phd_elf_cache_entry *phd_elf_cache_get(struct phd_elf_cache *cache, const char *root,
					      const char *path);

/* The same for a copy of the build, in perf's cache ~/.debug or from debuginfod. */
struct phd_elf_cache_entry *phd_elf_cache_get_copy(struct phd_elf_cache *cache,
						   const uint8_t *build_id, size_t size);

static inline void phd_elf_cache_put(struct phd_elf_cache_entry *entry)
{
	if (entry)
		entry->references--;
}
