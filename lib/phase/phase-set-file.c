/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "phase/phase-set-file.h"

#include <float.h>

#include "base/hash.h"
#include "model/codec.h"

#define MAGIC "\x89PHSETS\n"

enum {
	MAGIC_SIZE = sizeof(MAGIC) - 1,
	HEADER_SIZE = PHD_SET_FILE_LIMIT_OFFSET + PHD_SET_FILE_LIMIT_SIZE + 8,
};

static_assert(HEADER_SIZE + sizeof(struct phd_phase_set) +
			      PHD_MODEL_CELLS_MAX * sizeof(struct phd_block) +
			      PHD_SET_SIGNATURES_MAX * sizeof(struct phd_signature) +
			      PHD_SET_BUILDS_MAX * sizeof(struct phd_build) <=
		      PHD_SET_FILE_BYTES_MAX,
	      "no part is larger in the file than in memory, so any set fits");

static void put_ids(uint8_t **at, const struct phd_phase_set *set)
{
	phd_put(at, 2, set->phase_count);
	for (unsigned int i = 0; i < set->phase_count; i++) {
		const struct phd_set_phase *phase = &set->phases[i];

		phd_put(at, 4, phase->id);
		phd_put(at, 1, phase->behaviour.running);
		phd_put(at, 1, phase->behaviour.wait);
		phd_put(at, 8, phase->behaviour.code);
		phd_put(at, 8, phase->behaviour.signature);
		phd_put(at, 8, phase->time_nsec);
	}
	phd_put(at, 1, set->merged_ids.next);
	for (unsigned int i = 0; i < PHD_SET_MERGES_MAX; i++) {
		phd_put(at, 4, set->merged_ids.items[i].gone);
		phd_put(at, 4, set->merged_ids.items[i].kept);
	}
}

static void take_ids(struct phd_byte_cursor *cursor, struct phd_phase_set *set)
{
	set->phase_count = phd_take_within(cursor, 2, 0, PHD_PHASES_MAX);
	for (unsigned int i = 0; i < set->phase_count; i++) {
		struct phd_set_phase *phase = &set->phases[i];

		phase->id = phd_take_within(cursor, 4, 1, set->next_id - 1);
		phase->behaviour.running = phd_take(cursor, 1);
		phase->behaviour.wait = phd_take_within(cursor, 1, 0, PHD_WAIT_COUNT - 1);
		phase->behaviour.code = phd_take(cursor, 8);
		phase->behaviour.signature = phd_take(cursor, 8);
		phase->time_nsec = phd_take(cursor, 8);
	}
	set->merged_ids.next = phd_take_within(cursor, 1, 0, PHD_SET_MERGES_MAX - 1);
	for (unsigned int i = 0; i < PHD_SET_MERGES_MAX; i++) {
		set->merged_ids.items[i].gone = phd_take_within(cursor, 4, 0, set->next_id - 1);
		set->merged_ids.items[i].kept = phd_take_within(cursor, 4, 0, set->next_id - 1);
	}
}

static void put_code(uint8_t **at, const struct phd_shared_phases *code)
{
	phd_put(at, 1, code->saved.count);
	for (unsigned int number = 1; number <= code->saved.count; number++) {
		const struct phd_known_phase *phase = &code->phases[number];

		phd_put(at, 8, phase->label);
		phd_put(at, 8, phase->base_label);
		phd_put(at, 8, phase->used);
		phd_put(at, 1, phase->recurs);
		phd_put(at, 1, phase->gc_pause);
		phd_put_real(at, phase->min_duration_msec);
		phd_put_real(at, phase->longest_visit_msec);
	}
	if (code->saved.count)
		phd_put_cells(at, &code->saved);
}

static int take_code(struct phd_byte_cursor *cursor, struct phd_shared_phases *code)
{
	code->saved.count = phd_take_within(cursor, 1, 0, PHD_SAVED_PHASES_MAX);
	for (unsigned int number = 1; number <= code->saved.count; number++) {
		struct phd_known_phase *phase = &code->phases[number];

		phase->label = phd_take_within(cursor, 8, 1, UINT64_MAX);
		phase->base_label = phd_take(cursor, 8);
		phase->used = phd_take(cursor, 8);
		phase->recurs = phd_take(cursor, 1);
		phase->gc_pause = phd_take(cursor, 1);
		phase->min_duration_msec = phd_take_real(cursor, 0, FLT_MAX);
		phase->longest_visit_msec = phd_take_real(cursor, 0, FLT_MAX);
	}
	if (!code->saved.count)
		return 0;
	return phd_take_cells(cursor, &code->saved) ?: phd_saved_phases_index(&code->saved);
}

static void put_level(uint8_t **at, const struct phd_level *level)
{
	phd_put_real(at, level->weight);
	if (!level->weight)
		return;

	phd_put_real(at, level->centre);
	phd_put_real(at, level->low);
	phd_put_real(at, level->high);
}

