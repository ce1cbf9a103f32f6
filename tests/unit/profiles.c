/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two formats that hold nothing but code: SimPoint's vectors and lists of symbols. */
#include "reading.h"

/* Fills `addresses` with those of the text's samples, and returns their number. */
static size_t addresses_in(const char *text, uint64_t *addresses, size_t room)
{
	PHD_AUTO(free) char *transcript = transcript_of(text, strlen(text));
	size_t count = 0;

	for (char *at = transcript; count < room && (at = strchr(at, '@'));)
		addresses[count++] = strtoull(at + 1, &at, 16);
	return count;
}

CLAIM(any_run_of_a_vectors_samples_is_a_fair_draw_of_its_blocks)
{
	uint64_t addresses[101], heavy = (7 + 1) * 64;

	ck_assert_uint_eq(addresses_in("T:1:200 :7:700   :3:100 :4:0\n", addresses, 101), 100);
	for (size_t length = 20; length <= 100; length += 80) {
		for (size_t first = 0; first + length <= 100; first++) {
			double hits = 0;

			for (size_t i = first; i < first + length; i++)
				hits += addresses[i] == heavy;
			ck_assert_double_eq_tol(hits, 0.7 * length, length == 100 ? 0.5 : 2.5);
		}
	}
}

CLAIM(a_vector_lasts_one_interval)
{
	READS_WITH("T:1:5\n# Thread 1\nM: 0x401000 1\nT:2:5\nEnd of bb\n",
		   "0.99+0.01 @80\n1+0.01 @80\n1.01+0.01 @c0\n");
}

CLAIM(a_broken_vector_is_refused_with_its_line)
{
	READS_WITH("T:1:5\nT:1:5 :2:x\n", "error line 2: expected :BLOCK:COUNT, not ':2:x'");
	READS_WITH("T:1:5\n:1:5\n", "error line 2: a vector begins with T");
}

CLAIM(a_symbol_keeps_one_address_of_its_own)
{
	uint64_t addresses[6];

	ck_assert_uint_eq(addresses_in("a\nb\n  a\r\nvoid n::f<int, 2>(int) const\n0x401000\nb\n",
				       addresses, 6),
			  6);
	ck_assert_uint_eq(addresses[0], addresses[2]);
	ck_assert_uint_eq(addresses[1], addresses[5]);
	ck_assert_uint_ne(addresses[0] >> 16, addresses[1] >> 16);
	ck_assert_uint_eq(addresses[4], 0x401000);
}

CLAIM(a_header_makes_even_numbers_symbols)
{
	READS_WITH("1\n2\n1\n2\n", "numbers with no header");
	READS_WITH("symbol\n1\n2\n1\n", "end 0 3\n");
	READS_WITH("a\nb\nc\n", "`symbol` as its first line");
}

CLAIM(a_title_is_no_symbol)
{
	READS_WITH("my first profile\na\nb\na\nb\n", "warning line 1 is not symbols data");
	READS_WITH("my first profile\na\nb\na\nb\n", "end 0 4\n");
}

CLAIM(other_text_is_not_a_trace)
{
	static const char *const texts[] = {
		"hello\n",
		"0, 0x0123456789abcdef\n1, 0x123456789abcdef0\n",
		"Copyright 1990 by: 2006\nCopyright 1991 by: 2007\n",
		"<p>\n<br>\n<p>\n<br>\n",
		"x = [\n                 1\n]\n",
		"It was a dark night.\nThe rain fell.\nThe rain fell.\n",
		"int main(void)\n{\n\tf();\n\tf();\n\treturn 0;\n}\n",
		"if x\nthen\nfoo bar\nfi\nif y\nthen\nfoo bar\nfi\n",
		"<ul>\n<li>a</li>\n<li>a</li>\n<li>a</li>\n</ul>\n",
		"name,city\nann,rome\nann,rome\n",
		"main;f;g 12\nmain;f 3\nmain;h 4\nmain;i 4\n",
		"if(A)\n  f(B)\nendif()\nif(C)\n  f(B)\n  f(D)\nendif()\n",
		"f(A \"x\")\nf(B \"x\")\nendif()\nendif()\n",
		"f(${A})\nf(${B})\nendif()\nendif()\n",
		"apple\nbanana\ncherry\ndate\n",
		"\x01\x02\x03\n\x01\x02\x03\n",
		"{\"a\": 1}\n{\"a\": 1}\n",
	};

	for (size_t i = 0; i < PHD_LENGTH(texts); i++)
		READS_WITH(texts[i], "error not a trace in a known format");
}
