/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <uthash.h>

#include "base/text.h"
#include "cli/common/message.h"
#include "cli/events/memory-share.h"
#include "symbols/demangle.h"

enum {
	TEXT_MAX = 4096,
	/* A JIT's map is read again once the process has grown older by this fraction. */
	REFRESH_DIVISOR = 8,
};

struct named_process {
	uint32_t pid;
	struct phd_symbolizer *symbolizer;
	uint64_t refresh_nsec; /* the age at which the next is due */
	UT_hash_handle hh;
};

static void remove_process(struct names *names, struct named_process *process)
{
	assert(names->processes && (process != names->processes || !process->hh.prev));
	HASH_DEL(names->processes, process);
	phd_symbolizer_free(process->symbolizer);
	free(process);
}

void names_release(struct names *names)
{
	while (names->processes)
		remove_process(names, names->processes);
	phd_elf_cache_release(&names->elf_cache);
}

static struct named_process *find(const struct names *names, uint32_t pid)
{
	struct named_process *process;

	HASH_FIND(hh, names->processes, &pid, sizeof(pid), process);
	return process;
}

void names_take(struct names *names, const struct phd_record *record)
{
	struct named_process *process;

	if (record->kind == PHD_RECORD_SAMPLE || record->kind == PHD_RECORD_STACK)
		return;

	process = find(names, record->pid);
	if (!process) {
		process = need(calloc(1, sizeof(*process)));
		process->pid = record->pid;
		process->symbolizer = need(phd_symbolizer_new(
			&names->elf_cache, names->live ? (pid_t)record->pid : 0));
		HASH_ADD(hh, names->processes, pid, sizeof(process->pid), process);
		need(process->hh.tbl);
	}

	need_ok(phd_symbolizer_take(process->symbolizer, record));
	if (record->kind == PHD_RECORD_EXEC)
		process->refresh_nsec = 0;
	if (record->kind == PHD_RECORD_END)
		remove_process(names, process);
}

struct phase_samples *phase_samples_new(uint32_t pid, size_t capacity)
{
	struct phase_samples *samples =
		need(malloc(sizeof(*samples) +
			    capacity * (sizeof(*samples->reservoirs) + sizeof(*samples->stacks))));

	*samples = (struct phase_samples){ pid, UINT64_MAX,
					   .stacks = (void *)&samples->reservoirs[capacity] };
	for (size_t i = 0; i < capacity; i++)
		phd_stack_set_init(&samples->stacks[i]);
	return samples;
}

struct phase_samples *phase_samples_copy(const struct phd_tracker *tracker,
					 const struct phd_transition *transition)
{
	const struct phd_history *history = phd_tracker_history(tracker);
	struct phase_samples *samples =
		phase_samples_new(history->pid, transition ? 2 : history->table.count);
	uint64_t end = history->ring->end;

	if (transition) {
		samples->age_nsec = history->now_nsec - history->start_nsec;
		end = history->candidate.end ?: end;
	}
	for (unsigned int i = 0; i < history->table.count; i++) {
		const struct phd_phase *phase = history->table.phases[i];

		if (!phase->code ||
		    (transition && phase->id != transition->from && phase->id != transition->to))
			continue;
		phd_history_reservoir(history, i, end, &samples->reservoirs[samples->count]);
		phd_history_stacks(history, i, end, &samples->stacks[samples->count]);
		samples->ids[samples->count++] = phase->id;
	}
	return samples;
}

static char *copy_escaped(const char *raw)
{
	char text[TEXT_MAX];

	return need(strdup(phd_text_escape(text, sizeof(text), raw)));
}

char *names_spell(const struct phd_name *name)
{
	PHD_AUTO(free) char *demangled = need(phd_demangle(name->function, false));
	char place[TEXT_MAX];

	if (name->has_offset)
		snprintf(place, sizeof(place), "%s+0x%" PRIx64, basename(name->file), name->offset);
	else
		snprintf(place, sizeof(place), "%s",
			 *name->file ? basename(name->file) : NAMES_UNKNOWN);
	return copy_escaped(*demangled ? demangled : place);
}

