/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The top of a thread's stack, as the kernel copied it. It holds the process's secrets, so it is
 * read where the kernel wrote it, in a ring that no core dump includes, and only calls come out of
 * it. */
#pragma once

#include <sys/types.h>

#include "record/address-space.h"

/* The registers that unwinding needs. `link` is 0 where the CPU has none. */
struct phd_frame {
	uint64_t ip, sp, fp, link;
};

/* Where a process has code. An address outside it gives a place without a module. */
struct phd_code_locator {
	struct phd_place (*find)(const void *userdata, uint64_t address);
	const void *userdata;
};

struct phd_stack_dump {
	pid_t pid;
	struct phd_code_locator code;
	struct phd_frame top;
	/* Word i above `top.sp` is `words[(first + i) & mask]`. */
	const uint64_t *words;
	uint64_t first, mask, count;
};

/* False if the dump does not have that word. */
static inline bool phd_stack_dump_read(const struct phd_stack_dump *dump, uint64_t address,
				       uint64_t *ret)
{
	uint64_t offset = address - dump->top.sp, index = offset / sizeof(*ret);

	if (offset % sizeof(*ret) || index >= dump->count)
		return false;
	*ret = dump->words[(dump->first + index) & dump->mask];
	return true;
}

struct phd_unwinder {
	/* Gives up to `most` callers, as in struct phd_stack, and returns their number. */
	unsigned int (*unwind)(struct phd_unwinder *unwinder, const struct phd_stack_dump *dump,
			       uint64_t *ret, unsigned int most);
};
