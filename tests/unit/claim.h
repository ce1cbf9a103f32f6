/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <check.h>

void claim_register(const char *file, const TTest *test);

/* A test that registers itself, in a suite named after its file. Run one suite with
 * CK_RUN_SUITE=ring.c, or one test with CK_RUN_CASE=its_name. */
#define CLAIM(name)                                                    \
	static void name##_body(void);                                 \
	START_TEST(name)                                               \
	{                                                              \
		name##_body();                                         \
	}                                                              \
	END_TEST                                                       \
	__attribute__((constructor)) static void name##_register(void) \
	{                                                              \
		claim_register(__FILE__, name);                        \
	}                                                              \
	static void name##_body(void)
