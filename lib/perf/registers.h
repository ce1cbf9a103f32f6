/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The general registers of a sample. They hold a process's secrets, so they are read where the
 * kernel wrote them, in a ring that no core dump includes, and are never copied. */
#pragma once

#include <stdint.h>

#include "perf/register-mask.h"

/* Register i is `words[(first + i) & mask]`. */
struct phd_registers {
	const uint64_t *words; /* NULL if the sample has none */
	uint64_t first, mask;
};

static inline uint64_t phd_register(const struct phd_registers *registers, unsigned int index)
{
	return registers->words[(registers->first + index) & registers->mask];
}
