/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/stack-event.h"

#include <errno.h>

#include "claim.h"

enum {
	CODE = 0x400000,
	DATA = 0x900000
};

static struct phd_place find(const void *userdata, uint64_t address)
{
	static const struct phd_module program;

	return (struct phd_place){ address >= CODE && address < DATA ? &program : NULL };
}

static const struct phd_code_locator code = { find };

CLAIM(a_chain_ends_where_it_leaves_the_code_and_the_rest_is_wiped)
{
	uint64_t chain[] = { CODE + 5, CODE + 100, CODE + 200, DATA + 8, CODE + 300 };

	ck_assert_uint_eq(phd_frame_chain_check(chain, 5, code), 3);
	ck_assert_uint_eq(chain[0], CODE + 5);
	ck_assert_uint_eq(chain[2], CODE + 199);
	ck_assert_uint_eq(chain[3] | chain[4], 0);
}

CLAIM(a_chain_with_one_caller_or_in_a_circle_is_broken)
{
	uint64_t stray[] = { CODE + 5, CODE + 100, DATA + 8 };
	uint64_t circle[] = { CODE + 5, CODE + 100, CODE + 100, CODE + 100 };

	ck_assert_uint_eq(phd_frame_chain_check(stray, 3, code), 1);
	ck_assert_uint_eq(phd_frame_chain_check(circle, 4, code), 1);
}

CLAIM(no_event_is_opened_for_a_sample_that_names_no_thread)
{
	struct phd_stack_event event = { 0 };

	ck_assert_int_eq(phd_stack_event_open(&event, 1234, 0, 1000000), -ESRCH);
	ck_assert_ptr_null(event.ring.page);
}
