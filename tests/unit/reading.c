/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reading.h"

void assert_reading(const char *text, const char *part, bool present)
{
	PHD_AUTO(free) char *transcript = transcript_of(text, strlen(text));

	ck_assert_msg(!strstr(transcript, part) != present, "%s '%s' in '%.600s', from '%.300s'",
		      present ? "no" : "unwanted", part, transcript, text);
}

void assert_same_reading(const char *clean, const char *messy)
{
	PHD_AUTO(free) char *expected = transcript_of(clean, strlen(clean));

	READS_WITHOUT(clean, "error ");
	READS_AS(messy, expected);
}

const char *repeated(const char *head, const char *row, unsigned int count)
{
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = open_memstream(&text, &size);
	ck_assert_ptr_nonnull(out);
	fputs(head, out);
	for (unsigned int number = 1; number <= count; number++) {
		for (const char *at = row; *at; at++) {
			if (*at == '@')
				fprintf(out, "%u", number);
			else
				fputc(*at, out);
		}
	}
	fclose(out);
	return text;
}
