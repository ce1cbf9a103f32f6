/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the comparisons, as JSON Lines or as a table. */
#pragma once

#include "cli/phasectl/diff/comparison.h"

void comparisons_print_json(const struct comparisons *comparisons);
void comparisons_print_table(const struct comparisons *comparisons);
