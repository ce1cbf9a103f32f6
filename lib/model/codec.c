/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/codec.h"

#include <errno.h>
#include <string.h>

bool phd_byte_cursor_require(struct phd_byte_cursor *cursor, bool condition)
{
	cursor->failed |= !condition;
	return !cursor->failed;
}

uint64_t phd_take(struct phd_byte_cursor *cursor, size_t size)
{
	uint64_t value = 0;

	if (!phd_byte_cursor_require(cursor, size <= (size_t)(cursor->end - cursor->at)))
		return 0;
	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)*cursor->at++ << 8 * i;
	return value;
}

uint64_t phd_take_within(struct phd_byte_cursor *cursor, size_t size, uint64_t least, uint64_t most)
{
	uint64_t value = phd_take(cursor, size);

	return phd_byte_cursor_require(cursor, value >= least && value <= most) ? value : 0;
}

float phd_take_real(struct phd_byte_cursor *cursor, float least, float most)
{
	uint32_t bits = phd_take(cursor, sizeof(bits));
	float value;

	memcpy(&value, &bits, sizeof(value));
	phd_byte_cursor_require(cursor, value >= least && value <= most);
	return value;
}

void phd_take_build(struct phd_byte_cursor *cursor, struct phd_build *build)
{
	size_t length = phd_take_within(cursor, 1, 1, sizeof(build->name) - 1);

	for (size_t i = 0; i < length; i++)
		build->name[i] = (char)phd_take_within(cursor, 1, 1, UINT8_MAX);
	build->id_size = phd_take_within(cursor, 1, 0, sizeof(build->id));
	for (size_t i = 0; i < build->id_size; i++)
		build->id[i] = phd_take(cursor, 1);
	build->code_bytes = phd_take(cursor, 8);
}

static void take_cell(struct phd_byte_cursor *cursor, unsigned int profiles, struct phd_block *cell)
{
	uint32_t present;

	cell->key = phd_take(cursor, 8);
	present = phd_take_within(cursor, 4, 1, (1U << profiles) - 1);
	for (; present; present &= present - 1)
		cell->counts[phd_saved_column(1 + __builtin_ctz(present))] =
			phd_take_within(cursor, 2, 1, UINT16_MAX);
}

int phd_take_cells(struct phd_byte_cursor *cursor, struct phd_saved_phases *saved)
{
	saved->block_count = phd_take_within(cursor, 2, 1, PHD_MODEL_CELLS_MAX);
	if (cursor->failed)
		return -EBADMSG;

	saved->blocks = calloc(saved->block_count, sizeof(*saved->blocks));
	for (unsigned int i = 0; saved->blocks && i < saved->block_count; i++)
		take_cell(cursor, saved->count, &saved->blocks[i]);
	return saved->blocks ? 0 : -ENOMEM;
}

void phd_put(uint8_t **at, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		*(*at)++ = value >> 8 * i;
}

void phd_put_real(uint8_t **at, float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	phd_put(at, sizeof(bits), bits);
}

static void put_counted(uint8_t **at, const void *bytes, size_t size)
{
	phd_put(at, 1, size);
	*at = mempcpy(*at, bytes, size);
}

static void put_cell(uint8_t **at, const struct phd_block *cell)
{
	uint32_t present = 0;

	for (unsigned int i = 0; i < PHD_PROFILES_MAX; i++)
		present |= (uint32_t)(cell->counts[phd_saved_column(i + 1)] > 0) << i;
	phd_put(at, 8, cell->key);
	phd_put(at, 4, present);
	for (; present; present &= present - 1)
		phd_put(at, 2, cell->counts[phd_saved_column(1 + __builtin_ctz(present))]);
}

void phd_put_build(uint8_t **at, const struct phd_build *build)
{
	put_counted(at, build->name, strlen(build->name));
	put_counted(at, build->id, build->id_size);
	phd_put(at, 8, build->code_bytes);
}

void phd_put_cells(uint8_t **at, const struct phd_saved_phases *saved)
{
	phd_put(at, 2, saved->block_count);
	for (unsigned int i = 0; i < saved->block_count; i++)
		put_cell(at, &saved->blocks[i]);
}
