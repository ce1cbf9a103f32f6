/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's symbols, and whether a trace was made on it. */
#pragma once

#include "record/record.h"
#include "symbols/symbol-table.h"

/* A trace stores this in two MAPPING records of length 0. Zero it to start. */
struct phd_kernel_identity {
	uint8_t boot_id[PHD_BUILD_ID_MAX], build_id[PHD_BUILD_ID_MAX];
	uint64_t text;	   /* the address of _text, or 0 */
	int64_t wall_nsec; /* the wall clock less CLOCK_MONOTONIC, or 0 */
};

/* Zero it to start. */
struct phd_kernel {
	struct phd_kernel_identity identity;
	struct phd_symbol_table symbols;
	uint64_t text_end;
	bool identified, loaded;
	struct phd_kernel_preload *preload; /* or NULL */
};

void phd_kernel_release(struct phd_kernel *kernel);

const struct phd_kernel_identity *phd_kernel_identify(struct phd_kernel *kernel);

/* Starts to read the symbols on another thread, since the kernel takes some 50 ms to list them.
 * Only the first lookup waits for it. */
void phd_kernel_preload(struct phd_kernel *kernel);

/* Emits the records that identify the running kernel, for the process of the START record. */
int phd_kernel_emit_identity(struct phd_kernel *kernel, const struct phd_record *start,
			     const struct phd_record_sink *sink, struct phd_error *error);

/* Returns whether the mapping was one of those records. */
bool phd_kernel_identity_take(struct phd_kernel_identity *identity,
			      const struct phd_mapping *mapping);

/* Whether the running kernel is of the same build as `traced`. */
bool phd_kernel_is_running(struct phd_kernel *kernel, const struct phd_kernel_identity *traced);

/* The function at an address of the kernel `traced`, or NULL. For another boot of the running
 * kernel, only the core's addresses can be translated, and not those of modules. */
const char *phd_kernel_find(struct phd_kernel *kernel, const struct phd_kernel_identity *traced,
			    uint64_t address);
