/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This uses libelf and not libdwfl, which cannot be trusted with another user's files. libdwfl maps
 * debug files, so that truncating one raises SIGBUS and keeping one blocks an unmount. Its search
 * blocks on a FIFO, and knows no other root. */
#include "symbols/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "record/record.h"
#include "symbols/debuginfod.h"
#include "symbols/file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

static bool fits(uint64_t offset, uint64_t length, uint64_t size)
{
	return length == 0 || (offset <= size && length <= size - offset);
}

/* libelf takes a file that has lost its section headers for one that never had any. */
static bool is_complete(Elf *elf, const GElf_Ehdr *header, uint64_t size)
{
	GElf_Shdr section;

	if (!fits(header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize, size) ||
	    !fits(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize, size))
		return false;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));)
		if (!gelf_getshdr(scn, &section) ||
		    (section.sh_type != SHT_NOBITS &&
		     !fits(section.sh_offset, section.sh_size, size)))
			return false;
	return true;
}

/* Returns what is wrong with the file, or NULL. */
static const char *find_defect(const struct phd_elf_file *file, uint64_t size)
{
	char magic[SELFMAG];
	GElf_Ehdr header;

	if (pread(file->fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return "is not an ELF file; name a compiled program or a shared library";
	if (!gelf_getehdr(file->elf, &header) || !is_complete(file->elf, &header, size))
		return "is truncated or damaged; copy or build it again";
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return "is an object file or a core dump; name a linked program or a shared "
		       "library";
	return NULL;
}

int phd_elf_file_open(const char *path, struct phd_elf_file *ret, struct phd_error *error)
{
	struct stat status;
	struct phd_elf_file file = { .fd = phd_file_open_regular(path, 0, &status) };
	const char *defect;
	ssize_t size;

	if (file.fd == -EINVAL)
		return phd_error_set(error, file.fd,
				     "%s is not a regular file; name the program's own file", path);
	if (file.fd < 0)
		return phd_error_set(error, file.fd, "cannot open %s: %m", path);

	/* Read, not mapped: a file that is overwritten meanwhile would raise SIGBUS. */
	elf_version(EV_CURRENT);
	file.elf = elf_begin(file.fd, ELF_C_READ, NULL);
	defect = find_defect(&file, status.st_size);
	if (defect) {
		elf_end(file.elf);
		close(file.fd);
		return phd_error_set(error, -ENOEXEC, "%s %s", path, defect);
	}

	size = dwelf_elf_gnu_build_id(file.elf, (const void **)&file.build_id);
	if (size > 0)
		file.build_id_size = size;
	*ret = file;
	return 0;
}

bool phd_elf_file_is_other_build(const struct phd_elf_file *file, const uint8_t *build_id,
				 size_t size)
{
	/* The kernel reports no more of a long id. */
	size_t own_size = MIN(file->build_id_size, PHD_BUILD_ID_MAX);

	/* Older perf pads a short id with zeros. */
	while (size > own_size && own_size && build_id[size - 1] == 0)
		size--;
	return size && (size != own_size || memcmp(build_id, file->build_id, size) != 0);
}

bool phd_elf_address_of(Elf *elf, uint64_t offset, uint64_t *ret)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset >= segment.p_offset &&
		    offset - segment.p_offset < segment.p_filesz) {
			*ret = segment.p_vaddr + (offset - segment.p_offset);
			return true;
		}
	}
	return false;
}

void phd_elf_file_detach(struct phd_elf_file *file)
{
	if (!file->elf)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	close_at(&file->fd);
	file->fd = -1;
}

void phd_elf_file_close(struct phd_elf_file *file)
{
	phd_elf_file_detach(file);
	elf_end(file->elf);
}

struct search {
	const struct phd_elf_file *file;
	GElf_Word checksum;
	struct phd_elf_file *found;
};

static uint32_t checksum_of(int fd)
{
	uint8_t block[1 << 14];
	uLong sum = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		sum = crc32(sum, block, size);
	return sum;
}

