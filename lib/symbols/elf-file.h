/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens an untrusted ELF file, finds its separate debug file, and iterates over its tables. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "base/error.h"

enum {
	PHD_BUILD_ID_TEXT_MAX = 2 * 64 + 1
};

/* Zero it to start. */
struct phd_elf_file {
	Elf *elf;
	int fd;
	const uint8_t *build_id;
	size_t build_id_size;
};

/* Fails with -ENOEXEC if the file is not a whole, linked ELF file, and with -EINVAL if it is not a
 * regular file. */
int phd_elf_file_open(const char *path, struct phd_elf_file *ret, struct phd_error *error);
void phd_elf_file_close(struct phd_elf_file *file);

/* Closes only the descriptor. What has been read stays valid. */
void phd_elf_file_detach(struct phd_elf_file *file);

/* Whether a recorded build id is that of another file. False for one of size 0. */
bool phd_elf_file_is_other_build(const struct phd_elf_file *file, const uint8_t *build_id,
				 size_t size);

/* Turns an offset in the file into an address. False if no segment loads that byte. */
bool phd_elf_address_of(Elf *elf, uint64_t offset, uint64_t *ret);

/* Finds the separate debug file of `file`, which is at `path` under `root`, where gdb would: by
 * build id, then by debuglink. Leaves `ret` alone if there is none of the same build. */
void phd_elf_file_open_debug(const struct phd_elf_file *file, const char *root, const char *path,
			     struct phd_elf_file *ret);

/* The same, from debuginfod. */
void phd_elf_file_fetch_debug(const struct phd_elf_file *file, struct phd_elf_file *ret);

/* In hexadecimal. Returns `text`. */
const char *phd_build_id_spell(const uint8_t *build_id, size_t size,
			       char text[PHD_BUILD_ID_TEXT_MAX]);

struct phd_elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name; /* "" if it has none */
};

struct phd_elf_relocation {
	GElf_Rela entry;
	struct phd_elf_section section;
	Elf_Data *table;
	int next;
};

/* Iterators over all sections and over the dynamic relocations. Zero the state to start. */
bool phd_elf_next_section(Elf *elf, struct phd_elf_section *section);
bool phd_elf_next_relocation(Elf *elf, struct phd_elf_relocation *relocation);

/* Returns the name of the relocation's symbol, or NULL if it has no symbol. */
const char *phd_elf_relocation_symbol(Elf *elf, const struct phd_elf_relocation *relocation,
				      GElf_Sym *ret);

/* The data of the first section of a type, or NULL. `ret_strings` is for elf_strptr(). */
Elf_Data *phd_elf_find_table(Elf *elf, GElf_Word type, size_t *ret_strings);
