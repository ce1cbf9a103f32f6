/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the symbols of processes' large files on a thread, before a transition needs them. */
#pragma once

#include <systemd/sd-event.h>

#include "cli/client/decode.h"
#include "symbols/elf-cache.h"

/* Zero it and set the first two to start. */
struct preloader {
	sd_event *loop;
	struct phd_elf_cache *cache; /* gets what was read, on the loop's thread */

	struct ids waiting;	 /* PIDs */
	struct preload_job *job; /* what the thread is doing, or NULL */
	sd_event_source *done;
};

/* A failure only leaves the files to be read when they are needed. */
void preloader_add(struct preloader *preloader, pid_t pid);

/* It does not wait for the thread, so call it only as the program ends. */
void preloader_release(struct preloader *preloader);
