/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/rules.h"

#include <errno.h>

#include "base/units.h"
#include "daemon/storage/save.h"
#include "daemon/targets/group.h"
#include "perf/open-error.h"

/* How long a rule waits before it tries a process again that it could not attach to. */
#define RETRY_NSEC (30 * PHD_SEC)

/* What root has asked for a rule that has no group at present */
struct group_state {
	char rule[RULE_NAME_MAX];
	struct stored_state state;
};

/* NULL if root has asked for nothing. */
static struct stored_state *find_state(const struct rules *rules, const struct rule *rule)
{
	for (size_t i = 0; i < rules->group_states.count; i++)
		if (strcmp(rules->group_states.items[i].rule, rule->name) == 0)
			return &rules->group_states.items[i].state;
	return NULL;
}

void rules_set_group_state(struct rules *rules, const struct rule *rule, struct stored_state state)
{
	struct stored_state *known = find_state(rules, rule);
	struct group_state added = { .state = state };

	if (!rule || !rule->settings.group)
		return;

	memcpy(added.rule, rule->name, sizeof(added.rule));
	if (known)
		*known = state;
	else if (PHD_LIST_APPEND(&rules->group_states, added) < 0)
		log_event(LOG_ERR, "config", "cannot keep the state of rule %s: %s", rule->name,
			  strerror(ENOMEM));
}

/* Takes over `process`. */
static int attach(struct rules *rules, const struct rule *rule, struct phd_process *process,
		  struct phd_error *error)
{
	struct request request = { .owner = PHD_ANYONE, rule };
	struct target *target = group_of_rule(rules->manager, rule->name);
	struct stored_state *state = find_state(rules, rule);
	int r;

	/* The service may have come back in the model's build. */
	if (target && target->model_note && !target->members) {
		manager_end(PHD_TAKE(target), END_RECONFIGURED);
		state = find_state(rules, rule);
	}
	if (target)
		return group_add(target, process, false, error);

	phd_settings_init(&request.settings);
	r = manager_attach(rules->manager, process, &request, &target, error);
	if (r < 0 || !state || !state->paused)
		return r;

	state->paused = false;
	return target_set_paused(target, true, error) ?: save_target(rules->store, target, error);
}

/* A user must not keep a rule off a process by attaching to it first. A rule's group has taken in
 * descendants as they came, of which an earlier rule may choose some. */
static bool takes_over(const struct rule *rule, const struct target *target)
{
	if (target->owner != PHD_ANYONE)
		return true;

	for (rule = rule->next; rule && target->group; rule = rule->next)
		if (strcmp(rule->name, target->rule) == 0)
			return true;
	return false;
}

/* A group that kept its first PID would share it with the new target. */
static void take_out(struct target *target, pid_t pid)
{
	if (pid == target->pid && phd_start_nsec(pid) == target->start_nsec)
		manager_end(target, END_RECONFIGURED);
	else
		group_remove(target, pid);
}

static uint64_t refuse(struct rules *rules, const struct rule *rule, pid_t pid, int code,
		       const struct phd_error *error)
{
	if (code != -ESRCH) {
		log_entry(LOG_WARNING, (struct log_subject){ "refused", pid },
			  "rule %s, PID %d: %s", rule->name, pid, error->message);
		refusals_add(&rules->manager->refusals, pid, rule->name, error->message);
	}
	return RETRY_NSEC;
}

static uint64_t apply_rule(struct rules *rules, const struct rule *rule, pid_t pid)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = NULL;
	const struct stored_state *state = find_state(rules, rule);
	struct manager *manager = rules->manager;
	struct phd_error error;
	struct target *target;
	int r;

	if (state && state->detached)
		return DISCOVERY_DONE;
	r = phd_process_open(pid, &process, &error);
	if (r < 0)
		return r == -EINVAL ? RETRY_NSEC : refuse(rules, rule, pid, r, &error);
	if (config_match(manager->config, pid) != rule)
		return 0;
	if (manager->user_mode && geteuid() && !phd_process_belongs(process, pid, geteuid())) {
		phd_error_format(&error, 0, "PID %d " PHD_FOREIGN, pid);
		refusals_add(&manager->refusals, pid, rule->name, error.message);
		return 0;
	}

	target = manager_find(manager, pid);
	if (target)
		take_out(target, pid);

	r = attach(rules, rule, PHD_TAKE(process), &error);
	return r < 0 ? refuse(rules, rule, pid, r, &error) : DISCOVERY_DONE;
}

/* It asks for no pause after a failure, since that would keep the rules off the process too. */
static void apply_units(struct manager *manager, pid_t pid)
{
	PHD_AUTO(phd_process_free) struct phd_process *process = NULL;
	struct target *group = group_match_unit(manager, pid);
	struct phd_error error;

	if (group && phd_process_open(pid, &process, NULL) == 0 &&
	    group_match_unit(manager, pid) == group)
		group_add(group, PHD_TAKE(process), false, &error);
}

static uint64_t examine(void *userdata, pid_t pid)
{
	struct rules *rules = userdata;
	struct target *target = manager_find(rules->manager, pid);
	const struct rule *rule;

	if (pid == getpid())
		return DISCOVERY_DONE;

	refusals_remove(&rules->manager->refusals, pid);
	rule = config_match(rules->manager->config, pid);
	if (rule && (!target || takes_over(rule, target)))
		return apply_rule(rules, rule, pid);
	if (!target)
		apply_units(rules->manager, pid);
	return target && target->owner == PHD_ANYONE ? DISCOVERY_DONE : 0;
}

/* Whether anything but `ignored` chooses processes. */
static bool needs_discovery(const struct manager *manager, const struct target *ignored)
{
	for (const struct target *group = manager->groups; group; group = group->next_group)
		if (group != ignored && group->match)
			return true;
	return manager->config->rules;
}

static void discover(struct rules *rules)
{
	int r = discovery_refresh(&rules->discovery, rules->manager->loop);

	if (r < 0)
		log_event(LOG_ERR, "config", "cannot apply the rules: %s", strerror(-r));
}

void rules_start(struct rules *rules)
{
	rules->discovery.examine = examine;
	rules->discovery.userdata = rules;
	if (needs_discovery(rules->manager, NULL))
		discover(rules);
}

void rules_stop(struct rules *rules)
{
	discovery_stop(&rules->discovery);
	refusals_clear(&rules->manager->refusals);
	free(PHD_TAKE(rules->group_states.items));
	rules->group_states.count = 0;
}

static void on_ended(struct rules *rules, const struct target *target,
		     const struct target_event *event)
{
	bool exempt = event->reason == END_DETACHED && target->owner == PHD_ANYONE;

	for (const struct member *member = target->members; member; member = member->next) {
		(exempt ? discovery_exempt : discovery_reconsider)(&rules->discovery, member->pid);
		if (event->code < 0 && *target->rule)
			refusals_add(&rules->manager->refusals, member->pid, target->rule,
				     event->error->message);
	}

	if (target->group && !target->lost_rule)
		rules_set_group_state(rules, config_rule(rules->manager->config, target->rule),
				      (struct stored_state){ target->status->paused, exempt });
	if (*target_unit(target) && !needs_discovery(rules->manager, target))
		discovery_stop(&rules->discovery);
}

void rules_on_target_event(void *userdata, struct target *target, const struct target_event *event)
{
	if (event->kind == TARGET_ENDED && event->reason != END_STOPPING)
		on_ended(userdata, target, event);
	else if (event->kind == TARGET_ADDED && *target_unit(target))
		discover(userdata);
}
