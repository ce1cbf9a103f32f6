/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-estimator.h"

#include <math.h>

#include "base/hash.h"
#include "base/units.h"
#include "claim.h"

#define MIB (UINT64_C(1) << 20)
#define HEAP UINT64_C(0x7f0000000000)	/* of 1 GiB */
#define JAVA_HEAP UINT64_C(0x600000000) /* of 4 GiB */
#define CODE UINT64_C(0x401000)

/* Gives the address of a program's sample number `n`, and its registers. */
typedef uint64_t program(uint64_t n, uint64_t *registers);

static struct phd_memory_estimator *estimator;
static struct phd_data_map map;
static uint64_t draws, size, period_nsec = PHD_MSEC;
static double size_log2;

static uint64_t draw(uint64_t end)
{
	return phd_hash_mix(phd_hash_mix(++draws)) % end;
}

static void map_heaps(void)
{
	phd_data_map_add(&map, JAVA_HEAP, JAVA_HEAP + 4096 * MIB);
	phd_data_map_add(&map, HEAP, HEAP + 1024 * MIB);
}

static double share_of(program *run, unsigned int samples)
{
	double waits = 0, known = 0, sized = 0;

	if (!map.count)
		map_heaps();
	estimator = estimator ?: phd_memory_estimator_new(32 * MIB);
	size_log2 = 0;
	for (unsigned int n = 0; n < samples; n++) {
		uint64_t words[PHD_REGISTERS] = { 0 };
		struct phd_sample sample = { .span_nsec = period_nsec,
					     .address = run(n, words),
					     .tid = 1 };

		phd_memory_estimate(estimator, &map,
				    &(struct phd_registers){ words, 0, UINT64_MAX }, &sample);
		known += sample.memory.known;
		waits += sample.memory.percent / 100.0;
		sized += sample.memory.size_log2 > 0;
		size_log2 += sample.memory.size_log2;
	}
	size_log2 /= sized;
	return waits / known;
}

static double steady_share_of(program *run)
{
	share_of(run, 200);
	return share_of(run, 1000);
}

static uint64_t chase(uint64_t n, uint64_t *registers)
{
	registers[0] = HEAP + draw(size);
	return CODE;
}

CLAIM(a_chase_waits_only_beyond_the_cache_and_shows_its_size_at_every_level)
{
	for (int bits = 14; bits <= 29; bits += 5) {
		size = UINT64_C(1) << bits;
		ck_assert_double_eq_tol(steady_share_of(chase), bits > 22, bits == 24 ? 0.2 : 0.03);
		ck_assert_double_eq_tol(size_log2, bits, 0.5);
	}
}

CLAIM(the_estimate_follows_a_change_of_data_within_a_few_samples)
{
	for (int turn = 0; turn < 20; turn++) {
		size = turn % 2 ? 512 * MIB : 16384;
		share_of(chase, 10);
		ck_assert_double_eq_tol(share_of(chase, 40), turn % 2, 0.25);
	}
}

static uint64_t count(uint64_t n, uint64_t *registers)
{
	registers[0] = n;
	return CODE + 4 * n;
}

CLAIM(the_samples_of_a_first_transition_have_an_estimate)
{
	ck_assert_double_eq(share_of(count, PHD_WAKE_SAMPLES), 0);

	phd_memory_estimator_free(PHD_TAKE(estimator));
	size = 512 * MIB;
	ck_assert_double_gt(share_of(chase, PHD_WAKE_SAMPLES), 0.7);
}

static uint64_t gather(uint64_t n, uint64_t *registers)
{
	registers[1] = HEAP + 16;
	registers[PHD_REGISTERS - 1] = draw(size);
	return CODE;
}

CLAIM(an_index_counts_if_it_stays_within_the_mapping_of_a_base)
{
	size = 64 * MIB;
	ck_assert_double_gt(steady_share_of(gather), 0.95);
	ck_assert_double_eq_tol(size_log2, 29, 0.5);

	size = 4096 * MIB;
	ck_assert_double_lt(steady_share_of(gather), 0.02);
}

