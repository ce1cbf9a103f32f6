/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/targets/manager.h"

#include <errno.h>
#include <stdio.h>
#include <utlist.h>

#include "daemon/targets/owner.h"

static void remove_from_tables(struct target *target)
{
	struct manager *manager = target->manager;

	while (target->members)
		members_remove(&manager->members, target->members);
	if (!target->by_serial.tbl)
		return;

	HASH_DELETE(by_serial, manager->by_serial, target);
	if (target->group)
		LL_DELETE2(manager->groups, target, next_group);
}

static int add_to_tables(struct target *target, struct phd_error *error)
{
	HASH_ADD(by_serial, target->manager->by_serial, serial, sizeof(target->serial), target);
	if (!target->by_serial.tbl)
		return phd_error_set(error, -ENOMEM, "%m");

	if (target->group)
		LL_PREPEND2(target->manager->groups, target, next_group);
	return 0;
}

struct target *manager_find(struct manager *manager, pid_t pid)
{
	struct member *member = members_find(manager->members, pid);
	struct target *target = member ? member->target : NULL;

	if (!member || !phd_process_exited(member->process))
		return target;

	/* The loop has not come to its exit yet, and the PID may be another's by now. */
	members_remove(&manager->members, member);
	if (!target->group)
		target_notify(target, (struct target_event){ TARGET_LOST_PID });
	return NULL;
}

struct target *manager_find_serial(const struct manager *manager, uint64_t serial)
{
	struct target *target;

	HASH_FIND(by_serial, manager->by_serial, &serial, sizeof(serial), target);
	return target;
}

static void end(struct target *target, enum end_reason reason, int code,
		const struct phd_error *error)
{
	if (!target->followed)
		target_log(target, LOG_INFO, "ended", "ended: %s", end_reason_name(reason));
	target_notify(target, (struct target_event){ TARGET_ENDED, NULL, reason, code, error });

	for (struct target *later = target; later && target->had_children;
	     later = later->by_serial.next)
		if (later->parent == target)
			later->parent = target->parent;
	remove_from_tables(target);
	target_free(target);
}

void manager_end(struct target *target, enum end_reason reason)
{
	end(target, reason, 0, NULL);
}

static void on_end(void *userdata, int code, const struct phd_error *error)
{
	struct target *target = userdata;

	if (code == 0) {
		manager_end(target, END_EXITED);
		return;
	}
	target_log(target, LOG_WARNING, "refused", "%s", error->message);
	end(target, code == -EACCES ? END_DENIED : END_FAILED, code, error);
}

static void on_child(void *userdata, struct phd_process *child, bool newborn)
{
	manager_follow(userdata, child, newborn);
}

struct phd_settings manager_settings_for(const struct manager *manager, const struct rule *rule,
					 const struct phd_settings *given, uid_t owner)
{
	struct phd_settings settings = rule ? rule->settings : manager->config->defaults;

	phd_settings_overlay(&settings, given);
	if (owner != PHD_ANYONE)
		quota_bound_rate(&settings);
	return settings;
}

static struct target *new_target(struct manager *manager, pid_t pid, const struct request *request)
{
	struct target *target = malloc(sizeof(*target));
	uint64_t serial = manager->last_serial + 1;

	if (!target)
		return NULL;

	*target = (struct target){
		.manager = manager,
		.observers = manager->observers,
		.pid = pid,
		.serial = serial,
		.owner = request->owner,
		.given = request->settings,
		.model = phd_model_ref(request->rule ? request->rule->model : request->model),
		.family = request->parent ? request->parent->family : serial,
		.followed = request->parent,
		.parent = request->parent,
	};
	if (request->rule)
		memcpy(target->rule, request->rule->name, sizeof(target->rule));
	return target;
}

int manager_match_unit(const struct manager *manager, const char *unit, uid_t owner,
		       struct phd_match *ret, struct phd_error *error)
{
	phd_match_init(ret, manager->user_mode);
	ret->user = manager->user_mode && owner == PHD_ANYONE ? geteuid() : owner;
	return phd_match_set(ret, "unit", unit, error);
}

static int keep_match(struct target *target, const struct request *request, struct phd_error *error)
{
	if (!target->group || (!request->rule && !request->unit))
		return 0;

	target->match = malloc(sizeof(*target->match));
	if (!target->match)
		return phd_error_set(error, -ENOMEM, "%m");
	if (!request->rule)
		return manager_match_unit(target->manager, request->unit, target->owner,
					  target->match, error);
	*target->match = request->rule->match;
	return 0;
}

