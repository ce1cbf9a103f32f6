/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/diff/function-table.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "symbols/demangle.h"

void function_table_release(struct function_table *table)
{
	phd_string_table_release(&table->raw_names);
	phd_string_table_release(&table->names);
	phd_string_table_release(&table->files);
	free(table->by_raw_name.items);
	free(table->entries.items);
}

static uint32_t intern(struct phd_string_table *strings, const char *text)
{
	uint32_t number = 0;

	need_ok(phd_string_table_intern(strings, phd_span_of(text), &number));
	return number;
}

/* A compiler makes other copies and parts of a function in each build. */
static void cut_clone_suffix(char *name)
{
	static const char *const suffixes[] = { ".cold",  ".constprop.", ".isra.",
						".llvm.", ".lto_priv.",	 ".part." };

	for (size_t i = 0; i < PHD_LENGTH(suffixes); i++)
		*(strstr(name, suffixes[i]) ?: strchr(name, '\0')) = '\0';
}

/* V8 writes "JS:*name path:line:column". The mark is its tier, and the rest moves with an edit. */
static const char *cut_script_position(char *name)
{
	char *mark = strchr(name, ':');

	if (!mark || !mark[1] || !strchr("*~^+", mark[1]))
		return name;
	if (mark[2] != ' ')
		*strchrnul(mark, ' ') = '\0';
	return mark + 2;
}

static uint32_t add_entry(struct function_table *table, const char *raw,
			  const struct phd_name *name)
{
	PHD_AUTO(free) char *plain = need(strdup(raw));
	PHD_AUTO(free) char *demangled = NULL;
	uint32_t number;

	cut_clone_suffix(plain);
	demangled = need(phd_demangle(cut_script_position(plain), false));
	number = intern(&table->names, demangled);
	if (number == table->entries.count) {
		struct function_entry entry = { intern(&table->files, basename(name->file)),
						*name->function };

		need_ok(PHD_LIST_APPEND(&table->entries, entry));
	}
	return number;
}

uint32_t function_table_add(struct function_table *table, const struct phd_name *name)
{
	char place[NAME_MAX + 32];
	const char *raw = *name->function ? name->function : place;
	uint32_t index;

	if (!*name->function)
		snprintf(place, sizeof(place), "%" PRIx64 " in %s", name->offset,
			 basename(name->file));

	index = intern(&table->raw_names, raw);
	if (index == table->by_raw_name.count)
		need_ok(PHD_LIST_APPEND(&table->by_raw_name, add_entry(table, raw, name)));
	return table->by_raw_name.items[index];
}

uint32_t function_table_add_word(struct function_table *table, const char *word)
{
	return function_table_add(table, &(struct phd_name){ word, "[none]" });
}
