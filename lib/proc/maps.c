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

static bool parse_mapping(char *line, struct phd_mapping *ret, struct phd_inode *inode)
{
	uint64_t start, end, offset;
	unsigned int major;

	line = parse_range(line, &start, &end);
	if (!line || line[3] != 'x')
		return false;

	offset = strtoull(line + strlen(" r-xp"), &line, 16);
	major = strtoul(line, &line, 16);
	inode->device = makedev(major, strtoul(line + (*line == ':'), &line, 16));
	inode->number = strtoull(line, &line, 10);
	*ret = (struct phd_mapping){ start, end - start, offset, line + strspn(line, " ") };
	return true;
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

int phd_process_each_new_mapping(const struct phd_process *process, const struct phd_space *known,
				 uint64_t time_nsec, const struct phd_record_sink *sink,
				 size_t *ret_bytes, struct phd_error *error)
{
	struct phd_record record = { PHD_RECORD_MAPPING, process->pid, .time_nsec = time_nsec };
	PHD_AUTO(phd_id_search_release) struct phd_id_search search = { process };
	PHD_AUTO(phd_kernel_list_release)
	struct phd_kernel_list maps = { phd_process_open_file(process, "maps") };
	struct phd_mapping *mapping = &record.mapping;
	struct phd_inode inode;
	int r = 0;

	/* If the list cannot be read, phases can still be found without names for their addresses.
	 */
	while (r >= 0 && !phd_space_is_full(known) && phd_kernel_list_next(&maps)) {
		if (!parse_mapping(maps.line, mapping, &inode) ||
		    (is_known_at(known, mapping, 0) &&
		     is_known_at(known, mapping, mapping->length - 1)))
			continue;
		phd_id_search_find(&search, inode, mapping);
		r = sink->take(sink->userdata, &record, error);
	}
	*ret_bytes = maps.bytes;
	return r;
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
