/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that leaves all signals to the others. Returns whether it did. */
bool phd_thread_start(pthread_t *thread, void *(*run)(void *userdata), void *userdata);
