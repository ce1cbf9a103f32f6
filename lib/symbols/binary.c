/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/binary.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "proc/elf-id.h"
#include "symbols/mini-debug-info.h"

struct segment {
	uint64_t address, offset, size;
	const uint8_t *bytes; /* read on first use */
};

struct phd_binary {
	struct phd_elf_file file, debug;
	struct phd_mini_debug_info mini;
	struct segment *segments;
	size_t segment_count;
	struct segment frame_index; /* .eh_frame_hdr */
	struct phd_functions functions;
	struct phd_mapping digest; /* as a sampler would give it, if the file has no build id */
};

static const uint8_t *load(const struct phd_binary *binary, struct segment *segment)
{
	Elf_Data *data;

	if (segment->bytes || !segment->size)
		return segment->bytes;

	data = elf_getdata_rawchunk(binary->file.elf, (int64_t)segment->offset, segment->size,
				    ELF_T_BYTE);
	segment->bytes = data ? data->d_buf : NULL;
	return segment->bytes;
}

static int read_segments(struct phd_binary *binary)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->file.elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz };

		if (header.p_type == PT_GNU_EH_FRAME)
			binary->frame_index = segment;
		if (header.p_type == PT_LOAD &&
		    PHD_PUSH(binary->segments, binary->segment_count, segment) < 0)
			return -ENOMEM;
	}
	load(binary, &binary->frame_index);
	return 0;
}

static int read_functions(struct phd_binary *binary, const char *root, const char *path)
{
	Elf *elf = binary->file.elf;
	size_t strings;

	phd_elf_file_open_debug(&binary->file, root, path, &binary->debug);
	if (!binary->debug.elf && !phd_elf_find_table(elf, SHT_SYMTAB, &strings)) {
		phd_mini_debug_info_read(&binary->mini, elf);
		if (!binary->mini.elf)
			phd_elf_file_fetch_debug(&binary->file, &binary->debug);
	}
	return phd_functions_read(&binary->functions, elf, binary->debug.elf, binary->mini.elf);
}

int phd_binary_open(const char *root, const char *path, struct phd_binary **ret,
		    struct phd_error *error)
{
	PHD_AUTO(phd_binary_free) struct phd_binary *binary = calloc(1, sizeof(*binary));
	char whole[PATH_MAX];
	int r;

	if (!binary)
		return phd_error_set(error, -ENOMEM, "cannot read %s: %m", path);
	if (snprintf(whole, sizeof(whole), "%s%s", root, path) >= PATH_MAX)
		return phd_error_set(error, -ENAMETOOLONG, "cannot open %.200s: %m", path);

	r = phd_elf_file_open(whole, &binary->file, error);
	if (r < 0)
		return r;
	if (!phd_elf_read_build_id(binary->file.fd, &binary->digest))
		phd_elf_read_digest(binary->file.fd, &binary->digest);

	r = read_segments(binary) ?: read_functions(binary, root, path);
	if (r < 0)
		return phd_error_set(error, r, "cannot read %s: %m", path);

	*ret = PHD_TAKE(binary);
	return 0;
}

void phd_binary_free(struct phd_binary *binary)
{
	if (!binary)
		return;
	phd_functions_release(&binary->functions);
	phd_mini_debug_info_release(&binary->mini);
	phd_elf_file_close(&binary->debug);
	phd_elf_file_close(&binary->file);
	free(binary->segments);
	free(binary);
}

void phd_binary_close_files(struct phd_binary *binary)
{
	phd_elf_file_detach(&binary->file);
	phd_elf_file_detach(&binary->debug);
}

Elf *phd_binary_elf(const struct phd_binary *binary)
{
	return binary->file.elf;
}

Elf *phd_binary_debug_elf(const struct phd_binary *binary)
{
	return binary->debug.elf;
}

bool phd_binary_is_other_build(const struct phd_binary *binary, const uint8_t *build_id,
			       size_t size)
{
	if (phd_id_is_digest(build_id, size))
		return memcmp(build_id, binary->digest.build_id, size) != 0;
	return phd_elf_file_is_other_build(&binary->file, build_id, size);
}

const struct phd_functions *phd_binary_functions(const struct phd_binary *binary)
{
	return &binary->functions;
}

bool phd_binary_address_of(const struct phd_binary *binary, uint64_t offset, uint64_t *ret)
{
	return phd_elf_address_of(binary->file.elf, offset, ret);
}

const uint8_t *phd_binary_bytes(struct phd_binary *binary, uint64_t address, size_t *ret_size)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		struct segment *segment = &binary->segments[i];
		uint64_t within = address - segment->address;

		if (address < segment->address || within >= segment->size || !load(binary, segment))
			continue;
		*ret_size = segment->size - within;
		return segment->bytes + within;
	}
	return NULL;
}

/* .eh_frame_hdr, in the one encoding that linkers write: a count at byte 8, then sorted pairs of
 * 32-bit distances from the header, to a function and to its frame description. */
bool phd_binary_frame_start(const struct phd_binary *binary, uint64_t address, uint64_t *ret)
{
	static const uint8_t encoding[] = { 1, 0x1b, 0x03, 0x3b };
	uint64_t base = binary->frame_index.address, size = binary->frame_index.size;
	const uint8_t *index = binary->frame_index.bytes;
	uint32_t low = 0, high;

	if (!index || size < 12 || memcmp(index, encoding, sizeof(encoding)) != 0)
		return false;
	memcpy(&high, index + 8, sizeof(high));
	if (high > (size - 12) / 8)
		return false;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		int32_t distance;

		memcpy(&distance, index + 12 + (size_t)8 * middle, sizeof(distance));
		if (base + distance > address) {
			high = middle;
		} else {
			*ret = base + distance;
			low = middle + 1;
		}
	}
	return low > 0;
}
