/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code without a symbol is known by its offset, which means nothing in another build. */
#pragma once

#include "cli/phasectl/diff/recording.h"

/* Where the two recordings have no places of a file in common because names are missing, all of its
 * code becomes one function. A warning says so, if that is much of the time. */
void unnamed_code_pool(struct recording recordings[SIDES]);
