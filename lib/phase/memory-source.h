/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names where the rate memory_share comes from. Each function returns "" if there is none. */
#pragma once

#include "phase/totals.h"

#define PHD_MEMORY_SOURCE_COUNTERS "counters"
#define PHD_MEMORY_SOURCE_REGISTERS "registers"
#define PHD_MEMORY_SOURCE_BOTH "both"

const char *phd_memory_source_name(bool counters, bool registers);

/* What it may come from, in samples of this kind */
const char *phd_memory_source_available(const struct phd_source *source);

/* The one that it does come from */
const char *phd_memory_source_used(const struct phd_totals *totals,
				   const struct phd_rate_basis *basis);