/* Eight loads that index a small array or, from another base, a large one. */
static uint64_t unrolled_gather(uint64_t n, uint64_t *registers)
{
	registers[1] = size > MIB ? HEAP + 16 : JAVA_HEAP + 0x123458;
	registers[2] = draw(size);
	return CODE + 12 * draw(8);
}

CLAIM(a_new_base_does_not_make_its_indexes_pass_for_numbers)
{
	size = 2048;
	ck_assert_double_lt(steady_share_of(unrolled_gather), 0.02);
	size = 32 * MIB;
	ck_assert_double_gt(share_of(unrolled_gather, 8 * 10), 0.35);
	ck_assert_double_gt(steady_share_of(unrolled_gather), 0.9);
}

static unsigned int base_register, percent_behind_load = 100;

/* `table[random & mask]`, loaded into the register that held the index */
static uint64_t overwritten_index(uint64_t n, uint64_t *registers)
{
	registers[0] = draw(UINT64_MAX);
	registers[base_register] = HEAP + 16;
	registers[4] = size - 1;
	return draw(100) < percent_behind_load ? CODE : CODE + 4 + 4 * draw(6);
}

CLAIM(a_load_that_overwrites_its_index_waits_if_its_array_is_large_and_samples_stay_behind_it)
{
	base_register = 5;
	size = 32 * MIB;
	percent_behind_load = 97;
	ck_assert_double_gt(steady_share_of(overwritten_index), 0.9);
	ck_assert_double_eq_tol(size_log2, 28, 0.5);

	percent_behind_load = 50;
	ck_assert_double_lt(steady_share_of(overwritten_index), 0.05);

	percent_behind_load = 97;
	size = 2048;
	ck_assert_double_lt(steady_share_of(overwritten_index), 0.02);
}

CLAIM(a_slow_instruction_does_not_wait_for_an_array_that_its_caller_holds)
{
	base_register = PHD_REGISTERS - 1;
	size = 32 * MIB;
	ck_assert_double_lt(steady_share_of(overwritten_index), 0.02);
}

#ifdef PHD_REMAINDER_REGISTER
static unsigned int divisor_spread;

/* Behind a division by `size`, or behind a load that uses its remainder */
static uint64_t remainder_beside_array(uint64_t n, uint64_t *registers)
{
	uint64_t dividend = draw(UINT64_MAX), divisor = size - draw(divisor_spread + 1);

	registers[1] = HEAP + 16;
	registers[2] = divisor;
	registers[4] = size + 1;
	registers[PHD_QUOTIENT_REGISTER] = dividend / divisor;
	registers[PHD_REMAINDER_REGISTER] = dividend % divisor;
	return CODE;
}

CLAIM(a_remainder_is_an_index_only_if_its_divisor_is_the_length_of_the_array)
{
	size = 100000007;
	ck_assert_double_gt(steady_share_of(remainder_beside_array), 0.95);

	size = 10000019;
	ck_assert_double_lt(steady_share_of(remainder_beside_array), 0.02);

	size = 100000007;
	divisor_spread = 20000;
	ck_assert_double_lt(steady_share_of(remainder_beside_array), 0.02);
}

static uint64_t gather_beside_counter(uint64_t n, uint64_t *registers)
{
	registers[1] = HEAP + 16;
	registers[2] = 900000000 - n;
	registers[PHD_REMAINDER_REGISTER] = draw(64 * MIB);
	return CODE;
}

static uint64_t two_gathers(uint64_t n, uint64_t *registers)
{
	registers[1] = HEAP + 16;
	registers[2] = draw(64 * MIB);
	registers[PHD_REMAINDER_REGISTER] = draw(64 * MIB);
	return CODE;
}

CLAIM(an_index_is_no_remainder_of_a_far_larger_number_or_of_another_index)
{
	ck_assert_double_gt(steady_share_of(gather_beside_counter), 0.95);
	ck_assert_double_gt(steady_share_of(two_gathers), 0.95);
}
#endif

