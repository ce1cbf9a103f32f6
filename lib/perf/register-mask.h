/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers that are sampled: the general ones, but for the stack pointer. The BPF program
 * includes this too. */
#pragma once

/* The mask has a bit for each of <asm/perf_regs.h>. The scratch registers, which hold nothing of a
 * caller's, are numbered as in a sample. So are the two in which x86-64 leaves the results of a
 * division. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
#define PHD_REGISTER_MASK 0x3fffffff  /* x0 to x29 */
#define PHD_SCRATCH_REGISTERS 0x3ffff /* x0 to x17 */
#else
#define PHD_REGISTER_MASK 0xff007f  /* ax to bp, and r8 to r15 */
#define PHD_SCRATCH_REGISTERS 0x7bd /* ax, cx, dx, si, di, and r8 to r11 */
#define PHD_QUOTIENT_REGISTER 0
#define PHD_REMAINDER_REGISTER 3
#endif

enum {
	PHD_REGISTERS = __builtin_popcount(PHD_REGISTER_MASK)
};
