/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-accesses.h"

#include <math.h>
#include <sys/param.h>

#include "base/hash.h"

#define STAYS_GAIN 0.125F

/* A sweep is where it was due if it is off by less than this part of its step. */
#define SWEEP_TOLERANCE 0.3F
#define SWEEP_GAIN 0.25F

enum {
	BLOCK_LINES = 4096, /* 256 KiB, the unit in which some runtimes scatter their heaps */
	/* An entry's low bits count the new keys that it will outlast, since it was met again. */
	CHANCES = 3,
	CONFIDENCE_NEEDED = 3,
	CONFIDENCE_MOST = 12,
};

struct slot {
	uint16_t *entry, digest;
};

static struct slot find(uint16_t *table, size_t size, uint32_t key)
{
	uint64_t hash = phd_hash_mix(key + UINT64_C(1));

	return (struct slot){ &table[hash % size], hash >> 48 & ~CHANCES };
}

static bool holds(struct slot slot)
{
	return (*slot.entry & ~CHANCES) == slot.digest;
}

static void insert(struct slot slot, bool met)
{
	if (met)
		*slot.entry = slot.digest | CHANCES;
	else
		*slot.entry = *slot.entry & CHANCES ? *slot.entry - 1 : slot.digest;
}

/* Returns the operands that lie where the sweep was due. One that has been lost, as when it starts
 * again, is sought at its old pace from the operand that moved least. */
static uint32_t follow_sweep(struct phd_thread_sweep *sweep, uint64_t cpu_nsec, uint32_t cold,
			     const uint32_t *lines)
{
	float step_nsec = (float)(cpu_nsec - sweep->cpu_nsec), expected = sweep->pace * step_nsec;
	float best = INFINITY;
	uint32_t due = 0, line = 0;

	if (!cold || !step_nsec)
		return 0;
	for (; cold; cold &= cold - 1) {
		unsigned int i = __builtin_ctz(cold);
		float step = phd_bytes_from(sweep->line, lines[i]);

		due |= (uint32_t)(fabsf(step - expected) < SWEEP_TOLERANCE * fabsf(expected)) << i;
		if (fabsf(step - expected) < fabsf(best - expected)) {
			best = step;
			line = lines[i];
		}
	}

	sweep->confidence = (int8_t)(due ? MIN(sweep->confidence + 1, CONFIDENCE_MOST)
					 : MAX(sweep->confidence - 1, 0));
	if (due || !sweep->confidence)
		sweep->pace += (best / step_nsec - sweep->pace) * (due ? SWEEP_GAIN : 1);
	sweep->line = line;
	sweep->cpu_nsec = cpu_nsec;
	return sweep->confidence >= CONFIDENCE_NEEDED ? due : 0;
}

float phd_accesses_take(struct phd_accesses *accesses, const struct phd_sample *sample,
			const struct phd_operands *operands, struct phd_access ret[PHD_REGISTERS])
{
	struct phd_thread_accesses *thread = &accesses->threads[sample->tid % PHD_ACCESS_THREADS];
	struct slot lines[PHD_REGISTERS], blocks[PHD_REGISTERS];
	uint32_t cold = operands->located & ~operands->fragments, in_sweep;

	if (thread->tid != sample->tid)
		*thread = (struct phd_thread_accesses){ sample->tid };
	thread->cpu_nsec += sample->span_nsec;
	thread->stays += STAYS_GAIN * ((float)(sample->address == thread->address) - thread->stays);
	thread->address = sample->address;

	for (uint32_t left = operands->located; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);
		uint32_t line = operands->lines[i];

		lines[i] = find(accesses->lines, PHD_ACCESS_LINES, line);
		blocks[i] = find(accesses->blocks, PHD_ACCESS_BLOCKS, line / BLOCK_LINES);
		ret[i] = (struct phd_access){ line, holds(lines[i]),
					      operands->fragments >> i & 1 && holds(blocks[i]) };
		cold &= ~((uint32_t)ret[i].line_met << i);
		if (thread->times_nsec[i]) {
			ret[i].step_bytes = phd_bytes_from(thread->lines[i], line);
			ret[i].step_nsec = (float)(thread->cpu_nsec - thread->times_nsec[i]);
		}
		thread->lines[i] = line;
		thread->times_nsec[i] = thread->cpu_nsec;
	}

	in_sweep = follow_sweep(&thread->sweep, thread->cpu_nsec, cold, operands->lines);

	/* Two registers often hold one address, and that is no repeat. */
	for (uint32_t left = operands->located; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);

		ret[i].in_sweep = in_sweep >> i & 1;
		if (ret[i].in_sweep)
			ret[i].step_bytes = thread->sweep.pace * ret[i].step_nsec;
		insert(lines[i], ret[i].line_met);
		if (operands->fragments >> i & 1)
			insert(blocks[i], ret[i].block_met);
	}
	return thread->stays;
}
