/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code is a systematic sample by CPU time: when the list is full, every second address is
 * dropped and the stride doubles. Most samples cost one addition. */
#include "phase/visit-totals.h"

#include <sys/param.h>

#include "base/hash.h"

static void halve(struct phd_visit_code *code)
{
	code->count /= 2;
	code->stride_nsec *= 2;
	for (size_t i = 0; i < code->count; i++)
		code->addresses[i] = code->addresses[2 * i + (phd_hash_mix(++code->draws) & 1)];
}

static void add_code(struct phd_visit_code *code, uint64_t address, uint64_t cpu_nsec)
{
	if (!code->stride_nsec)
		code->stride_nsec = code->due_nsec = MAX(cpu_nsec, 2);

	for (code->passed_nsec += cpu_nsec; code->passed_nsec >= code->due_nsec;) {
		code->passed_nsec -= code->due_nsec;
		if (code->count == PHD_VISIT_CODE_MAX)
			halve(code);
		code->addresses[code->count++] = address;
		/* An even stride could keep step with a loop. */
		code->due_nsec =
			code->stride_nsec / 2 + phd_hash_mix(++code->draws) % code->stride_nsec;
	}
}

void phd_visit_totals_add(struct phd_visit_totals *visit, const struct phd_rate_basis *basis,
			  const struct phd_thread_names *names, uint64_t first, uint64_t end)
{
	for (uint64_t i = first; i < end; i++) {
		const struct phd_sample *sample = phd_ring_at(names->ring, i);

		phd_totals_add(&visit->totals, basis, sample);
		add_code(&visit->code, sample->mapped_code | (uint64_t)sample->kernel << 63,
			 sample->span_nsec);
	}
	visit->processes.by_process = true;
	phd_programs_add(&visit->processes, names, first, end);
}

void phd_visit_totals_merge(struct phd_visit_totals *visit, const struct phd_visit_totals *other)
{
	phd_totals_merge(&visit->totals, &other->totals);
	phd_programs_merge(&visit->processes, &other->processes);
	for (unsigned int i = 0; i < other->code.count; i++)
		add_code(&visit->code, other->code.addresses[i], other->code.stride_nsec);
}
