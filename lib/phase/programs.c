/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Space-Saving algorithm of Metwally, Agrawal and El Abbadi (2005), weighted by CPU time: a
 * program that finds no room takes the place of the smallest. The times are exact for up to
 * PHD_PROGRAMS_MAX programs. With more they may be too small, by at most that fraction of the
 * whole. A sample costs a search of the places. */
#include "phase/programs.h"

#include <math.h>

#include "base/text.h"

static double most_nsec(const struct phd_program_time *program)
{
	return program->cpu_nsec + program->earlier_nsec;
}

static struct phd_program_time *make_room(struct phd_programs *programs)
{
	struct phd_program_time *least = programs->items;

	if (programs->count < PHD_PROGRAMS_MAX)
		return &programs->items[programs->count++];

	for (unsigned int i = 1; i < programs->count; i++)
		if (most_nsec(&programs->items[i]) < most_nsec(least))
			least = &programs->items[i];
	return least;
}

static struct phd_program_time *get(struct phd_programs *programs, uint32_t pid,
				    const char name[PHD_PROGRAM_SIZE])
{
	struct phd_program_time *program;

	for (unsigned int i = 0; i < programs->count; i++)
		if (programs->items[i].pid == pid &&
		    memcmp(programs->items[i].name, name, PHD_PROGRAM_SIZE) == 0)
			return &programs->items[i];

	program = make_room(programs);
	*program = (struct phd_program_time){ .earlier_nsec = most_nsec(program), .pid = pid };
	memcpy(program->name, name, sizeof(program->name));
	return program;
}

void phd_programs_add(struct phd_programs *programs, const struct phd_thread_names *names,
		      uint64_t first, uint64_t end)
{
	for (uint64_t i = first; i < end; i++) {
		const struct phd_sample *sample = phd_ring_at(names->ring, i);
		const struct phd_thread_entry *entry = phd_thread_names_of(names, sample);

		if (entry && *entry->program)
			get(programs, programs->by_process ? entry->pid : 0, entry->program)
				->cpu_nsec += (double)sample->span_nsec;
	}
}

void phd_programs_merge(struct phd_programs *programs, const struct phd_programs *other)
{
	for (unsigned int i = 0; i < other->count; i++) {
		const struct phd_program_time *more = &other->items[i];
		struct phd_program_time *program = get(programs, more->pid, more->name);

		program->cpu_nsec += more->cpu_nsec;
		program->earlier_nsec += more->earlier_nsec;
	}
}

void phd_programs_rank(const struct phd_programs *programs, double cpu_nsec, struct phd_shares *ret)
{
	ret->count = 0;
	for (unsigned int i = 0; i < programs->count; i++) {
		const struct phd_program_time *program = &programs->items[i];
		struct phd_share share = { .pid = program->pid,
					   .share = fmin(1, program->cpu_nsec / cpu_nsec) };

		phd_text_escape(share.name, sizeof(share.name), program->name);
		if (program->cpu_nsec > 0)
			phd_shares_add(ret, &share);
	}
}
