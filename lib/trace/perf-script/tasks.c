/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's default fields give a thread's id but not its process's. A thread then joins a process
 * only on evidence: they run code in common, or have one name and no code that conflicts. So a
 * child that forks without an exec stays with its parent, and a thread with no such evidence is
 * shown as a process of its own. */
#include "trace/perf-script/tasks.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/units.h"
#include "trace/perf-script/line.h"

enum {
	THREAD_WAYS = 8,
	REGION_SHIFT = 30,
	REGIONS = 8,
	DISORDER_SAMPLES = 32,
	OVERLAP_SAMPLES = 32,
};

struct task {
	char name[PHD_NAME_MAX];
	bool named_by_main;	       /* `name` is surely the main thread's */
	struct phd_script_image image; /* only without PIDs */
	uint64_t regions[REGIONS];     /* of its user addresses, plus one */
	unsigned int next_region;
	uint64_t program; /* tells its addresses from those of any other */
	uint64_t samples, late_samples;
};

static struct task *task_of(const struct phd_imported_process *process)
{
	return (struct task *)process->state;
}

int phd_tasks_run(struct phd_script_tasks *tasks, int (*read)(void *userdata), void *userdata)
{
	struct phd_import *import = tasks->import;
	int r;

	tasks->group.import = import;
	if (import->settings->group)
		import->filter = (struct phd_record_sink){ phd_script_group_take, &tasks->group };

	r = read(userdata);
	if (r >= 0 && import->settings->group)
		r = phd_import_finish(import) ?: phd_script_group_finish(&tasks->group);

	import->filter = (struct phd_record_sink){ 0 };
	phd_script_group_release(&tasks->group);
	phd_script_maps_release(&tasks->maps);
	return r;
}

/* A thread may have any of a few slots, and takes the one that was used longest ago. */
static struct phd_script_thread *thread_of(struct phd_script_tasks *tasks, uint32_t tid)
{
	struct phd_script_thread *oldest = NULL;

	for (uint32_t i = 0; i < THREAD_WAYS; i++) {
		struct phd_script_thread *thread =
			&tasks->threads[(tid + i) % PHD_SCRIPT_THREAD_SLOTS];

		if (thread->tid == tid) {
			thread->used = ++tasks->uses;
			return thread;
		}
		if (!oldest || thread->used < oldest->used)
			oldest = thread;
	}
	*oldest = (struct phd_script_thread){ .tid = tid, .used = ++tasks->uses };
	return oldest;
}

uint64_t phd_tasks_span(struct phd_script_tasks *tasks, uint32_t tid, uint64_t time_nsec)
{
	struct phd_script_thread *thread = thread_of(tasks, tid);
	uint64_t usual = tasks->usual_gap_nsec ?: PHD_MSEC, last = thread->time_nsec, gap;

	thread->time_nsec = time_nsec;
	if (!last || time_nsec <= last)
		return usual;

	/* Small steps towards each gap settle on their median. A longer gap was spent asleep. */
	gap = time_nsec - last;
	tasks->usual_gap_nsec =
		gap > usual ? MIN(gap, usual + usual / 8 + 1) : MAX(gap, usual - usual / 8);
	return gap / 2 > usual ? usual : gap;
}

static struct phd_span text_of(const struct phd_script_code *code)
{
	return (struct phd_span){ code->text, code->text + code->length };
}

/* The kernel names a process after its program, cut to 15 bytes. */
static bool is_named_after(const char *name, const struct phd_script_image *image)
{
	return *name && strncmp(image->program, name, strlen(name)) == 0;
}

bool phd_tasks_need_preview(struct phd_script_tasks *tasks, const struct phd_task_sample *sample)
{
	const struct phd_record *record = &sample->record;
	const struct phd_script_thread *thread;

	if (tasks->has_pids)
		return record->pid != record->sample.tid &&
		       !phd_import_process(tasks->import, record->pid);

	/* A child has its parent's name until its exec. */
	thread = thread_of(tasks, record->sample.tid);
	return thread->pid != thread->tid &&
	       (!thread->pid || thread->name != phd_span_hash(phd_span_of(sample->name)));
}

