/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/hooks/function-filter.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "cli/common/loop.h"
#include "cli/events/function-glob.h"
#include "cli/phasectl/target-names.h"
#include "proc/clock.h"

/* With this much CPU time, more samples are unlikely to change a phase's answer. Even so, it is
 * kept only for a while: a JIT may write its map late, and debug symbols may be installed. */
#define SETTLED_CPU_NSEC (500 * PHD_MSEC)
#define SETTLED_KEEP_NSEC (30 * PHD_SEC)

/* A visit that begins before then is asked about again while it lasts, after ever longer delays. */
#define RECHECK_FIRST_NSEC (20 * PHD_MSEC)

enum {
	/* With fewer samples, one or two strays could pass for a main function. */
	SAMPLES_MIN = 24,
	/* Of a group's processes, whose files are mostly the same */
	PRELOADED_MAX = 4,
};

struct function_answer {
	uint32_t phase;
	char *function;	     /* or NULL if the phase is not chosen */
	uint64_t sequence;   /* of the visit for which it was found */
	uint64_t until_nsec; /* up to when it holds for other visits; 0 if it is not settled */
};

void function_filter_init(struct function_filter *filter, const char *glob,
			  struct subscription *subscription)
{
	*filter = (struct function_filter){
		glob, subscription, .preloader = { subscription->loop, &filter->names.elf_cache }
	};
}

void function_filter_release(struct function_filter *filter)
{
	preloader_release(&filter->preloader);
	names_release(&filter->names);
}

static void forget_answers(struct function_state *state)
{
	while (state->answers.count)
		free(state->answers.items[--state->answers.count].function);
}

void function_state_release(struct function_state *state)
{
	forget_answers(state);
	free(state->answers.items);
	sd_event_source_disable_unref(state->recheck);
}

static void report_unreadable(struct function_state *state, const char *reason)
{
	if (!state->unreadable)
		say("--function cannot see the code of %s[%u]: %s", state->target->name,
		    state->target->pid, reason);
	state->unreadable = true;
}

/* If the target or the daemon has ended, a signal that says so will follow. */
static sd_bus_message *request_code(struct function_state *state, uint32_t phase)
{
	const struct subscription *subscription = state->filter->subscription;
	PHD_AUTO(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;
	sd_bus_message *reply = NULL;

	sd_bus_call_method(subscription->client.bus, subscription->owner, state->target->path,
			   PHD_BUS_TARGET, "GetStacks", &error, &reply, "u", phase);
	if (sd_bus_error_has_names(&error, SD_BUS_ERROR_ACCESS_DENIED, SD_BUS_ERROR_UNKNOWN_METHOD))
		report_unreadable(state, error.message ?: error.name);
	return reply;
}

static void find_answer(struct function_state *state, struct function_answer *answer)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = request_code(state, answer->phase);
	PHD_AUTO(target_code_release) struct target_code code = { 0 };
	struct function_filter *filter = state->filter;
	const struct phd_reservoir *reservoir;
	double share;

	free(answer->function);
	*answer = (struct function_answer){ answer->phase, NULL, state->target->sequence };
	if (!reply)
		return;
	if (!target_code_read(&code, &filter->names, (pid_t)state->target->pid, reply)) {
		report_unreadable(state, "it has exited, or is in another PID namespace");
		return;
	}
	if (!code.samples->count)
		return;

	reservoir = code.samples->reservoirs;
	answer->function = function_glob_choose(filter->glob, reservoir, code.samples->stacks,
						code.symbolizer, &share);
	if (reservoir->cpu_nsec >= (double)SETTLED_CPU_NSEC)
		answer->until_nsec = phd_now_nsec() + SETTLED_KEEP_NSEC;
	else if (reservoir->count < SAMPLES_MIN && share <= 0.5)
		free(PHD_TAKE(answer->function));
}

static struct function_answer *answer_of(struct function_state *state, uint32_t phase)
{
	for (size_t i = 0; i < state->answers.count; i++)
		if (state->answers.items[i].phase == phase)
			return &state->answers.items[i];

	if (state->answers.count == PHD_PHASES_MAX)
		forget_answers(state);
	need_ok(PHD_LIST_APPEND(&state->answers,
				(struct function_answer){ phase, .sequence = UINT64_MAX }));
	return PHD_LIST_LAST(&state->answers);
}

static bool runs_code(const struct target *target)
{
	return target->phase != PHD_PHASE_IDLE && target->class != PHD_CLASS_BLOCKED;
}

static int on_recheck(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct function_state *state = userdata;
	struct function_answer *answer;

	if (state->recheck_sequence != state->target->sequence ||
	    !subscription_has(state->filter->subscription, state->target))
		return 0;

	answer = answer_of(state, state->target->phase);
	find_answer(state, answer);
	if (answer->function) {
		subscription_repeat(state->filter->subscription, state->target);
	} else {
		state->recheck_nsec *= 2;
		loop_set_timer(source, state->recheck_nsec);
	}
	return 0;
}

static void start_rechecks(struct function_state *state)
{
	state->recheck_sequence = state->target->sequence;
	state->recheck_nsec = RECHECK_FIRST_NSEC;
	if (state->recheck)
		loop_set_timer(state->recheck, state->recheck_nsec);
	else
		loop_add_timer(state->filter->subscription->loop, state->recheck_nsec, on_recheck,
			       state, &state->recheck);
}

const char *function_state_choice(struct function_state *state)
{
	const struct target *target = state->target;
	struct function_answer *answer;

	if (!runs_code(target))
		return NULL;

	answer = answer_of(state, target->phase);
	if (answer->sequence != target->sequence && phd_now_nsec() >= answer->until_nsec) {
		find_answer(state, answer);
		if (!answer->function && (!answer->until_nsec || target->latest.first))
			start_rechecks(state);
	}
	return answer->function;
}

static void preload(struct function_state *state, const struct event *event)
{
	struct preloader *preloader = &state->filter->preloader;
	const struct target *target = state->target;
	const struct phd_shares *workers = &target->latest.processes;

	for (size_t i = 0;
	     event->kind == EVENT_TARGET && i < MIN(target->pids.count, PRELOADED_MAX); i++)
		preloader_add(preloader, (pid_t)target->pids.items[i]);
	if (workers->count)
		preloader_add(preloader, (pid_t)workers->items[0].pid);
}

bool function_state_take(struct function_state *state, const struct event *event)
{
	const struct target *target = state->target;

	switch (event->kind) {
	case EVENT_TARGET:
		/* The first transition may be hours away, which is too late to learn of a refusal.
		 */
		sd_bus_message_unref(request_code(state, PHD_PHASE_IDLE));
		if (state->unreadable)
			return false;
		preload(state, event);
		break;
	case EVENT_TRANSITION:
		/* After an exec, or a service's new build, the same ids are of other work. */
		if (strcmp(state->set, target->latest.phase_set) != 0)
			forget_answers(state);
		memcpy(state->set, target->latest.phase_set, sizeof(state->set));

		/* It may have loaded more libraries by now. */
		if (!state->unreadable && (target->latest.first || target->sequence == 1))
			preload(state, event);
		break;
	case EVENT_MERGE:
		forget_answers(state);
		break;
	default:
		break;
	}
	return true;
}
