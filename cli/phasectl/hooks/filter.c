/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/hooks/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "cli/client/decode.h"
#include "cli/common/message.h"

/* For each target */
struct filter_state {
	bool in_unit;
	struct function_state function;
	max_align_t subscriber[];
};

static int add_word(struct filter *filter, enum option_id option, const char *word)
{
	struct id_list *ids = option == OPTION_PHASE ? &filter->phases : &filter->from;
	unsigned long long id = strtoull(word, NULL, 10);
	enum phd_class class;

	if (option == OPTION_CLASS) {
		if (!class_parse(word, &class))
			return fail_usage("'%s' is not a class; use compute, memory, kernel, "
					  "blocked, idle or unknown",
					  word);
		filter->classes |= 1U << class;
		return 0;
	}

	if (!*word || word[strspn(word, "0123456789")] || id > UINT32_MAX)
		return fail_usage("'%s' is not a phase id; `phasectl phases` lists them", word);
	need_ok(PHD_LIST_APPEND(ids, id));
	filter->has_ids |= id != PHD_PHASE_IDLE;
	return 0;
}

static int parse_list(struct filter *filter, enum option_id option)
{
	const char *list = filter->options->values[option];
	PHD_AUTO(free) char *words = list ? need(strdup(list)) : NULL;
	int status = 0;

	for (char *rest = words; rest && !status;)
		status = add_word(filter, option, strsep(&rest, ","));
	return status;
}

static int parse_unit(struct filter *filter)
{
	const char *unit = filter->options->values[OPTION_UNIT];
	struct phd_error error;

	phd_match_init(&filter->unit, filter->options->values[OPTION_USER]);
	if (unit && phd_match_set(&filter->unit, "unit", unit, &error) < 0)
		return fail_usage("%s", error.message);
	return 0;
}

int filter_init(struct filter *filter, const struct options *options,
		struct subscription *subscription, size_t subscriber_size)
{
	const char *glob = options->values[OPTION_FUNCTION];
	int status;

	*filter = (struct filter){ options, subscriber_size };
	function_filter_init(&filter->function, glob, subscription);
	if (glob && !*glob)
		return fail_usage(
			"--function needs a name or a glob; `phasectl phases` lists some");

	status = parse_list(filter, OPTION_CLASS) ?: parse_list(filter, OPTION_PHASE);
	status = status ?: parse_list(filter, OPTION_FROM);
	status = status ?: parse_unit(filter);
	return status ?: options_get_delay(options, OPTION_AFTER, &filter->after_nsec);
}

void filter_release_at(struct filter *filter)
{
	function_filter_release(&filter->function);
	free(filter->phases.items);
	free(filter->from.items);
}

static void release_state(void *state)
{
	function_state_release(&((struct filter_state *)state)->function);
}

static struct filter_state *state_of(struct filter *filter, struct target *target)
{
	struct filter_state *state =
		target_subscriber_state(target, sizeof(*state) + filter->subscriber_size);

	state->function.filter = &filter->function;
	state->function.target = target;
	target->release_subscriber_state = release_state;
	return state;
}

void *filter_subscriber_state(struct filter *filter, struct target *target)
{
	return state_of(filter, target)->subscriber;
}

static bool is_in_unit(const struct filter *filter, uint32_t pid)
{
	struct phd_identity identity;

	phd_identity_init(&identity, (pid_t)pid);
	return phd_match_test(&filter->unit, &identity);
}

/* A group may have had no process when it was found, and others since. */
static bool has_process_in_unit(const struct filter *filter, const struct event *event,
				const struct target *target)
{
	const struct phd_shares *workers = &target->latest.processes;

	for (size_t i = 0; event->kind == EVENT_TARGET && i < target->pids.count; i++)
		if (is_in_unit(filter, target->pids.items[i]))
			return true;
	return event->kind == EVENT_TRANSITION && workers->count &&
	       is_in_unit(filter, workers->items[0].pid);
}

static bool fits(const char *glob, const char *text)
{
	return !glob || (*text && fnmatch(glob, text, FNM_NOESCAPE) == 0);
}

bool filter_covers(struct filter *filter, struct target *target)
{
	const char *const *values = filter->options->values;

	return fits(values[OPTION_NAME], target->name) && fits(values[OPTION_RULE], target->rule) &&
	       (!values[OPTION_UNIT] || state_of(filter, target)->in_unit);
}

const char *filter_function(struct filter *filter, struct target *target)
{
	return filter->function.glob ? function_state_choice(&state_of(filter, target)->function)
				     : NULL;
}

/* An id that was merged into another stands for that one. */
static bool is_among(const struct id_list *ids, const struct target *target, uint32_t id)
{
	for (size_t i = 0; i < ids->count; i++)
		if (target_resolve_id(target, ids->items[i]) == target_resolve_id(target, id))
			return true;
	return false;
}

/* The end of a long sleep is the start of work, which is the opposite of what is usually meant. */
static bool follows_long_phase(const struct filter *filter, const struct target *target)
{
	return target->latest.last_length_nsec >= filter->after_nsec &&
	       (target->latest.from != PHD_PHASE_IDLE ||
		is_among(&filter->from, target, PHD_PHASE_IDLE));
}

bool filter_holds(struct filter *filter, struct target *target)
{
	bool timed = filter->options->values[OPTION_AFTER],
	     any = filter->options->values[OPTION_ANY];
	int asked = !!filter->classes + !!filter->phases.count + !!filter->from.count + timed;
	int met = !!(filter->classes & 1U << target->class) +
		  is_among(&filter->phases, target, target->phase);

	if (!filter_covers(filter, target))
		return false;
	if (!asked && !filter->function.glob)
		return target->phase_changed;

	if (target->phase_changed)
		met += is_among(&filter->from, target, target->latest.from) +
		       (timed && follows_long_phase(filter, target));

	/* The function costs a call to the daemon, so it is looked up only if it decides. */
	if (any)
		return met > 0 || filter_function(filter, target);
	return met == asked && (!filter->function.glob || filter_function(filter, target));
}

static int check_ids(struct filter *filter, const struct event *event, struct target *target)
{
	const char *cause = NULL;

	if (event->kind == EVENT_DAEMON)
		cause = event->daemon_started ? "started" : "stopped";
	else if (event->kind == EVENT_END && strcmp(event->reason, "reconfigured") == 0 &&
		 filter_covers(filter, target))
		cause = "reconfigured the target";

	if (!cause || !filter->has_ids)
		return 0;
	return fail("the phase ids are void, since phased has %s; `phasectl phases` lists new ones",
		    cause);
}

int filter_take(struct filter *filter, const struct event *event, struct target *target)
{
	struct filter_state *state = target ? state_of(filter, target) : NULL;

	if (state && filter->options->values[OPTION_UNIT] && !state->in_unit)
		state->in_unit = has_process_in_unit(filter, event, target);

	/* Among all targets there may be other users', but one that was named must be readable. */
	if (state && filter->function.glob && filter_covers(filter, target) &&
	    !function_state_take(&state->function, event) && filter->options->argument_count)
		return EXIT_FAILURE;
	return check_ids(filter, event, target);
}
