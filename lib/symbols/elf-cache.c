/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/elf-cache.h"

#include <limits.h>
#include <utlist.h>

#include "symbols/debuginfod.h"
#include "symbols/file.h"

enum {
	UNUSED_MAX = 64
};

static void evict_unused(struct phd_elf_cache *cache, unsigned int keep)
{
	struct phd_elf_cache_entry *entry, *next;
	unsigned int count = 0;

	DL_FOREACH_SAFE(cache->entries, entry, next) {
		if (entry->references || ++count <= keep)
			continue;
		DL_DELETE(cache->entries, entry);
		phd_binary_free(entry->binary);
		free(entry->debug_package);
		free(entry);
	}
}

void phd_elf_cache_release(struct phd_elf_cache *cache)
{
	evict_unused(cache, 0);
	assert(!cache->entries);
	phd_binary_free(cache->vdso);
	phd_kernel_release(&cache->kernel);
}

static struct phd_elf_cache_entry *find(const struct phd_elf_cache *cache, const struct stat *file)
{
	struct phd_elf_cache_entry *entry = cache->entries;

	while (entry && !phd_file_is_same(&entry->status, file))
		entry = entry->next;
	return entry;
}

void phd_elf_cache_merge(struct phd_elf_cache *cache, struct phd_elf_cache *other)
{
	struct phd_elf_cache_entry *entry, *next;

	evict_unused(cache, UNUSED_MAX);
	DL_FOREACH_SAFE(other->entries, entry, next) {
		if (find(cache, &entry->status))
			continue;
		DL_DELETE(other->entries, entry);
		DL_PREPEND(cache->entries, entry);
	}
}

struct phd_elf_cache_entry *phd_elf_cache_get(struct phd_elf_cache *cache, const char *root,
					      const char *path)
{
	struct phd_elf_cache_entry *entry;
	PHD_AUTO(free) char *whole = NULL;
	struct stat status;

	if (asprintf(&whole, "%s%s", root, path) < 0 || stat(whole, &status) < 0)
		return NULL;

	entry = find(cache, &status);
	if (entry) {
		DL_DELETE(cache->entries, entry);
	} else {
		evict_unused(cache, UNUSED_MAX);
		entry = calloc(1, sizeof(*entry));
		if (!entry || phd_binary_open(root, path, &entry->binary, NULL) < 0) {
			free(entry);
			return NULL;
		}
		/* An open file would keep the command from unmounting what it has run. */
		phd_binary_close_files(entry->binary);
		entry->status = status;
	}
	DL_PREPEND(cache->entries, entry);
	entry->references++;
	return entry;
}

struct phd_elf_cache_entry *phd_elf_cache_get_copy(struct phd_elf_cache *cache,
						   const uint8_t *build_id, size_t size)
{
	struct phd_elf_cache_entry *entry = NULL;
	PHD_AUTO(free) char *fetched = NULL;
	char id[PHD_BUILD_ID_TEXT_MAX], path[PATH_MAX];
	const char *home = getenv("HOME");

	if (!size || phd_id_is_digest(build_id, size))
		return NULL;

	phd_build_id_spell(build_id, size, id);
	snprintf(path, sizeof(path), "%s/.debug/.build-id/%.2s/%s/elf", home ?: "", id, id + 2);
	if (home)
		entry = phd_elf_cache_get(cache, "", path);
	if (!entry)
		fetched = phd_debuginfod_find_program(build_id, size);
	return fetched ? phd_elf_cache_get(cache, "", fetched) : entry;
}
