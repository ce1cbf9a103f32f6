/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the wavelet detector offers beyond phd_wavelet_ops, whose create() makes `detector`. */
#pragma once

#include "detect/wavelet/signature.h"

/* Makes its signatures, before any sample. Its own labels will follow `last_label`. Returns 0 or
 * -ENOMEM. */
int phd_wavelet_join(void *detector, uint64_t last_label);

/* Those that it has, once it has joined. More may be added. */
struct phd_signatures *phd_wavelet_signatures(void *detector);