static uint64_t random_numbers(uint64_t n, uint64_t *registers)
{
	registers[1] = JAVA_HEAP + 0x123458;
	registers[2] = draw(size);
	return CODE;
}

CLAIM(random_numbers_beside_a_pointer_to_some_object_are_no_index)
{
	for (size = MIB; size <= 4096 * MIB; size *= 4)
		ck_assert_double_lt(steady_share_of(random_numbers), 0.02);
}

static uint64_t compressed_chase(uint64_t n, uint64_t *registers)
{
	registers[3] = (JAVA_HEAP + draw(256 * MIB)) / 8;
	return CODE + 5 * draw(12);
}

CLAIM(an_unrolled_chase_through_compressed_references_waits_at_every_load)
{
	ck_assert_double_gt(steady_share_of(compressed_chase), 0.9);
	ck_assert_double_eq_tol(size_log2, 28, 0.5);
}

static uint64_t tagged_chase(uint64_t n, uint64_t *registers)
{
	registers[0] = draw(16) << 56 | (HEAP + draw(256 * MIB));
	return CODE;
}

CLAIM(a_tag_does_not_hide_a_pointer)
{
	ck_assert_double_gt(steady_share_of(tagged_chase), 0.95);
}

static uint64_t few_objects(uint64_t n, uint64_t *registers)
{
	registers[0] = HEAP + phd_hash_mix(phd_hash_mix(draw(200))) % (1024 * MIB);
	return CODE;
}

static unsigned int percent_in_entries;

/* A hash table's small array of tags, and its large one of entries */
static uint64_t tags_and_entries(uint64_t n, uint64_t *registers)
{
	bool entry = draw(100) < percent_in_entries;

	registers[0] = entry ? HEAP + draw(512 * MIB) : JAVA_HEAP + draw(6 * MIB);
	return entry ? CODE : CODE + 4096;
}

CLAIM(data_that_fits_the_cache_waits_if_larger_data_evicts_it)
{
	ck_assert_double_lt(steady_share_of(tags_and_entries), 0.4);
	percent_in_entries = 40;
	ck_assert_double_gt(steady_share_of(tags_and_entries), 0.75);
}

/* The next instruction waits too, and has the index still. There it passes for a sweep. */
static uint64_t gather_and_multiply(uint64_t n, uint64_t *registers)
{
	static uint64_t sweep;
	bool next = draw(100) < 8;

	registers[1] = HEAP + 16;
	registers[2] = next ? 70000 + (sweep += 400000) : draw(64 * MIB);
	return next ? CODE + 5 : CODE;
}

CLAIM(an_index_that_is_as_wide_at_the_next_instruction_has_not_been_masked)
{
	ck_assert_double_gt(steady_share_of(gather_and_multiply), 0.85);
}

CLAIM(a_few_objects_do_not_wait_however_far_apart_they_lie)
{
	ck_assert_double_lt(steady_share_of(few_objects), 0.02);
}

/* It waits for half of its time, and then computes while it holds the pointer. */
static uint64_t load_then_compute(uint64_t n, uint64_t *registers)
{
	registers[0] = HEAP + draw(512 * MIB);
	return draw(2) ? CODE : CODE + 16 + 7 * draw(8);
}

CLAIM(a_loop_that_only_holds_a_scattered_pointer_does_not_wait)
{
	ck_assert_double_eq_tol(steady_share_of(load_then_compute), 0.5, 0.07);
}

static double bytes_per_nsec;

static uint64_t sweep(uint64_t n, uint64_t *registers)
{
	static uint64_t at;

	at += (uint64_t)(bytes_per_nsec * (double)period_nsec * (0.9 + (double)draw(200) / 1000));
	registers[0] = HEAP + at % (128 * MIB);
	registers[1] = registers[0] + 8192;
	return CODE;
}

