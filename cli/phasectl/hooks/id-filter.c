/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/hooks/id-filter.h"

#include <string.h>
#include <utlist.h>

#include "cli/common/loop.h"
#include "cli/common/message.h"

#define ADVICE "`phasectl phases` lists the new ones, and --function needs none"

/* What the given ids are in one set */
struct id_binding {
	char set[PHD_SET_NAME_SIZE];
	struct given_ids ids;

	/* The target that it was made for. One from --phase-set has no name until it is found. */
	char *rule, *name;
	uint32_t pid;
	struct id_binding *next;
};

static int parse_ids(struct id_filter *filter, enum option_id option)
{
	const char *list = filter->options->values[option];
	PHD_AUTO(free) char *words = list ? need(strdup(list)) : NULL;

	for (char *rest = words; rest;) {
		uint32_t id;
		int status = options_parse_phase(strsep(&rest, ","), "phases", &id);

		if (status)
			return status;
		need_ok(PHD_APPEND(filter->ids.items, filter->ids.count, option, id, id));
		filter->has_ids |= id != PHD_PHASE_IDLE;
	}
	return 0;
}

static struct id_binding *add_binding(struct id_filter *filter, const char *set)
{
	struct id_binding *binding = need(calloc(1, sizeof(*binding)));

	snprintf(binding->set, sizeof(binding->set), "%s", set);
	for (size_t i = 0; i < filter->ids.count; i++)
		need_ok(PHD_LIST_APPEND(&binding->ids, filter->ids.items[i]));
	LL_APPEND(filter->bindings, binding);
	return binding;
}

/* Whether the target is the same service or process as the one that the binding was made for. */
static bool is_same_program(const struct id_binding *binding, const struct target *target)
{
	if (!binding->name)
		return true;
	if (*binding->rule)
		return strcmp(binding->rule, target->rule) == 0;
	return binding->pid == target->pid || strcmp(binding->name, target->name) == 0;
}

static bool is_live(const struct id_state *state)
{
	return subscription_has(state->filter->subscription, state->target);
}

/* A target that has not worked yet may still prove to have the set. */
static bool may_be_in_use(const struct id_filter *filter, const struct id_binding *binding)
{
	for (const struct id_state *state = filter->states; state; state = state->next)
		if (is_live(state) && (state->binding == binding ||
				       (!*state->set && is_same_program(binding, state->target))))
			return true;
	return false;
}

/* Whether the target, which has other ids, has taken the place of all that had the given ones. A
 * child that runs another program does not come to do so by outliving its parent. */
static bool has_replaced(const struct id_filter *filter, const struct id_state *state)
{
	bool replaced = false;

	for (const struct id_binding *binding = filter->bindings; binding;
	     binding = binding->next) {
		if (!is_same_program(binding, state->target))
			continue;
		if (may_be_in_use(filter, binding))
			return false;
		replaced |= state->unchecked || !binding->name ||
			    strcmp(binding->name, state->target->name) == 0;
	}
	return replaced;
}

static int on_check(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct id_filter *filter = userdata;

	for (struct id_state *state = filter->states; state; state = state->next) {
		const struct target *target = state->target;

		if (!*state->set || state->binding || !is_live(state))
			continue;
		if (has_replaced(filter, state))
			return sd_event_exit(
				filter->subscription->loop,
				fail("the phase ids are void, since %s[%u] has another "
				     "set of them, %s; " ADVICE,
				     target->name, target->pid, state->set));

		if (state->unchecked && strcmp(filter->reported, state->set) != 0) {
			say("%s[%u] has another set of phase ids, %s, so those given do not apply "
			    "to it",
			    target->name, target->pid, state->set);
			memcpy(filter->reported, state->set, sizeof(state->set));
		}
		state->unchecked = false;
	}
	return 0;
}

int id_filter_init(struct id_filter *filter, const struct options *options,
		   struct subscription *subscription)
{
	const char *set = options->values[OPTION_PHASE_SET];
	int status;

	*filter = (struct id_filter){ options, subscription };
	status = parse_ids(filter, OPTION_PHASE) ?: parse_ids(filter, OPTION_FROM);
	if (!status && set && *set && !filter->has_ids)
		return fail_usage("--phase-set is for the ids of --phase or --from; give those");
	if (status || !filter->has_ids)
		return status;

	if (set && (!*set || strlen(set) >= PHD_SET_NAME_SIZE))
		return fail_usage("these ids need --phase-set, with the phase_set that `phasectl "
				  "status --json` shows; or use --function");
	if (set)
		add_binding(filter, set);
	return loop_add_timer(subscription->loop, 0, on_check, filter, &filter->check);
}

void id_filter_release(struct id_filter *filter)
{
	struct id_binding *binding, *next;

	LL_FOREACH_SAFE(filter->bindings, binding, next) {
		free(binding->ids.items);
		free(binding->rule);
		free(binding->name);
		free(binding);
	}
	free(filter->ids.items);
	sd_event_source_disable_unref(filter->check);
}

void id_state_release(struct id_state *state)
{
	if (state->filter)
		DL_DELETE(state->filter->states, state);
}

