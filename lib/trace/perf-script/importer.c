/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the samples of `perf script`, each with its group's counts and its call chain. */
#include "trace/perf-script/script.h"

enum {
	/* How far to look for a new thread's code, and for the main thread of its process */
	PREVIEW_LINES = 4096,
	PREVIEW_ADDRESSES = 64,
	PREVIEW_GAP_LINES = 256, /* since its last address, after which it may have ended */
};

static int flush_sample(struct phd_script *script)
{
	bool ready = script->waiting && script->has_address;

	script->waiting = false;
	return ready ? phd_tasks_add(&script->tasks, &script->sample) : 0;
}

/* A template's name may not fit. Its end is cut, so that the file after it is kept. */
static void copy_code(struct phd_script_code *code, const struct phd_script_line *line)
{
	size_t length = phd_span_length(line->rest), tail = 0;

	if (length > sizeof(code->text)) {
		length = sizeof(code->text);
		tail = line->rest.end - phd_script_file_of(line->rest).at;
		tail = tail ? MIN(tail + strlen(" ("), length) : 0;
	}
	memcpy(mempcpy(code->text, line->rest.at, length - tail), line->rest.end - tail, tail);
	code->length = length;
	code->in_file_range = false;
}

/* Reads ahead from a sample's first address until the lines have shown enough of its thread, or the
 * thread has a new name, as after an exec. */
static void preview_thread(struct phd_script *script, struct phd_script_line line)
{
	const struct phd_record *record = &script->sample.record;
	struct phd_script_thread_preview *preview = &script->tasks.preview;
	struct phd_input *input = &script->import->input;
	bool has_pids = script->tasks.has_pids, own = true;
	struct phd_line ahead;
	size_t addresses = 0, end = PREVIEW_LINES;

	*preview = (struct phd_script_thread_preview){ 0 };
	phd_input_hold(input);
	for (size_t count = 0; count < end; count++) {
		if (own && line.fields & PHD_SCRIPT_ADDRESS && !(line.address >> 63)) {
			phd_script_image_add(&preview->image, line.address,
					     phd_script_file_of(line.rest));
			addresses++;
			end = has_pids ? end : MIN(count + PREVIEW_GAP_LINES, PREVIEW_LINES);
		}
		if ((!has_pids && addresses == PREVIEW_ADDRESSES) ||
		    phd_input_line(input, &ahead, NULL) <= 0)
			break;
		if (!phd_line_has_data(ahead.text) ||
		    !phd_script_parse_sample(script, ahead.text, &line)) {
			phd_script_frame_parse(ahead.text, &line);
			continue;
		}

		own = line.tid == record->sample.tid;
		if (has_pids && line.tid == record->pid) {
			phd_span_copy(phd_span_trim(line.name), preview->main_name, PHD_NAME_MAX);
			break;
		}
		if (own && !has_pids &&
		    !phd_span_equals(phd_span_trim(line.name), script->sample.name))
			break;
	}
	phd_input_rewind_to_hold(input);
}

static void set_address(struct phd_script *script, const struct phd_script_line *line)
{
	struct phd_sample *sample = &script->sample.record.sample;

	if (!script->has_address && phd_tasks_need_preview(&script->tasks, &script->sample))
		preview_thread(script, *line);

	sample->address = line->address;
	sample->kernel = line->address >> 63;
	script->has_address = true;
	copy_code(script->sample.code, line);
}

static void begin_sample(struct phd_script *script, const struct phd_script_line *line,
			 const struct phd_event_entry *entry)
{
	struct phd_record *record = &script->sample.record;

	record->kind = PHD_RECORD_SAMPLE;
	record->pid = line->pid;
	record->sample = (struct phd_sample){
		.time_nsec = line->time_nsec,
		.span_nsec = script->leader_is_timer ? line->period : 0,
		.tid = line->tid,
		.cpu = line->cpu,
		/* perf prints nothing for a member that has not moved. */
		.measured = (1U << script->tasks.source.layout.count) - 1,
		.core_type = entry->core_type ? entry->core_type - 1 : 0,
	};
	phd_span_copy(phd_span_trim(line->name), script->sample.name, sizeof(script->sample.name));

	script->waiting = script->wants_frame = true;
	script->sample.depth = 0;
	script->has_address = script->wants_file = false;
	if (line->fields & PHD_SCRIPT_ADDRESS)
		set_address(script, line);
}

