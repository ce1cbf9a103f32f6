/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/restore.h"

#include <errno.h>

#include "daemon/storage/save.h"
#include "daemon/targets/group.h"

struct restoration {
	struct rules *rules;
	bool reloading;
};

static bool is_alive(const struct stored_child *child)
{
	return phd_start_nsec(child->pid) == child->start_nsec;
}

static void restore_child(struct target *first, const struct stored_child *child)
{
	struct target *parent = manager_find(first->manager, child->parent), *member;
	struct phd_process *process;

	if (child->state.detached) {
		detached_add(&first->manager->detached, first->family, child->pid);
		return;
	}
	if (!first->status->settings->children || phd_process_open(child->pid, &process, NULL) < 0)
		return;

	member = manager_follow(target_tree_includes(first, parent) ? parent : first, process,
				false);
	if (member)
		target_set_paused(member, child->state.paused, NULL);
}

/* The defaults may make a group of it by now, and that has a file of its own. */
static int restore_family(struct rules *rules, const struct store_key *key, const struct rule *rule,
			  const struct stored_target *stored, struct phd_error *error)
{
	struct request request = { stored->settings, stored->owner, rule, stored->model };
	struct phd_process *process;
	struct target *first;
	int r = phd_process_open(key->pid, &process, error);

	if (r >= 0)
		r = manager_attach(rules->manager, process, &request, &first, error);
	if (r < 0)
		return r;

	first->restored = true;
	first->stored = !first->group;
	r = target_set_paused(first, stored->state.paused, error);
	if (first->group)
		return r ?: save_target(rules->store, first, error) ?: -ESRCH;

	for (size_t i = 0; i < stored->children.count; i++)
		if (is_alive(&stored->children.items[i]))
			restore_child(first, &stored->children.items[i]);
	return r;
}

/* Keeps the rules off what root has detached. Returns whether any of it lives. */
static bool exempt_detached(struct discovery *discovery, const struct stored_target *stored)
{
	bool any = false;

	for (size_t i = 0; stored->owner == PHD_ANYONE && i < stored->children.count; i++) {
		const struct stored_child *child = &stored->children.items[i];

		if (child->state.detached && is_alive(child)) {
			discovery_exempt(discovery, child->pid);
			any = true;
		}
	}
	return any;
}

static int restore_process(struct rules *rules, const struct store_key *key,
			   const struct stored_target *stored, struct phd_error *error)
{
	const struct rule *rule;
	int r;

	if (stored->state.detached) {
		discovery_exempt(&rules->discovery, key->pid);
		return 0;
	}
	if (manager_find(rules->manager, key->pid))
		return 0;

	rule = stored->by_rule ? config_match(rules->manager->config, key->pid) : NULL;
	if (stored->by_rule && (!rule || rule->settings.group)) {
		if (stored->state.paused)
			rules_set_group_state(rules, rule, stored->state);
		return -ESRCH;
	}

	r = restore_family(rules, key, rule, stored, error);
	/* The rule would attach to it anew, and so resume it. */
	if (r < 0 && rule && stored->state.paused) {
		discovery_exempt(&rules->discovery, key->pid);
		if (r != -ESRCH)
			refusals_add(&rules->manager->refusals, key->pid, rule->name,
				     error->message);
	}
	return r;
}

static int open_member(struct manager *manager, const struct stored_child *member,
		       struct phd_process **ret, struct phd_error *error)
{
	if (!is_alive(member) || manager_find(manager, member->pid))
		return -ESRCH;
	return phd_process_open(member->pid, ret, error);
}

int restore_group(struct manager *manager, const struct store_key *key,
		  const struct stored_target *stored, struct phd_error *error)
{
	struct request request = {
		stored->settings,	stored->owner,
		.model = stored->model, .unit = *stored->unit ? stored->unit : NULL,
		.first_pid = key->pid,	.first_start_nsec = key->start_nsec
	};
	struct target *group = NULL;
	int failure = -ESRCH;

	for (size_t i = 0; i < stored->children.count; i++) {
		struct phd_process *process;
		struct phd_error cause;
		int r = open_member(manager, &stored->children.items[i], &process, &cause);

		if (r == 0 && group)
			r = group_add(group, process, false, &cause);
		else if (r == 0)
			r = manager_attach(manager, process, &request, &group, &cause);
		if (r < 0 && r != -ESRCH && group)
			target_log(group, LOG_WARNING, "refused", "%s", cause.message);
		else if (r < 0 && r != -ESRCH)
			failure = phd_error_set(error, r, "%s", cause.message);
	}
	if (!group)
		return failure;

	group->stored = group->restored = true;
	return target_set_paused(group, stored->state.paused, error);
}

static int restore_rule(struct rules *rules, const struct store_key *key,
			const struct stored_target *stored)
{
	const struct rule *rule = config_rule(rules->manager->config, key->rule);

	if (!rule || !rule->settings.group)
		return -ESRCH;
	if (!group_of_rule(rules->manager, rule->name))
		rules_set_group_state(rules, rule, stored->state);
	return 0;
}

/* Returns -ESRCH if the file is of no more use. */
static int restore(const struct restoration *restoration, const struct store_key *key,
		   struct phd_error *error)
{
	PHD_AUTO(stored_target_release) struct stored_target stored = { .model = NULL };
	struct rules *rules = restoration->rules;
	bool exempts;
	int r;

	if (key->kind == STORE_PROCESS && !key->start_nsec)
		return -ESRCH;
	r = store_load(rules->store, key, &stored, error);
	if (r < 0)
		return r;
	if (stored.state.detached && restoration->reloading)
		return -ESRCH;

	exempts = !restoration->reloading && exempt_detached(&rules->discovery, &stored);
	if (key->kind == STORE_PROCESS)
		return restore_process(rules, key, &stored, error);
	if (key->kind == STORE_RULE)
		return restore_rule(rules, key, &stored);
	if (stored.state.detached)
		return exempts ? 0 : -ESRCH;
	if (group_of_first_process(rules->manager, key->pid, key->start_nsec))
		return 0;
	return restore_group(rules->manager, key, &stored, error);
}

/* After a failure that may pass, the target stays stored. */
static void on_stored(void *userdata, const struct store_key *key)
{
	const struct restoration *restoration = userdata;
	struct phd_error error;
	int r = restore(restoration, key, &error);

	if (r < 0 && r != -ESRCH && key->kind == STORE_RULE)
		log_event(LOG_WARNING, "store", "rule %s: %s", key->rule, error.message);
	else if (r < 0 && r != -ESRCH)
		log_entry(LOG_WARNING, (struct log_subject){ "refused", key->pid },
			  "cannot attach to PID %d again: %s", key->pid, error.message);
	if (r == -ESRCH || r == -EBADMSG)
		store_remove(restoration->rules->store, key, NULL);
}

void restore_all(struct rules *rules, bool reloading)
{
	store_each(rules->store, on_stored, &(struct restoration){ rules, reloading });
}
