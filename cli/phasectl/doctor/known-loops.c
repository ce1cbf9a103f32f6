/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/doctor/known-loops.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "proc/clock.h"

#define BASELINE_NSEC (40 * PHD_MSEC)
#define MEASURED_NSEC (140 * PHD_MSEC)

enum {
	/* Both are powers of two. One fits any first-level cache, and the other no last level. */
	SMALL_BYTES = 16 << 10,
	LARGE_BYTES = 512 << 20,
	LINE_BYTES = 64,
	/* Between readings of the clock */
	BATCH_STEPS = 20000,
};

struct cache_line {
	const struct cache_line *next;
	uint8_t bytes[LINE_BYTES - sizeof(void *)];
};

struct loop_state {
	const struct cache_line *lines, *position;
	size_t count;
	uint64_t number, branch_mask;
	double quotient;
};

static void chase(struct loop_state *state, unsigned int steps)
{
	const struct cache_line *line = state->position;

	while (steps--)
		line = line->next;
	state->position = line;
}

/* It stalls too, but on the divider. It reads the data so slowly that prefetching hides that. */
static void divide(struct loop_state *state, unsigned int steps)
{
	const uint8_t *bytes = (const uint8_t *)state->lines;
	size_t at = state->number, mask = state->count * LINE_BYTES - 1;
	double x = state->quotient + 1;

	while (steps--)
		x = (bytes[at++ & mask] + 1) / x + 2;
	state->quotient = x;
	state->number = at;
}

static void branch(struct loop_state *state, unsigned int steps)
{
	uint64_t x = state->number, mask = state->branch_mask;

	while (steps--) {
		x = x * UINT64_C(6364136223846793005) + 1442695040888963407;
		/* The compiler may neither drop this branch nor make it a conditional move. */
		if (x & mask)
			__asm__ volatile("nop");
	}
	state->number = x;
}

const struct known_loop known_loops[] = {
	{ "memory", PHD_CLASS_MEMORY, 1, 0, chase },
	{ "compute", PHD_CLASS_COMPUTE, 0, 0, divide },
	{ "branchy", PHD_CLASS_COMPUTE, 0, 0.5, branch },
};

/* A congruential generator of full period links the lines in one cycle. */
static struct cache_line *make_lines(size_t count)
{
	struct cache_line *lines = aligned_alloc(LINE_BYTES, count * sizeof(*lines));

	for (size_t i = 0; lines && i < count; i++)
		lines[i] = (struct cache_line){ &lines[(i * 1664525 + 1013904223) & (count - 1)] };
	return lines;
}

static void run_for(const struct known_loop *loop, struct loop_state *state, uint64_t length_nsec,
		    struct loop_work *work)
{
	uint64_t end_nsec = phd_now_nsec() + length_nsec;
	uint64_t cpu_nsec = phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID);

	do {
		loop->run(state, BATCH_STEPS);
		work->steps += BATCH_STEPS;
	} while (phd_now_nsec() < end_nsec);
	work->cpu_nsec += phd_clock_nsec(CLOCK_THREAD_CPUTIME_ID) - cpu_nsec;
}

int known_loops_run(struct loop_timing timings[KNOWN_LOOP_COUNT])
{
	PHD_AUTO(free) struct cache_line *small = make_lines(SMALL_BYTES / LINE_BYTES);
	PHD_AUTO(free) struct cache_line *large = make_lines(LARGE_BYTES / LINE_BYTES);
	struct loop_state baseline = { small, small, SMALL_BYTES / LINE_BYTES };
	struct loop_state measured = { large, large, LARGE_BYTES / LINE_BYTES,
				       .branch_mask = UINT64_C(1) << 63 };

	if (!small || !large)
		return -ENOMEM;

	for (size_t i = 0; i < KNOWN_LOOP_COUNT; i++) {
		for (size_t round = 0; round < KNOWN_LOOP_ROUNDS; round++) {
			struct loop_turn *turn = &timings[i].turns[round];

			run_for(&known_loops[i], &baseline, BASELINE_NSEC, &timings[i].baseline);
			turn->start_nsec = phd_now_nsec();
			run_for(&known_loops[i], &measured, MEASURED_NSEC, &timings[i].measured);
			turn->end_nsec = phd_now_nsec();
		}
	}
	return 0;
}

bool loop_timing_covers(const struct loop_timing *timing, const struct phd_sample *sample)
{
	for (size_t round = 0; round < KNOWN_LOOP_ROUNDS; round++) {
		uint64_t start_nsec = timing->turns[round].start_nsec;
		uint64_t end_nsec = timing->turns[round].end_nsec ?: UINT64_MAX;

		if (start_nsec && phd_sample_start_nsec(sample) >= start_nsec &&
		    sample->time_nsec <= end_nsec)
			return true;
	}
	return false;
}

double loop_work_step_nsec(const struct loop_work *work)
{
	return (double)work->cpu_nsec / (double)work->steps;
}

double loop_timing_lost_share(const struct loop_timing *timing)
{
	return fmax(0, 1 - loop_work_step_nsec(&timing->baseline) /
				       loop_work_step_nsec(&timing->measured));
}
