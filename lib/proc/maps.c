/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "proc/maps.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "proc/build-id.h"
#include "proc/kernel-file.h"

/* START-END MODE OFFSET DEVICE INODE PATH. Returns the rest from the blank before the mode, or
 * NULL.
 */
static char *parse_range(char *line, uint64_t *start, uint64_t *end)
{
	*start = strtoull(line, &line, 16);
	*end = strtoull(line + 1, &line, 16);
	return strlen(line) < strlen(" r-xp") ? NULL : line;
}

/* One line of the list */
struct entry {
	struct phd_mapping mapping;
	struct phd_inode inode;
	bool code;
};

static struct entry parse_entry(char *line)
{
	struct entry entry = { .mapping.path = "" };
	uint64_t start, end, offset;
	unsigned int major;

	line = parse_range(line, &start, &end);
	if (!line)
		return entry;

	entry.code = line[3] == 'x';
	offset = strtoull(line + strlen(" r-xp"), &line, 16);
	major = strtoul(line, &line, 16);
	entry.inode.device = makedev(major, strtoul(line + (*line == ':'), &line, 16));
	entry.inode.number = strtoull(line, &line, 10);
	entry.mapping =
		(struct phd_mapping){ start, end - start, offset, line + strspn(line, " ") };
	return entry;
}

/* Servers such as MySQL and Node.js move their code into memory that can have huge pages. That
 * leaves code with no file between two parts of one file, whose name and offset it takes here. */
static void restore_file(const struct entry *before, struct entry *hole, const struct entry *after)
{
	uint64_t start = hole->mapping.start, length = hole->mapping.length;
	uint64_t from_before = before->mapping.offset + before->mapping.length;
	uint64_t from_after = after->mapping.offset - length;

	if (!before->inode.number || before->inode.number != after->inode.number ||
	    before->inode.device != after->inode.device ||
	    before->mapping.start + before->mapping.length != start ||
	    after->mapping.start != start + length ||
	    !(before->code || after->code || from_before == from_after))
		return;

	hole->mapping.offset = before->code ? from_before : from_after;
	hole->mapping.path = after->mapping.path;
	hole->inode = after->inode;
}

static bool is_known_at(const struct phd_space *space, const struct phd_mapping *mapping,
			uint64_t distance)
{
	struct phd_place place = phd_space_find(space, mapping->start + distance);

	if (!place.module)
		return false;
	/* The kernel's records and its list name such memory differently. */
	if (phd_module_is_anonymous(place.module))
		return mapping->path[0] != '/';
	return place.offset == mapping->offset + distance &&
	       strcmp(place.module->path, mapping->path) == 0;
}

struct listing {
	const struct phd_space *known;
	const struct phd_record_sink *sink;
	struct phd_id_search *search;
	struct phd_record record;
};

static int emit_if_new(struct listing *listing, const struct entry *entry, struct phd_error *error)
{
	struct phd_mapping *mapping = &listing->record.mapping;

	*mapping = entry->mapping;
	if (!entry->code || (is_known_at(listing->known, mapping, 0) &&
			     is_known_at(listing->known, mapping, mapping->length - 1)))
		return 0;
	phd_id_search_find(listing->search, entry->inode, mapping);
	return listing->sink->take(listing->sink->userdata, &listing->record, error);
}

int phd_process_each_new_mapping(const struct phd_process *process, const struct phd_space *known,
				 uint64_t time_nsec, const struct phd_record_sink *sink,
				 size_t *ret_bytes, struct phd_error *error)
{
	PHD_AUTO(phd_id_search_release) struct phd_id_search search = { process };
	PHD_AUTO(phd_kernel_list_release)
	struct phd_kernel_list maps = { phd_process_open_file(process, "maps") };
	struct listing listing = {
		known, sink, &search, { PHD_RECORD_MAPPING, process->pid, .time_nsec = time_nsec }
	};
	struct entry before = { 0 }, hole = { 0 };
	int r = 0;

	/* Phases can be found without names, so a list that cannot be read is no failure. */
	while (r >= 0 && !phd_space_is_full(known) && phd_kernel_list_next(&maps)) {
		struct entry entry = parse_entry(maps.line);

		if (hole.code) {
			restore_file(&before, &hole, &entry);
			r = emit_if_new(&listing, &hole, error);
			hole.code = false;
		}
		if (entry.code && phd_path_has_no_file(entry.mapping.path)) {
			hole = entry;
			hole.mapping.path = "";
		} else {
			before = entry;
			r = r < 0 ? r : emit_if_new(&listing, &entry, error);
		}
	}
	*ret_bytes = maps.bytes;
	return r < 0 ? r : emit_if_new(&listing, &hole, error);
}

size_t phd_process_read_data_map(const struct phd_process *process, struct phd_data_map *map)
{
	PHD_AUTO(phd_kernel_list_release)
	struct phd_kernel_list maps = { phd_process_open_file(process, "maps") };
	int r = 0;

	if (maps.file)
		phd_data_map_release(map);
	while (r >= 0 && phd_kernel_list_next(&maps)) {
		uint64_t start, end;
		const char *mode = parse_range(maps.line, &start, &end);

		if (mode && mode[1] == 'r' && mode[3] != 'x')
			r = phd_data_map_add(map, start, end);
	}
	return maps.bytes;
}

int phd_process_memory_size(const struct phd_process *process, pid_t tid,
			    struct phd_memory_size *ret)
{
	enum {
		SIZE,
		RESIDENT,
		DATA = 5,
		FIELDS
	};
	char text[160] = "", *rest = text;
	int r = phd_kernel_file_read(process->directory, text, sizeof(text), "task/%d/statm", tid);
	uint64_t bytes[FIELDS];

	for (int i = 0; i < FIELDS; i++)
		bytes[i] = strtoull(rest, &rest, 10) * getpagesize();
	*ret = (struct phd_memory_size){ bytes[SIZE] + bytes[DATA], bytes[RESIDENT] };
	return r;
}
