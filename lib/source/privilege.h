/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes capabilities effective only around the calls that need them:
 *
 *	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_SAMPLE);
 */
#pragma once

#include <sys/capability.h>

#include "base/cleanup.h"
#include "base/error.h"

enum phd_privilege {
	PHD_PRIVILEGE_SAMPLE,  /* perf_event_open() */
	PHD_PRIVILEGE_INSPECT, /* another user's /proc/PID/exe and maps */
};

/* Gives up for good every capability that sampling on this kernel does not need, and leaves none of
 * the rest effective. */
int phd_privilege_confine(struct phd_error *error);

/* Raises what the process is permitted to. Without it, the call that follows fails and says so. */
cap_t phd_privilege_raise(enum phd_privilege privilege);
void phd_privilege_restore(cap_t saved);
PHD_DEFINE_AUTO(cap_t, phd_privilege_restore)
