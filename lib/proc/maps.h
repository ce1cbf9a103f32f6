/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mappings that /proc/PID/maps lists. */
#pragma once

#include "proc/process.h"
#include "record/data-map.h"

/* Delivers a MAPPING record, with its build id if that can be had, for each executable mapping
 * that `known` lacks, until that is full. The sink may add them to it. Tells how much of the
 * kernel's list was read. */
int phd_process_each_new_mapping(const struct phd_process *process, const struct phd_space *known,
				 uint64_t time_nsec, const struct phd_record_sink *sink,
				 size_t *ret_bytes, struct phd_error *error);

/* Replaces the map with the mappings that can be read and not executed, as far as they can be had.
 * Returns how much of the kernel's list was read. */
size_t phd_process_read_data_map(const struct phd_process *process, struct phd_data_map *map);

struct phd_memory_size {
	/* Of all mappings and of the writable ones, summed, so that it also grows when a runtime
	 * begins to use what it had reserved */
	uint64_t mapped_bytes;
	uint64_t resident_bytes;
};

/* `tid` is a live thread. Takes constant time, and returns 0 or a negative errno. */
int phd_process_memory_size(const struct phd_process *process, pid_t tid,
			    struct phd_memory_size *ret);
