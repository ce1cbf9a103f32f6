/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The folder for what outlasts a reboot. Only one daemon uses it at a time. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

struct state_folder {
	char path[PATH_MAX]; /* empty if there is no home folder */
	int directory;	     /* locked, or -1 while it is not open */
};

/* Only chooses the path. */
void state_folder_init(struct state_folder *folder, bool user_mode);

/* Makes the folder if it is missing, or has been removed since the last call. Returns its
 * descriptor, which is borrowed until the next call, or a negative errno. */
int state_folder_open(struct state_folder *folder, struct phd_error *error);
void state_folder_close(struct state_folder *folder);
