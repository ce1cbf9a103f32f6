/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/storage/state-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"

void state_folder_init(struct state_folder *folder, bool user_mode)
{
	const char *given = getenv("STATE_DIRECTORY"), *base = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");

	*folder = (struct state_folder){ .directory = -1 };
	if (given && *given)
		snprintf(folder->path, sizeof(folder->path), "%s", given);
	else if (!user_mode)
		snprintf(folder->path, sizeof(folder->path), "/var/lib/phased");
	else if (base && *base == '/')
		snprintf(folder->path, sizeof(folder->path), "%s/phased", base);
	else if (home && *home)
		snprintf(folder->path, sizeof(folder->path), "%s/.local/state/phased", home);
}

/* The caller learns of a failure when it opens the folder. */
static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

int state_folder_open(struct state_folder *folder, struct phd_error *error)
{
	PHD_AUTO(close) int fd = -1;
	struct stat status;

	if (fstat(folder->directory, &status) == 0 && status.st_nlink)
		return folder->directory;

	state_folder_close(folder);
	if (!*folder->path)
		return phd_error_set(error, -ENOENT, "neither XDG_STATE_HOME nor HOME is set");

	make_parents(folder->path);
	if (mkdir(folder->path, 0700) == 0 || errno == EEXIST)
		fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return folder->directory = PHD_TAKE_FD(fd);
	if (errno == EWOULDBLOCK)
		return phd_error_set(error, -EBUSY, "another phased uses %s", folder->path);
	return phd_error_set(error, -errno, "cannot use %s: %m", folder->path);
}

void state_folder_close(struct state_folder *folder)
{
	close_at(&folder->directory);
	folder->directory = -1;
}
