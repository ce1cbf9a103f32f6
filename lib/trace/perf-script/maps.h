/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mappings that a perf.data has, and `perf script --show-mmap-events` prints. */
#pragma once

#include "trace/import.h"

/* perf prints mappings before a process's first sample, and so before its START. A child has its
 * parent's. Zero it to start. */
struct phd_script_maps {
	struct phd_script_map *newest; /* of all, for freeing them */
	struct phd_script_map *kernel;
	struct phd_script_pid_maps *by_pid;
	size_t count;
	uint32_t latest_pid;	/* that mapped anything */
	uint64_t recorded_nsec; /* for PHD_PERF_MAP_PATH; 0 unless this host made the file */
};

void phd_script_maps_release(struct phd_script_maps *maps);

/* The PID of the kernel's mappings is -1. */
int phd_script_maps_add(struct phd_script_maps *maps, struct phd_import *import, uint32_t pid,
			const struct phd_mapping *mapping);
int phd_script_maps_fork(struct phd_script_maps *maps, struct phd_import *import, uint32_t pid,
			 uint32_t parent);
void phd_script_maps_exec(struct phd_script_maps *maps, uint32_t pid);

/* The latest that holds the address, or NULL. */
const struct phd_mapping *phd_script_maps_find(const struct phd_script_maps *maps, uint32_t pid,
					       uint64_t address);

/* Takes what follows PERF_RECORD_ on any line, and uses MMAP, MMAP2, FORK and an exec. */
int phd_script_maps_take(struct phd_script_maps *maps, struct phd_import *import,
			 struct phd_span event);

/* Whether the file has shown this id to be that of a process with mappings. */
bool phd_script_maps_know(const struct phd_script_maps *maps, uint32_t pid);

/* Emits all that is known of an open process. */
int phd_script_maps_emit(const struct phd_script_maps *maps, struct phd_import *import,
			 uint32_t pid);