/* In a call chain perf gives addresses within their files, so each file gets a range of its own.
 * The frames of inlined code repeat one address, and only the last of them names the file. */
static void take_frame(struct phd_script *script, const struct phd_script_line *frame)
{
	struct phd_task_sample *sample = &script->sample;
	struct phd_span file = phd_script_file_of(frame->rest);
	uint64_t address = frame->address;
	unsigned int at = sample->depth -
			  (script->wants_file && address == sample->frames[sample->depth - 1]);

	/* In code without frame pointers the kernel follows whatever the register holds. */
	if (at == PHD_STACK_DEPTH_MAX || (at && phd_span_equals(file, "[unknown]")))
		script->wants_frame = false;
	if (!script->waiting || !script->wants_frame)
		return;

	/* An address above a call chain was that of data. */
	if (at)
		copy_code(&sample->code[at], frame);
	else
		set_address(script, frame);

	script->wants_file = phd_span_empty(file);
	sample->code[at].in_file_range = !script->wants_file && !(address >> PHD_FILE_SHIFT);
	if (sample->code[at].in_file_range)
		address |= phd_script_file_range(file);
	sample->frames[at] = address;
	sample->depth = at + 1;
	sample->record.sample.address = *sample->frames;
}

static int take_side_band(struct phd_script *script, const struct phd_script_line *line)
{
	struct phd_span event = line->rest;
	char name[PHD_NAME_MAX];
	uint64_t lost = 0;
	int r = phd_script_maps_take(&script->tasks.maps, script->import, event);

	if (r < 0)
		return r;
	if (phd_span_skip(&event, "LOST")) {
		if (phd_span_skip(&event, " lost "))
			phd_span_take_decimal(&event, &lost);
		return phd_tasks_emit_loss(&script->tasks, lost);
	}
	if (phd_span_starts_with(event, "COMM exec"))
		return phd_tasks_exec(&script->tasks, line->pid ?: line->tid,
				      phd_span_copy(phd_span_trim(line->name), name, sizeof(name)));
	return 0;
}

static bool is_idle(const struct phd_script_line *line)
{
	return !line->tid && phd_span_starts_with(phd_span_trim(line->name), "swapper");
}

/* The idle task is no process, and the samples of a task with no id belong to none. */
static bool has_task(const struct phd_script_line *line)
{
	return line->tid != UINT32_MAX && line->pid != UINT32_MAX && !is_idle(line);
}

/* Most files have one event, whose name need not be hashed on every line. */
static int entry_of(struct phd_script *script, struct phd_span event)
{
	if (!script->leader->core_type && phd_span_equals(event, script->leader->name))
		return (int)(script->leader - script->events.entries);
	return phd_event_list_add(&script->events, event);
}

static int take_sample(struct phd_script *script, const struct phd_script_line *line)
{
	int index = entry_of(script, line->event), r;
	const struct phd_event_entry *entry;

	if (index < 0)
		return index;

	entry = &script->events.entries[index];
	script->in_chain = !(line->fields & PHD_SCRIPT_ADDRESS);
	if (script->in_chain && script->lines_of[index].addresses &&
	    entry->event == script->leader->event)
		return phd_import_refuse(script->import,
					 "a sample with no address, unlike the others");

	if (!phd_script_joins_group(script, line, index) || entry->counter < 0) {
		bool leads = entry->event == script->leader->event;

		r = leads || script->last_entry == index ? flush_sample(script) : 0;
		script->idle_samples += is_idle(line);
		if (r < 0 || !leads || !has_task(line))
			return r;
		begin_sample(script, line, entry);
	}
	if (entry->counter >= 0)
		script->sample.record.sample.counts[entry->counter] += (double)line->period;
	return 0;
}

/* With -F ip alone, only an empty line stands between two call chains. */
static int take_bare_frame(struct phd_script *script, const struct phd_script_line *frame)
{
	uint64_t number = script->import->input.line_number;
	int r = 0;

	if (number > script->last_frame_line + 1 || !script->waiting) {
		r = flush_sample(script);
		begin_sample(script,
			     &(struct phd_script_line){ .cpu = PHD_CPU_UNKNOWN,
							.name = phd_span_of("") },
			     script->leader);
	}
	script->last_frame_line = number;
	take_frame(script, frame);
	return r;
}

