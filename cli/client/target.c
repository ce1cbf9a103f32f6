/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/client/target.h"

#include <sys/param.h>

#include "base/units.h"
#include "cli/client/decode.h"
#include "cli/common/message.h"
#include "proc/clock.h"

#define AT(member) offsetof(struct target, member)
#define PHASE_AT(member) offsetof(struct phd_phase_summary, member)

static const struct field properties[] = {
	{ "Pid", FIELD_ID, AT(pid) },
	{ "Pids", FIELD_IDS, AT(pids) },
	{ "Name", FIELD_TEXT, AT(name) },
	{ "Rule", FIELD_TEXT, AT(rule) },
	{ "Phase", FIELD_ID, AT(phase) },
	{ "Class", FIELD_CLASS, AT(class) },
	{ "Sequence", FIELD_NUMBER, AT(sequence) },
	{ "OnsetUsec", FIELD_TIME, AT(onset_nsec) },
	{ "ClockOffsetUsec", FIELD_OFFSET, AT(clock_offset_nsec) },
	{ "Details", FIELD_DETAILS, AT(latest) },
	{ "Paused", FIELD_FLAG, AT(paused) },
	{ "Activity", FIELD_TEXT, AT(activity) },
	{ "Backend", FIELD_TEXT, AT(backend) },
	{ "Events", FIELD_STRINGS, AT(events) },
	{ "MemorySource", FIELD_TEXT, AT(memory_source) },
	{ "Rate", FIELD_REAL, AT(rate_hz) },
	{ "Lost", FIELD_NUMBER, AT(lost) },
	{ "Coverage", FIELD_REAL, AT(coverage) },
	{ "Notes", FIELD_STRINGS, AT(notes) },
	{ "Model", FIELD_TEXT, AT(model) },
	{ "PhaseSet", FIELD_TEXT, AT(phase_set) },
	{ "PhaseIds", FIELD_ALIASES, AT(phase_ids) },
	{ "Settings", FIELD_SETTINGS, AT(settings) },
	{ 0 },
};

/* The inverse of phd_phase_fields() */
static const struct field phase_fields[] = {
	{ "phase", FIELD_ID, PHASE_AT(id) },
	{ "class", FIELD_CLASS, PHASE_AT(class) },
	{ "share", FIELD_REAL, PHASE_AT(share) },
	{ "visits", FIELD_NUMBER, PHASE_AT(visits) },
	{ "time_usec", FIELD_TIME, PHASE_AT(time_nsec) },
	{ "last_seen_usec", FIELD_TIME, PHASE_AT(last_seen_nsec) },
	{ "rates", FIELD_RATES, PHASE_AT(rates) },
	{ "memory_source", FIELD_NAME, PHASE_AT(memory_source) },
	{ "programs", FIELD_SHARES, PHASE_AT(programs) },
	{ 0 },
};

static uint64_t to_our_clock(const struct target *target, uint64_t nsec)
{
	static int64_t our_offset_nsec = INT64_MIN;

	if (our_offset_nsec == INT64_MIN)
		our_offset_nsec = phd_clock_offset_nsec(CLOCK_MONOTONIC);
	return MAX((int64_t)(nsec + our_offset_nsec - target->clock_offset_nsec), 0);
}

struct target *target_read_properties(sd_bus_message *message, const char *path)
{
	struct target *target = need(malloc(sizeof(*target)));

	*target = (struct target){ .properties = sd_bus_message_ref(message),
				   .path = need(strdup(path)),
				   .name = "",
				   .rule = "",
				   .activity = "",
				   .backend = "",
				   .model = "",
				   .phase_set = "",
				   .memory_source = "",
				   .json = json_new_object(),
				   .references = 1 };
	decode_properties(message, properties, target, target->json);
	target->onset_nsec = to_our_clock(target, target->onset_nsec);
	json_set_time(target->json, "onset", target->onset_nsec);
	json_set_text(target->json, "path", path);
	return target;
}

struct target *target_read_object(sd_bus_message *message)
{
	struct target *target = NULL;
	const char *path, *interface;

	if (sd_bus_message_read(message, "o", &path) <= 0 ||
	    sd_bus_message_enter_container(message, 'a', "{sa{sv}}") <= 0)
		return NULL;

	while (sd_bus_message_enter_container(message, 'e', NULL) > 0 &&
	       sd_bus_message_read(message, "s", &interface) > 0) {
		if (!target && strcmp(interface, PHD_BUS_TARGET) == 0)
			target = target_read_properties(message, path);
		else
			sd_bus_message_skip(message, NULL);
		sd_bus_message_exit_container(message);
	}
	sd_bus_message_exit_container(message);
	return target;
}

struct target *target_ref(struct target *target)
{
	target->references++;
	return target;
}

static void release_lists(struct target *target)
{
	free(target->pids.items);
	free(target->phase_ids.items);
	strings_release_at(&target->events);
	strings_release_at(&target->notes);
	strings_release_at(&target->settings);
}

