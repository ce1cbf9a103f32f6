/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MiniDebugInfo: the section .gnu_debugdata, an ELF file in xz with the symbols of the functions
 * that are not exported. Fedora and its relatives ship it in every program. */
#pragma once

#include <libelf.h>

/* Zero it to start. */
struct phd_mini_debug_info {
	Elf *elf; /* NULL if the file has none that can be read */
	char *bytes;
};

void phd_mini_debug_info_read(struct phd_mini_debug_info *info, Elf *elf);
void phd_mini_debug_info_release(struct phd_mini_debug_info *info);
