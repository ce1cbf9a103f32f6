/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first pass chooses the events. One event's samples are the working set. The members of its
 * group, which perf prints as samples at the same instant, are their counts. Events that were
 * sampled on their own are ignored: their periods arrive in bursts, which would look like changes
 * of rate. */
#include "trace/perf-script/script.h"

enum {
	/* The events are chosen after this many samples of a timer or of cycles. */
	SCAN_SAMPLES = 256,
};

static bool is_timer(const struct phd_event_entry *entry)
{
	return phd_span_is_one_of((struct phd_span){ entry->name, strchrnul(entry->name, ':') },
				  "cpu-clock|task-clock");
}

/* Whether the event's samples are spread evenly over the time that the code runs. */
static bool is_clock_like(const struct phd_event_entry *entry)
{
	return !*entry->name || is_timer(entry) ||
	       (entry->priority == PHD_PRIORITY_KNOWN &&
		phd_role_of(entry->name) == PHD_ROLE_CYCLES);
}

static int scan_line(struct phd_script *script, struct phd_span text)
{
	struct phd_script_line line;
	int entry;

	if (!phd_script_parse_sample(script, text, &line)) {
		script->tasks.source.kernel |=
			phd_script_frame_parse(text, &line) && line.address >> 63;
		return 0;
	}
	if (line.fields & PHD_SCRIPT_SIDE_BAND)
		return 0;

	entry = phd_event_list_add(&script->events, line.event);
	if (entry < 0)
		return entry;

	if (phd_script_joins_group(script, &line, entry)) {
		script->lines_of[entry].in_group++;
		script->lines_of[entry].group = script->events.entries[script->last_entry].event;
		return 0;
	}
	script->lines_of[entry].alone++;
	script->lines_of[entry].addresses |= line.fields & PHD_SCRIPT_ADDRESS;
	script->tasks.source.kernel |= line.address >> 63;
	if (is_clock_like(&script->events.entries[entry])) {
		phd_tasks_span(&script->tasks, line.tid, line.time_nsec);
		script->clock_samples++;
	}
	return 0;
}

static bool excludes_kernel(const struct phd_event_entry *entry)
{
	const char *modifiers = strrchr(entry->name, ':');

	return modifiers && !modifiers[strspn(modifiers, ":uhpPDGHSIWe")] && strchr(modifiers, 'u');
}

static bool is_member(const struct phd_script *script, size_t entry)
{
	const struct phd_script_line_counts *counts = &script->lines_of[entry];

	return counts->in_group && !counts->alone && counts->group == script->leader->event;
}

/* The timer or cycles event with the most samples, or else any event with the most. */
static size_t choose_leader(const struct phd_script *script)
{
	uint64_t best = 0;
	size_t leader = 0;

	for (size_t i = 0; i < script->events.count; i++) {
		uint64_t score = script->lines_of[i].alone
				 << (is_clock_like(&script->events.entries[i]) ? 32 : 0);

		if (score > best) {
			best = score;
			leader = i;
		}
	}
	return leader;
}

void phd_script_choose_events(struct phd_script *script)
{
	struct phd_event_list *events = &script->events;
	struct phd_event_entry *leader = &events->entries[choose_leader(script)];
	bool grouped = false;

	script->leader = leader;
	script->leader_is_timer = is_timer(leader);
	for (size_t i = 0; i < events->count; i++) {
		if (is_member(script, i))
			grouped = true;
		else if (&events->entries[i] != leader)
			events->entries[i].priority = PHD_PRIORITY_NONE;
	}
	if (!grouped)
		leader->priority = PHD_PRIORITY_NONE;

	if (*leader->name)
		script->tasks.source.kernel |= !excludes_kernel(leader);
	phd_event_list_assign_counters(events, leader, &script->tasks.source.layout);
}

int phd_script_scan_events(struct phd_script *script, const struct phd_line *first)
{
	struct phd_input *input = &script->import->input;
	struct phd_line line;
	int r = 0;

	phd_input_hold(input);
	while (r >= 0 && script->clock_samples < SCAN_SAMPLES &&
	       phd_input_line(input, &line, NULL) > 0)
		if (phd_line_has_data(line.text))
			r = scan_line(script, line.text);
	if (r >= 0 && !script->events.count)
		r = phd_event_list_add(&script->events, phd_span_of(""));
	if (r < 0)
		return r;

	phd_input_rewind(input, first);
	memset(script->tasks.threads, 0, sizeof(script->tasks.threads));
	script->last.fields = 0;
	phd_script_choose_events(script);
	return 0;
}
