/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The io.phased1.Target interface. */
#include <errno.h>

#include "base/given.h"
#include "daemon/bus/access.h"
#include "daemon/bus/interfaces.h"
#include "daemon/bus/signals.h"
#include "daemon/bus/values.h"
#include "daemon/storage/recall.h"
#include "daemon/storage/save.h"
#include "model/file.h"
#include "phase/memory-source.h"
#include "proc/clock.h"

/* Defines get_NAME(), a property getter whose body sees `reply` and `target`. */
#define GETTER(name)                                                                       \
	static int append_##name(sd_bus_message *reply, const struct target *target);      \
	static int get_##name(sd_bus *bus, const char *path, const char *interface,        \
			      const char *property, sd_bus_message *reply, void *userdata, \
			      sd_bus_error *failure)                                       \
	{                                                                                  \
		return append_##name(reply, userdata);                                     \
	}                                                                                  \
	static int append_##name(sd_bus_message *reply, const struct target *target)

#define VALUE(name, type, value)                                  \
	GETTER(name)                                              \
	{                                                         \
		return sd_bus_message_append(reply, type, value); \
	}

/* A handler's own userdata is the target that find_target() gave. Sending a signal may clear the
 * current slot, so call this first. */
static struct service *service_of(sd_bus_message *message)
{
	return sd_bus_slot_get_userdata(sd_bus_get_current_slot(sd_bus_message_get_bus(message)));
}

static uint64_t onset_nsec(const struct target *target)
{
	const struct phd_transition *latest = signals_latest_transition(target);

	return latest ? latest->onset_nsec : target_history(target)->onset_nsec;
}

static double coverage(const struct phd_usage *usage)
{
	return usage->enabled_nsec ? (double)usage->running_nsec / (double)usage->enabled_nsec : 1;
}

/* clang-format off */
VALUE(pid, "u", target->pid)
VALUE(name, "s", target->status->name)
VALUE(rule, "s", target->rule)
VALUE(phase, "u", target_history(target)->phase->id)
VALUE(phase_set, "s", target_history(target)->phase_set)
VALUE(class, "s", phd_class_name(target_history(target)->phase->class))
VALUE(sequence, "t", target_history(target)->sequence)
VALUE(onset, "t", onset_nsec(target) / PHD_USEC)
VALUE(clock_offset, "x", target->status->event_set->clock_offset_nsec / (int64_t)PHD_USEC)
VALUE(paused, "b", target->status->paused)
VALUE(activity, "s", target_activity(target))
VALUE(backend, "s", phd_event_set_backend_name(target->status->event_set))
VALUE(kernel, "b", target->status->event_set->source.kernel)
VALUE(memory_source, "s", phd_memory_source_available(&target->status->event_set->source))
VALUE(rate, "d", (double)PHD_SEC / (double)phd_rate_period_nsec(target->status->rate))
VALUE(threads, "u", phd_sampler_count_threads(target->status))
VALUE(samples, "t", target->status->samples)
VALUE(lost, "t", target->status->lost)
VALUE(coverage, "d", coverage(&target->status->usage))
/* clang-format on */

