/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's vDSO, which is the same in every 64-bit process, and has no file. */
#pragma once

#include "symbols/binary.h"

#define PHD_VDSO_PATH "[vdso]"

/* Reads this process's own. NULL on failure. */
struct phd_binary *phd_vdso_open(void);

/* The function at an offset, or NULL. */
const char *phd_vdso_find(struct phd_binary *vdso, uint64_t offset);