/* The latest process with the best evidence for the thread, or 0. */
static uint32_t find_process(const struct phd_script_tasks *tasks, const char *name)
{
	const struct phd_script_image *image = &tasks->preview.image;
	uint32_t pid = 0;
	int best = 1;

	for (const struct phd_imported_process *process = tasks->import->processes; process;
	     process = process->hh.next) {
		const struct task *task = task_of(process);
		int shared = phd_script_image_compare(&task->image, image);
		int evidence = 2 * shared +
			       (strcmp(task->name, name) == 0 || is_named_after(task->name, image));

		if (evidence >= best) {
			best = evidence;
			pid = process->pid;
		}
	}
	return pid;
}

static uint32_t choose_pid(struct phd_script_tasks *tasks, const struct phd_task_sample *sample)
{
	uint32_t tid = sample->record.sample.tid;

	if (phd_import_process(tasks->import, tid) || phd_script_maps_know(&tasks->maps, tid))
		return tid;
	/* The first sample may be of a thread other than the main one, which did the mapping. */
	if (!tasks->import->processes)
		return tasks->maps.latest_pid ?: tid;

	tasks->guessed = true;
	return find_process(tasks, sample->name) ?: tid;
}

/* A thread leaves its process if its code conflicts, as after an exec under the same name. */
static uint32_t pid_of(struct phd_script_tasks *tasks, const struct phd_task_sample *sample)
{
	const struct phd_sample *own = &sample->record.sample;
	struct phd_span file = phd_script_file_of(text_of(sample->code));
	uint64_t address = sample->code->in_file_range ? (uint32_t)own->address : own->address;
	struct phd_script_thread *thread = thread_of(tasks, own->tid);
	struct phd_imported_process *process;
	struct phd_script_image image;
	struct task *task;

	if (phd_tasks_need_preview(tasks, sample)) {
		thread->pid = choose_pid(tasks, sample);
		thread->name = phd_span_hash(phd_span_of(sample->name));
	}
	process = phd_import_process(tasks->import, thread->pid);
	if (!process || own->kernel)
		return thread->pid;

	task = task_of(process);
	image = task->image;
	if (phd_script_image_add(&image, address, file) || thread->pid == own->tid) {
		task->image = image;
		return thread->pid;
	}

	tasks->preview = (struct phd_script_thread_preview){ 0 };
	phd_script_image_add(&tasks->preview.image, address, file);
	thread->pid = choose_pid(tasks, sample);
	return thread->pid;
}

int phd_tasks_exec(struct phd_script_tasks *tasks, uint32_t pid, const char *name)
{
	struct phd_imported_process *process = phd_import_process(tasks->import, pid);
	struct task *task;

	if (!process)
		return 0;

	task = task_of(process);
	*task = (struct task){ .named_by_main = true, .program = ++tasks->programs };
	snprintf(task->name, sizeof(task->name), "%s", name);
	return phd_import_emit_untimed(tasks->import, pid,
				       (struct phd_record){ PHD_RECORD_EXEC, .name = task->name })
		       ?: phd_script_maps_emit(&tasks->maps, tasks->import, pid);
}

int phd_tasks_exit(struct phd_script_tasks *tasks, uint32_t pid)
{
	if (!phd_import_process(tasks->import, pid))
		return 0;
	return phd_import_emit_untimed(tasks->import, pid, (struct phd_record){ PHD_RECORD_END });
}

int phd_tasks_emit_loss(struct phd_script_tasks *tasks, uint64_t lost)
{
	struct phd_imported_process *process = tasks->import->processes;
	/* perf does not say whose samples they were. */
	struct phd_record loss = { PHD_RECORD_LOSS, .lost = HASH_COUNT(process) > 1 ? 0 : lost };
	int r = 0;

	for (; process && r >= 0; process = process->hh.next)
		r = phd_import_emit_untimed(tasks->import, process->pid, loss);
	return r;
}

/* Returns whether the region is new. */
static bool visit_region(struct task *task, uint64_t address)
{
	uint64_t region = (address >> REGION_SHIFT) + 1;

	for (size_t i = 0; i < REGIONS; i++)
		if (task->regions[i] == region)
			return false;
	task->regions[task->next_region++ % REGIONS] = region;
	return true;
}

