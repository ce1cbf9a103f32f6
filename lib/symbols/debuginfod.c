/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The library is loaded on demand, as libdw does it: with libcurl it brings thirty others. */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FIND(library, function) ((__typeof__(function) *)dlsym(library, #function))

/* Each file would wait for the same timeout again. Symbols are read on several threads. */
static _Atomic enum phd_debuginfod_state state = PHD_DEBUGINFOD_READY;

enum phd_debuginfod_state phd_debuginfod_state(void)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return servers && *servers ? state : PHD_DEBUGINFOD_UNSET;
}

static char *fetch(const uint8_t *build_id, size_t size, bool program)
{
	debuginfod_client *client;
	char *path = NULL;
	void *library;
	int fd;

	if (!size || phd_debuginfod_state() != PHD_DEBUGINFOD_READY)
		return NULL;

	library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	client = library ? FIND(library, debuginfod_begin)() : NULL;
	if (!client) {
		state = PHD_DEBUGINFOD_NO_LIBRARY;
		return NULL;
	}

	fd = (program ? FIND(library, debuginfod_find_executable)
		      : FIND(library, debuginfod_find_debuginfo))(client, build_id, (int)size,
								  &path);
	FIND(library, debuginfod_end)(client);
	if (fd >= 0)
		close(fd);
	else if (fd != -ENOENT)
		state = PHD_DEBUGINFOD_FAILED;
	return fd >= 0 ? path : NULL;
}

char *phd_debuginfod_find_debug_file(const uint8_t *build_id, size_t size)
{
	return fetch(build_id, size, false);
}

char *phd_debuginfod_find_program(const uint8_t *build_id, size_t size)
{
	return fetch(build_id, size, true);
}