GETTER(pids)
{
	int r = sd_bus_message_open_container(reply, 'a', "u");

	for (const struct member *member = target->members; member && r >= 0; member = member->next)
		r = sd_bus_message_append(reply, "u", member->pid);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int append_set_ids(sd_bus_message *reply, const struct phd_phase_set *set)
{
	int r = 0;

	for (unsigned int i = 0; i < set->phase_count && r >= 0; i++)
		r = sd_bus_message_append(reply, "{uu}", set->phases[i].id, set->phases[i].id);
	for (unsigned int i = 0; i < PHD_SET_MERGES_MAX && r >= 0; i++) {
		const struct phd_set_merge *merge = &set->merged_ids.items[i];

		if (merge->gone && phd_phase_set_has_id(set, merge->kept))
			r = sd_bus_message_append(reply, "{uu}", (uint32_t)merge->gone,
						  (uint32_t)merge->kept);
	}
	return r;
}

/* Whether the phase is one that only this target knows so far */
static bool is_own(const struct phd_table *table, const struct phd_phase *phase)
{
	if (table->fixed_ids || phase->behaviour.code == PHD_CODE_OF_OTHER_SET)
		return false;
	return !table->set ||
	       (!phd_phase_set_has_id(table->set, phase->id) &&
		phd_set_merges_resolve(&table->set->merged_ids, phase->id) == phase->id);
}

GETTER(phase_ids)
{
	const struct phd_table *table = &target_history(target)->table;
	int r = sd_bus_message_open_container(reply, 'a', "{uu}");

	for (uint32_t id = 0; id <= table->fixed_ids && r >= 0; id++)
		r = sd_bus_message_append(reply, "{uu}", id, id);
	if (r >= 0 && table->set)
		r = append_set_ids(reply, table->set);
	for (unsigned int i = 1; i < table->count && r >= 0; i++)
		if (is_own(table, table->phases[i]))
			r = sd_bus_message_append(reply, "{uu}", table->phases[i]->id,
						  table->phases[i]->id);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

GETTER(details)
{
	const struct phd_transition *latest = signals_latest_transition(target);

	return bus_append_fields(reply, latest ? phd_transition_details(latest)
					       : (struct phd_fields){ 0 });
}

GETTER(events)
{
	const char *names[PHD_COUNTERS_MAX + 2];

	phd_event_set_event_names(target->status->event_set, names);
	return sd_bus_message_append_strv(reply, (char **)names);
}

GETTER(notes)
{
	const char *const own[] = { quota_note(target->full_quota ?: target->quota),
				    save_note(service_of(reply)->store, target), target->model_note,
				    recall_note(target) };
	const char *lines[PHD_NOTES_MAX + PHD_LENGTH(own) + 1] = { 0 }, **line = lines;
	struct phd_notes notes;

	phd_sampler_notes(target->status, &notes);
	for (unsigned int i = 0; i < notes.count; i++)
		*line++ = notes.lines[i].message;
	for (size_t i = 0; i < PHD_LENGTH(own); i++)
		if (own[i])
			*line++ = own[i];
	return sd_bus_message_append_strv(reply, (char **)lines);
}

GETTER(model)
{
	char checksum[2 * sizeof(target->model->checksum) + 1] = "";

	if (target->model && !target->model_note)
		snprintf(checksum, sizeof(checksum), PHD_MODEL_CHECKSUM_FORMAT,
			 target->model->checksum);
	return sd_bus_message_append(reply, "s", checksum);
}

GETTER(settings)
{
	const struct phd_settings *settings = target->status->settings;
	int r = sd_bus_message_open_container(reply, 'a', "{ss}");

	for (struct phd_given given = { settings }; r >= 0 && phd_given_next(&given);)
		r = sd_bus_message_append(reply, "{ss}", given.row->name, given.value);
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

static int list_phases(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	const struct target *target = userdata;
	const struct phd_history *history = target_history(target);
	uint64_t now_nsec = phd_now_nsec();
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	int r = sd_bus_message_new_method_return(message, &reply);

	r = r < 0 ? r : sd_bus_message_open_container(reply, 'a', "a{sv}");
	for (unsigned int i = 0; i < history->table.count && r >= 0; i++) {
		struct phd_phase_summary phase;

		phd_history_summarise(history, i, now_nsec, &phase);
		phase.last_seen_nsec =
			phd_wall_nsec(phd_history_last_seen_nsec(history, i, now_nsec));
		r = bus_append_fields(reply, phd_phase_fields(&phase));
	}
	r = r < 0 ? r : sd_bus_message_close_container(reply);
	return r < 0 ? r : sd_bus_send(NULL, reply, NULL);
}

static int pause_or_resume(sd_bus_message *message, void *userdata, sd_bus_error *failure)
{
	bool paused = sd_bus_message_is_method_call(message, NULL, "Pause") > 0;
	struct store *store = service_of(message)->store;
	struct target *target = userdata;
	struct phd_error error;
	uid_t caller;
	int r = access_identify(message, target->manager->user_mode, &caller, &error);

	r = r ?: access_check_control(caller, target, &error);
	r = r ?: save_and_set_paused(store, target, paused, &error);
	return r < 0 ? bus_refuse(failure, r, &error) : sd_bus_reply_method_return(message, "");
}

/* clang-format off */
static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_PROPERTY("Pid", "u", get_pid, 0, SD_BUS_VTABLE_PROPERTY_CONST),
	SD_BUS_PROPERTY("Pids", "au", get_pids, 0, 0),
	SD_BUS_PROPERTY("Name", "s", get_name, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_PROPERTY("Rule", "s", get_rule, 0, 0),
	SD_BUS_PROPERTY("Phase", "u", get_phase, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_PROPERTY("Class", "s", get_class, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_PROPERTY("Sequence", "t", get_sequence, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_PROPERTY("OnsetUsec", "t", get_onset, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_PROPERTY("ClockOffsetUsec", "x", get_clock_offset, 0, SD_BUS_VTABLE_PROPERTY_CONST),
	SD_BUS_PROPERTY("Details", "a{sv}", get_details, 0, 0),
	SD_BUS_PROPERTY("Paused", "b", get_paused, 0, SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_PROPERTY("Activity", "s", get_activity, 0, 0),
	SD_BUS_PROPERTY("Backend", "s", get_backend, 0, 0),
	SD_BUS_PROPERTY("Events", "as", get_events, 0, 0),
	SD_BUS_PROPERTY("Kernel", "b", get_kernel, 0, SD_BUS_VTABLE_PROPERTY_CONST),
	SD_BUS_PROPERTY("MemorySource", "s", get_memory_source, 0, 0),
	SD_BUS_PROPERTY("Rate", "d", get_rate, 0, 0),
	SD_BUS_PROPERTY("Threads", "u", get_threads, 0, 0),
	SD_BUS_PROPERTY("Samples", "t", get_samples, 0, 0),
	SD_BUS_PROPERTY("Lost", "t", get_lost, 0, 0),
	SD_BUS_PROPERTY("Coverage", "d", get_coverage, 0, 0),
	SD_BUS_PROPERTY("Notes", "as", get_notes, 0, 0),
	SD_BUS_PROPERTY("Settings", "a{ss}", get_settings, 0, 0),
	SD_BUS_PROPERTY("Model", "s", get_model, 0, 0),
	SD_BUS_PROPERTY("PhaseSet", "s", get_phase_set, 0, 0),
	SD_BUS_PROPERTY("PhaseIds", "a{uu}", get_phase_ids, 0, 0),
	SD_BUS_METHOD_WITH_ARGS("ListPhases", SD_BUS_NO_ARGS, SD_BUS_RESULT("aa{sv}", phases),
				list_phases, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("ListCode", SD_BUS_NO_ARGS,
				SD_BUS_RESULT("t", start_usec, "a(ua(std))", code),
				bus_list_code, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("ListMappedCode", SD_BUS_NO_ARGS,
				SD_BUS_RESULT("t", start_usec, "a(ua(std))", code,
					      "a(tttayay)", mappings, "a(ut)", processes),
				bus_list_code, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("ListStacks", SD_BUS_NO_ARGS,
				SD_BUS_RESULT("t", start_usec, "a(ua(std))", code,
					      "a(tttayay)", mappings, "a(ut)", processes,
					      "a(sbaat)", stacks),
				bus_list_code, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("GetStacks", SD_BUS_ARGS("u", phase),
				SD_BUS_RESULT("t", start_usec, "a(ua(std))", code,
					      "a(tttayay)", mappings, "a(ut)", processes,
					      "a(sbaat)", stacks),
				bus_list_code, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("ListMemoryWaits", SD_BUS_NO_ARGS,
				SD_BUS_RESULT("t", start_usec, "a(ua(std))", code,
					      "a(tttayay)", mappings, "a(ut)", processes),
				bus_list_code, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD("Pause", "", "", pause_or_resume, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD("Resume", "", "", pause_or_resume, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_SIGNAL_WITH_ARGS("PhaseChanged",
				SD_BUS_ARGS("u", pid, "t", sequence, "t", onset_usec,
					    "t", detected_usec, "u", from, "u", to, "s", class,
					    "a{sv}", details), 0),
	SD_BUS_SIGNAL_WITH_ARGS("PhasesMerged", SD_BUS_ARGS("u", gone, "u", kept), 0),
	SD_BUS_SIGNAL_WITH_ARGS("Ended", SD_BUS_ARGS("s", reason), 0),
	SD_BUS_VTABLE_END,
};
/* clang-format on */

static int find_target(sd_bus *bus, const char *path, const char *interface, void *userdata,
		       void **ret, sd_bus_error *failure)
{
	const struct service *service = userdata;
	struct target *target =
		manager_find_serial(service->manager, strtoull(basename(path), NULL, 10));

	if (!target || strcmp(BUS_TARGET_PATH(target->serial), path) != 0)
		return 0;
	*ret = target;
	return 1;
}

static int list_targets(sd_bus *bus, const char *prefix, void *userdata, char ***ret,
			sd_bus_error *failure)
{
	const struct manager *manager = ((struct service *)userdata)->manager;
	char **paths = calloc(HASH_CNT(by_serial, manager->by_serial) + 1, sizeof(*paths));
	size_t count = 0;

	if (!paths)
		return -ENOMEM;

	for (const struct target *target = manager->by_serial; target;
	     target = target->by_serial.next) {
		paths[count] = strdup(BUS_TARGET_PATH(target->serial));
		if (!paths[count++]) {
			while (count)
				free(paths[--count]);
			free(paths);
			return -ENOMEM;
		}
	}
	*ret = paths;
	return 0;
}

int target_interface_add(sd_bus *bus, struct service *service)
{
	int r = sd_bus_add_node_enumerator(bus, NULL, PHD_BUS_TARGETS, list_targets, service);

	return r < 0 ? r
		     : sd_bus_add_fallback_vtable(bus, NULL, PHD_BUS_TARGETS, PHD_BUS_TARGET,
						  vtable, find_target, service);
}
