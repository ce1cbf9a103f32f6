/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers that are sampled: the general ones, but for the stack pointer. The BPF program
 * includes this too. */
#pragma once

/* With a bit for each of <asm/perf_regs.h> */
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
#define PHD_REGISTER_MASK 0x3fffffff /* x0 to x29 */
#else
#define PHD_REGISTER_MASK 0xff007f /* ax to bp, and r8 to r15 */
#endif

enum {
	PHD_REGISTERS = __builtin_popcount(PHD_REGISTER_MASK)
};
