/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/mappings.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "proc/maps.h"

/* Samples may stay outside every mapping, as when the list cannot be read, so retries back off. */
#define LEAST_BACKOFF_NSEC (10 * PHD_MSEC)
#define MOST_BACKOFF_NSEC (10 * PHD_SEC)

/* A process can have records lost in every pass. A huge list is then read at 4 MB a second. */
#define HUGE_LIST_BYTES (256 << 10)
#define WAIT_NSEC_PER_BYTE 250

void phd_mappings_release(struct phd_mappings *mappings)
{
	phd_space_release(&mappings->space);
}

/* Only the whole list tells whether that is the file's code, moved to huge pages. */
static bool covers_file(const struct phd_mappings *mappings, const struct phd_mapping *mapping)
{
	const struct phd_module *module = phd_space_find(&mappings->space, mapping->start).module;

	return module && !phd_path_has_no_file(module->path) && phd_path_has_no_file(mapping->path);
}

int phd_mappings_take(struct phd_mappings *mappings, const struct phd_record *record,
		      struct phd_error *error)
{
	if (record->kind == PHD_RECORD_SAMPLE) {
		mappings->lazy = false;
		mappings->missed |=
			!record->sample.kernel &&
			!phd_space_find(&mappings->space, record->sample.address).module;
		return 0;
	}
	if (record->kind == PHD_RECORD_MAPPING)
		mappings->outdated |= covers_file(mappings, &record->mapping);
	return phd_space_take(&mappings->space, record) < 0 ? phd_error_set(error, -ENOMEM, "%m")
							    : 0;
}

int phd_mappings_complete(struct phd_mappings *mappings, const struct phd_process *process,
			  uint64_t now_nsec, const struct phd_record_sink *sink,
			  struct phd_error *error)
{
	size_t bytes;
	int r;

	if (mappings->lazy || now_nsec < mappings->earliest_nsec ||
	    (!mappings->outdated && (!mappings->missed || now_nsec < mappings->next_nsec)))
		return 0;

	mappings->backoff_nsec = mappings->outdated
					 ? LEAST_BACKOFF_NSEC
					 : MIN(2 * mappings->backoff_nsec, MOST_BACKOFF_NSEC);
	mappings->next_nsec = now_nsec + mappings->backoff_nsec;
	mappings->outdated = mappings->missed = false;
	r = phd_process_each_new_mapping(process, &mappings->space, now_nsec, sink, &bytes, error);
	if (bytes > HUGE_LIST_BYTES)
		mappings->earliest_nsec = now_nsec + bytes * WAIT_NSEC_PER_BYTE;
	return r;
}
