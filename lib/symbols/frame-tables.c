/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/frame-tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/cleanup.h"
#include "symbols/elf-file.h"

enum {
	TABLES_MAX = 64
};

struct phd_frame_table {
	struct phd_elf_file file;
	Dwarf_CFI *cfi; /* NULL if the file has none, or cannot be read */
	struct phd_frame_table *prev, *next;
	uint8_t build_id_size, build_id[PHD_BUILD_ID_MAX];
	char path[];
};

static void remove_table(struct phd_frame_tables *tables, struct phd_frame_table *table)
{
	DL_DELETE(tables->list, table);
	tables->count--;
	dwarf_cfi_end(table->cfi);
	phd_elf_file_close(&table->file);
	free(table);
}

void phd_frame_tables_release(struct phd_frame_tables *tables)
{
	while (tables->list)
		remove_table(tables, tables->list);
}

static bool is_of_module(const struct phd_frame_table *table, const struct phd_module *module)
{
	return table->build_id_size == module->build_id_size &&
	       memcmp(table->build_id, module->build_id, module->build_id_size) == 0 &&
	       strcmp(table->path, module->path) == 0;
}

static bool is_other_build(const struct phd_elf_file *file, const struct phd_module *module)
{
	return !phd_id_is_digest(module->build_id, module->build_id_size) &&
	       phd_elf_file_is_other_build(file, module->build_id, module->build_id_size);
}

/* Tries /proc/PID/ followed by `link` and `rest`. */
static bool read_table(struct phd_frame_table *table, const struct phd_module *module, pid_t pid,
		       const char *link, const char *rest)
{
	PHD_AUTO(free) char *path = NULL;
	GElf_Phdr first;

	if (asprintf(&path, "/proc/%d/%s%s", pid, link, rest) < 0 ||
	    phd_elf_file_open(path, &table->file, NULL) < 0)
		return false;
	if (is_other_build(&table->file, module) || !gelf_getphdr(table->file.elf, 0, &first)) {
		phd_elf_file_close(&table->file);
		table->file = (struct phd_elf_file){ 0 };
		return false;
	}

	table->cfi = dwarf_getcfi_elf(table->file.elf);
	phd_elf_file_detach(&table->file);
	return true;
}

/* An upgrade may have replaced the program, and the process may have exited. */
static struct phd_frame_table *new_table(const struct phd_module *module, pid_t pid)
{
	size_t size = strlen(module->path) + 1;
	struct phd_frame_table *table = calloc(1, sizeof(*table) + size);

	if (!table)
		return NULL;

	memcpy(table->path, module->path, size);
	memcpy(table->build_id, module->build_id, sizeof(table->build_id));
	table->build_id_size = module->build_id_size;
	if (!read_table(table, module, pid, "root", module->path) && module->build_id_size &&
	    !phd_id_is_digest(module->build_id, module->build_id_size) &&
	    !read_table(table, module, pid, "exe", ""))
		read_table(table, module, getpid(), "root", module->path);
	return table;
}

static struct phd_frame_table *get_table(struct phd_frame_tables *tables, pid_t pid,
					 const struct phd_module *module)
{
	struct phd_frame_table *table = tables->list;

	while (table && !is_of_module(table, module))
		table = table->next;
	if (table) {
		DL_DELETE(tables->list, table);
	} else {
		if (tables->list && tables->count == TABLES_MAX)
			remove_table(tables, tables->list->prev);
		table = new_table(module, pid);
		if (!table)
			return NULL;
		tables->count++;
	}
	DL_PREPEND(tables->list, table);
	return table;
}

Dwarf_Frame *phd_frame_tables_find(struct phd_frame_tables *tables, pid_t pid,
				   struct phd_place place)
{
	const struct phd_frame_table *table;
	Dwarf_Frame *rules;
	uint64_t address;

	if (*place.module->path != '/' || phd_module_is_anonymous(place.module))
		return NULL;

	table = get_table(tables, pid, place.module);
	if (!table || !table->cfi || !phd_elf_address_of(table->file.elf, place.offset, &address) ||
	    dwarf_cfi_addrframe(table->cfi, address, &rules) != 0)
		return NULL;
	return rules;
}
