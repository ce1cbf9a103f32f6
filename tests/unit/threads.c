/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/threads.h"

#include <errno.h>

#include "claim.h"

CLAIM(a_thread_under_papi_counts_as_several_in_a_quota)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = NULL;
	struct phd_plan plan = { .polled = 1 };
	struct phd_quota quota = { .most = 7 };
	struct phd_threads threads = { .context.plan = &plan, .quota = &quota };

	ck_assert_int_eq(phd_process_open(getpid(), &process, NULL), 0);
	threads.context.process = process;
	ck_assert_int_eq(phd_threads_open(&threads, NULL), -EDQUOT);
	ck_assert_uint_eq(quota.used, 0);
}
