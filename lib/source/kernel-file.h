/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The small text files of /proc and /sys. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Reads up to `size` - 1 bytes, less a last newline. The path is relative to `directory`. */
PHD_PRINTF(4)
int phd_kernel_file_read(int directory, char *text, size_t size, const char *path, ...);

/* The number in /proc/sys/kernel/`name`, or `otherwise` if that cannot be read. */
int64_t phd_kernel_setting(const char *name, int64_t otherwise);
