/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/shares.h"

#include <string.h>

#include "cli/common/message.h"

/* Smaller shares are left to JSON. A worker's is somewhat below a fifth, as samples are few. */
#define LEAST_WORKER_SHARE 0.15
#define LEAST_PROGRAM_SHARE 0.01

bool phases_have_programs(const struct phd_phase_summary *phases, size_t count)
{
	const char *first = NULL;

	for (const struct phd_phase_summary *phase = phases; phase < phases + count; phase++) {
		for (unsigned int i = 0; i < phase->programs.count; i++) {
			first = first ?: phase->programs.items[i].name;
			if (strcmp(first, phase->programs.items[i].name) != 0)
				return true;
		}
	}
	return false;
}

char *fit_programs(const struct phd_shares *programs, size_t width)
{
	size_t size, used = 0;
	char *text = NULL;
	FILE *stream = need(open_memstream(&text, &size));

	for (unsigned int i = 0; i < programs->count; i++) {
		const struct phd_share *program = &programs->items[i];

		if (i && (program->share < LEAST_PROGRAM_SHARE ||
			  used + strlen(", ") + strlen(program->name) + strlen(" 99%") > width))
			break;
		used += fprintf(stream, "%s%s %.0f%%", i ? ", " : "", program->name,
				100 * program->share);
	}
	fclose(stream);
	return need(text);
}

static void print_largest(FILE *stream, const char *lead, const struct phd_shares *workers)
{
	for (unsigned int i = 0;
	     i < workers->count && workers->items[i].share >= LEAST_WORKER_SHARE; i++) {
		const struct phd_share *worker = &workers->items[i];

		fprintf(stream, "%s %s[%u] %.0f%%", i ? "," : lead, worker->name,
			worker->tid ?: worker->pid, 100 * worker->share);
	}
}

bool print_processes(FILE *stream, uint32_t pid, const struct phd_shares *processes)
{
	if (processes->count <= 1 && (!processes->count || processes->items[0].pid == pid))
		return false;
	print_largest(stream, processes->count > 1 ? "; processes" : "; process", processes);
	return true;
}

void print_workers(FILE *stream, uint32_t pid, const struct phd_transition *transition)
{
	if (!print_processes(stream, pid, &transition->processes) && transition->threads.count > 1)
		print_largest(stream, "; threads", &transition->threads);
}
