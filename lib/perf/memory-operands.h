/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reduces a sample's registers to the places in the data that they may refer to. Nothing else reads
 * a register. */
#pragma once

#include "perf/registers.h"
#include "record/data-map.h"

enum {
	PHD_LINE_LOG2 = 6
};

static inline float phd_bytes_from(uint32_t line, uint32_t to_line)
{
	return (float)(((int64_t)to_line - line) * (1 << PHD_LINE_LOG2));
}

/* In each mask, bit i stands for register i. One that is small, or the same as at the instruction's
 * last sample, is in neither. */
struct phd_operands {
	uint32_t located; /* it is a pointer or an index */
	uint32_t indexes;
	uint32_t fragments; /* it leads into a small mapping */
	uint32_t numbers;   /* it refers to no data */
	bool unmapped;	    /* a number may be a pointer into a mapping that the map lacks */
	uint32_t lines[PHD_REGISTERS]; /* the cache lines, by their offsets in the data map */
	/* If numbers have changed and none is located: the size of an array whose base and length
	 * are in scratch registers, or 0. A load may have overwritten its own index. */
	uint64_t array_bytes;
	/* An index that may only be the remainder of a division, by a number that is not its
	 * array's length, and its share of that divisor */
	uint32_t remainders;
	float remainder_share;
};

/* `digests` tell which registers have changed since the instruction's last sample, and are updated.
 * No register is left on the stack. */
void phd_operands_reduce(const struct phd_registers *registers, const struct phd_data_map *map,
			 uint8_t digests[PHD_REGISTERS], struct phd_operands *ret);
