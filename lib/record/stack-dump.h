/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The top of a thread's stack, as the kernel copied it. It holds the process's secrets, so it is
 * read where the kernel wrote it, in a ring that no core dump includes, and only calls come out of
 * it. */
#pragma once

#include <asm/perf_regs.h>
#include <sys/types.h>

#include "record/address-space.h"

/* The bits of struct phd_frame's members in perf's mask of registers */
#ifdef __aarch64__
#define PHD_FRAME_IP (UINT64_C(1) << PERF_REG_ARM64_PC)
#define PHD_FRAME_SP (UINT64_C(1) << PERF_REG_ARM64_SP)
#define PHD_FRAME_FP (UINT64_C(1) << PERF_REG_ARM64_X29)
#define PHD_FRAME_LINK (UINT64_C(1) << PERF_REG_ARM64_LR)
#else
#define PHD_FRAME_IP (UINT64_C(1) << PERF_REG_X86_IP)
#define PHD_FRAME_SP (UINT64_C(1) << PERF_REG_X86_SP)
#define PHD_FRAME_FP (UINT64_C(1) << PERF_REG_X86_BP)
#define PHD_FRAME_LINK 0
#endif
#define PHD_FRAME_REGISTERS (PHD_FRAME_IP | PHD_FRAME_SP | PHD_FRAME_FP | PHD_FRAME_LINK)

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

/* The word `first` of `dump` begins the user's state in a sample: the ABI, the `registers` of that
 * mask, and the stack with its sizes. Gives the running code and its callers, and returns their
 * number. */
unsigned int phd_stack_dump_unwind(struct phd_stack_dump dump, uint64_t registers,
				   struct phd_unwinder *unwinder, uint64_t *frames,
				   unsigned int most);