CLAIM(a_sweep_does_not_wait_even_once_it_goes_round_between_samples)
{
	bytes_per_nsec = 12;
	ck_assert_double_lt(steady_share_of(sweep), 0.02);
	for (int msec = 2; msec <= 16; msec++) {
		period_nsec = msec * PHD_MSEC;
		ck_assert_double_lt(steady_share_of(sweep), 0.02);
	}
	ck_assert_double_lt(share_of(sweep, 100000), 0.001);
}

/* Wide code, in which any register may hold one of the newest objects. They are allocated
 * downwards through 600 MiB, at 4 bytes a nanosecond. */
static uint64_t allocate(uint64_t n, uint64_t *registers)
{
	static uint64_t at;
	uint64_t site = draw(12);

	at += 4 * period_nsec;
	registers[site % 4] = JAVA_HEAP + 700 * MIB - at % (600 * MIB) + draw(MIB);
	registers[(site + 1) % 4] = JAVA_HEAP + draw(4096);
	return CODE + 1024 * site;
}

CLAIM(a_runtime_that_only_allocates_does_not_wait_at_any_rate)
{
	for (int msec = 1; msec <= 16; msec *= 2) {
		period_nsec = msec * PHD_MSEC;
		ck_assert_double_lt(steady_share_of(allocate), 0.05);
	}
}

CLAIM(a_long_chase_never_passes_for_a_sweep)
{
	size = 512 * MIB;
	period_nsec = 4 * PHD_MSEC;
	steady_share_of(chase);
	for (int block = 0; block < 5000; block++)
		ck_assert_double_gt(share_of(chase, 100), 0.7);
}

CLAIM(a_sweep_at_the_bandwidth_of_memory_waits)
{
	period_nsec = PHD_MSEC / 4;
	bytes_per_nsec = 46;
	ck_assert_double_gt(steady_share_of(sweep), 0.7);
}

CLAIM(a_sweep_whose_pace_wanders_by_a_tenth_keeps_its_share)
{
	period_nsec = PHD_MSEC / 4;
	for (int pace = 16; pace <= 46; pace += 3) {
		double share;

		bytes_per_nsec = pace;
		share = steady_share_of(sweep);
		bytes_per_nsec *= 1.1;
		ck_assert_double_eq_tol(steady_share_of(sweep), share, 0.2);
	}
}

static uint64_t two_small_heaps(uint64_t n, uint64_t *registers)
{
	registers[0] = (draw(2) ? HEAP : JAVA_HEAP) + draw(65536);
	return CODE;
}

CLAIM(the_gap_between_two_small_heaps_is_no_data)
{
	ck_assert_double_lt(steady_share_of(two_small_heaps), 0.02);
	ck_assert_double_eq_tol(size_log2, 17, 1);
}

CLAIM(a_data_map_joins_neighbours_and_leaves_out_the_gaps)
{
	phd_data_map_add(&map, 0x1000, 0x3000);
	phd_data_map_add(&map, 0x3000, 0x4000);
	phd_data_map_add(&map, 0x2000, 0x5000);
	phd_data_map_add(&map, 0x9000, 0xa000);
	ck_assert_uint_eq(map.count, 2);
	ck_assert_ptr_eq(phd_data_map_find(&map, 0x4fff), &map.ranges[0]);
	ck_assert_ptr_null(phd_data_map_find(&map, 0x5000));
	ck_assert_ptr_null(phd_data_map_find(&map, 0xfff));
	ck_assert_uint_eq(phd_data_map_find(&map, 0x9000)->offset, 0x4000);
}

/* index = array[index] & mask, where the array holds large indexes whatever the mask */
static uint64_t masked_chase(uint64_t n, uint64_t *registers)
{
	bool at_load = size > MIB || draw(6);

	registers[0] = HEAP + 16;
	registers[1] = draw((at_load ? 256 * MIB : size) / 8);
	return at_load ? CODE : CODE + 3;
}

CLAIM(a_loaded_value_that_is_masked_at_once_is_no_index)
{
	size = 256 * MIB;
	ck_assert_double_gt(steady_share_of(masked_chase), 0.95);
	size = 16384;
	ck_assert_double_lt(steady_share_of(masked_chase), 0.05);
}
