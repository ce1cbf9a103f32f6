/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/mini-debug-info.h"

#include "parse/decompressor.h"
#include "symbols/elf-file.h"

enum {
	LEAST_BYTES = 64 << 10,
	MOST_BYTES = 256 << 20,
};

/* Returns the size, which is 0 on failure. */
static size_t unpack(struct phd_span packed, char **bytes)
{
	PHD_AUTO(phd_decompressor_free) struct phd_decompressor *decompressor = NULL;
	unsigned int size = 0, room = 0;
	int n = phd_decompressor_new(packed, &decompressor);

	while (n > 0) {
		if (size == room) {
			char *grown = NULL;

			room = 2 * room ?: LEAST_BYTES;
			if (room <= MOST_BYTES)
				grown = realloc(*bytes, room);
			if (!grown)
				return 0;
			*bytes = grown;
		}
		n = phd_decompressor_run(decompressor, &packed, *bytes + size, room - size, NULL);
		size += MAX(n, 0);
	}
	return size && !n && phd_decompressor_is_complete(decompressor) ? size : 0;
}

void phd_mini_debug_info_read(struct phd_mini_debug_info *info, Elf *elf)
{
	for (struct phd_elf_section section = { 0 }; phd_elf_next_section(elf, &section);) {
		const Elf_Data *data;
		const char *packed;
		size_t size;

		if (strcmp(section.name, ".gnu_debugdata") != 0)
			continue;
		data = elf_rawdata(section.handle, NULL);
		packed = data ? data->d_buf : NULL;
		size = packed ? unpack((struct phd_span){ packed, packed + data->d_size },
				       &info->bytes)
			      : 0;
		if (size)
			info->elf = elf_memory(info->bytes, size);
		return;
	}
}

void phd_mini_debug_info_release(struct phd_mini_debug_info *info)
{
	elf_end(info->elf);
	free(info->bytes);
}
