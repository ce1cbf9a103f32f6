/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/governor/memory-target.h"

#include <math.h>

#include "cli/common/message.h"
#include "cli/events/event.h"
#include "cli/governor/slowdown-check.h"
#include "proc/clock.h"

/* A shorter window has too few samples, and goes on until the next review. */
#define LEAST_WINDOW_CPU_SECONDS 0.05

/* By then a new limit is in force, and the daemon has read the samples from before it. */
#define SETTLING_NSEC CHECK_NSEC

struct phase_check {
	uint32_t phase;
	struct slowdown_check check;
};

/* What outlasts a memory-bound period */
struct target_state {
	bool warned;
	PHD_LIST(struct phase_check) phases;
};

static void release_state(void *userdata)
{
	struct target_state *state = userdata;

	free(state->phases.items);
}

static struct target_state *state_of(struct target *target)
{
	target->release_subscriber_state = release_state;
	return target_subscriber_state(target, sizeof(struct target_state));
}

static struct slowdown_check *check_of(struct target *target, uint32_t phase)
{
	struct target_state *state = state_of(target);

	for (size_t i = 0; i < state->phases.count; i++)
		if (state->phases.items[i].phase == phase)
			return &state->phases.items[i].check;
	need_ok(PHD_APPEND(state->phases.items, state->phases.count, phase));
	return &state->phases.items[state->phases.count - 1].check;
}

void merge_slowdown_checks(struct target *target, uint32_t gone, uint32_t kept)
{
	struct target_state *state = state_of(target);

	for (size_t i = 0; i < state->phases.count; i++) {
		struct slowdown_check check = state->phases.items[i].check;

		if (state->phases.items[i].phase != gone)
			continue;
		state->phases.items[i] = state->phases.items[--state->phases.count];
		slowdown_check_merge(check_of(target, kept), &check);
	}
}

struct memory_target *memory_target_new(struct target *target, struct machine *machine)
{
	struct members *members = members_new(target, &state_of(target)->warned);
	struct memory_target *tracked;

	if (!members)
		return NULL;

	tracked = need(malloc(sizeof(*tracked)));
	*tracked = (struct memory_target){ .target = target_ref(target),
					   .members = members,
					   .machine = machine };
	return tracked;
}

void memory_target_free(struct memory_target *tracked)
{
	members_free(tracked->members);
	target_cancel_request(tracked->target);
	target_unref(tracked->target);
	free(tracked);
}

static void report(const struct governor_config *config, struct process_speed *decided,
		   const struct target *target, uint64_t now_nsec)
{
	decided->pid = target->pid;
	decided->phase = target->phase;
	decided->name = target->name;

	/* While it is paused, its class is only the last one known. */
	decided->class = target->paused ? PHD_CLASS_UNKNOWN : target->class;
	print_speed(&config->printer, decided, now_nsec);
}

void report_untracked_target(const struct governor_config *config, struct target *target,
			     const struct phase_update *update, uint64_t now_nsec)
{
	struct process_speed decided = { 0 };

	slowdown_model_update(&decided.model, update);
	decided.speed = slowdown_model_speed(&decided.model, config->budget, now_nsec);
	report(config, &decided, target, now_nsec);
}

/* Prints the speed if it has changed, or if the `model_changed`. */
static void decide(struct memory_target *tracked, bool model_changed, uint64_t now_nsec)
{
	const struct governor_config *config = tracked->machine->config;
	struct process_speed *decided = &tracked->decided;
	double speed = slowdown_model_speed(&decided->model, config->budget, now_nsec);
	const char *veto = NULL;

	if (speed < 1 && tracked->counted && !is_dry_run(&config->folders))
		veto = slowdown_check_veto(check_of(tracked->target, tracked->target->phase),
					   now_nsec);
	if (veto)
		speed = 1;
	if (!model_changed && speed == decided->speed && veto == decided->veto)
		return;

	decided->speed = speed;
	decided->veto = veto;
	report(config, decided, tracked->target, now_nsec);
}

/* NAN if instructions were not counted. */
static double instructions_per_second(const struct phd_rates *rates)
{
	double rate = rates_find(rates, "ipc") * rates_find(rates, "cycles_per_sec");

	return isnan(rate) ? rates_find(rates, "instructions_per_sec") : rate;
}

/* Time that moves from one phase to another, as in a merge, leaves these sums as they are. */
static struct progress progress_of(const struct target *target)
{
	struct progress progress = { 0 };

