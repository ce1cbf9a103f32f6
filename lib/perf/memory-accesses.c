/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/memory-accesses.h"

#include "base/hash.h"

#define STAYS_GAIN 0.125F

enum {
	BLOCK_LINES = 4096, /* 256 KiB, the unit in which some runtimes scatter their heaps */
	/* An entry's low bits count the new keys that it will outlast, since it was met again. */
	CHANCES = 3,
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

float phd_accesses_take(struct phd_accesses *accesses, const struct phd_sample *sample,
			const struct phd_operands *operands, struct phd_access ret[PHD_REGISTERS])
{
	struct phd_thread_accesses *thread = &accesses->threads[sample->tid % PHD_ACCESS_THREADS];
	struct slot lines[PHD_REGISTERS], blocks[PHD_REGISTERS];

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
		if (thread->times_nsec[i]) {
			ret[i].step_bytes =
				(float)(((int64_t)line - thread->lines[i]) * (1 << PHD_LINE_LOG2));
			ret[i].step_nsec = (float)(thread->cpu_nsec - thread->times_nsec[i]);
		}
		thread->lines[i] = line;
		thread->times_nsec[i] = thread->cpu_nsec;
	}

	/* Two registers often hold one address, and that is no repeat. */
	for (uint32_t left = operands->located; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);

		insert(lines[i], ret[i].line_met);
		if (operands->fragments >> i & 1)
			insert(blocks[i], ret[i].block_met);
	}
	return thread->stays;
}
