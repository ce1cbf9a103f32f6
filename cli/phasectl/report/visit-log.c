/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/report/visit-log.h"

#include <sys/param.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "cli/phasectl/report/time-series.h"
#include "parse/string-table.h"

#define FORGOTTEN UINT32_MAX

void visit_log_release(struct visit_log *log)
{
	free(log->entries.items);
	free(log->links.items);
}

static int compare_id(const void *id, const void *phase)
{
	uint32_t a = *(const uint32_t *)id, b = (*(struct phd_phase *const *)phase)->id;

	return PHD_COMPARE(a, b);
}

static void forget_unless_known(uint32_t *id, const struct phd_table *table)
{
	if (table &&
	    !bsearch(id, table->phases, table->count, sizeof(struct phd_phase *), compare_id))
		*id = FORGOTTEN;
}

static void forget_entries(struct visit_log *log, const struct phd_table *table)
{
	for (size_t i = 0; i < log->entries.count; i++)
		forget_unless_known(&log->entries.items[i].phase, table);
}

static bool is_short(const struct visit_log *log, const struct visit_entry *entry)
{
	return entry->visits > 1 || !(entry->time_nsec >> log->shift);
}

/* Adds a short entry to the latest one of its phase in its step, among the first `count`. Returns
 * false if there is none. */
static bool pool_entry(struct visit_log *log, size_t count, const struct visit_entry *entry)
{
	for (size_t i = count; log->shift && is_short(log, entry) && i--;) {
		struct visit_entry *earlier = &log->entries.items[i];

		if (earlier->onset_nsec >> log->shift != entry->onset_nsec >> log->shift)
			break;
		if (earlier->phase == entry->phase) {
			earlier->visits += entry->visits;
			earlier->time_nsec += entry->time_nsec;
			earlier->end_nsec = MAX(earlier->end_nsec, entry->end_nsec);
			return true;
		}
	}
	return false;
}

void visit_log_downsample(struct visit_log *log, size_t limit)
{
	while (log->entries.count > MAX(limit, VISIT_LOG_ENTRIES_MIN) && log->shift < 63) {
		size_t kept = 0;

		log->shift++;
		for (size_t i = 0; i < log->entries.count; i++)
			if (!pool_entry(log, kept, &log->entries.items[i]))
				log->entries.items[kept++] = log->entries.items[i];
		log->entries.count = kept;
	}
}

void visit_log_put(struct visit_log *log, const struct visit_entry *entry,
		   const struct phd_table *table)
{
	if (log->entries.count == VISIT_LOG_ENTRIES_MAX) {
		forget_entries(log, table);
		visit_log_downsample(log, VISIT_LOG_ENTRIES_MAX * 7 / 8);
	}
	if (!pool_entry(log, log->entries.count, entry))
		need_ok(PHD_LIST_APPEND(&log->entries, *entry));
}

static void end_visit(struct visit_log *log, uint64_t end_nsec, const struct phd_table *table)
{
	struct visit_entry *current = &log->current;

	current->visits = 1;
	current->end_nsec = end_nsec;
	current->time_nsec = end_nsec - current->onset_nsec;
	visit_log_put(log, current, table);
}

static int compare_links(const void *left, const void *right)
{
	const struct phase_link *a = left, *b = right;

	return PHD_COMPARE(a->from, b->from) ?: PHD_COMPARE(a->to, b->to);
}

void visit_log_fold_links(struct visit_log *log, const struct phd_table *table)
{
	struct phase_link *links = log->links.items;
	size_t last = 0;

	if (!log->links.count)
		return;

	for (size_t i = 0; i < log->links.count; i++) {
		forget_unless_known(&links[i].from, table);
		forget_unless_known(&links[i].to, table);
	}
	PHD_LIST_SORT(&log->links, compare_links);
	for (size_t i = 1; i < log->links.count; i++) {
		if (compare_links(&links[last], &links[i]) == 0)
			links[last].count += links[i].count;
		else
			links[++last] = links[i];
	}
	log->links.count = last + 1;
	log->fold_at = 2 * log->links.count + 4;
}