static void take_level(struct phd_byte_cursor *cursor, struct phd_level *level)
{
	level->weight = phd_take_real(cursor, 0, FLT_MAX);
	if (!level->weight)
		return;

	level->centre = phd_take_real(cursor, -FLT_MAX, FLT_MAX);
	level->low = phd_take_real(cursor, -FLT_MAX, FLT_MAX);
	level->high = phd_take_real(cursor, -FLT_MAX, FLT_MAX);
}

static void put_signature(uint8_t **at, const struct phd_signature *signature)
{
	phd_put(at, 8, signature->code);
	phd_put(at, 8, signature->label);
	phd_put(at, 8, signature->used);
	phd_put(at, 1, signature->core_type);
	for (size_t i = 0; i < PHD_LENGTH(signature->profile.levels); i++)
		put_level(at, &signature->profile.levels[i]);
	for (size_t i = 0; i < PHD_MEMORY_KINDS; i++) {
		phd_put_real(at, signature->memory.means[i].value);
		phd_put_real(at, signature->memory.means[i].weight);
	}
}

static struct phd_signature take_signature(struct phd_byte_cursor *cursor)
{
	struct phd_signature signature = { 0 };

	signature.code = phd_take(cursor, 8);
	signature.label = phd_take(cursor, 8);
	signature.used = phd_take(cursor, 8);
	signature.core_type = phd_take(cursor, 1);
	for (size_t i = 0; i < PHD_LENGTH(signature.profile.levels); i++)
		take_level(cursor, &signature.profile.levels[i]);
	for (size_t i = 0; i < PHD_MEMORY_KINDS; i++) {
		signature.memory.means[i].value = phd_take_real(cursor, -FLT_MAX, FLT_MAX);
		signature.memory.means[i].weight = phd_take_real(cursor, 0, FLT_MAX);
	}
	return signature;
}

static void put_body(uint8_t **at, const struct phd_phase_set *set)
{
	phd_put(at, 8, set->name);
	phd_put(at, 4, set->trackers);
	put_ids(at, set);
	phd_put(at, 1, set->builds.count);
	for (size_t i = 0; i < set->builds.count; i++)
		phd_put_build(at, &set->builds.items[i]);
	phd_put(at, 2, set->signatures.count);
	for (size_t i = 0; i < set->signatures.count; i++)
		put_signature(at, &set->signatures.items[i]);
	put_code(at, &set->code);
}

static int take_body(struct phd_byte_cursor *cursor, struct phd_phase_set *set)
{
	set->name = phd_take_within(cursor, 8, 1, UINT64_MAX);
	set->trackers = phd_take(cursor, 4);
	take_ids(cursor, set);
	for (size_t left = phd_take_within(cursor, 1, 0, PHD_SET_BUILDS_MAX); left > 0; left--) {
		struct phd_build build = { 0 };

		phd_take_build(cursor, &build);
		if (PHD_LIST_APPEND(&set->builds, build) < 0)
			return -ENOMEM;
	}
	for (size_t left = phd_take_within(cursor, 2, 0, PHD_SET_SIGNATURES_MAX); left > 0; left--)
		if (PHD_LIST_APPEND(&set->signatures, take_signature(cursor)) < 0)
			return -ENOMEM;
	return take_code(cursor, &set->code);
}

void phd_phase_set_encode_limit(uint32_t id_limit, uint8_t bytes[PHD_SET_FILE_LIMIT_SIZE])
{
	phd_put(&bytes, 4, id_limit);
	phd_put(&bytes, 4, ~id_limit);
}

size_t phd_phase_set_encode(const struct phd_phase_set *set, uint32_t id_limit, void *bytes)
{
	uint8_t *body = (uint8_t *)bytes + HEADER_SIZE, *end = body;
	uint8_t *at = mempcpy(bytes, MAGIC, MAGIC_SIZE);

	put_body(&end, set);
	phd_put(&at, 4, PHD_SET_FILE_VERSION);
	phd_phase_set_encode_limit(id_limit, at);
	at += PHD_SET_FILE_LIMIT_SIZE;
	phd_put(&at, 8, phd_hash_bytes(body, end - body));
	return end - (uint8_t *)bytes;
}

int phd_phase_set_decode(const void *bytes, size_t size, struct phd_phase_set *set)
{
	struct phd_byte_cursor cursor = { bytes, (const uint8_t *)bytes + size };
	uint64_t checksum;
	int r;

	if (size < HEADER_SIZE || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0)
		return -EBADMSG;

	cursor.at += MAGIC_SIZE;
	phd_take_within(&cursor, 4, PHD_SET_FILE_VERSION, PHD_SET_FILE_VERSION);
	set->next_id = set->id_limit = phd_take_within(&cursor, 4, 1, INT32_MAX);
	phd_byte_cursor_require(&cursor, phd_take(&cursor, 4) == (uint32_t)~set->id_limit);
	checksum = phd_take(&cursor, 8);
	if (cursor.failed || checksum != phd_hash_bytes(cursor.at, size - HEADER_SIZE))
		return -EBADMSG;

	r = take_body(&cursor, set);
	if (r < 0)
		return r;
	return phd_byte_cursor_require(&cursor, cursor.at == cursor.end) ? 0 : -EBADMSG;
}
