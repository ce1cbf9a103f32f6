/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/perf-data/header.h"

#include <sys/stat.h>

#include "base/units.h"
#include "trace/event-list.h"

enum {
	PIPE_HEADER_BYTES = 16,
	SECTION_BYTES_MAX = 16 << 20,
	IDS_MAX = 1 << 20,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[4];
};

struct phd_perf_build_id {
	UT_hash_handle hh;
	uint8_t id[PHD_BUILD_ID_MAX], size;
	char path[];
};

void phd_perf_header_release(struct phd_perf_header *header)
{
	PHD_HASH_FREE(header->build_ids, free);
	free(header->events.items);
	free(header->ids.items);
}

static int refuse_damage(struct phd_import *import)
{
	return phd_import_refuse(import, "the header of this perf.data is damaged or cut short; "
					 "copy or record it again");
}

/* A file that perf did not finish has no names. */
static void name_by_number(struct phd_perf_event *event)
{
	static const char *const generic[][PERF_COUNT_HW_BRANCH_MISSES + 1] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults" },
	};
	const struct perf_event_attr *attr = &event->attr;
	uint32_t number = attr->config; /* on a hybrid CPU, the high half is the PMU */

	if (attr->type < PHD_LENGTH(generic) && number < PHD_LENGTH(*generic))
		snprintf(event->name, sizeof(event->name), "%s%s", generic[attr->type][number],
			 attr->exclude_kernel ? ":u" : "");
	else
		snprintf(event->name, sizeof(event->name), "event-%u-%llx", attr->type,
			 attr->config);
}

static int add_event(struct phd_perf_header *header, struct phd_import *import,
		     struct phd_span attr, struct phd_perf_fields ids)
{
	struct phd_perf_event event = { .entry = -1 };
	int r;

	if (phd_span_length(attr) < PERF_ATTR_SIZE_VER0)
		return refuse_damage(import);
	if (header->events.count == PHD_EVENT_LIST_MAX ||
	    header->ids.count + phd_span_length(ids.rest) / sizeof(uint64_t) > IDS_MAX)
		return phd_import_refuse(import,
					 "more than the limit of %d events, or of %d on all CPUs "
					 "and threads; record fewer",
					 PHD_EVENT_LIST_MAX, IDS_MAX);

	memcpy(&event.attr, attr.at, MIN(phd_span_length(attr), sizeof(event.attr)));
	name_by_number(&event);
	r = PHD_LIST_APPEND(&header->events, event);
	while (r >= 0 && !phd_span_empty(ids.rest))
		r = PHD_APPEND(header->ids.items, header->ids.count,
			       phd_perf_fields_number(&ids, 8), header->events.count - 1);
	PHD_SORT(header->ids.items, header->ids.count);
	return r < 0 ? phd_error_set(import->error, r, "%m") : 0;
}

const struct phd_perf_event *phd_perf_header_event(const struct phd_perf_header *header,
						   uint64_t id)
{
	uint32_t index = PHD_FLOOR(header->ids.items, header->ids.count, id);

	if (index == PHD_NONE || header->ids.items[index].id != id)
		return NULL;
	return &header->events.items[header->ids.items[index].event];
}

static int add_build_id(struct phd_perf_header *header, struct phd_import *import, uint16_t misc,
			struct phd_perf_fields fields)
{
	struct phd_perf_build_id *entry;
	struct phd_span id, path;
	uint8_t size;

	phd_perf_fields_take(&fields, 1, sizeof(pid_t));
	id = phd_perf_fields_take(&fields, 1, PHD_BUILD_ID_MAX);
	size = phd_perf_fields_number(&fields, 4);
	path = phd_perf_fields_last_text(&fields);
	if (fields.overrun)
		return refuse_damage(import);

	entry = calloc(1, sizeof(*entry) + phd_span_length(path));
	if (entry) {
		memcpy(entry->id, id.at, PHD_BUILD_ID_MAX);
		entry->size =
			misc & MISC_BUILD_ID_SIZE ? MIN(size, PHD_BUILD_ID_MAX) : PHD_BUILD_ID_MAX;
		memcpy(entry->path, path.at, phd_span_length(path));
		HASH_ADD(hh, header->build_ids, path, phd_span_length(path), entry);
		if (entry->hh.tbl)
			return 0;
	}
	free(entry);
	return phd_error_set(import->error, -ENOMEM, "%m");
}

void phd_perf_header_identify(const struct phd_perf_header *header, const char *path,
			      struct phd_mapping *mapping)
{
	const struct phd_perf_build_id *entry;

	HASH_FIND_STR(header->build_ids, path, entry);
	if (!entry)
		return;
	memcpy(mapping->build_id, entry->id, entry->size);
	mapping->build_id_size = entry->size;
}

static int take_build_ids(struct phd_perf_header *header, struct phd_import *import,
			  struct phd_perf_fields fields)
{
	int r = 0;

	while (r >= 0 && !phd_span_empty(fields.rest)) {
		uint16_t misc = phd_perf_fields_number(&fields, 6) >> 32;
		uint16_t size =
			phd_perf_fields_number(&fields, 2) - sizeof(struct perf_event_header);

		r = add_build_id(
			header, import, misc,
			(struct phd_perf_fields){ phd_perf_fields_take(&fields, 1, size) });
	}
	return r;
}

static struct phd_span take_string(struct phd_perf_fields *fields)
{
	return phd_perf_fields_text(fields, phd_perf_fields_number(fields, 4));
}

