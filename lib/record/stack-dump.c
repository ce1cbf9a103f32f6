/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/stack-dump.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

static uint64_t word(const struct phd_stack_dump *dump, uint64_t index)
{
	return dump->words[(dump->first + index) & dump->mask];
}

/* They follow the ABI, in the order of their bits. */
static uint64_t read_register(const struct phd_stack_dump *dump, uint64_t registers, uint64_t bit)
{
	return bit ? word(dump, 1 + __builtin_popcountll(registers & (bit - 1))) : 0;
}

unsigned int phd_stack_dump_unwind(struct phd_stack_dump dump, uint64_t registers,
				   struct phd_unwinder *unwinder, uint64_t *frames,
				   unsigned int most)
{
	uint64_t stack = 2 + __builtin_popcountll(registers), room;
	unsigned int callers;

	if (word(&dump, 0) != PERF_SAMPLE_REGS_ABI_64 || PHD_FRAME_REGISTERS & ~registers)
		return 0;

	room = word(&dump, stack - 1) / sizeof(uint64_t);
	dump.count = room ? MIN(word(&dump, stack + room) / sizeof(uint64_t), room) : 0;
	dump.top = (struct phd_frame){ read_register(&dump, registers, PHD_FRAME_IP),
				       read_register(&dump, registers, PHD_FRAME_SP),
				       read_register(&dump, registers, PHD_FRAME_FP),
				       read_register(&dump, registers, PHD_FRAME_LINK) };
	dump.first += stack;
	frames[0] = dump.top.ip;
	callers = unwinder->unwind(unwinder, &dump, frames + 1, most - 1);
	explicit_bzero(&dump.top, sizeof(dump.top));
	return 1 + callers;
}
