/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/thread.h"

#include <signal.h>

bool phd_thread_start(pthread_t *thread, void *(*run)(void *userdata), void *userdata)
{
	sigset_t all, before;
	bool started;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	started = pthread_create(thread, NULL, run, userdata) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}
