/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One of a sampler's processes. Only a group has more than one. */
#pragma once

#include "perf/descendants.h"
#include "perf/mappings.h"
#include "perf/thread-table.h"
#include "perf/wait-table.h"
#include "record/data-map.h"

/* What the memory estimate needs to know of a process */
struct phd_member_data {
	bool dumpable; /* otherwise its registers and stacks are not taken */
	bool unmapped; /* a register may have led into a mapping that `map` lacks */
	struct phd_data_map map;
	uint64_t mapped_bytes;	/* when that was read */
	uint64_t reviewed_nsec; /* 0 if its next sample must have it reviewed */
	unsigned int samples;	/* since then */
	uint64_t read_nsec, backoff_nsec;
	size_t list_bytes;
};

struct phd_member {
	struct phd_process *process;
	struct phd_member *prev, *next;

	/* The rest is the sampler's own. */
	struct phd_sampler *sampler;
	UT_hash_handle hh;
	char program[PHD_NAME_MAX];	 /* raw bytes */
	char title[PHD_NAME_MAX];	 /* with any subcommand; empty until it is needed */
	struct phd_thread_table threads; /* empty in the modes that open none */
	struct phd_wait_table waits;
	struct phd_mappings mappings;
	struct phd_regions view; /* of a group's pool of code */
	struct phd_member_data data;
	struct phd_ancestor ancestor;
	sd_event_source *exit;
	uint64_t cpu_nsec;	  /* at the last reading */
	uint64_t muted_poll_nsec; /* when to read from /proc what no record reports */
	bool exited;		  /* it is removed once its records are read */
	bool needs_owner_check;	  /* it has made an exec, which may have given it rights */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define FOR_EACH_MEMBER(member, members) \
	for (struct phd_member *member = (members); (member); (member) = (member)->next)
/* NOLINTEND(bugprone-macro-parentheses) */
