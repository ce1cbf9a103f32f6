/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/names.h"

#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#include "cli/common/message.h"
#include "cli/events/memory-share.h"
#include "cli/events/missing-names.h"
#include "cli/events/phase-name.h"
#include "symbols/rank-callers.h"

enum {
	/* A JIT's map is read again once the process has grown older by this fraction. */
	REFRESH_DIVISOR = 8,
	/* A phase is named anew at this many visits, and then each time that they have doubled. */
	EARLY_VISITS = 4,
};

struct named_process {
	uint32_t pid;
	struct phd_symbolizer *symbolizer;
	uint64_t refresh_nsec; /* the age at which the next is due */
	PHD_LIST(struct known_name {
		uint32_t phase;
		char *name;
	})
	known; /* as transitions last gave them */
	UT_hash_handle hh;
};

static void forget_names(struct named_process *process)
{
	while (process->known.count)
		free(process->known.items[--process->known.count].name);
}

static void remove_process(struct names *names, struct named_process *process)
{
	assert(names->processes && (process != names->processes || !process->hh.prev));
	HASH_DEL(names->processes, process);
	phd_symbolizer_free(process->symbolizer);
	forget_names(process);
	free(process->known.items);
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
			    capacity * (sizeof(*samples->reservoirs) + sizeof(*samples->stacks) +
					sizeof(*samples->programs))));

	*samples = (struct phase_samples){ pid, UINT64_MAX };
	samples->stacks = (void *)&samples->reservoirs[capacity];
	samples->programs = (void *)&samples->stacks[capacity];
	for (size_t i = 0; i < capacity; i++) {
		phd_stack_set_init(&samples->stacks[i]);
		samples->programs[i] = (struct phd_phase_program){ 0 };
	}
	return samples;
}

/* Gives the indexes of the phases to copy, and returns their number. */
static unsigned int choose_phases(const struct phd_table *table,
				  const struct phd_transition *transition, bool named,
				  unsigned int ret[PHD_PHASES_MAX])
{
	unsigned int count = 0;
	double total_nsec = 0;

	for (unsigned int i = 0; i < table->count; i++)
		total_nsec += table->phases[i]->code ? table->phases[i]->code->cpu_nsec : 0;
	for (unsigned int i = 0; i < table->count; i++) {
		const struct phd_phase *phase = table->phases[i];

		if (phase->code &&
		    (!transition || phase->id == transition->from || phase->id == transition->to ||
		     (!named && phase->stacks &&
		      phase->code->cpu_nsec >= PHD_CONTRAST_SHARE_MIN * total_nsec)))
			ret[count++] = i;
	}
	return count;
}

struct phase_samples *phase_samples_copy(const struct phd_tracker *tracker,
					 const struct phd_transition *transition)
{
	const struct phd_history *history = phd_tracker_history(tracker);
	uint64_t visits = history->phase->visits, end = history->ring->end;
	bool named = transition && visits > EARLY_VISITS && !powerof2(visits);
	unsigned int indexes[PHD_PHASES_MAX];
	unsigned int count = choose_phases(&history->table, transition, named, indexes);
	struct phase_samples *samples = phase_samples_new(history->pid, count);

	if (transition) {
		samples->age_nsec = history->now_nsec - history->start_nsec;
		samples->entered = transition->to;
		samples->named = named;
		end = history->candidate.end ?: end;
	}
	for (; samples->count < count; samples->count++) {
		unsigned int index = indexes[samples->count];

		samples->ids[samples->count] = history->table.phases[index]->id;
		phd_history_reservoir(history, index, end, &samples->reservoirs[samples->count]);
		phd_tracker_program(tracker, index, &samples->programs[samples->count]);
		if (!named)
			phd_history_stacks(history, index, end, &samples->stacks[samples->count]);
	}
	return samples;
}

/* Each `together` phases are compared with one another. */
static struct phase_names *rank(const struct phase_samples *samples,
				struct phd_symbolizer *symbolizer, size_t together)
{
	PHD_AUTO(free)
	struct phd_function_ranking *rankings = need(calloc(samples->count + 1, sizeof(*rankings)));
	struct phase_names *names =
		need(calloc(1, sizeof(*names) + samples->count * sizeof(*names->phases)));
	struct phd_name ranked[PHD_PHASES_MAX];
	const struct phd_name *callers = samples->callers ?: ranked;

	if (!phd_symbolizer_has_code(symbolizer))
		return names;

	if (!samples->callers)
		need_ok(phd_rank_callers(symbolizer, samples->reservoirs, samples->stacks,
					 samples->count, ranked));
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
		phase_name_choose(functions, &callers[names->count], ranking,
				  &samples->programs[names->count]);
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
	if (names->count && samples->age_nsec == UINT64_MAX)
		names->missing = missing_names_explain(samples->reservoirs, samples->stacks,
						       samples->count, symbolizer);
	return names;
}

/* Callers are slow to rank, so most transitions take the name that an earlier one gave. */
static void keep_name(struct named_process *process, struct functions *functions, bool named)
{
	struct known_name *known = NULL;

	for (size_t i = 0; i < process->known.count; i++)
		if (process->known.items[i].phase == functions->phase)
			known = &process->known.items[i];

	if (known && named) {
		free(functions->name);
		functions->name = need(strdup(known->name));
	} else if (known) {
		free(known->name);
		known->name = need(strdup(functions->name));
	} else if (!named) {
		if (process->known.count == 4 * PHD_PHASES_MAX)
			forget_names(process);
		need_ok(PHD_LIST_APPEND(
			&process->known,
			(struct known_name){ functions->phase, need(strdup(functions->name)) }));
	}
}

struct phase_names *names_of_samples(struct names *names, const struct phase_samples *samples)
{
	struct named_process *process = find(names, samples->pid);
	struct phase_names *found;

	assert(process);
	if (samples->count && samples->age_nsec >= process->refresh_nsec) {
		phd_symbolizer_refresh(process->symbolizer);
		process->refresh_nsec = samples->age_nsec + samples->age_nsec / REFRESH_DIVISOR;
	}
	found = phase_samples_symbolize(samples, process->symbolizer);
	for (size_t i = 0; i < found->count; i++)
		if (found->phases[i].phase == samples->entered)
			keep_name(process, &found->phases[i], samples->named);
	return found;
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
	if (names) {
		phase_names_free(names->waits);
		free(names->missing);
	}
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