static void take_event_names(struct phd_perf_header *header, struct phd_perf_fields fields)
{
	size_t count = phd_perf_fields_number(&fields, 4),
	       attr_size = phd_perf_fields_number(&fields, 4);

	for (size_t i = 0; i < MIN(count, header->events.count); i++) {
		struct phd_perf_event *event = &header->events.items[i];
		struct phd_span name;
		uint64_t ids;

		phd_perf_fields_take(&fields, 1, attr_size);
		ids = phd_perf_fields_number(&fields, 4);
		name = take_string(&fields);
		phd_perf_fields_take(&fields, ids, sizeof(uint64_t));
		if (!fields.overrun)
			phd_span_copy(name, event->name, sizeof(event->name));
	}
}

static int take_feature(struct phd_perf_header *header, struct phd_import *import, uint64_t feature,
			struct phd_perf_fields fields)
{
	if (feature == FEATURE_HOSTNAME)
		phd_span_copy(take_string(&fields), header->host, sizeof(header->host));
	if (feature == FEATURE_EVENT_DESC)
		take_event_names(header, fields);
	return feature == FEATURE_BUILD_ID ? take_build_ids(header, import, fields) : 0;
}

int phd_perf_header_take(struct phd_perf_header *header, struct phd_import *import,
			 struct phd_perf_record record)
{
	struct phd_perf_fields fields = record.fields;
	uint64_t first = phd_perf_fields_number(&fields, 8);
	struct phd_span attr;

	switch (record.type) {
	case PHD_PERF_ATTR:
		attr = phd_perf_fields_take(&record.fields, 1, first >> 32);
		return add_event(header, import, attr, record.fields);
	case PHD_PERF_BUILD_ID:
		return add_build_id(header, import, record.misc, record.fields);
	case PHD_PERF_FEATURE:
		return take_feature(header, import, first, fields);
	default:
		return 0;
	}
}

/* NULL if the file does not have all of it. Free it. */
static char *load(int fd, struct section section)
{
	PHD_AUTO(free)
	char *bytes = section.size <= SECTION_BYTES_MAX ? malloc(section.size + 1) : NULL;

	if (!bytes ||
	    pread(fd, bytes, section.size, (off_t)section.offset) != (ssize_t)section.size)
		return NULL;
	return PHD_TAKE(bytes);
}

static int read_events(struct phd_perf_header *header, struct phd_import *import,
		       const struct file_header *file)
{
	PHD_AUTO(free) char *attrs = load(import->input.fd, file->attrs);
	int r = 0;

	if (!attrs || file->attr_size <= sizeof(struct section))
		return refuse_damage(import);

	for (size_t i = 0; i < file->attrs.size / file->attr_size && r >= 0; i++) {
		struct phd_span attr = { attrs + i * file->attr_size };
		PHD_AUTO(free) char *ids = NULL;
		struct section section;

		attr.end = attr.at + file->attr_size - sizeof(section);
		memcpy(&section, attr.end, sizeof(section));
		ids = load(import->input.fd, section);
		r = ids ? add_event(header, import, attr,
				    (struct phd_perf_fields){ { ids, ids + section.size } })
			: refuse_damage(import);
	}
	return r;
}

/* After the records comes the place of each feature that the header announces. */
static int read_feature(struct phd_perf_header *header, struct phd_import *import,
			const struct file_header *file, enum feature feature)
{
	uint64_t bit = UINT64_C(1) << feature,
		 index = __builtin_popcountll(*file->features & (bit - 1));
	PHD_AUTO(free) char *bytes = NULL;
	struct section section;

	if (!(*file->features & bit) || header->unfinished)
		return 0;
	if (pread(import->input.fd, &section, sizeof(section),
		  (off_t)(file->data.offset + file->data.size + index * sizeof(section))) ==
	    sizeof(section))
		bytes = load(import->input.fd, section);

	header->unfinished = !bytes;
	return bytes ? take_feature(header, import, feature,
				    (struct phd_perf_fields){ { bytes, bytes + section.size } })
		     : 0;
}

static int read_sections(struct phd_perf_header *header, struct phd_import *import)
{
	struct file_header file;
	int r = phd_input_seek(&import->input, 0, import->error);

	if (r < 0)
		return r;
	if (pread(import->input.fd, &file, sizeof(file), 0) != sizeof(file) ||
	    file.data.offset > UINT32_MAX)
		return refuse_damage(import);
	if (*file.features >> FEATURE_DIR_FORMAT & 1)
		return phd_import_refuse(import, PHD_PERF_FOLDER_MESSAGE);

	header->unfinished = !file.data.size;
	header->data_bytes = file.data.size ?: UINT64_MAX;
	r = read_events(header, import, &file);
	r = r ?: read_feature(header, import, &file, FEATURE_BUILD_ID);
	r = r ?: read_feature(header, import, &file, FEATURE_HOSTNAME);
	r = r ?: read_feature(header, import, &file, FEATURE_EVENT_DESC);
	return r ?: phd_input_seek(&import->input, (off_t)file.data.offset, import->error);
}

int phd_perf_header_read(struct phd_perf_header *header, struct phd_import *import)
{
	struct phd_perf_fields start = { 0 };
	struct stat status;
	int r = phd_input_peek(&import->input, PIPE_HEADER_BYTES, &start.rest, import->error);

	if (r < 0)
		return r;
	header->written_nsec = UINT64_MAX;
	if (fstat(import->input.fd, &status) == 0 && S_ISREG(status.st_mode))
		header->written_nsec = status.st_mtim.tv_sec * PHD_SEC + status.st_mtim.tv_nsec;

	phd_perf_fields_take(&start, 1, strlen(PHD_PERF_DATA_MAGIC));
	if (phd_perf_fields_number(&start, 8) != PIPE_HEADER_BYTES)
		return read_sections(header, import);

	header->data_bytes = UINT64_MAX;
	phd_input_skip(&import->input, PIPE_HEADER_BYTES);
	return 0;
}
