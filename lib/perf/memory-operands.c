/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-operands.h"

#include <string.h>
#include <sys/param.h>

#include "base/hash.h"

#define SMALL (UINT64_C(1) << 16)
#define ADDRESS_END (UINT64_C(1) << 48)
/* On arm64 a pointer's top byte may be a tag, and runtimes that box values use two. */
#define UNTAGGED(value) ((value) % ADDRESS_END)

enum {
	/* Allocators put a large array this near the start of a mapping, or else of a page. */
	MAPPING_HEADER_MOST = 16384,
	PAGE_HEADER_MOST = 128,
	PAGE_BYTES = 4096,
	INDEX_END = 1 << 30,
	FRAGMENT_BYTES_MOST = 1 << 20,
	COMPRESSED_SCALE = 8,
	/* A mapping may be several arrays, but a table is taken to be this part of it at least. */
	TABLE_PARTS_MOST = 8,
	STACK_USED = 512,
};

struct place {
	const struct phd_data_range *range; /* NULL if it is in none */
	uint64_t address;
	unsigned int scale; /* of the index that gave it, or 0 for a pointer */
};

static struct place place_of(const struct phd_data_map *map, uint64_t address)
{
	return (struct place){ phd_data_map_find(map, address), address };
}

/* An index needs a base that stays the same and can begin a large array, with room for the element.
 * The elements' size is unknown, so it is taken to be at most 4, or 8 at the start of a mapping. */
static struct place place_of_index(const struct phd_registers *registers, uint32_t bases,
				   const struct phd_data_map *map, uint64_t index)
{
	struct place found = { 0 };
	uint64_t largest = 0;

	for (; bases && index < INDEX_END; bases &= bases - 1) {
		struct place base = place_of(map, phd_register(registers, __builtin_ctz(bases)));
		uint64_t scale = base.address % PAGE_BYTES <= PAGE_HEADER_MOST ? 4 : 0;

		if (!base.range)
			continue;
		if (base.address - base.range->start <= MAPPING_HEADER_MOST)
			scale = 8;
		while (scale > largest && index * scale >= base.range->end - base.address)
			scale /= 2;
		if (scale > largest) {
			largest = scale;
			found = (struct place){ base.range, base.address + index * scale, scale };
		}
	}
	return found;
}

static struct place locate(const struct phd_registers *registers, uint32_t constant,
			   const struct phd_data_map *map, uint64_t value)
{
	struct place place = place_of(map, UNTAGGED(value));

	/* The JVM's references count eight bytes each, from address 0. */
	if (!place.range && value <= UINT32_MAX)
		place = place_of(map, value * COMPRESSED_SCALE);
	if (!place.range)
		place = place_of_index(registers, constant, map, value);
	return place;
}

/* The size of the largest array that one register can begin and another can end, or 0. */
static uint64_t bounded_array_bytes(const struct phd_registers *registers, uint32_t constant,
				    const struct phd_data_map *map)
{
	uint64_t largest = 0;

	for (uint32_t left = constant; left; left &= left - 1) {
		uint64_t length = phd_register(registers, __builtin_ctz(left));
		struct place last = place_of_index(registers, constant, map, length - 1);

		if (last.range)
			largest = MAX(largest, length * last.scale);
	}
	return largest;
}

/* Samples pile up behind a division too, and its remainder looks like an index. It is one if the
 * divisor, taken to be the next larger register, stays the same and is about the array's length,
 * as in a hash table. */
static void note_remainder(const struct phd_registers *registers, uint32_t constant,
			   const struct phd_data_map *map, struct phd_operands *operands)
{
#ifdef PHD_REMAINDER_REGISTER
	uint64_t remainder = phd_register(registers, PHD_REMAINDER_REGISTER), divisor = INDEX_END;
	uint64_t quotient = phd_register(registers, PHD_QUOTIENT_REGISTER), product;
	struct place last = { 0 };
	bool stays = false;

	if (!(operands->indexes >> PHD_REMAINDER_REGISTER & 1))
		return;

	for (unsigned int i = PHD_QUOTIENT_REGISTER + 1; i < PHD_REGISTERS; i++) {
		uint64_t value = phd_register(registers, i);

		if (value > remainder && value < divisor) {
			divisor = value;
			stays = constant >> i & 1;
		}
	}
	if (divisor == INDEX_END || __builtin_mul_overflow(quotient, divisor, &product))
		return;

	if (stays)
		last = place_of_index(registers, constant, map, divisor - 1);
	if (last.range &&
	    (TABLE_PARTS_MOST - 1) * divisor * last.scale >= last.range->end - last.address)
		return;
	operands->remainders = 1U << PHD_REMAINDER_REGISTER;
	operands->remainder_share = (float)remainder / (float)divisor;
#endif
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): it came with clang 15 */
__attribute__((noinline, zero_call_used_regs("all-gpr"))) static void
reduce(const struct phd_registers *registers, const struct phd_data_map *map,
       uint8_t digests[PHD_REGISTERS], struct phd_operands *ret)
{
	uint32_t constant = 0, changed = 0;

	*ret = (struct phd_operands){ 0 };
	for (unsigned int i = 0; i < PHD_REGISTERS; i++) {
		uint64_t value = phd_register(registers, i);
		uint8_t digest = phd_hash_scatter(value) >> 56;

		if (value >= SMALL)
			*(digest == digests[i] ? &constant : &changed) |= 1U << i;
		digests[i] = digest;
	}

	for (uint32_t left = changed; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);
		uint64_t value = phd_register(registers, i);
		struct place place = locate(registers, constant, map, value);
		const struct phd_data_range *range = place.range;

		/* When the data changes, so does the base, and only the next sample can tell. */
		if (!range && place_of_index(registers, changed, map, value).range)
			continue;
		if (!range) {
			ret->numbers |= 1U << i;
			ret->unmapped |= value < ADDRESS_END;
			continue;
		}
		ret->located |= 1U << i;
		ret->indexes |= (uint32_t)(place.scale > 0) << i;
		ret->fragments |= (uint32_t)(range->end - range->start <= FRAGMENT_BYTES_MOST) << i;
		ret->lines[i] = (range->offset + place.address - range->start) >> PHD_LINE_LOG2;
	}
	note_remainder(registers, constant, map, ret);
	if (ret->numbers && !ret->located)
		ret->array_bytes =
			bounded_array_bytes(registers, constant & PHD_SCRATCH_REGISTERS, map);
}

__attribute__((noinline)) static void wipe_stack(void)
{
	char frame[STACK_USED];

	explicit_bzero(frame, sizeof(frame));
}

void phd_operands_reduce(const struct phd_registers *registers, const struct phd_data_map *map,
			 uint8_t digests[PHD_REGISTERS], struct phd_operands *ret)
{
	reduce(registers, map, digests, ret);
	wipe_stack();
}
