/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-script/maps.h"

#include <limits.h>

#include "base/units.h"
#include "record/address-space.h"

enum {
	/* Beyond this many, a mapping counts only if its process has had a sample. */
	MAPS_MAX = 1 << 18,
	HUGE_PAGE_BYTES = 2 << 20,
};

struct phd_script_map {
	struct phd_script_map *older;	/* in the file */
	struct phd_script_map *earlier; /* in its process, or in the parent before the fork */
	struct phd_mapping mapping;
	uint32_t pid; /* that made it */
	char path[];
};

struct phd_script_pid_maps {
	uint32_t pid;
	struct phd_script_map *latest;
	UT_hash_handle hh;
};

void phd_script_maps_release(struct phd_script_maps *maps)
{
	PHD_HASH_FREE(maps->by_pid, free);
	for (struct phd_script_map *map = maps->newest, *older; map; map = older) {
		older = map->older;
		free(map);
	}
}

static struct phd_script_map *latest_of(const struct phd_script_maps *maps, uint32_t pid)
{
	struct phd_script_pid_maps *entry;

	HASH_FIND(hh, maps->by_pid, &pid, sizeof(pid), entry);
	return entry ? entry->latest : NULL;
}

static int set_latest(struct phd_script_maps *maps, uint32_t pid, struct phd_script_map *map)
{
	struct phd_script_pid_maps *entry;

	HASH_FIND(hh, maps->by_pid, &pid, sizeof(pid), entry);
	if (entry)
		entry->latest = map;
	if (entry || !map || HASH_COUNT(maps->by_pid) == MAPS_MAX)
		return 0;

	entry = malloc(sizeof(*entry));
	if (!entry)
		return -ENOMEM;
	*entry = (struct phd_script_pid_maps){ pid, map };
	HASH_ADD(hh, maps->by_pid, pid, sizeof(pid), entry);
	if (entry->hh.tbl)
		return 0;
	free(entry);
	return -ENOMEM;
}

static int add_map(struct phd_script_maps *maps, uint32_t pid, const struct phd_mapping *mapping)
{
	size_t size = strlen(mapping->path) + 1;
	struct phd_script_map *map;

	if (maps->count == MAPS_MAX)
		return 0;
	map = malloc(sizeof(*map) + size);
	if (!map)
		return -ENOMEM;

	*map = (struct phd_script_map){ maps->newest, latest_of(maps, pid), *mapping, pid };
	map->mapping.path = memcpy(map->path, mapping->path, size);
	maps->newest = map;
	maps->count++;
	if (pid != UINT32_MAX) {
		maps->latest_pid = pid;
		return set_latest(maps, pid, map);
	}
	maps->kernel = map;
	return 0;
}

static void take_build_id(struct phd_span *text, struct phd_mapping *mapping)
{
	uint64_t byte;

	for (; mapping->build_id_size < PHD_BUILD_ID_MAX && phd_span_length(*text) >= 2;
	     text->at += 2) {
		struct phd_span digits = { text->at, text->at + 2 };

		if (!phd_span_take_hex(&digits, &byte) || !phd_span_empty(digits))
			return;
		mapping->build_id[mapping->build_id_size++] = byte;
	}
}

/* [START(LENGTH) @ OFFSET <BUILD ID>]: r-xp PATH. The id may be a device and inode, or absent. */
static bool parse_mapping(struct phd_span text, struct phd_mapping *mapping, char path[PATH_MAX])
{
	struct phd_span mode;

	text.at = phd_span_find(text, "[") ?: text.end;
	if (!phd_span_skip(&text, "[") || !phd_span_take_hex(&text, &mapping->start) ||
	    !phd_span_skip(&text, "(") || !phd_span_take_hex(&text, &mapping->length) ||
	    !phd_span_skip(&text, ") @ ") || !phd_span_take_hex(&text, &mapping->offset))
		return false;
	if (phd_span_skip(&text, " <"))
		take_build_id(&text, mapping);

	text.at = phd_span_find(text, "]: ") ?: text.end;
	phd_span_take_word(&text);
	mode = phd_span_take_word(&text);
	mapping->path = phd_span_copy(phd_span_trim(text), path, PATH_MAX);
	return *path && (phd_span_find(mode, "x") || mapping->start >> 63);
}

/* Whether a program has moved part of a file's code into memory that can have huge pages. */
static bool is_moved_code(const struct phd_script_maps *maps, uint32_t pid,
			  const struct phd_mapping *mapping)
{
	const struct phd_mapping *file;

	if (!phd_path_has_no_file(mapping->path) ||
	    (mapping->start | mapping->length) % HUGE_PAGE_BYTES)
		return false;
	file = phd_script_maps_find(maps, pid, mapping->start);
	return file && !phd_path_has_no_file(file->path) &&
	       mapping->length <= file->length - (mapping->start - file->start);
}

