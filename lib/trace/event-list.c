/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/event-list.h"

#include <ctype.h>
#include <stdio.h>

#include "base/units.h"

/* The privilege levels at which an event counts */
enum levels {
	HYPERVISOR,
	USER,
	KERNEL,
	USER_AND_KERNEL
};

static enum phd_event_priority priority_of(const char *name)
{
	const char *slash = strchr(name, '/');

	if (phd_role_of(name) != PHD_ROLE_OTHER)
		return PHD_PRIORITY_KNOWN;
	if (strchr(name, '%') || (slash && !strchr(slash + 1, '/')) ||
	    phd_name_has_part(phd_span_of(name),
			      "time|clock|duration|elapsed|wall|tsc|runtime|ipc|cpi|"
			      "mpki|pki|per|rate|ratio|percent|pct|util|utilization|"
			      "utilisation|utilized|ghz|mhz|hz"))
		return PHD_PRIORITY_DERIVED;
	return PHD_PRIORITY_OTHER;
}

static uint8_t core_type_of(struct phd_event_list *events, struct phd_span pmu)
{
	uint64_t hash = phd_span_hash(pmu);

	if (!phd_span_starts_with(pmu, "cpu_") && !phd_span_starts_with(pmu, "armv") &&
	    !phd_span_starts_with(pmu, "apple_"))
		return 0;

	for (size_t type = 1; type < PHD_CORE_TYPES_MAX; type++) {
		if (!events->core_types[type])
			events->core_types[type] = hash;
		if (events->core_types[type] == hash)
			return type;
	}
	return 0;
}

/* cpu_core/cycles/u becomes cycles:u, and cycles/period=1000/ becomes cycles. */
static void name_entry(struct phd_event_list *events, struct phd_span spelling,
		       struct phd_event_entry *entry)
{
	const char *first = phd_span_find(spelling, "/");
	const char *last = memrchr(spelling.at, '/', phd_span_length(spelling));
	struct phd_span name = spelling, modifiers = phd_span_of("");
	char whole[256];

	if (first && first != last) {
		struct phd_span before = { spelling.at, first }, within = { first + 1, last };
		struct phd_span terms = within;

		entry->core_type = core_type_of(events, before);
		if (entry->core_type)
			name = within;
		else if (phd_span_is_one_of(phd_name_take_part(&terms), "period|freq|call|"))
			name = before;
		if (name.end != spelling.end)
			modifiers = (struct phd_span){ last + 1, spelling.end };
	}
	phd_span_skip(&modifiers, ":");
	snprintf(whole, sizeof(whole), "%.*s%s%.*s", (int)phd_span_length(name), name.at,
		 phd_span_empty(modifiers) ? "" : ":", PHD_SPAN_QUOTE(modifiers));
	phd_span_copy(phd_span_of(whole), entry->name, sizeof(entry->name));

	for (char *letter = whole; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	entry->event = phd_span_hash(phd_span_of(whole));
}

static const struct phd_event_entry *first_of_event(const struct phd_event_list *events,
						    const struct phd_event_entry *entry)
{
	const struct phd_event_entry *first = events->entries;

	while (first->event != entry->event)
		first++;
	return first;
}

static int add(struct phd_event_list *events, struct phd_span spelling, uint64_t hash)
{
	struct phd_event_entry *entry = &events->entries[events->count];

	if (events->count == PHD_EVENT_LIST_MAX)
		return phd_import_refuse(events->import,
					 "more than the limit of %d events; keep those that matter",
					 PHD_EVENT_LIST_MAX);

	if (events->assigned && events->import->input.unterminated &&
	    spelling.end == events->import->input.end)
		return phd_import_refuse(events->import, "no event so far is called '%.*s'",
					 PHD_SPAN_QUOTE(spelling));

	*entry = (struct phd_event_entry){ .spelling = hash, .counter = -1 };
	name_entry(events, spelling, entry);
	entry->priority = priority_of(entry->name);
	entry->counter = first_of_event(events, entry)->counter;
	if (events->assigned && first_of_event(events, entry) == entry)
		phd_import_notice(events->import, PHD_NOTICE_IGNORED, "%s", entry->name);

	events->latest = events->count++;
	return (int)events->latest;
}

int phd_event_list_add(struct phd_event_list *events, struct phd_span spelling)
{
	uint64_t hash = phd_span_hash(spelling);
	size_t index = events->latest;

	/* Events come in the same order every time, so this takes a step or two. */
	for (size_t left = events->count; left; left--) {
		if (events->entries[index].spelling == hash) {
			events->latest = index;
			return (int)index;
		}
		index = index + 1 < events->count ? index + 1 : 0;
	}
	return add(events, spelling, hash);
}

static void share_counter(struct phd_event_list *events, const struct phd_event_entry *entry,
			  int counter, bool partial)
{
	for (size_t i = 0; i < events->count && counter >= 0; i++) {
		if (events->entries[i].event == entry->event) {
			events->entries[i].counter = counter;
			events->entries[i].partial = partial;
		}
	}
}

static void assign_counter(struct phd_event_list *events, const struct phd_event_entry *entry,
			   struct phd_layout *layout)
{
	int counter = phd_layout_add(layout, entry->name);

