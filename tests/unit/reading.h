/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Claims about what the reader makes of a text, in the words of tests/fuzz/transcript.h. */
#pragma once

#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "claim.h"
#include "tests/fuzz/transcript.h"

#define READS_AS(text, expected)                                                     \
	do {                                                                         \
		PHD_AUTO(free) char *transcript = transcript_of(text, strlen(text)); \
		ck_assert_str_eq(transcript, expected);                              \
	} while (0)

/* The transcript holds `part`. */
#define READS_WITH(text, part) assert_reading(text, part, true)
#define READS_WITHOUT(text, part) assert_reading(text, part, false)
void assert_reading(const char *text, const char *part, bool present);

/* `messy` gives the same transcript as `clean`, which has no error. */
void assert_same_reading(const char *clean, const char *messy);

/* `head`, then `row` for each number from 1 to `count`, with the number in place of every @. The
 * text lasts until the next call. */
const char *repeated(const char *head, const char *row, unsigned int count);
