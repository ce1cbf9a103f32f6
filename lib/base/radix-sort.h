/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stddef.h>

/* Sorts items that begin with a uint64_t key, and keeps the order of equal ones. For a large
 * program's symbols it is several times faster than qsort(). Returns 0 or -ENOMEM. */
int phd_radix_sort(void *array, size_t count, size_t size);
