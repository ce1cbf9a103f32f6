/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/shorten-name.h"

#include <string.h>
#include <sys/param.h>

#include "cli/common/message.h"
#include "cli/events/phase-name.h"

#define ELLIPSIS "..."

enum {
	/* A longer name is shortened even where there is room, to leave some for the next. */
	NAME_WIDTH_MAX = 60,
	NAME_WIDTH_MIN = 8,
	DEPTH_MAX = 3,
};

/* Empties the brackets of one kind at this depth. Leaves a name such as operator< alone. */
static void fold(char *name, const char brackets[2], int depth)
{
	PHD_AUTO(free) char *folded = need(malloc(strlen(name) + 1));
	size_t length = 0;
	int level = 0;

	for (const char *at = name; *at && level >= 0; at++) {
		level -= *at == brackets[1] && (at == name || at[-1] != '-');
		if (level < depth)
			folded[length++] = *at;
		level += *at == brackets[0];
	}
	folded[length] = '\0';
	if (level == 0)
		memcpy(name, folded, length + 1);
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static bool is_method(const char *name)
{
	return strstr(name, "::") || name[strlen(name) - 1] == ')' ||
	       (memchr(name, '.', source_name_length(name)) && !strstr(name, "+0x"));
}

/* A method's own name comes last. In any other, such as file and offset, both ends matter. */
static void cut(char *name, size_t width)
{
	size_t length = strlen(name), kept = width - strlen(ELLIPSIS);
	size_t head = is_method(name) ? 0 : kept / 2;
	char *head_end = name + head, *tail = name + length - (kept - head);

	while (head_end > name && continues_character(*head_end))
		head_end--;
	while (continues_character(*tail))
		tail++;
	memmove(mempcpy(head_end, ELLIPSIS, strlen(ELLIPSIS)), tail, strlen(tail) + 1);
}

char *fit_name(const char *name, size_t width)
{
	char *text = need(strdup(name));
	/* In Rust's <Type as Trait>::method, the first brackets hold the type, so they stay. */
	int least_depth = *name == '<' ? 2 : 1;
	/* In Java's Type.<init> and Python's parse.<locals>.<lambda>, they hold the function. */
	int most_depth = strstr(name, ".<") ? 0 : DEPTH_MAX;

	width = MAX(width, NAME_WIDTH_MIN);
	for (int depth = most_depth; depth >= least_depth && strlen(text) > width; depth--)
		fold(text, "<>", depth);
	if (strlen(text) > width)
		fold(text, "()", 1);
	if (strlen(text) > width)
		cut(text, width);
	return text;
}

char *fit_functions(const struct functions *functions, size_t width)
{
	size_t size, share_width = strlen(" 100%"), used = 0;
	size_t name_width = MIN(width - MIN(width, share_width), NAME_WIDTH_MAX);
	char *text = NULL;
	FILE *stream = need(open_memstream(&text, &size));

	for (size_t i = 0; functions && i < functions->count; i++) {
		const struct function *function = &functions->items[i];
		PHD_AUTO(free) char *name = fit_name(function->name, name_width);

		if (i && used + strlen(", ") + strlen(name) + strlen(" 99%") > width)
			break;
		used += fprintf(stream, "%s%s %.0f%%", i ? ", " : "", name, 100 * function->share);
	}
	fclose(stream);
	return need(text);
}
