/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ELF program or shared library, with its separate debug file if it has one. Addresses are those
 * of the file, before any loader has moved it. What is returned lasts as long as the binary. */
#pragma once

#include "base/cleanup.h"
#include "record/record.h"
#include "symbols/elf-file.h"
#include "symbols/functions.h"

struct phd_binary;

/* `root` goes before the path: it is "", or a folder such as /proc/PID/root. Debug files are sought
 * inside and outside it, and then in DEBUGINFOD_URLS. Fails as phd_elf_file_open() does. */
int phd_binary_open(const char *root, const char *path, struct phd_binary **ret,
		    struct phd_error *error);

void phd_binary_free(struct phd_binary *binary);
PHD_DEFINE_AUTO(struct phd_binary *, phd_binary_free)

/* Keeps the functions and the unwind table. Bytes and DWARF can no longer be read. */
void phd_binary_close_files(struct phd_binary *binary);

Elf *phd_binary_elf(const struct phd_binary *binary);

/* Of the separate debug file, or NULL. */
Elf *phd_binary_debug_elf(const struct phd_binary *binary);

/* Whether a recorded build id or digest is that of another file. False for one of size 0. */
bool phd_binary_is_other_build(const struct phd_binary *binary, const uint8_t *build_id,
			       size_t size);

const struct phd_functions *phd_binary_functions(const struct phd_binary *binary);

/* Turns an offset in the file into an address. False if no segment loads that byte. */
bool phd_binary_address_of(const struct phd_binary *binary, uint64_t offset, uint64_t *ret);

/* The file's bytes from `address` to the end of its segment, or NULL. Nothing is relocated. */
const uint8_t *phd_binary_bytes(struct phd_binary *binary, uint64_t address, size_t *ret_size);

/* The start of the function around `address`, from the unwind table, which stripping keeps. */
bool phd_binary_frame_start(const struct phd_binary *binary, uint64_t address, uint64_t *ret);
