/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A private file with no name, for what is too large for memory. It is in TMPDIR, or else /tmp. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Returns a descriptor or a negative errno. */
int phd_temporary_file_open(struct phd_error *error);

int phd_temporary_file_append(int fd, const void *bytes, size_t size, struct phd_error *error);
