/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Visits on their way to the database, or from it. phased-history(5) describes each field. */
#pragma once

#include <sys/types.h>
#include <systemd/sd-id128.h>

#include "base/bus.h"
#include "base/list.h"
#include "base/text.h"
#include "daemon/config/config.h"
#include "phase/event.h"

enum {
	HISTORY_WORD_MAX = 16
};

struct history_visit {
	int64_t start_usec, end_usec; /* on the wall clock */
	uint64_t length_usec, visits;
	uint32_t phase;
	bool first, ongoing;
	char phase_set[PHD_SET_NAME_SIZE], class[HISTORY_WORD_MAX], wait[HISTORY_WORD_MAX];
	char *rates, *processes; /* lines; NULL if there are none */
	uint64_t *code;		 /* places, in little-endian order */
	size_t code_count;
};

struct history_file {
	uint16_t number;
	uint8_t build_id_size, build_id[PHD_BUILD_ID_MAX];
	char *path;
};

/* Follows the places of each stack. */
#define HISTORY_STACK_END UINT64_MAX

struct history_stacks {
	char phase_set[PHD_SET_NAME_SIZE];
	uint32_t phase;
	uint64_t *frames; /* places, in little-endian order */
	size_t count;
};

struct history_merge {
	char phase_set[PHD_SET_NAME_SIZE];
	uint32_t gone, kept;
};

/* A target, from its attach or an exec up to its end or the next exec */
struct history_target {
	int64_t key; /* random */
	sd_id128_t boot;
	int64_t run; /* random, and the same for all targets of one daemon */
	uint64_t serial, process_start_usec;
	uint32_t pid;
	uid_t reader; /* who but root may see its code, or PHD_ANYONE if nobody may */
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)], rule[RULE_NAME_MAX], unit[PHD_PATTERN_MAX];
};

/* Some visits of one target, with all that they refer to, so that none depends on an earlier entry
 * having reached the disk. */
struct history_entry {
	struct history_target target;
	PHD_LIST(struct history_file) files;
	PHD_LIST(struct history_stacks) stacks;
	PHD_LIST(struct history_merge) merges;
	PHD_LIST(struct history_visit) visits;
	size_t bytes;			   /* about how much memory it takes */
	struct history_entry *prev, *next; /* for utlist */
};

/* All the time of one phase */
struct history_total {
	char phase_set[PHD_SET_NAME_SIZE];
	uint32_t phase;
	uint64_t visits, length_usec;
};

/* The visits are in order of their start, and then of the target's row. */
struct history_cursor {
	int64_t start_usec, target;
};

struct history_query {
	int64_t since_usec, until_usec;
	struct history_cursor after;
	const char *name; /* or NULL */
	uint32_t pid;	  /* or 0 */
	bool with_code, with_totals;

	/* The answer */
	int code;
	struct phd_error error;
	struct history_entry *entries;
	PHD_LIST(struct history_total) totals;
	bool more; /* `after` has moved to where the next page begins */

	/* Is called once, on the main thread, and takes the query over. */
	void (*done)(struct history_query *query);
	struct history_query *prev, *next;
};

/* NULL when out of memory. */
struct history_entry *history_entry_new(const struct history_target *target);
void history_entries_free(struct history_entry *list);

/* Both return 0 or -ENOMEM. The first takes over what the visit points to, also when it fails. The
 * second copies the file, unless the entry has that number already. */
int history_entry_add_visit(struct history_entry *entry, const struct history_visit *visit);
int history_entry_add_file(struct history_entry *entry, uint16_t number, const char *path,
			   const void *build_id, size_t build_id_size);

/* Copies the frames. Returns 0 or -ENOMEM. */
int history_entry_add_stacks(struct history_entry *entry, struct history_stacks stacks,
			     const void *frames);
