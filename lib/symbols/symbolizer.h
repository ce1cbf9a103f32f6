/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the addresses of one process or group, from its records and with the caller's own rights.
 * Where it cannot be sure of a name, it gives the file and the offset. */
#pragma once

#include "phase/sample-reservoir.h"
#include "symbols/elf-cache.h"

#define PHD_KERNEL_FILE "[kernel]"
#define PHD_JIT_FILE "[jit]"

/* Why code has no name, as far as a user can mend that */
enum phd_name_lack {
	PHD_LACKS_NOTHING,
	PHD_LACKS_SYMBOLS, /* its file is stripped */
	PHD_LACKS_FILE,
	PHD_LACKS_PERF_MAP,
	PHD_LACKS_KERNEL,
	PHD_LACKS_MAPPING,
	PHD_LACKS_IMPORTED, /* a text gives its file, but no symbol and no mapping */
	PHD_LACKS_SCRIPT,   /* it is Python's loop, and no map names the script's functions */
};

/* What a JIT's map says that code is */
enum phd_jit_kind {
	PHD_JIT_NONE,
	PHD_JIT_SCRIPT,
	PHD_JIT_STUB, /* the runtime's own, such as its interpreter, a builtin or its importer */
};

/* The strings are raw bytes, and last until the symbolizer's next record or refresh. */
struct phd_name {
	const char *function; /* as the linker, the script or the trace spells it; or "" */
	const char *file;     /* a path, or a name such as [vdso]; or "" */
	/* Without a name: the file offset of the function's start, or else of the page. */
	uint64_t offset;
	bool has_offset;
	enum phd_name_lack lack;
	enum phd_jit_kind jit;
};

/* An order in which those of one function are equal */
static inline int phd_name_compare(const struct phd_name *a, const struct phd_name *b)
{
	return (a->function == b->function ? 0 : strcmp(a->function, b->function))
		       ?: (a->file == b->file ? 0 : strcmp(a->file, b->file))
		       ?: PHD_COMPARE(a->offset, b->offset);
}

struct phd_symbolizer;

/* `live_pid` is the process if it runs on this machine now, and 0 for a trace. The cache must
 * outlast the symbolizer. NULL when out of memory. */
struct phd_symbolizer *phd_symbolizer_new(struct phd_elf_cache *elf_cache, pid_t live_pid);
void phd_symbolizer_free(struct phd_symbolizer *symbolizer);
PHD_DEFINE_AUTO(struct phd_symbolizer *, phd_symbolizer_free)

/* Takes any record of the process, and reads no file's symbols yet. Returns 0 or -ENOMEM. */
int phd_symbolizer_take(struct phd_symbolizer *symbolizer, const struct phd_record *record);

/* Tells a live symbolizer of a member of its group, as a THREAD record would. Returns 0 or -ENOMEM.
 */
int phd_symbolizer_add_process(struct phd_symbolizer *symbolizer, pid_t pid);

/* Saves where live processes' files are, for use after they exit, and marks perf maps stale. */
void phd_symbolizer_refresh(struct phd_symbolizer *symbolizer);

/* Whether it has had any mapping or symbol. */
bool phd_symbolizer_has_code(const struct phd_symbolizer *symbolizer);

/* Whether it has had a file whose base name begins so. */
bool phd_symbolizer_has_file(const struct phd_symbolizer *symbolizer, const char *start);

/* The package with the symbols of a name's `file`, or NULL. */
const char *phd_symbolizer_debug_package(struct phd_symbolizer *symbolizer, const char *file);

/* Names a sample from the reservoir of a tracker that has had the same records. */
struct phd_name phd_symbolizer_name(struct phd_symbolizer *symbolizer,
				    const struct phd_weighted_sample *sample);
