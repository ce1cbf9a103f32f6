/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts the data of a perf.data into records, and unpacks those of `perf record -z`. */
#pragma once

#include "trace/perf-data/header.h"

/* The record lasts for the call. */
typedef int phd_perf_record_taker(void *userdata, struct phd_perf_record record);

/* Reads at most `size` bytes. Returns 1 if they end within a record. */
int phd_perf_stream_read(struct phd_import *import, uint64_t size, phd_perf_record_taker *take,
			 void *userdata);

#define phd_perf_refuse_record(import)                                                        \
	phd_import_refuse(import, "a record of this perf.data is damaged; copy or record it " \
				  "again")