	if (counter >= 0 && entry->priority != PHD_PRIORITY_KNOWN)
		layout->counters[counter].role = PHD_ROLE_OTHER;
	share_counter(events, entry, counter, false);
}

static void assign_by_priority(struct phd_event_list *events, enum phd_event_priority priority,
			       struct phd_layout *layout)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->entries[i].priority == priority && events->entries[i].counter < 0)
			assign_counter(events, &events->entries[i], layout);
}

static enum levels levels_of(const char *name)
{
	const char *modifiers = phd_event_modifiers(name);

	if (!strpbrk(modifiers, "ukh"))
		return USER_AND_KERNEL;
	return (strchr(modifiers, 'u') ? USER : 0) | (strchr(modifiers, 'k') ? KERNEL : 0);
}

static const struct phd_event_entry *find_event(const struct phd_event_list *events,
						enum phd_role role, enum levels levels)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct phd_event_entry *entry = &events->entries[i];

		if (entry->priority == PHD_PRIORITY_KNOWN && levels_of(entry->name) == levels &&
		    phd_role_of(entry->name) == role)
			return entry;
	}
	return NULL;
}

/* The event that gives a role at some levels. With `kernel`, it is the user part of a sum. */
struct role_events {
	const struct phd_event_entry *event, *kernel;
};

static struct role_events find_role(const struct phd_event_list *events, enum phd_role role,
				    enum levels levels)
{
	const struct phd_event_entry *whole = find_event(events, role, levels);
	const struct phd_event_entry *user = find_event(events, role, USER);
	const struct phd_event_entry *kernel = find_event(events, role, KERNEL);

	if (!whole && levels == USER_AND_KERNEL && user && kernel &&
	    strncasecmp(user->name, kernel->name, phd_event_modifiers(user->name) - user->name) ==
		    0)
		return (struct role_events){ user, kernel };
	return (struct role_events){ whole };
}

static bool shares_levels(enum phd_role a, enum phd_role b)
{
	return a == b || (phd_role_is_hardware(a) && phd_role_is_hardware(b));
}

/* The levels at which most of the roles that share them with `chosen` are counted. Cycles and
 * instructions matter most, as the others are divided by them. */
static enum levels choose_levels(const struct phd_event_list *events, enum phd_role chosen)
{
	static const enum levels choices[] = { USER_AND_KERNEL, USER, KERNEL, HYPERVISOR };
	enum levels best = choices[0];
	unsigned int best_score = 0;

	for (size_t i = 0; i < PHD_LENGTH(choices); i++) {
		unsigned int score = 0;

		for (enum phd_role role = 0; role < PHD_ROLE_COUNT; role++)
			if (shares_levels(role, chosen) &&
			    find_role(events, role, choices[i]).event)
				score += role <= PHD_ROLE_INSTRUCTIONS ? PHD_ROLE_COUNT : 1;
		if (score > best_score) {
			best_score = score;
			best = choices[i];
		}
	}
	return best;
}

static void assign_role(struct phd_event_list *events, struct role_events found,
			struct phd_layout *layout)
{
	char name[PHD_COUNTER_NAME_MAX];
	int counter;

	if (!found.kernel) {
		if (found.event)
			assign_counter(events, found.event, layout);
		return;
	}
	snprintf(name, sizeof(name), "%.*suk",
		 (int)(phd_event_modifiers(found.event->name) - found.event->name),
		 found.event->name);
	counter = phd_layout_add(layout, name);
	share_counter(events, found.event, counter, true);
	share_counter(events, found.kernel, counter, true);
}

/* In the order of the roles, so that the order of the file's columns does not matter. Hardware
 * events are divided by one another, so all that get a role count at the same levels. An event
 * that gets none is like any other. */
static void assign_by_role(struct phd_event_list *events, struct phd_layout *layout)
{
	for (enum phd_role role = PHD_ROLE_OTHER + 1; role < PHD_ROLE_COUNT; role++)
		assign_role(events, find_role(events, role, choose_levels(events, role)), layout);

	for (size_t i = 0; i < events->count; i++) {
		struct phd_event_entry *entry = &events->entries[i];

		if (entry->priority != PHD_PRIORITY_KNOWN || entry->counter >= 0)
			continue;
		entry->priority = PHD_PRIORITY_OTHER;
		if (phd_layout_find(layout, phd_role_of(entry->name)) < 0 &&
		    first_of_event(events, entry) == entry)
			phd_import_warn(
				events->import,
				"%s counts at other privilege levels than %s, so it gives no "
				"IPC or class; give every event the same :u or :k",
				entry->name, layout->counters[0].name);
	}
}

void phd_event_list_assign_counters(struct phd_event_list *events,
				    const struct phd_event_entry *in_use, struct phd_layout *layout)
{
	struct phd_event_entry *end = events->entries + events->count;

	assign_by_role(events, layout);
	assign_by_priority(events, PHD_PRIORITY_OTHER, layout);
	if (!layout->count && !in_use)
		assign_by_priority(events, PHD_PRIORITY_DERIVED, layout);

	for (struct phd_event_entry *entry = events->entries; entry < end; entry++)
		if (entry->counter < 0 && first_of_event(events, entry) == entry &&
		    !(in_use && in_use->event == entry->event))
			phd_import_notice(events->import, PHD_NOTICE_IGNORED, "%s", entry->name);
	events->assigned = true;
}