	for (size_t i = 0; i < target->phases.count; i++) {
		const struct phd_phase_summary *phase = &target->phases.items[i];
		double seconds = seconds_of(phase->time_nsec);
		double rate = instructions_per_second(&phase->rates);
		double load = rates_find(&phase->rates, "cpu_load");

		if (rate > 0 && load > 0) {
			progress.instructions += rate * seconds;
			progress.cpu_seconds += load * seconds;
		}
	}
	return progress;
}

static void end_window(struct memory_target *tracked, uint64_t now_nsec)
{
	struct progress end = progress_of(tracked->target);
	double cpu_seconds = end.cpu_seconds - tracked->start.cpu_seconds;

	if (tracked->in_window && cpu_seconds < LEAST_WINDOW_CPU_SECONDS)
		return;
	if (tracked->in_window)
		slowdown_check_add(check_of(tracked->target, tracked->target->phase),
				   (end.instructions - tracked->start.instructions) / cpu_seconds,
				   tracked->lowered, tracked->machine->config->budget, now_nsec);
	tracked->start = end;
	tracked->in_window = true;
}

/* A transition's rates rest on its first few samples, and a new class comes with none. */
static void on_phases(void *userdata, struct target *target, const sd_bus_error *error)
{
	struct memory_target *tracked = userdata;
	uint64_t now_nsec = phd_now_nsec();

	for (size_t i = 0; !error && i < target->phases.count; i++) {
		const struct phd_rates *rates = &target->phases.items[i].rates;
		double share = rates_find(rates, "memory_share");

		if (target->phases.items[i].id != target->phase)
			continue;
		tracked->counted = instructions_per_second(rates) > 0;
		if (tracked->counted)
			end_window(tracked, now_nsec);
		decide(tracked, slowdown_model_revise(&tracked->decided.model, share), now_nsec);
	}
}

static void drop_window(struct memory_target *tracked, uint64_t review_nsec)
{
	target_cancel_request(tracked->target);
	tracked->in_window = false;
	tracked->review_nsec = review_nsec;
}

void memory_target_update(struct memory_target *tracked, const struct phase_update *update,
			  uint64_t now_nsec)
{
	if (tracked->counted)
		slowdown_check_end_visit(check_of(tracked->target, tracked->decided.phase),
					 update->onset_nsec);
	tracked->counted |= instructions_per_second(&tracked->target->latest.rates) > 0;
	drop_window(tracked, now_nsec);
	slowdown_model_update(&tracked->decided.model, update);
	decide(tracked, true, now_nsec);
}

/* A thread that has moved split its time in an unknown way, so it counts as a bystander. */
static void add_thread_time(void *userdata, unsigned int from_cpu, unsigned int cpu, int64_t nsec)
{
	struct memory_target *tracked = userdata;
	int index = machine_domain_of(tracked->machine, cpu);

	if (index < 0 || index != machine_domain_of(tracked->machine, from_cpu))
		return;
	domain_add_target_time(tracked->machine->domains[index], cpu, nsec);
	CPU_SET(index, &tracked->domains);
}

static bool is_lowered(const struct memory_target *tracked)
{
	for (unsigned int index = 0; index < tracked->machine->count; index++)
		if (CPU_ISSET(index, &tracked->domains) &&
		    domain_is_lowered(tracked->machine->domains[index]))
			return true;
	return false;
}

/* Checks come a little early or late, so a review is due from half a check before its time. */
static void review(struct memory_target *tracked, uint64_t now_nsec)
{
	struct target *target = tracked->target;

	if (now_nsec + CHECK_NSEC / 2 < tracked->review_nsec || target->phases_call.slot)
		return;
	tracked->review_nsec = now_nsec + REVIEW_NSEC;
	target_request_phases(target, sd_bus_message_get_bus(target->properties),
			      sd_bus_message_get_sender(target->properties), on_phases, tracked);
}

void memory_target_check(struct memory_target *tracked, uint64_t now_nsec)
{
	CPU_ZERO(&tracked->domains);
	members_poll(tracked->members, add_thread_time, tracked);

	if (tracked->lowered != is_lowered(tracked)) {
		tracked->lowered = !tracked->lowered;
		drop_window(tracked, now_nsec + SETTLING_NSEC);
	}
	review(tracked, now_nsec);
	decide(tracked, false, now_nsec);
}