int phd_script_maps_add(struct phd_script_maps *maps, struct phd_import *import, uint32_t pid,
			const struct phd_mapping *mapping)
{
	if (pid == UINT32_MAX && strncmp(mapping->path, "[kernel.", strlen("[kernel.")) != 0)
		return 0;
	if (is_moved_code(maps, pid, mapping))
		return 0;
	if (add_map(maps, pid, mapping) < 0)
		return phd_error_set(import->error, -ENOMEM, "%m");
	return phd_import_process(import, pid) ? phd_import_mapping(import, pid, mapping) : 0;
}

int phd_script_maps_fork(struct phd_script_maps *maps, struct phd_import *import, uint32_t pid,
			 uint32_t parent)
{
	if (set_latest(maps, pid, latest_of(maps, parent)) < 0)
		return phd_error_set(import->error, -ENOMEM, "%m");
	return 0;
}

void phd_script_maps_exec(struct phd_script_maps *maps, uint32_t pid)
{
	set_latest(maps, pid, NULL);
}

const struct phd_mapping *phd_script_maps_find(const struct phd_script_maps *maps, uint32_t pid,
					       uint64_t address)
{
	const struct phd_script_map *map = latest_of(maps, pid);

	while (map && address - map->mapping.start >= map->mapping.length)
		map = map->earlier;
	return map ? &map->mapping : NULL;
}

static int take_mapping(struct phd_script_maps *maps, struct phd_import *import, uint32_t pid,
			struct phd_span text)
{
	struct phd_mapping mapping = { 0 };
	char path[PATH_MAX];

	return parse_mapping(text, &mapping, path)
		       ? phd_script_maps_add(maps, import, pid, &mapping)
		       : 0;
}

/* The number after the first `mark`. The kernel's is -1. */
static uint32_t id_after(struct phd_span text, const char *mark)
{
	uint64_t id = UINT32_MAX;

	text.at = phd_span_find(text, mark) ?: text.end;
	if (phd_span_skip(&text, mark))
		phd_span_take_decimal(&text, &id);
	return MIN(id, UINT32_MAX);
}

int phd_script_maps_take(struct phd_script_maps *maps, struct phd_import *import,
			 struct phd_span event)
{
	if (phd_span_starts_with(event, "MMAP"))
		return take_mapping(maps, import, id_after(event, " "), event);

	/* FORK(PID:TID):(PID:TID), the child first; COMM exec: NAME:PID/TID */
	if (phd_span_starts_with(event, "FORK("))
		return phd_script_maps_fork(maps, import, id_after(event, "("),
					    id_after(event, "):("));
	if (phd_span_starts_with(event, "COMM exec:")) {
		event.at = memrchr(event.at, ':', phd_span_length(event));
		phd_script_maps_exec(maps, id_after(event, ":"));
	}
	return 0;
}

bool phd_script_maps_know(const struct phd_script_maps *maps, uint32_t pid)
{
	return latest_of(maps, pid);
}

static int emit_perf_map(const struct phd_script_maps *maps, struct phd_import *import,
			 uint32_t pid, uint32_t owner)
{
	struct phd_mapping mapping = { owner, 0, maps->recorded_nsec, PHD_PERF_MAP_PATH };

	return maps->recorded_nsec ? phd_import_mapping(import, pid, &mapping) : 0;
}

int phd_script_maps_emit(const struct phd_script_maps *maps, struct phd_import *import,
			 uint32_t pid)
{
	const struct phd_script_map *all[PHD_SPACE_MODULES_MAX];
	uint32_t owner = pid;
	size_t count = 0;
	int r = maps->kernel ? phd_import_mapping(import, pid, &maps->kernel->mapping) : 0;

	for (const struct phd_script_map *map = latest_of(maps, pid);
	     map && count < PHD_LENGTH(all); map = map->earlier)
		all[count++] = map;
	while (count-- && r >= 0) {
		r = phd_import_mapping(import, pid, &all[count]->mapping);

		/* Generated code that it has from a fork is in its parent's map. */
		if (r >= 0 && all[count]->pid != owner &&
		    phd_path_is_anonymous(all[count]->mapping.path)) {
			owner = all[count]->pid;
			r = emit_perf_map(maps, import, pid, owner);
		}
	}
	return r < 0 ? r : emit_perf_map(maps, import, pid, pid);
}
