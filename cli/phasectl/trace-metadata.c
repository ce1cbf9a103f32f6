/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/trace-metadata.h"

#include "base/hash.h"
#include "cli/common/message.h"
#include "phase/tracker.h"
#include "symbols/perf-map.h"

enum {
	BLOCK_SHIFT = 6,
	/* An entry of more blocks than this is kept in any case. */
	BLOCKS_MAX = 4096,
};

void annotator_init(struct annotator *annotator, pid_t pid)
{
	*annotator = (struct annotator){ 0 };
	need_ok(phd_process_list_add(&annotator->processes, pid));
}

void annotator_release(struct annotator *annotator)
{
	phd_process_list_release(&annotator->processes);
}

static unsigned int bit_of(uint64_t block)
{
	return (phd_hash_scatter(block) >> 40) % ANNOTATOR_BITS;
}

static bool was_sampled(const struct annotator *annotator, const struct phd_symbol_range *symbol)
{
	uint64_t first = symbol->start >> BLOCK_SHIFT, last = symbol->end >> BLOCK_SHIFT;

	for (uint64_t block = first; block <= last; block++)
		if (block > first + BLOCKS_MAX ||
		    annotator->sampled[bit_of(block) / 8] >> bit_of(block) % 8 & 1)
			return true;
	return false;
}

static int write_jit_map(struct annotator *annotator, struct phd_process_root *root,
			 struct phd_writer *writer, const struct phd_record *end,
			 struct phd_error *error)
{
	struct phd_record record = { PHD_RECORD_MAPPING, end->pid, .time_nsec = end->time_nsec };
	char path[sizeof(PHD_JIT_PREFIX) + PHD_JIT_NAME_MAX];
	struct phd_symbol_table symbols = { 0 };
	int r = 0;

	phd_process_root_read_perf_map(root, &symbols);
	for (size_t i = 0; i < symbols.count && r >= 0; i++) {
		const struct phd_symbol_range *symbol = &symbols.all[i];

		/* Two members may have other code at one address. */
		if (!was_sampled(annotator, symbol) ||
		    (annotator->processes.count > 1 &&
		     !phd_process_list_find_jit(&annotator->processes, symbol->start)))
			continue;
		snprintf(path, sizeof(path), PHD_JIT_PREFIX "%s", symbol->name);
		record.mapping =
			(struct phd_mapping){ symbol->start, symbol->end - symbol->start, 0, path };
		r = phd_writer_write(writer, &record, error);
	}
	phd_symbol_table_release(&symbols);
	return r;
}

static void note_address(struct annotator *annotator, uint64_t address)
{
	unsigned int bit = bit_of(address >> BLOCK_SHIFT);

	annotator->sampled[bit / 8] |= 1U << bit % 8;
}

static void note_sample(struct annotator *annotator, const struct phd_sample *sample)
{
	if (!sample->kernel)
		note_address(annotator, sample->address);
	/* Most processes of a script end before they have a phase. */
	if (++annotator->samples == PHD_WAKE_SAMPLES)
		phd_process_list_refresh(&annotator->processes);
}

static int write_record(void *writer, const struct phd_record *record, struct phd_error *error)
{
	return phd_writer_write(writer, record, error);
}

int annotator_write(struct annotator *annotator, struct phd_kernel *kernel,
		    struct phd_writer *writer, const struct phd_record *record,
		    struct phd_error *error)
{
	int r = 0;

	need_ok(phd_process_list_take(&annotator->processes, record));
	if (record->kind == PHD_RECORD_SAMPLE)
		note_sample(annotator, &record->sample);
	for (unsigned int i = 0; record->kind == PHD_RECORD_STACK && i < record->stack.depth; i++)
		note_address(annotator, record->stack.frames[i]);
	if (record->kind == PHD_RECORD_EXEC)
		annotator->samples = 0;
	if (record->kind == PHD_RECORD_END && annotator->samples >= PHD_WAKE_SAMPLES)
		for (size_t i = 0; i < annotator->processes.count && r >= 0; i++)
			r = write_jit_map(annotator, &annotator->processes.items[i].root, writer,
					  record, error);

	r = r ?: phd_writer_write(writer, record, error);
	if (r < 0 || record->kind != PHD_RECORD_START)
		return r;
	return phd_kernel_emit_identity(kernel, record,
					&(struct phd_record_sink){ write_record, writer }, error);
}
