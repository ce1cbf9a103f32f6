/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts that a model's file and a remembered set's have in common. Numbers are little-endian.
 */
#pragma once

#include "model/model.h"

/* Reading past the end, or finding a value out of range, marks it as failed, and all reads then
 * give 0. */
struct phd_byte_cursor {
	const uint8_t *at, *end;
	bool failed;
};

/* Returns whether it has not failed. */
bool phd_byte_cursor_require(struct phd_byte_cursor *cursor, bool condition);

uint64_t phd_take(struct phd_byte_cursor *cursor, size_t size);
uint64_t phd_take_within(struct phd_byte_cursor *cursor, size_t size, uint64_t least,
			 uint64_t most);
float phd_take_real(struct phd_byte_cursor *cursor, float least, float most);
void phd_take_build(struct phd_byte_cursor *cursor, struct phd_build *build);

/* The count of the phases must be set. Returns 0, -EBADMSG or -ENOMEM. */
int phd_take_cells(struct phd_byte_cursor *cursor, struct phd_saved_phases *saved);

/* These write at `*at`, and move it on. Nothing takes more room than it does in memory. */
void phd_put(uint8_t **at, size_t size, uint64_t value);
void phd_put_real(uint8_t **at, float value);
void phd_put_build(uint8_t **at, const struct phd_build *build);
void phd_put_cells(uint8_t **at, const struct phd_saved_phases *saved);