struct function function_of(const struct phd_name *name, double share)
{
	return (struct function){ names_spell(name), copy_escaped(name->file), name->has_offset,
				  name->offset, round(1000 * share) / 1000 };
}

/* Each `together` phases are compared with one another. */
static struct phase_names *rank(const struct phase_samples *samples,
				struct phd_symbolizer *symbolizer, size_t together)
{
	PHD_AUTO(free)
	struct phd_function_ranking *rankings = need(calloc(samples->count + 1, sizeof(*rankings)));
	struct phase_names *names =
		need(calloc(1, sizeof(*names) + samples->count * sizeof(*names->phases)));

	if (!phd_symbolizer_has_code(symbolizer))
		return names;

	for (size_t i = 0; i < samples->count; i += together)
		need_ok(phd_rank_functions(symbolizer, &samples->reservoirs[i], together,
					   &rankings[i]));
	for (; names->count < samples->count; names->count++) {
		const struct phd_function_ranking *ranking = &rankings[names->count];
		struct functions *functions = &names->phases[names->count];

		functions->phase = samples->ids[names->count];
		for (; functions->count < ranking->count; functions->count++)
			functions->items[functions->count] =
				function_of(&ranking->functions[functions->count].name,
					    ranking->functions[functions->count].share);
		functions->caller = need(strdup(functions->count ? functions->items[0].name : ""));
		functions->name = need(strdup(functions->caller));
	}
	return names;
}

struct phase_names *phase_samples_rank_by_share(const struct phase_samples *samples,
						struct phd_symbolizer *symbolizer)
{
	return rank(samples, symbolizer, 1);
}

struct phase_names *phase_samples_symbolize(const struct phase_samples *samples,
					    struct phd_symbolizer *symbolizer)
{
	PHD_AUTO(free)
	struct phase_samples *waits = phase_samples_new(samples->pid, samples->count);
	struct phase_names *names = rank(samples, symbolizer, samples->count);

	for (; waits->count < samples->count; waits->count++) {
		waits->ids[waits->count] = samples->ids[waits->count];
		waits->reservoirs[waits->count] = samples->reservoirs[waits->count];
		phd_reservoir_keep_waits(&waits->reservoirs[waits->count]);
	}
	names->waits = phase_samples_rank_by_share(waits, symbolizer);
	return names;
}

struct phase_names *names_of_samples(struct names *names, const struct phase_samples *samples)
{
	struct named_process *process = find(names, samples->pid);

	assert(process);
	if (samples->count && samples->age_nsec >= process->refresh_nsec) {
		phd_symbolizer_refresh(process->symbolizer);
		process->refresh_nsec = samples->age_nsec + samples->age_nsec / REFRESH_DIVISOR;
	}
	return phase_samples_symbolize(samples, process->symbolizer);
}

struct phd_symbolizer *names_symbolizer(const struct names *names, uint32_t pid)
{
	struct named_process *process = find(names, pid);

	assert(process);
	return process->symbolizer;
}

struct phase_names *names_of_tracker(struct names *names, const struct phd_tracker *tracker)
{
	PHD_AUTO(free) struct phase_samples *samples = phase_samples_copy(tracker, NULL);

	return names_of_samples(names, samples);
}

const struct functions *names_of_phase(const struct phase_names *names, uint32_t id)
{
	for (size_t i = 0; names && i < names->count; i++)
		if (names->phases[i].phase == id && names->phases[i].count)
			return &names->phases[i];
	return NULL;
}

const struct functions *names_of_waits(const struct phase_names *names,
				       const struct phd_phase_summary *phase)
{
	return names && memory_is_notable(phase) ? names_of_phase(names->waits, phase->id) : NULL;
}

void phase_names_free(struct phase_names *names)
{
	if (names)
		phase_names_free(names->waits);
	for (size_t i = 0; names && i < names->count; i++) {
		free(names->phases[i].name);
		free(names->phases[i].caller);
		free(names->phases[i].program);
		for (unsigned int k = 0; k < names->phases[i].count; k++) {
			free(names->phases[i].items[k].name);
			free(names->phases[i].items[k].file);
		}
	}
	free(names);
}