void target_unref(struct target *target)
{
	if (!target || --target->references)
		return;

	if (target->release_subscriber_state)
		target->release_subscriber_state(target->subscriber_state);
	target_cancel_request(target);
	release_lists(target);
	json_object_put(target->json);
	free(target->path);
	sd_bus_message_unref(target->properties);
	sd_bus_message_unref(target->name_changed);
	sd_bus_message_unref(target->phase_changed);
	free(target->merges.items);
	free(target->phases.items);
	free(target->subscriber_state);
	free(target);
}

void targets_release_at(struct targets *targets)
{
	while (targets->count)
		target_unref(targets->items[--targets->count]);
	free(targets->items);
}

bool target_apply_transition(struct target *target, sd_bus_message *signal,
			     struct json_object *unknown_details)
{
	struct phd_transition transition = { 0 };
	uint64_t onset_usec, detected_usec;
	const char *class;

	/* It may have been sent after we subscribed but before we read the properties. */
	if (sd_bus_message_read(signal, "utttuus", NULL, &transition.sequence, &onset_usec,
				&detected_usec, &transition.from, &transition.to, &class) <= 0 ||
	    transition.sequence <= target->sequence)
		return false;

	transition.onset_nsec = to_our_clock(target, onset_usec * PHD_USEC);
	transition.detected_nsec = to_our_clock(target, detected_usec * PHD_USEC);
	class_parse(class, &transition.class);
	decode_details(signal, &transition, unknown_details);

	target->phase = transition.to;
	target->class = transition.class;
	target->sequence = transition.sequence;
	target->onset_nsec = transition.onset_nsec;
	target->latest = transition;
	sd_bus_message_unref(target->phase_changed);
	target->phase_changed = sd_bus_message_ref(signal);
	return true;
}

/* The phase and its onset are left to PhaseChanged. */
void target_apply_properties(struct target *target, sd_bus_message *signal)
{
	struct target changed = { .name = target->name,
				  .class = target->class,
				  .sequence = target->sequence,
				  .paused = target->paused };

	sd_bus_message_skip(signal, "s");
	decode_fields(signal, properties, &changed, NULL);
	if (changed.name != target->name) {
		target->name = changed.name;
		sd_bus_message_unref(target->name_changed);
		target->name_changed = sd_bus_message_ref(signal);
	}
	if (changed.sequence >= target->sequence)
		target->class = changed.class;
	target->paused = changed.paused;
	release_lists(&changed);
}

void target_apply_merge(struct target *target, uint32_t gone, uint32_t kept)
{
	if (target->phase == gone)
		target->phase = kept;
	need_ok(PHD_APPEND(target->merges.items, target->merges.count, gone, kept));
}

uint32_t target_resolve_id(const struct target *target, uint32_t id)
{
	for (size_t i = 0; i < target->merges.count; i++)
		if (id == target->merges.items[i].gone)
			id = target->merges.items[i].kept;
	return id;
}

const char *target_setting(const struct target *target, const char *name)
{
	size_t length = strlen(name);

	for (char **setting = target->settings.items; setting && *setting; setting++)
		if (strncmp(*setting, name, length) == 0 && (*setting)[length] == '=')
			return *setting + length + 1;
	return NULL;
}

bool target_is_group(const struct target *target)
{
	return strcmp(target_setting(target, "group") ?: "", "yes") == 0;
}

void *target_subscriber_state(struct target *target, size_t size)
{
	if (!target->subscriber_state)
		target->subscriber_state = need(calloc(1, size));
	return target->subscriber_state;
}

static int on_phases(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
	struct target *target = userdata;

	target_cancel_request(target);
	if (sd_bus_message_has_signature(reply, "aa{sv}")) {
		target->phases.count = 0;
		sd_bus_message_enter_container(reply, 'a', NULL);
		while (sd_bus_message_at_end(reply, false) == 0) {
			struct phd_phase_summary phase = { 0 };

			decode_fields(reply, phase_fields, &phase, NULL);
			if (phase.visits)
				need_ok(PHD_LIST_APPEND(&target->phases, phase));
		}
	}
	target->phases_call.handler(target->phases_call.userdata, target,
				    sd_bus_message_get_error(reply));
	return 0;
}

int target_request_phases(struct target *target, sd_bus *bus, const char *daemon,
			  target_phases_handler *handler, void *userdata)
{
	target_cancel_request(target);
	target->phases_call.handler = handler;
	target->phases_call.userdata = userdata;
	return sd_bus_call_method_async(bus, &target->phases_call.slot, daemon, target->path,
					PHD_BUS_TARGET, "ListPhases", on_phases, target, "");
}

void target_cancel_request(struct target *target)
{
	target->phases_call.slot = sd_bus_slot_unref(target->phases_call.slot);
}
