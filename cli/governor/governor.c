/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/governor.h"

#include <utlist.h>

#include "cli/governor/memory-target.h"

static void remove_target(struct governor *governor, struct memory_target *tracked)
{
	LL_DELETE(governor->memory_targets, tracked);
	memory_target_free(tracked);
}

static void remove_targets(struct governor *governor)
{
	while (governor->memory_targets)
		remove_target(governor, governor->memory_targets);
}

/* NULL if its threads cannot be seen, which leaves it a bystander. */
static struct memory_target *add_target(struct governor *governor, struct target *target)
{
	struct memory_target *tracked = memory_target_new(target, &governor->machine);

	if (!tracked)
		return NULL;

	if (!governor->memory_targets)
		machine_reset(&governor->machine);
	LL_PREPEND(governor->memory_targets, tracked);
	return tracked;
}

/* The most demanding of the targets in a domain sets its speed. */
static void set_domain(struct governor *governor, unsigned int index, uint64_t now_nsec)
{
	struct domain *domain = governor->machine.domains[index];
	const struct process_speed *most = NULL;
	const struct memory_target *tracked;

	LL_FOREACH(governor->memory_targets, tracked)
		if (CPU_ISSET(index, &tracked->domains) &&
		    (!most || tracked->decided.speed > most->speed))
			most = &tracked->decided;

	if (!most || domain->users == CPU_USERS_NONE)
		domain_restore(domain, "vacant", now_nsec);
	else if (most->speed == 1)
		domain_restore(domain, speed_reason(most), now_nsec);
	else if (domain->users == CPU_USERS_TARGETS)
		domain_lower(domain, most->speed, now_nsec);
	else if (domain->users == CPU_USERS_MIXED || domain_is_lowered(domain))
		domain_hold(domain, "bystander", now_nsec);
}

/* What is no longer memory-bound is a bystander from now on, whatever the last checks found. */
static void remove_and_restore(struct governor *governor, struct memory_target *tracked,
			       const char *reason, uint64_t now_nsec)
{
	for (unsigned int index = 0; index < governor->machine.count; index++) {
		struct domain *domain = governor->machine.domains[index];

		if (!CPU_ISSET(index, &tracked->domains))
			continue;
		domain_reset(domain);
		domain_restore(domain, reason, now_nsec);
	}
	remove_target(governor, tracked);
}

static struct phase_update update_of(const struct event *event, const struct target *target,
				     uint64_t now_nsec)
{
	const struct phd_transition *latest = &target->latest;
	struct phase_update update = phase_update_of_class(
		target->class == PHD_CLASS_MEMORY && !target->paused, now_nsec);

	/* The rates are those of the last transition, which a new class has made stale. */
	if (event->kind == EVENT_CLASS)
		return update;

	update.memory_share = rates_find(&latest->rates, "memory_share");
	if (event->kind == EVENT_PAUSED || event->kind == EVENT_RESUMED)
		return update;

	/* For a target that is found in mid-phase, the detection delay is not known. */
	update.onset_nsec = target->onset_nsec;
	update.time_nsec = event->kind == EVENT_TRANSITION ? now_nsec : update.onset_nsec;
	update.expected_length_nsec = latest->prediction.length_nsec;
	return update;
}

static void apply_update(struct governor *governor, struct memory_target *tracked,
			 struct target *target, const struct phase_update *update,
			 uint64_t now_nsec)
{
	if (update->memory && !tracked)
		tracked = add_target(governor, target);
	if (!tracked) {
		report_untracked_target(governor->machine.config, target, update, now_nsec);
		return;
	}

	memory_target_update(tracked, update, now_nsec);
	if (!update->memory) {
		remove_and_restore(governor, tracked, "class", now_nsec);
		return;
	}
	for (unsigned int index = 0; index < governor->machine.count; index++)
		if (CPU_ISSET(index, &tracked->domains))
			set_domain(governor, index, now_nsec);
}

void governor_take(struct governor *governor, const struct event *event, struct target *target,
		   uint64_t now_nsec)
{
	struct memory_target *tracked;
	struct phase_update update;

	LL_SEARCH_SCALAR(governor->memory_targets, tracked, target, target);
	if (event->kind == EVENT_DAEMON) {
		remove_targets(governor);
		governor_restore(governor, "daemon", now_nsec);
	} else if (event->kind == EVENT_END) {
		if (tracked)
			remove_and_restore(governor, tracked, "vacant", now_nsec);
	} else if (event->kind == EVENT_MERGE) {
		merge_slowdown_checks(target, event->merge.gone, event->merge.kept);
		if (tracked)
			tracked->decided.phase = target->phase;
	} else {
		update = update_of(event, target, now_nsec);
		apply_update(governor, tracked, target, &update, now_nsec);
	}
}

int governor_check(struct governor *governor, uint64_t now_nsec)
{
	struct machine *machine = &governor->machine;
	struct memory_target *tracked;
	int r = machine_measure(machine, now_nsec);

	if (r < 0)
		return r;

	LL_FOREACH(governor->memory_targets, tracked)
		memory_target_check(tracked, now_nsec);
	for (unsigned int index = 0; index < machine->count; index++) {
		domain_check(machine->domains[index], now_nsec);
		set_domain(governor, index, now_nsec);
	}
	return 0;
}

static bool has_lowered_domain(const struct machine *machine)
{
	for (unsigned int index = 0; index < machine->count; index++)
		if (domain_is_lowered(machine->domains[index]))
			return true;
	return false;
}

bool governor_is_busy(const struct governor *governor)
{
	return governor->memory_targets || has_lowered_domain(&governor->machine);
}

bool governor_restore(struct governor *governor, const char *reason, uint64_t now_nsec)
{
	for (unsigned int index = 0; index < governor->machine.count; index++)
		domain_restore(governor->machine.domains[index], reason, now_nsec);
	machine_reset(&governor->machine);
	return !has_lowered_domain(&governor->machine);
}

void governor_release(struct governor *governor)
{
	remove_targets(governor);
	machine_release(&governor->machine);
}
