/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/temporary-file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder(void)
{
	const char *chosen = secure_getenv("TMPDIR");

	return chosen && *chosen ? chosen : P_tmpdir;
}

static int explain(struct phd_error *error)
{
	return phd_error_set(
		error, -errno,
		"cannot write a temporary file in %s: %m; set TMPDIR to another folder", folder());
}

int phd_temporary_file_open(struct phd_error *error)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/phased-XXXXXX", folder());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return explain(error);
	unlink(path);
	return fd;
}

int phd_temporary_file_append(int fd, const void *bytes, size_t size, struct phd_error *error)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (n < 0)
			return explain(error);
		done += n;
	}
	return 0;
}