static int find_quota(struct manager *manager, uid_t user, bool automatic, struct quota **ret,
		      struct phd_error *error)
{
	*ret = NULL;
	if (user == PHD_ANYONE)
		return 0;

	*ret = quotas_get(&manager->quotas, manager->config, user, automatic);
	return *ret ? 0 : phd_error_set(error, -ENOMEM, "%m");
}

static int find_automatic_quota(struct manager *manager, const struct phd_process *process,
				struct quota **ret, struct phd_error *error)
{
	uid_t user;

	return owner_find(process, manager->user_mode, &user, error)
		       ?: find_quota(manager, user, true, ret, error);
}

/* Leaves the quota NULL for what root asks for, for root's processes and for a rule's group. */
static int choose_quota(struct target *target, const struct phd_process *process,
			struct phd_error *error)
{
	if (target->owner == PHD_ANYONE && !target->group && (*target->rule || target->followed))
		return find_automatic_quota(target->manager, process, &target->quota, error);
	return find_quota(target->manager, target->owner, false, &target->quota, error);
}

static void charge(struct manager *manager, struct phd_process *process, struct quota *quota)
{
	process->digests = quota ? &quota->digests : &manager->digests;
	process->threads = quota ? &quota->threads : NULL;
}

/* A group of root's or of a rule's can hold several users' processes. Each counts against its own
 * user, so that none can crowd the others out. */
int manager_admit(struct target *group, struct phd_process *process, bool named,
		  struct phd_error *error)
{
	struct manager *manager = group->manager;
	struct quota *quota = group->quota;
	int r = quota || named ? 0 : find_automatic_quota(manager, process, &quota, error);

	r = r ?: quota_admit_member(quota, manager->by_serial, error);
	if (r == -EDQUOT && quota && !named) {
		quota_set_note(quota, process->pid, error);
		group->full_quota = quota;
	}
	r = r ?: members_add(&manager->members, group, process, quota, error);
	if (r < 0)
		return r;

	charge(manager, process, quota);
	if (group->by_serial.tbl)
		target_notify(group, (struct target_event){ TARGET_JOINED });
	return 0;
}

void manager_forget(struct target *target, pid_t pid)
{
	struct member *member = members_find(target->manager->members, pid);

	if (member && member->target == target)
		members_remove(&target->manager->members, member);
}

static int on_descendant(void *userdata, struct phd_process *process)
{
	struct target *group = userdata;
	struct phd_error error;
	int r;

	if (manager_find(group->manager, process->pid))
		return -EEXIST;

	r = manager_admit(group, process, false, &error);
	if (r < 0 && r != -ESRCH)
		target_log(group, LOG_WARNING, "refused", "cannot take in PID %d: %s", process->pid,
			   error.message);
	return r;
}

static void on_left(void *userdata, pid_t pid)
{
	manager_forget(userdata, pid);
}

static int add_first_member(struct target *target, struct phd_process *process,
			    const struct request *request, struct phd_error *error)
{
	int r;

	charge(target->manager, process, target->quota);
	r = target->group ? manager_admit(target, process, !request->rule, error)
			  : members_add(&target->manager->members, target, process, NULL, error);
	if (r < 0)
		return r;

	assert(target->members);
	target->pid = request->first_pid ?: process->pid;
	target->start_nsec = request->first_start_nsec ?: target->members->start_nsec;
	return 0;
}

/* Takes over `process`. */
static int start(struct target *target, struct phd_process *process,
		 const struct phd_settings *settings, bool newborn, struct phd_error *error)
{
	struct manager *manager = target->manager;
	struct phd_session_listener listener = {
		.ended = on_end, .child = on_child, .admit = on_descendant, .left = on_left
	};
	struct phd_session_options options = {
		{ settings, .owner = target->owner, .newborn = newborn, .lazy_mappings = true,
		  .shares_loop = true, .takes_stacks = true,
		  .outlives_members = target->group && *target->rule,
		  .cpu_wide = manager->cpu_wide = manager->cpu_wide ?: phd_cpu_wide_new() },
		target->parent ? target->parent->session : NULL,
		target->model,
		.drops_model = *target->rule,
	};
	int r = phd_select_events_cached(&manager->event_sets, settings,
					 &options.sampling.event_set, error);

	if (r < 0) {
		phd_process_free(process);
		return r;
	}
	return target_start(target, manager->loop, process, &options, listener, error);
}

