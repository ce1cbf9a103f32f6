/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetches files by build id from the servers in DEBUGINFOD_URLS, and from no others. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum phd_debuginfod_state {
	PHD_DEBUGINFOD_UNSET,
	PHD_DEBUGINFOD_READY,
	PHD_DEBUGINFOD_NO_LIBRARY,
	PHD_DEBUGINFOD_FAILED, /* a server did not answer, so none is asked again */
};

enum phd_debuginfod_state phd_debuginfod_state(void);

/* Both wait for the download, and give a path in the client's cache, or NULL. Free it. */
char *phd_debuginfod_find_debug_file(const uint8_t *build_id, size_t size);
char *phd_debuginfod_find_program(const uint8_t *build_id, size_t size);