void visit_log_link(struct visit_log *log, uint32_t from, uint32_t to,
		    const struct phd_table *table)
{
	if (log->links.count >= log->fold_at)
		visit_log_fold_links(log, table);
	need_ok(PHD_LIST_APPEND(&log->links, (struct phase_link){ from, to, 1 }));
}

void visit_log_add(struct visit_log *log, const struct phd_transition *transition,
		   const struct phd_table *table)
{
	visit_log_link(log, transition->from, transition->to, table);
	end_visit(log, transition->onset_nsec, table);
	log->current = (struct visit_entry){
		.phase = transition->to,
		.onset_nsec = transition->onset_nsec,
		.sequence = transition->sequence,
		.detected_nsec = transition->detected_nsec,
		.from = transition->from,
		.to = transition->to,
		.class = transition->class,
		.confidence = (float)transition->confidence,
		.detectors = { transition->detectors[0], transition->detectors[1] },
	};
}

void visit_log_finish(struct visit_log *log, uint64_t end_nsec, const struct phd_table *table)
{
	end_visit(log, end_nsec, table);
	forget_entries(log, table);
	visit_log_fold_links(log, table);
}

static void rename_phase(uint32_t *id, uint32_t gone, uint32_t kept)
{
	if (*id == gone)
		*id = kept;
}

void visit_log_merge(struct visit_log *log, uint32_t gone, uint32_t kept)
{
	rename_phase(&log->current.phase, gone, kept);
	for (size_t i = 0; i < log->entries.count; i++)
		rename_phase(&log->entries.items[i].phase, gone, kept);
	for (size_t i = 0; i < log->links.count; i++) {
		rename_phase(&log->links.items[i].from, gone, kept);
		rename_phase(&log->links.items[i].to, gone, kept);
	}
}

static int64_t number_of(uint32_t phase)
{
	return phase == FORGOTTEN ? -1 : (int64_t)phase;
}

/* The word's number in `words`; -1 for none. */
static int64_t index_of(struct phd_string_table *words, const char *word)
{
	uint32_t number = 0;

	if (!word)
		return -1;
	need_ok(phd_string_table_intern(words, phd_span_of(word), &number));
	return number;
}

static void describe_entry(struct json_object *visits, struct phd_string_table *words,
			   const struct visit_entry *entry, const struct visit_entry *before)
{
	const int64_t numbers[] = {
		number_of(entry->phase),
		(int64_t)usec_since(before->onset_nsec, entry->onset_nsec),
		(int64_t)usec_since(entry->onset_nsec, entry->end_nsec),
		(int64_t)entry->visits,
		entry->visits > 1 ? (int64_t)usec_since(0, entry->time_nsec) : 0,
		(int64_t)(entry->sequence - before->sequence),
		entry->from,
		entry->to,
		(int64_t)usec_since(entry->onset_nsec, entry->detected_nsec),
		lroundf(100 * entry->confidence),
		index_of(words, entry->sequence ? phd_class_name(entry->class) : NULL),
		index_of(words, entry->detectors[0]),
		index_of(words, entry->detectors[1]),
	};

	for (size_t i = 0; i < PHD_LENGTH(numbers); i++)
		json_append_number(visits, numbers[i]);
}

void visit_log_describe(const struct visit_log *log, struct json_object *object)
{
	struct json_object *visits = json_new_array();
	struct json_object *links = json_new_array();
	struct json_object *texts = json_new_array();
	PHD_AUTO(phd_string_table_release) struct phd_string_table words = { 0 };

	for (size_t i = 0; i < log->entries.count; i++)
		describe_entry(visits, &words, &log->entries.items[i],
			       &log->entries.items[i ? i - 1 : 0]);
	for (size_t i = 0; i < log->links.count; i++) {
		json_append_number(links, number_of(log->links.items[i].from));
		json_append_number(links, number_of(log->links.items[i].to));
		json_append_number(links, (int64_t)log->links.items[i].count);
	}
	for (uint32_t i = 0; i < words.strings.count; i++)
		json_append(texts, need(json_object_new_string(phd_string_table_get(&words, i))));
	json_set(object, "visits", visits);
	json_set(object, "links", links);
	json_set(object, "words", texts);
}
