/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A symbolizer names addresses. So each file is given a range of its own, where no process has
 * anything, and generated code keeps its address. */
#include "cli/phasectl/history/code.h"

#include <sys/param.h>

#include "base/hash.h"
#include "cli/phasectl/target-names.h"
#include "proc/clock.h"
#include "record/address-space.h"
#include "symbols/rank-callers.h"

#define FILE_BYTES (UINT64_C(1) << 32)
#define FILES_START (UINT64_C(1) << 47)
#define FILES_END (FILES_START + FILE_BYTES * (PHD_BUS_FILE_FIRST + PHD_SPACE_MODULES_MAX))
#define SPACE_END (UINT64_C(1) << PHD_BUS_OFFSET_BITS)

static bool is_generated(const struct past_target *target, uint64_t number)
{
	for (size_t i = 0; i < target->files.count; i++)
		if (target->files.items[i].number == number)
			return phd_path_is_anonymous(target->files.items[i].mapping.path);
	return false;
}

static uint64_t address_of(const struct past_target *target, uint64_t place)
{
	uint64_t number = place >> PHD_BUS_OFFSET_BITS, offset = place % SPACE_END;

	if (number == PHD_BUS_FILE_KERNEL)
		return offset ? offset - SPACE_END : UINT64_C(1) << 63;
	if (is_generated(target, number))
		return offset;
	return offset < FILE_BYTES && number * FILE_BYTES < FILES_END - FILES_START
		       ? FILES_START + number * FILE_BYTES + offset
		       : 0;
}

void past_code_add(struct phd_reservoir *reservoir, const struct past_visit *visit, double weight)
{
	uint64_t time_nsec = (uint64_t)visit->end_usec * PHD_USEC - (uint64_t)phd_wall_nsec(0);

	for (size_t i = 0; i < visit->code_count && weight > 0; i++)
		phd_reservoir_put(reservoir,
				  &(struct phd_weighted_sample){
					  address_of(visit->target, visit->code[i]), time_nsec,
					  weight / (double)visit->code_count });
}

void past_code_stacks(const struct past_target *target, const struct past_stacks *stacks,
		      struct phd_stack_set *ret)
{
	uint64_t frames[PHD_STACK_DEPTH_MAX], now_nsec = phd_now_nsec();

	phd_stack_set_init(ret);
	for (size_t at = 0; stacks && at < stacks->places.count;) {
		struct phd_stack stack = { frames, stacks->places.items[at++] };

		for (unsigned int i = 0; i < stack.depth; i++)
			frames[i] = address_of(target, stacks->places.items[at++]);
		if (stack.depth)
			phd_stack_set_add(ret, &stack, now_nsec, phd_hash_mix(at));
	}
}

/* The history does not say how much each phase has run, but a brief one has few stacks. */
static void rank_callers(struct past_target *target)
{
	for (size_t first = 0; first < target->stacks.count; first += PHD_PHASES_MAX) {
		size_t count = MIN(target->stacks.count - first, PHD_PHASES_MAX);
		PHD_AUTO(free)
		struct phase_samples *samples = phase_samples_new(target->pid, count);
		struct past_stacks *stacks = &target->stacks.items[first];
		struct phd_name callers[PHD_PHASES_MAX];

		for (size_t i = 0; i < count; i++) {
			past_code_stacks(target, &stacks[i], &samples->stacks[i]);
			samples->reservoirs[i].cpu_nsec = samples->stacks[i].count;
		}
		need_ok(phd_rank_callers(target->symbolizer, samples->reservoirs, samples->stacks,
					 count, callers));
		for (size_t i = 0; i < count; i++)
			stacks[i].caller = callers[i];
	}
}

static void map(struct phd_symbolizer *symbolizer, struct phd_mapping mapping, uint64_t start,
		uint64_t end)
{
	struct phd_record record = { PHD_RECORD_MAPPING, .mapping = mapping };

	record.mapping.start = start;
	record.mapping.length = end - start;
	need_ok(phd_symbolizer_take(symbolizer, &record));
}

/* The files of a process that has gone are looked for in our own root. */
struct phd_symbolizer *past_code_symbolizer(struct history_reader *reader,
					    struct past_target *target)
{
	const struct phd_mapping generated = { .path = "//anon" };
	bool lives;

	if (target->symbolizer)
		return target->symbolizer;

	lives = target->process_start_usec &&
		is_same_process((pid_t)target->pid, target->process_start_usec);
	target->symbolizer = need(phd_symbolizer_new(&reader->names.elf_cache,
						     lives ? (pid_t)target->pid : getpid()));
	reader->symbolizers++;
	if (lives)
		phd_symbolizer_refresh(target->symbolizer);

	map(target->symbolizer, generated, 1, FILES_START);
	map(target->symbolizer, generated, FILES_END, SPACE_END - 1);
	for (size_t i = 0; i < target->files.count; i++) {
		const struct past_file *file = &target->files.items[i];
		uint64_t start = FILES_START + file->number * FILE_BYTES;

		if (start < FILES_END && !phd_path_is_anonymous(file->mapping.path))
			map(target->symbolizer, file->mapping, start, start + FILE_BYTES);
	}
	rank_callers(target);
	return target->symbolizer;
}

static struct phase_samples *samples_of(struct past_phase phase,
					const struct phd_reservoir *reservoir)
{
	const struct past_target *target = phase.target;
	const struct past_stacks *stacks = past_target_stacks(target, phase.phase_set, phase.id);
	struct phase_samples *samples = phase_samples_new(target->pid, 1);

	samples->reservoirs[samples->count++] = *reservoir;
	samples->callers = stacks ? &stacks->caller : NULL;
	snprintf(samples->programs->name, PHD_NAME_MAX, "%s",
		 *phase.program ? phase.program : target->name);
	samples->programs->other = strcmp(samples->programs->name, target->name) != 0;
	return samples;
}

struct phase_names *past_code_name(struct history_reader *reader, struct past_phase phase,
				   const struct phd_reservoir *reservoir, phase_namer *name)
{
	PHD_AUTO(free) struct phase_samples *samples = NULL;

	if (!reservoir || !reservoir->count)
		return NULL;

	samples = samples_of(phase, reservoir);
	return name(samples, past_code_symbolizer(reader, phase.target));
}