/* A wrapper may come to the model's program by an exec or a child, where that is expected. */
static int check_program(const struct target *target, struct phd_error *error)
{
	char subject[128];

	if (!target->model ||
	    phd_tracker_binding(phd_session_tracker(target->session))->runs_program ||
	    *target->rule || target->followed || target->group ||
	    target->status->settings->children)
		return 0;

	snprintf(subject, sizeof(subject),
		 "PID %d is not running; if it is about to start it, set children=yes",
		 target->pid);
	return phd_binding_error_other_program(target->model, subject, error);
}

int manager_attach(struct manager *manager, struct phd_process *process,
		   const struct request *request, struct target **ret, struct phd_error *error)
{
	PHD_AUTO(phd_process_free) struct phd_process *owned = process;
	PHD_AUTO(target_free) struct target *target = new_target(manager, process->pid, request);
	struct phd_settings settings =
		manager_settings_for(manager, request->rule, &request->settings, request->owner);
	int r;

	if (!target)
		return phd_error_set(error, -ENOMEM, "%m");

	/* A group stays one, whatever the defaults become. */
	target->group = settings.group;
	if (target->group && !request->rule)
		phd_settings_set(&target->given, "group", "yes", NULL);

	r = phd_tracker_check_live(&settings, error);
	r = r ?: keep_match(target, request, error);
	r = r ?: choose_quota(target, process, error);
	r = r ?: quota_admit(target->quota, manager->config, manager->by_serial, &settings, error);
	r = r ?: add_first_member(target, process, request, error);
	r = r ?: start(target, PHD_TAKE(owned), &settings, request->newborn, error);
	r = r ?: check_program(target, error);
	r = r ?: add_to_tables(target, error);
	if (r >= 0 && request->confirm)
		r = request->confirm(request->userdata, target, error);
	if (r == -EDQUOT && target->quota && (request->rule || request->parent))
		quota_set_note(target->quota, target->pid, error);
	if (r < 0) {
		remove_from_tables(target);
		return r;
	}

	manager->last_serial++;
	if (!target->followed)
		target_log(target, LOG_INFO, "attached", "attached%s%s, with the %s back end",
			   *target->rule ? " by rule " : "", target->rule,
			   phd_event_set_backend_name(target->status->event_set));
	target_notify(target, (struct target_event){ TARGET_ADDED });
	*ret = PHD_TAKE(target);
	return 0;
}

struct target *manager_follow(struct target *parent, struct phd_process *child, bool newborn)
{
	struct manager *manager = parent->manager;
	const struct rule *rule = config_rule(manager->config, parent->rule);
	struct request request = { parent->given, parent->owner,    rule,
				   parent->model, .parent = parent, .newborn = newborn };
	struct target *target = NULL;
	struct phd_error error;
	int r;

	if (manager_find(manager, child->pid) ||
	    detached_includes(&manager->detached, parent->family, child->pid)) {
		phd_process_free(child);
		return NULL;
	}
	parent->had_children = true;
	r = manager_attach(manager, child, &request, &target, &error);
	if (r < 0 && r != -ESRCH)
		target_log(parent, LOG_WARNING, "refused", "cannot follow a child: %s",
			   error.message);
	return target;
}

void manager_detach(struct target *target)
{
	struct detached_children *detached = &target->manager->detached;
	struct target *member, *next;

	if (target->followed) {
		detached_drop_exited(detached);
		for (member = target; member; member = target_tree_next(target, member))
			detached_add(detached, target->family, member->pid);
	}
	for (member = target_tree_next(target, target); member; member = next) {
		next = target_tree_next(target, member);
		manager_end(member, END_DETACHED);
	}
	manager_end(target, END_DETACHED);
}

int manager_set_paused(struct target *target, bool paused, struct phd_error *error)
{
	int r = 0;

	for (struct target *member = target; member && r >= 0;
	     member = target_tree_next(target, member))
		r = target_set_paused(member, paused, error);
	return r;
}

int manager_check_sampling(struct manager *manager, struct phd_error *error)
{
	struct phd_settings settings;
	const struct phd_event_set *event_set;
	int r = phd_proc_check(error);

	phd_settings_init(&settings);
	return r ?: phd_select_events_cached(&manager->event_sets, &settings, &event_set, error);
}

void manager_release(struct manager *manager)
{
	while (manager->by_serial)
		manager_end(manager->by_serial, END_STOPPING);
	if (manager->cpu_wide)
		phd_cpu_wide_free(manager->cpu_wide);
	free(manager->detached.items);
	refusals_clear(&manager->refusals);
	quotas_free(manager->quotas);
}
