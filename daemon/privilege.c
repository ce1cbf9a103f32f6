/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/units.h"
#include "proc/kernel-file.h"
#include "proc/privilege.h"

PHD_DEFINE_AUTO(cap_t, cap_free)

static const struct {
	cap_value_t capability;
	enum phd_privilege privilege;
	/* Debian's and Ubuntu's kernels ignore CAP_PERFMON above a perf_event_paranoid of 2. */
	bool only_if_paranoid;
} needs[] = {
	{ CAP_PERFMON, PHD_PRIVILEGE_SAMPLE, false },
	{ CAP_SYS_ADMIN, PHD_PRIVILEGE_SAMPLE, true },
	/* Only root has it. The service has a limit on locked memory that does as well. */
	{ CAP_IPC_LOCK, PHD_PRIVILEGE_SAMPLE, false },
	{ CAP_BPF, PHD_PRIVILEGE_FILTER, false },
	{ CAP_PERFMON, PHD_PRIVILEGE_FILTER, false },
	{ CAP_SYS_PTRACE, PHD_PRIVILEGE_INSPECT, false },
};

static bool permitted(cap_t held, cap_value_t capability)
{
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(held, capability, CAP_PERMITTED, &value);
	return value == CAP_SET;
}

int privilege_confine(struct phd_error *error)
{
	PHD_AUTO(cap_free) cap_t held = cap_get_proc();
	PHD_AUTO(cap_free) cap_t kept = cap_init();
	bool paranoid = phd_kernel_setting("perf_event_paranoid", 0) > 2;

	if (!held || !kept)
		return phd_error_set(error, -ENOMEM, "%m");

	for (size_t i = 0; i < PHD_LENGTH(needs); i++)
		if (permitted(held, needs[i].capability) &&
		    (paranoid || !needs[i].only_if_paranoid))
			cap_set_flag(kept, CAP_PERMITTED, 1, &needs[i].capability, CAP_SET);

	/* The ambient set goes with the inheritable one. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || cap_set_proc(kept) < 0)
		return phd_error_set(error, -errno, "cannot give up capabilities: %m");

	/* Under hidepid, every look at another user's process takes it, and so it stays raised. */
	if (faccessat(AT_FDCWD, "/proc/1/stat", F_OK, AT_EACCESS) < 0)
		cap_free(phd_privilege_raise(PHD_PRIVILEGE_INSPECT));
	return 0;
}

cap_t phd_privilege_raise(enum phd_privilege privilege)
{
	PHD_AUTO(cap_free) cap_t saved = cap_get_proc();
	PHD_AUTO(cap_free) cap_t raised = cap_dup(saved);

	if (!raised)
		return NULL;

	for (size_t i = 0; i < PHD_LENGTH(needs); i++)
		if (needs[i].privilege == privilege && permitted(saved, needs[i].capability))
			cap_set_flag(raised, CAP_EFFECTIVE, 1, &needs[i].capability, CAP_SET);
	if (cap_compare(saved, raised) == 0 || cap_set_proc(raised) < 0)
		return NULL;
	return PHD_TAKE(saved);
}

void phd_privilege_restore(cap_t saved)
{
	/* Running on with more rights than intended would be worse than stopping. */
	if (cap_set_proc(saved) < 0)
		abort();
	cap_free(saved);
}
