/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/vdso.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
	/* An entry point that only sets registers up is no longer than this. */
	STUB_BYTES_MAX = 32,
	JUMP_BYTES = 5,
	JUMP_OPCODE = 0xe9,
};

struct phd_binary *phd_vdso_open(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	PHD_AUTO(close) int fd = memfd_create("vdso", MFD_CLOEXEC);
	struct phd_binary *binary = NULL;
	char path[32];

	/* The section headers come last. */
	if (!header ||
	    write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) < 0)
		return NULL;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	phd_binary_open("", path, &binary, NULL);
	return binary;
}

/* On x86-64, many kernels export only a stub that jumps to the real function. */
static bool jumps_to(struct phd_binary *vdso, const struct phd_function *function, uint64_t target)
{
	uint64_t end = function->address + function->size;
	const uint8_t *jump = NULL;
	int32_t distance;
	size_t size;

	if (function->size >= JUMP_BYTES && function->size <= STUB_BYTES_MAX)
		jump = phd_binary_bytes(vdso, end - JUMP_BYTES, &size);
	if (!jump || size < JUMP_BYTES || *jump != JUMP_OPCODE)
		return false;
	memcpy(&distance, jump + 1, sizeof(distance));
	return end + distance == target;
}

const char *phd_vdso_find(struct phd_binary *vdso, uint64_t offset)
{
	const struct phd_functions *functions = phd_binary_functions(vdso);
	const struct phd_function *function;
	uint64_t address, start;

	if (!phd_binary_address_of(vdso, offset, &address))
		return NULL;
	function = phd_functions_find(functions, address);
	if (function || !phd_binary_frame_start(vdso, address, &start))
		return function ? function->name : NULL;

	for (size_t i = 0; i < functions->count; i++)
		if (jumps_to(vdso, &functions->all[i], start))
			return functions->all[i].name;
	return NULL;
}
