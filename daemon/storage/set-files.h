/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files of remembered sets, one for each, in a folder of their own within the state folder. All
 * but set_files_open() may be called from any thread. They return 0 or a negative errno. */
#pragma once

#include <sys/types.h>

#include "daemon/storage/state-folder.h"
#include "phase/phase-set.h"

struct set_key {
	uint64_t hash; /* of all that tells sets apart, the user too */
	uint64_t user; /* whose share of the room it takes */
};

/* Returns a descriptor of the folder, which the caller closes. It is made only if `create`. */
int set_files_open(struct state_folder *state, bool create, struct phd_error *error);

/* As phd_phase_set_decode(), or -ENOENT. The file counts as used now. */
int set_file_read(int folder, const struct set_key *key, struct phd_phase_set *set);

/* Changes only the first id that the file gives, which needs no room on the disk. */
int set_file_write_limit(int folder, const struct set_key *key, uint32_t id_limit, bool durably);

/* Replaces the file, durably and as a whole or not at all. Deletes others if there are too many. */
int set_file_write(int folder, const struct set_key *key, const void *bytes, size_t size);
