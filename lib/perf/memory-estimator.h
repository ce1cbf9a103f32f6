/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Estimates from a sample's registers whether it waited for memory. An interrupt waits for the
 * oldest instruction to retire, so samples pile up just behind a load that misses, and there some
 * register holds the load's address or index. It decodes nothing, and reads none of the target's
 * memory. */
#pragma once

#include "base/cleanup.h"
#include "perf/memory-operands.h"
#include "record/record.h"

struct phd_memory_estimator;

/* Its state is left out of core dumps. Returns NULL if memory ran out. */
struct phd_memory_estimator *phd_memory_estimator_new(uint64_t cache_bytes);
void phd_memory_estimator_free(struct phd_memory_estimator *estimator);
PHD_DEFINE_AUTO(struct phd_memory_estimator *, phd_memory_estimator_free)

/* Sets the `memory` of a sample of user code. Returns true if the map may lack a mapping. */
bool phd_memory_estimate(struct phd_memory_estimator *estimator, const struct phd_data_map *map,
			 const struct phd_registers *registers, struct phd_sample *sample);