/* A main thread with a new name may only have renamed itself. After an exec its code is new too. */
static int detect_exec(struct phd_script_tasks *tasks, struct phd_imported_process *process,
		       const struct phd_task_sample *sample)
{
	const struct phd_record *record = &sample->record;
	struct task *task = task_of(process);
	bool moved = visit_region(task, record->sample.address);
	int r = 0;

	tasks->guessed |= !record->pid && strcmp(task->name, sample->name) != 0;
	if (record->sample.tid != record->pid || !record->pid)
		return 0;

	if (strcmp(task->name, sample->name) != 0) {
		if (moved && task->named_by_main && !tasks->has_execs)
			r = phd_tasks_exec(tasks, record->pid, sample->name);
		memcpy(task->name, sample->name, sizeof(task->name));
		visit_region(task, record->sample.address);
	}
	task->named_by_main = true;
	return r;
}

/* perf sorts its samples, but lets the odd one slip a little. */
static int keep_order(struct phd_script_tasks *tasks, struct phd_imported_process *process,
		      uint64_t *time_nsec)
{
	struct task *task = task_of(process);

	task->samples++;
	if (*time_nsec >= process->time_nsec)
		return 0;

	if (process->time_nsec - *time_nsec > PHD_SEC ||
	    (++task->late_samples > DISORDER_SAMPLES && task->late_samples > task->samples / 4 * 3))
		return phd_import_refuse(
			tasks->import, "the time goes backwards; give each run a file of its own, "
				       "unsorted, and without --deltatime or --show-round-events");
	*time_nsec = process->time_nsec;
	return 0;
}

/* A process is named after its main thread, or else its program. Other threads' names vary. */
static const char *name_of_process(const struct phd_script_thread_preview *preview,
				   const struct phd_task_sample *sample)
{
	if (sample->record.pid == sample->record.sample.tid)
		return sample->name;
	if (*preview->main_name)
		return preview->main_name;
	if (*preview->image.program && !is_named_after(sample->name, &preview->image))
		return preview->image.program;
	return sample->name;
}

/* A group may have any number of processes in all. One that comes back only starts again. */
static int end_stalest_process(struct phd_import *import)
{
	const struct phd_imported_process *stalest = import->processes;

	if (!import->settings->group || HASH_COUNT(stalest) < PHD_PROCESSES_MAX)
		return 0;

	for (const struct phd_imported_process *next = stalest; next; next = next->hh.next)
		if (next->time_nsec < stalest->time_nsec)
			stalest = next;
	return phd_import_emit_untimed(import, stalest->pid, (struct phd_record){ PHD_RECORD_END });
}

static int start(struct phd_script_tasks *tasks, const struct phd_task_sample *sample)
{
	uint32_t pid = sample->record.pid;
	struct task task = { .named_by_main = pid == sample->record.sample.tid,
			     .image = tasks->preview.image,
			     .program = ++tasks->programs };
	int r;

	memcpy(task.name, name_of_process(&tasks->preview, sample), sizeof(task.name));
	tasks->import->state_size = sizeof(task);
	r = end_stalest_process(tasks->import)
		    ?: phd_import_start(tasks->import, &sample->record, task.name, &tasks->source);
	if (r < 0)
		return r;

	*task_of(phd_import_process(tasks->import, pid)) = task;
	return phd_script_maps_emit(&tasks->maps, tasks->import, pid);
}

/* Another library may be loaded at an address, so every sample's symbol and file are compared. */
static int emit_symbol(struct phd_script_tasks *tasks, const struct task *task,
		       const struct phd_record *record, uint64_t address,
		       const struct phd_script_code *code)
{
	uint64_t salt = task->program * UINT64_C(0xd6e8feb86659fd93), size = 1ULL << PHD_FILE_SHIFT;
	struct phd_mapping range = { address / size * size, size };
	char path[PHD_SYMBOL_TEXT_MAX];
	struct phd_span symbol, file;
	uint64_t file_hash;
	int r = 0;

	if (!code->length)
		return 0;

	phd_script_code_parse(text_of(code), &symbol, &file);
	file_hash = phd_span_hash(file);
	if (phd_import_is_named(tasks->import, address ^ salt,
				phd_span_hash(symbol) * 31 + file_hash))
		return 0;

	if (code->in_file_range && !phd_span_empty(file) &&
	    !phd_import_is_named(tasks->import, ~range.start ^ salt, file_hash)) {
		range.path = phd_span_copy(file, path, sizeof(path));
		r = phd_import_mapping(tasks->import, record->pid, &range);
	}
	return r < 0 ? r : phd_import_symbol(tasks->import, record, address, symbol, file);
}

