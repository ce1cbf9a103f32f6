/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/hooks/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "cli/client/decode.h"
#include "cli/common/message.h"
#include "cli/phasectl/name-cache.h"

/* For each target */
struct filter_state {
	bool in_unit;
	struct function_state function;
	struct id_state ids;
	struct name_cache names;
	max_align_t subscriber[];
};

int filter_parse_classes(const struct options *options, unsigned int *classes)
{
	const char *list = options->values[OPTION_CLASS];
	PHD_AUTO(free) char *words = list ? need(strdup(list)) : NULL;
	enum phd_class class;

	for (char *rest = words; rest;) {
		const char *word = strsep(&rest, ",");

		if (!class_parse(word, &class))
			return fail_usage("'%s' is not a class; use compute, memory, kernel, "
					  "blocked, idle or unknown",
					  word);
		*classes |= 1U << class;
	}
	return 0;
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

	status = filter_parse_classes(options, &filter->classes)
			 ?: id_filter_init(&filter->ids, options, subscription);
	status = status ?: parse_unit(filter);
	return status ?: options_get_delay(options, OPTION_AFTER, &filter->after_nsec);
}

void filter_release_at(struct filter *filter)
{
	function_filter_release(&filter->function);
	id_filter_release(&filter->ids);
}

static void release_state(void *userdata)
{
	struct filter_state *state = userdata;

	function_state_release(&state->function);
	id_state_release(&state->ids);
	name_cache_release(&state->names);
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

const char *filter_phase_name(struct filter *filter, const struct event *event,
			      struct target *target)
{
	return name_cache_find(&state_of(filter, target)->names, &filter->function.names,
			       &filter->function.subscription->client, target, event);
}

static bool has_id(struct filter *filter, struct target *target, enum option_id option)
{
	return id_filter_holds(&filter->ids, &state_of(filter, target)->ids, option,
			       option == OPTION_FROM ? target->latest.from : target->phase);
}

/* The end of a long sleep is the start of work, which is the opposite of what is usually meant. */
static bool follows_long_phase(struct filter *filter, struct target *target)
{
	return target->latest.last_length_nsec >= filter->after_nsec &&
	       (target->latest.from != PHD_PHASE_IDLE || has_id(filter, target, OPTION_FROM));
}

bool filter_holds(struct filter *filter, struct target *target)
{
	const char *const *values = filter->options->values;
	bool timed = values[OPTION_AFTER];
	int asked = !!filter->classes + !!values[OPTION_PHASE] + !!values[OPTION_FROM] + timed;
	int met = !!(filter->classes & 1U << target->class) + has_id(filter, target, OPTION_PHASE);

	if (!filter_covers(filter, target))
		return false;
	if (!asked && !filter->function.glob)
		return target->phase_changed;

	if (target->phase_changed)
		met += has_id(filter, target, OPTION_FROM) +
		       (timed && follows_long_phase(filter, target));

	/* The function costs a call to the daemon, so it is looked up only if it decides. */
	if (values[OPTION_ANY])
		return met > 0 || filter_function(filter, target);
	return met == asked && (!filter->function.glob || filter_function(filter, target));
}

int filter_take(struct filter *filter, const struct event *event, struct target *target)
{
	struct filter_state *state;

	if (!target)
		return 0;

	state = state_of(filter, target);
	if (filter->options->values[OPTION_UNIT] && !state->in_unit)
		state->in_unit = has_process_in_unit(filter, event, target);
	if (!filter_covers(filter, target))
		return 0;

	/* Among all targets there may be other users', but one that was named must be readable. */
	if (filter->function.glob && !function_state_take(&state->function, event) &&
	    filter->options->argument_count)
		return EXIT_FAILURE;
	return id_filter_take(&filter->ids, &state->ids, event, target);
}