static bool is_same_build(const struct search *search, const struct phd_elf_file *other)
{
	const struct phd_elf_file *file = search->file;
	GElf_Word unused;

	/* A debuglink often repeats the file's own name, and so leads back to it. */
	if (dwelf_elf_gnu_debuglink(other->elf, &unused))
		return false;
	if (!file->build_id_size)
		return checksum_of(other->fd) == search->checksum;
	return other->build_id_size == file->build_id_size &&
	       memcmp(other->build_id, file->build_id, file->build_id_size) == 0;
}

PHD_PRINTF(2) static void try_path(const struct search *search, const char *format, ...)
{
	struct phd_elf_file other = { 0 };
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	if (search->found->elf || phd_elf_file_open(path, &other, NULL) < 0)
		return;
	if (is_same_build(search, &other))
		*search->found = other;
	else
		phd_elf_file_close(&other);
}

const char *phd_build_id_spell(const uint8_t *build_id, size_t size,
			       char text[PHD_BUILD_ID_TEXT_MAX])
{
	*text = '\0';
	for (size_t i = 0; i < size && i < PHD_BUILD_ID_TEXT_MAX / 2; i++)
		snprintf(text + 2 * i, 3, "%02x", build_id[i]);
	return text;
}

void phd_elf_file_fetch_debug(const struct phd_elf_file *file, struct phd_elf_file *ret)
{
	PHD_AUTO(free)
	char *path = phd_debuginfod_find_debug_file(file->build_id, file->build_id_size);

	if (path)
		try_path(&(struct search){ .file = file, .found = ret }, "%s", path);
}

void phd_elf_file_open_debug(const struct phd_elf_file *file, const char *root, const char *path,
			     struct phd_elf_file *ret)
{
	struct search search = { .file = file, .found = ret };
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &search.checksum), *folder;
	PHD_AUTO(free) char *whole = *root ? strdup(path) : realpath(path, NULL);
	char id[PHD_BUILD_ID_TEXT_MAX];

	if (*phd_build_id_spell(file->build_id, file->build_id_size, id)) {
		try_path(&search, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id, id + 2);
		try_path(&search, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
	}

	if (!link || !whole)
		return;
	folder = dirname(whole);
	try_path(&search, "%s%s/%s", root, folder, link);
	try_path(&search, "%s%s/.debug/%s", root, folder, link);
	try_path(&search, "%s" DEBUG_FOLDER "%s/%s", root, folder, link);
}

bool phd_elf_next_section(Elf *elf, struct phd_elf_section *section)
{
	size_t names = 0;

	section->handle = elf_nextscn(elf, section->handle);
	if (!gelf_getshdr(section->handle, &section->header))
		return false;
	elf_getshdrstrndx(elf, &names);
	section->name = elf_strptr(elf, names, section->header.sh_name) ?: "";
	return true;
}

bool phd_elf_next_relocation(Elf *elf, struct phd_elf_relocation *relocation)
{
	const GElf_Shdr *header = &relocation->section.header;

	while (!gelf_getrela(relocation->table, relocation->next++, &relocation->entry)) {
		do {
			if (!phd_elf_next_section(elf, &relocation->section))
				return false;
		} while (header->sh_type != SHT_RELA || !(header->sh_flags & SHF_ALLOC));
		relocation->table = elf_getdata(relocation->section.handle, NULL);
		relocation->next = 0;
	}
	return true;
}

const char *phd_elf_relocation_symbol(Elf *elf, const struct phd_elf_relocation *relocation,
				      GElf_Sym *ret)
{
	Elf_Scn *symbols = elf_getscn(elf, relocation->section.header.sh_link);
	int index = GELF_R_SYM(relocation->entry.r_info);
	GElf_Shdr header;

	if (!index || !gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), index, ret))
		return NULL;
	return elf_strptr(elf, header.sh_link, ret->st_name) ?: "";
}

Elf_Data *phd_elf_find_table(Elf *elf, GElf_Word type, size_t *ret_strings)
{
	for (struct phd_elf_section section = { 0 }; phd_elf_next_section(elf, &section);) {
		if (section.header.sh_type == type) {
			*ret_strings = section.header.sh_link;
			return elf_getdata(section.handle, NULL);
		}
	}
	return NULL;
}
