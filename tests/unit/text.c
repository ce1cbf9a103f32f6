/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"
#include "base/error.h"
#include "claim.h"

static void assert_escapes(const char *raw, size_t size, const char *expected)
{
	char text[64];

	ck_assert_str_eq(phd_text_escape(text, size, raw), expected);
}

CLAIM(printable_text_is_left_alone)
{
	assert_escapes("C2 Compiler \"é\" 日本", 64, "C2 Compiler \"é\" 日本");
}

CLAIM(controls_and_invalid_bytes_are_spelt_out)
{
	assert_escapes("a\033[2J\n\x7f", 64, "a\\x1b[2J\\x0a\\x7f");
	assert_escapes("\xff\xc3", 64, "\\xff\\xc3");
	assert_escapes("\xc2\x9b", 64, "\\xc2\\x9b");
	assert_escapes("\xef\xbf\xbf", 64, "\\xef\\xbf\\xbf");
	assert_escapes("\xed\xa0\x80", 64, "\\xed\\xa0\\x80");
	/* NOLINTNEXTLINE(misc-misleading-bidirectional): that is what it tests */
	assert_escapes("\xe2\x80\xae", 64, "\\xe2\\x80\\xae");
}

CLAIM(text_is_cut_between_characters)
{
	assert_escapes("aé", 3, "a");
	assert_escapes("a\n", 5, "a");
}

CLAIM(an_error_message_is_one_printable_line)
{
	struct phd_error error;

	ck_assert_int_eq(phd_error_set(&error, -1, "cannot open %s", "a\nb"), -1);
	ck_assert_str_eq(error.message, "cannot open a\\x0ab");
}
