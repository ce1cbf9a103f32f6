/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/announcer.h"

#include <sys/param.h>

#include "daemon/bus-values.h"
#include "daemon/manager.h"
#include "source/clock.h"

/* This much of the allowance can be used at once. */
#define BURST_NSEC (200 * PHD_MSEC)
#define CONGESTION_RETRY_NSEC (100 * PHD_MSEC)

static sd_bus *speaker(const struct target *target)
{
	return bus_speaker(&target->manager->bus);
}

static int emit_transition(sd_bus *bus, const struct target *target)
{
	const struct phd_transition *transition = &target->announcer.latest;
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *signal = NULL;
	int r = sd_bus_message_new_signal(bus, &signal, target->path, PHD_BUS_TARGET,
					  "PhaseChanged");

	if (r >= 0)
		r = sd_bus_message_append(signal, "utttuus", target->pid, transition->sequence,
					  transition->onset_nsec / PHD_USEC,
					  transition->detected_nsec / PHD_USEC, transition->from,
					  transition->to, phd_class_name(transition->class));
	if (r >= 0)
		r = bus_append_fields(signal, phd_transition_details(transition));
	if (r >= 0)
		r = sd_bus_send(bus, signal, NULL);
	if (r >= 0)
		r = sd_bus_emit_properties_changed(bus, target->path, PHD_BUS_TARGET, "Phase",
						   "Class", "Sequence", "OnsetUsec", NULL);
	return r;
}

static void tell_changed(const struct target *target, const char *property)
{
	if (speaker(target))
		sd_bus_emit_properties_changed(speaker(target), target->path, PHD_BUS_TARGET,
					       property, NULL);
}

/* Without a bus nothing waits: whoever comes later reads the properties. */
static void send_now(struct target *target)
{
	struct announcer *announcer = &target->announcer;
	sd_bus *bus = speaker(target);
	int r;

	if (announcer->name_due)
		tell_changed(target, "Name");
	r = bus && announcer->transition_due ? emit_transition(bus, target) : 0;
	if (r < 0)
		target_log(target, LOG_WARNING, "bus", "cannot send a signal: %s", strerror(-r));
	if (announcer->class_due && !announcer->transition_due)
		tell_changed(target, "Class");
	if (announcer->paused_due)
		tell_changed(target, "Paused");
	announcer->transition_due = announcer->class_due = false;
	announcer->name_due = announcer->paused_due = false;
}

static void send_when_allowed(struct target *target)
{
	struct announcer *announcer = &target->announcer;
	uint64_t now_nsec = phd_now_nsec();
	uint64_t allowed_nsec = announcer->paid_nsec - MIN(announcer->paid_nsec, BURST_NSEC);

	if (!announcer->transition_due && !announcer->class_due && !announcer->name_due &&
	    !announcer->paused_due)
		return;
	if (bus_is_congested(&target->manager->bus))
		allowed_nsec = MAX(allowed_nsec, now_nsec + CONGESTION_RETRY_NSEC);

	if (allowed_nsec > now_nsec) {
		sd_event_source_set_time(announcer->timer, allowed_nsec / PHD_USEC + 1);
		sd_event_source_set_enabled(announcer->timer, SD_EVENT_ONESHOT);
		return;
	}
	announcer->paid_nsec = MAX(announcer->paid_nsec, now_nsec) +
			       PHD_SEC / target->status->settings->max_signals_hz;
	send_now(target);
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	send_when_allowed(userdata);
	return 0;
}

int announcer_start(struct target *target)
{
	int r = sd_event_add_time(target->manager->loop, &target->announcer.timer, CLOCK_MONOTONIC,
				  0, PHD_MSEC / PHD_USEC, on_timer, target);

	return r < 0 ? r : sd_event_source_set_enabled(target->announcer.timer, SD_EVENT_OFF);
}

void announcer_release(struct announcer *announcer)
{
	sd_event_source_disable_unref(announcer->timer);
}

/* A merge is never dropped, and no transition may name a phase after it has gone. */
static void tell_merged(struct target *target, uint32_t gone, uint32_t kept)
{
	struct phd_transition *latest = &target->announcer.latest;

	send_now(target);
	if (speaker(target))
		sd_bus_emit_signal(speaker(target), target->path, PHD_BUS_TARGET, "PhasesMerged",
				   "uu", gone, kept);
	if (latest->prediction.next == gone)
		latest->prediction.next = kept;
	if (latest->to == gone) {
		latest->to = kept;
		tell_changed(target, "Phase");
	}
}

void announcer_take(struct target *target, const struct phd_event *event)
{
	struct announcer *announcer = &target->announcer;

	if (event->kind == PHD_EVENT_TRANSITION) {
		announcer->latest = *event->transition;
		announcer->transition_due = true;
	} else if (event->kind == PHD_EVENT_CLASS) {
		announcer->latest.class = event->class.class;
		announcer->class_due = true;
	} else if (event->kind == PHD_EVENT_MERGE) {
		tell_merged(target, event->merge.gone, event->merge.kept);
	}
	send_when_allowed(target);
}

void announcer_tell_added(const struct target *target)
{
	if (speaker(target))
		sd_bus_emit_object_added(speaker(target), target->path);
}

void announcer_tell_renamed(struct target *target)
{
	target->announcer.name_due = true;
	send_when_allowed(target);
}

void announcer_tell_paused(struct target *target)
{
	target->announcer.paused_due = true;
	send_when_allowed(target);
}

void announcer_tell_ended(struct target *target, const char *reason)
{
	sd_bus *bus;

	send_now(target);
	bus = speaker(target);
	if (!bus)
		return;

	sd_bus_emit_signal(bus, target->path, PHD_BUS_TARGET, "Ended", "s", reason);
	sd_bus_emit_object_removed(bus, target->path);
}
