/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the build ids of the files that a process has mapped. The process may be hostile, so a file
 * is touched only if it cannot keep us waiting. */
#pragma once

#include "base/token-bucket.h"
#include "proc/process.h"

enum {
	PHD_CACHED_DIGESTS = 32,
	PHD_RECENT_SEARCHES = 8,
};

/* The latest digests of files that have no build id. The processes that share it also share a limit
 * on the time that such files take; past that, they stay unknown. Zero it to start. */
struct phd_digest_cache {
	struct phd_cached_digest {
		uint64_t key;
		uint8_t digest[PHD_DIGEST_SIZE];
	} entries[PHD_CACHED_DIGESTS];
	unsigned int added;

	/* The outcomes of the latest searches, by a hash of the inode, failures included */
	struct phd_recent_search {
		dev_t device;
		uint64_t inode, time_nsec;
		uint8_t id[PHD_BUILD_ID_MAX], id_size;
	} recent[PHD_RECENT_SEARCHES];

	struct phd_token_bucket cpu_limit;
};

struct phd_inode {
	dev_t device; /* 0 for any */
	uint64_t number;
};

/* Set `process` and zero the rest to start. It serves one pass over the process's mappings. */
struct phd_id_search {
	const struct phd_process *process;
	uint64_t *mounts; /* those on local file systems */
	size_t mount_count;
	unsigned int files;
};

void phd_id_search_release_at(struct phd_id_search *search);

/* Sets the mapping's build id, if the file that has this inode can be found. */
void phd_id_search_find(struct phd_id_search *search, struct phd_inode inode,
			struct phd_mapping *mapping);

/* The same, for a single mapping of a process that has a cache of digests. */
void phd_build_id_find(const struct phd_process *process, struct phd_inode inode,
		       struct phd_mapping *mapping);
