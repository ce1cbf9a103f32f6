/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>
#include <wchar.h>
#include <wctype.h>

/* These count as printable, but reorder the rest of the line. */
static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* It is kept, since loading it takes five system calls. */
static locale_t utf8;

static void load_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

char *phd_text_escape(char *text, size_t size, const char *raw)
{
	static once_flag once = ONCE_FLAG_INIT;
	locale_t callers;
	size_t used = 0;

	/* Most text is plain ASCII, which needs no locale. */
	while (*raw >= ' ' && *raw <= '~' && used + 1 < size)
		text[used++] = *raw++;
	text[used] = '\0';
	if (!*raw)
		return text;

	call_once(&once, load_utf8);
	callers = uselocale(utf8);
	while (*raw) {
		wchar_t character;
		size_t length = mbrtowc(&character, raw, strnlen(raw, 4), &(mbstate_t){ 0 });
		bool printable =
			length <= 4 && iswprint(character) && !changes_direction(character);

		if (used + (printable ? length : 4) >= size)
			break;
		if (printable) {
			memcpy(text + used, raw, length);
			used += length;
			raw += length;
		} else {
			used += snprintf(text + used, 5, "\\x%02x", (unsigned char)*raw++);
		}
	}
	text[used] = '\0';

	uselocale(callers);
	return text;
}