static int take_line(void *userdata, struct phd_span text)
{
	struct phd_script *script = userdata;
	struct phd_script_line line;
	bool parsed = phd_script_parse_sample(script, text, &line);

	if (parsed && line.fields & PHD_SCRIPT_SIDE_BAND)
		return flush_sample(script) ?: take_side_band(script, &line);
	if (parsed)
		return take_sample(script, &line);

	if ((*text.at == '\t' || script->in_chain) && phd_script_frame_parse(text, &line)) {
		if (!script->fields)
			return take_bare_frame(script, &line);
		take_frame(script, &line);
		return 0;
	}
	if (!phd_line_has_data(text))
		return 0;
	if (phd_span_starts_with(text, "PERF_RECORD_FINISHED_ROUND"))
		return phd_import_refuse(script->import, "--show-round-events leaves samples out "
							 "of order; run `perf script` without it");
	if (phd_script_is_detail(text) || phd_span_starts_with(text, "PERF_RECORD_")) {
		script->last_frame_line++;
		return 0;
	}
	return phd_import_refuse(script->import, "'%.*s' lacks the fields of the samples before it",
				 PHD_SPAN_QUOTE(phd_span_trim(text)));
}

static bool guess(struct phd_lookahead *ahead, size_t index, struct phd_script_line *line)
{
	const struct phd_lookahead_line *next = phd_lookahead_at(ahead, index + 1);

	return phd_script_line_guess(ahead->lines[index].line.text,
				     next ? next->line.text : phd_span_of(""), line);
}

/* Without a time, one line may look like a sample by chance; the next must confirm it. */
static bool detect(struct phd_lookahead *ahead, size_t index)
{
	struct phd_script_line line, below;
	struct phd_span first = ahead->lines[index].line.text, next;

	if (!guess(ahead, index, &line))
		return false;
	if (line.fields & PHD_SCRIPT_TIME)
		return true;
	if (index + 1 == ahead->count || index > PHD_SHORT_TITLE_LINES)
		return index == 0;

	next = ahead->lines[index + 1].line.text;
	return phd_script_is_above_chain(first, next) ||
	       (*first.at == '\t' && phd_script_frame_parse(next, &below) &&
		below.fields & PHD_SCRIPT_PADDED) ||
	       phd_script_is_detail(next) ||
	       (phd_script_line_parse(next, line.fields, &below) && below.fields == line.fields);
}

static int read_samples(void *userdata)
{
	struct phd_script *script = userdata;

	return phd_script_scan_events(script, &script->first)
		       ?: phd_import_lines(script->import, take_line, script)
		       ?: flush_sample(script);
}

int phd_script_explain_no_samples(const struct phd_script *script)
{
	return phd_error_set(
		script->import->error, -ENODATA, "%s; record while a program is running",
		script->idle_samples ? "only the idle task was sampled" : "no process was sampled");
}

static int read_script(struct phd_import *import, struct phd_lookahead *ahead, size_t index)
{
	PHD_AUTO(free) struct phd_script *script = calloc(1, sizeof(*script));
	const struct phd_line *first = &ahead->lines[index].line;
	struct phd_script_line line;
	int r;

	if (!script)
		return phd_error_set(import->error, -ENOMEM, "%m");

	guess(ahead, index, &line);
	script->import = script->events.import = script->tasks.import = import;
	script->fields = *first->text.at == '\t' ? 0 : line.fields;
	import->wants_indented_comments = true;
	script->tasks.has_pids = line.fields & PHD_SCRIPT_PID;
	script->tasks.source.addresses = true;
	script->tasks.source.timed = line.fields & PHD_SCRIPT_TIME;

	script->first = *first;
	r = phd_tasks_run(&script->tasks, read_samples, script);
	if (r < 0)
		return r;
	if (!import->samples && script->sample.record.kind != PHD_RECORD_SAMPLE)
		return phd_script_explain_no_samples(script);
	if (!import->samples)
		return phd_error_set(
			import->error, -ENODATA,
			"no process's samples have an address; add ip to `perf script -F`");
	if (script->tasks.guessed)
		phd_import_warn(import,
				"the file has no PIDs, so %s; `perf script -F +pid` is exact",
				script->fields & PHD_SCRIPT_TID
					? "threads are grouped by their names and their code"
					: "its programs and threads are read as one process");
	return 0;
}

const struct phd_text_format phd_perf_script_format = {
	.name = "perf script",
	.detect = detect,
	.read = read_script,
};
