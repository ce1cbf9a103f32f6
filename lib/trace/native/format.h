/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the writer and the reader of native traces agree on. phased-trace(5) is the reference. */
#pragma once

#include "trace/import.h"

enum {
	PHD_NATIVE_VERSION = 2,
	PHD_NATIVE_HEADER_SIZE = PHD_NATIVE_MAGIC_SIZE + 4,
	PHD_NATIVE_FRAME_SIZE = 12, /* a block's length, the length's complement and a checksum */
	PHD_NATIVE_BLOCK_MAX = UINT16_MAX,
	PHD_NATIVE_REAL = 1, /* in place of a doubled whole count: an IEEE 754 double follows */

	/* In the mask of measured counters. */
	PHD_NATIVE_ESTIMATED = 1 << PHD_COUNTERS_MAX,
	PHD_NATIVE_MEMORY = PHD_NATIVE_ESTIMATED << 1,

	PHD_NATIVE_SIZE_BITS = 6, /* of a memory estimate, below its percentage */
};

/* A record's first byte, by its kind. Only text files yield SYMBOL records. */
static const uint8_t phd_native_tags[] = {
	[PHD_RECORD_START] = 1, [PHD_RECORD_TICK] = 2,	   [PHD_RECORD_LOSS] = 3,
	[PHD_RECORD_EXEC] = 4,	[PHD_RECORD_MAPPING] = 5,  [PHD_RECORD_END] = 6,
	[PHD_RECORD_GAP] = 8,	[PHD_RECORD_GAP_END] = 9,  [PHD_RECORD_THREAD] = 10,
	[PHD_RECORD_WORK] = 11, [PHD_RECORD_BLOCKED] = 12, [PHD_RECORD_STACK] = 13,
};

enum phd_native_tag {
	PHD_NATIVE_FINISH = 7,

	/* A sample's tag also says which fields differ from the last sample's. */
	PHD_NATIVE_SAMPLE = 0x80,
	PHD_NATIVE_IN_KERNEL = 0x40,
	PHD_NATIVE_NEW_PID = 0x01,
	PHD_NATIVE_NEW_TID = 0x02,
	PHD_NATIVE_NEW_CPU = 0x04,
	PHD_NATIVE_NEW_CORE_TYPE = 0x08,
	PHD_NATIVE_NEW_MEASURED = 0x10,
	PHD_NATIVE_NEW_SPAN = 0x20,
};

enum phd_native_source_flag {
	PHD_NATIVE_HAS_ADDRESSES = 0x01,
	PHD_NATIVE_HAS_KERNEL = 0x02,
	PHD_NATIVE_HAS_TIMES = 0x04,
	PHD_NATIVE_HAS_TICKS = 0x08,
	PHD_NATIVE_HAS_SETTINGS = 0x10,
	PHD_NATIVE_HAS_MEMORY = 0x20,
};

/* The last sample of any process, from which the next is stored as a difference. */
struct phd_native_history {
	uint64_t pid, tid, cpu, core_type, measured, span_nsec, time_nsec;
	uint64_t addresses[2]; /* user and kernel, which lie far apart */
};