static const struct phase_alias *find_alias(const struct target *target, uint32_t id)
{
	for (size_t i = 0; i < target->phase_ids.count; i++)
		if (target->phase_ids.items[i].id == id)
			return &target->phase_ids.items[i];
	return NULL;
}

/* Catches up with the merges that we did not see, and with phases that have been forgotten. */
static int refresh_ids(const struct id_state *state)
{
	struct client client = state->filter->subscription->client;
	PHD_AUTO(target_unref) struct target *now = NULL;
	const struct given_ids *ids = &state->binding->ids;

	client.lenient = client.awaits_daemon = true;
	if (client_get_target(&client, state->target->path, &now) ||
	    strcmp(now->phase_set, state->set) != 0 || !now->phase_ids.count)
		return 0;

	for (struct given_id *id = ids->items; id < ids->items + ids->count; id++) {
		const struct phase_alias *alias =
			find_alias(now, id->current) ?: find_alias(now, id->given);

		if (alias)
			*id = (struct given_id){ id->option, id->given, alias->current, true };
		else if (id->seen && id->given != PHD_PHASE_IDLE)
			return fail(
				"phase %u of %s[%u] has been forgotten, so its id is void; " ADVICE,
				id->given, now->name, now->pid);
	}
	return 0;
}

/* The ids were given for the targets that were there at the start, or else for the first to come.
 */
static int enter_set(struct id_filter *filter, struct id_state *state, const char *set)
{
	const struct target *target = state->target;
	struct id_binding *binding = filter->bindings;

	if (!filter->bindings && !state->original)
		say("taking the phase ids to be those of %s[%u], from the set %s; --phase-set "
		    "makes sure",
		    target->name, target->pid, set);
	state->original = !*state->set && !filter->options->values[OPTION_PHASE_SET] &&
			  (state->original || !filter->bindings);
	snprintf(state->set, sizeof(state->set), "%s", set);
	while (binding && strcmp(binding->set, state->set) != 0)
		binding = binding->next;
	if (!binding && state->original)
		binding = add_binding(filter, set);
	if (binding && !binding->name) {
		binding->rule = need(strdup(target->rule));
		binding->name = need(strdup(target->name));
		binding->pid = target->pid;
	}

	state->binding = binding;
	state->unchecked = !binding;
	loop_set_timer(filter->check, 0);
	return binding ? refresh_ids(state) : 0;
}

static bool names(const struct given_id *id, uint32_t phase)
{
	return phase == id->given || phase == id->current;
}

/* With a model, the ids of the work that it does not know last only as long as their target. */
static int take_transition(struct id_filter *filter, struct id_state *state)
{
	const struct target *target = state->target;
	const struct phd_transition *transition = &target->latest;
	const char *set = *target->model ? target->model : transition->phase_set;
	bool lasting = strcmp(set, transition->phase_set) == 0;
	int status = 0;

	state->from_binding = state->binding;
	if (*set && strcmp(set, state->set) != 0)
		status = enter_set(filter, state, set);
	else if (state->binding && transition->first)
		status = refresh_ids(state);

	for (size_t i = 0; !status && state->binding && i < state->binding->ids.count; i++) {
		struct given_id *id = &state->binding->ids.items[i];

		if (transition->to == PHD_PHASE_IDLE || !names(id, transition->to))
			continue;
		if (!lasting && !state->original)
			status = fail(
				"phase %u of %s[%u] is not the model's, so its id is void; " ADVICE,
				id->given, target->name, target->pid);
		id->seen |= lasting;
	}
	return status;
}

static void take_merge(const struct id_binding *binding, uint32_t gone, uint32_t kept)
{
	for (size_t i = 0; binding && i < binding->ids.count; i++)
		if (binding->ids.items[i].current == gone)
			binding->ids.items[i].current = kept;
}

int id_filter_take(struct id_filter *filter, struct id_state *state, const struct event *event,
		   const struct target *target)
{
	if (!filter->has_ids)
		return 0;

	if (!state->filter) {
		*state = (struct id_state){ filter, target,
					    .original = !filter->subscription->started };
		DL_APPEND(filter->states, state);
	}
	if (event->kind == EVENT_TRANSITION && state->sequence != target->sequence) {
		state->sequence = target->sequence;
		return take_transition(filter, state);
	}
	if (event->kind == EVENT_TARGET && *target->phase_set && !*state->set)
		return enter_set(filter, state, target->phase_set);
	if (event->kind == EVENT_MERGE)
		take_merge(state->binding, event->merge.gone, event->merge.kept);
	/* Otherwise the daemon is ending all its targets, one after the other. */
	if (event->kind == EVENT_END && strcmp(event->reason, "stopping") != 0 &&
	    strcmp(event->reason, "reconfigured") != 0)
		loop_set_timer(filter->check, 0);
	return 0;
}

bool id_filter_holds(const struct id_filter *filter, const struct id_state *state,
		     enum option_id option, uint32_t id)
{
	const struct id_binding *binding =
		option == OPTION_FROM ? state->from_binding : state->binding;
	const struct given_ids *ids = binding ? &binding->ids : &filter->ids;

	for (size_t i = 0; i < ids->count && (binding || id == PHD_PHASE_IDLE); i++)
		if (ids->items[i].option == option && names(&ids->items[i], id))
			return true;
	return false;
}