/* `perf script -F pid` prints a lone id too. It shows by samples that no one thread could have had,
 * and then nothing tells the threads apart. */
static bool is_thread_known(struct phd_script_tasks *tasks, struct phd_script_thread *thread,
			    const struct phd_sample *sample)
{
	thread->busy_until_nsec =
		MAX(thread->busy_until_nsec, phd_sample_start_nsec(sample)) + sample->span_nsec;
	if (thread->busy_until_nsec - sample->time_nsec >
	    OVERLAP_SAMPLES * MAX(sample->span_nsec, PHD_MSEC))
		tasks->lone_ids_are_pids = !tasks->has_pids;
	return sample->tid && !tasks->lone_ids_are_pids;
}

static int emit_thread(struct phd_script_tasks *tasks, const struct task *task,
		       struct phd_task_sample *sample)
{
	struct phd_record *record = &sample->record;
	struct phd_script_thread *thread = thread_of(tasks, record->sample.tid);
	struct phd_thread_name name = { thread->tid, record->pid, sample->name,
					thread->tid == record->pid ? sample->name : task->name };
	uint64_t told = phd_hash_mix(phd_span_hash(phd_span_of(name.name)) + name.pid) ^
			phd_span_hash(phd_span_of(name.program));

	if (!is_thread_known(tasks, thread, &record->sample))
		record->sample.tid = 0;
	if (!record->sample.tid || !*name.name || thread->told == told)
		return 0;

	thread->told = told;
	return phd_import_emit_untimed(tasks->import, record->pid,
				       (struct phd_record){ PHD_RECORD_THREAD, .thread = name });
}

static int emit_sample(struct phd_import *import, const struct phd_task_sample *sample)
{
	struct phd_record stack = { PHD_RECORD_STACK, .stack = { sample->frames, sample->depth } };
	int r = phd_import_emit(import, &sample->record);

	return r < 0 || !sample->depth ? r
				       : phd_import_emit_untimed(import, sample->record.pid, stack);
}

int phd_tasks_add(struct phd_script_tasks *tasks, struct phd_task_sample *sample)
{
	struct phd_import *import = tasks->import;
	struct phd_record *record = &sample->record;
	struct phd_imported_process *process;
	int r = 0;

	if (!tasks->source.timed) {
		record->sample.span_nsec = import->settings->interval_nsec;
		r = phd_import_count_time(import, import->samples + 1, 1, &record->time_nsec);
	} else if (!record->sample.span_nsec) {
		record->sample.span_nsec =
			phd_tasks_span(tasks, record->sample.tid, record->time_nsec);
	}
	if (!tasks->has_pids)
		record->pid = pid_of(tasks, sample);

	if (r >= 0 && !phd_import_process(import, record->pid))
		r = start(tasks, sample);
	if (r < 0)
		return r;

	process = phd_import_process(import, record->pid);
	r = keep_order(tasks, process, &record->time_nsec);
	if (r >= 0 && !record->sample.kernel)
		r = detect_exec(tasks, process, sample);
	if (r >= 0)
		r = emit_thread(tasks, task_of(process), sample);
	if (import->settings->group && !record->sample.kernel && !sample->code->in_file_range)
		record->sample.address = phd_script_group_address(
			&tasks->group, record->pid, record->sample.address, text_of(sample->code));
	*sample->frames = record->sample.address;
	for (unsigned int i = 0; i < MAX(sample->depth, 1) && r >= 0; i++)
		r = emit_symbol(tasks, task_of(process), record, sample->frames[i],
				&sample->code[i]);
	return r < 0 ? r : emit_sample(import, sample);
}
