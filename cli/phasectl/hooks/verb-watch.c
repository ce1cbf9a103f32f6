/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "cli/common/options.h"
#include "cli/events/print.h"
#include "cli/phasectl/command.h"
#include "cli/phasectl/hooks/filter.h"
#include "cli/phasectl/hooks/hook.h"
#include "proc/clock.h"

struct watcher {
	struct subscription subscription;
	struct filter filter;
	uint64_t cooldown_nsec;
	struct hook hook; /* has no words without --exec */
	struct printer printer;
	int status; /* once the filter has failed */
};

/* For each target */
struct match_state {
	bool found, holds; /* it has had its EVENT_TARGET; the filter held at the last check */
	uint64_t sequence; /* at that check */
	uint64_t cooldown_end_nsec;
};

static void watcher_release_at(struct watcher *watcher)
{
	hook_release_at(&watcher->hook);
	subscription_release_at(&watcher->subscription);
	filter_release_at(&watcher->filter);
}

/* A class or a function can become known after its phase has begun, and that may be when the filter
 * is met. */
static bool is_match(struct watcher *watcher, const struct event *event, struct target *target)
{
	struct match_state *state = filter_subscriber_state(&watcher->filter, target);
	bool is_new = target->sequence != state->sequence || !state->holds;
	uint64_t now_nsec = phd_now_nsec();

	if (event->kind != EVENT_TARGET && event->kind != EVENT_TRANSITION &&
	    event->kind != EVENT_CLASS)
		return false;

	state->sequence = target->sequence;
	state->holds = filter_holds(&watcher->filter, target);
	if (!state->holds || !is_new || event->kind == EVENT_TARGET ||
	    now_nsec < state->cooldown_end_nsec)
		return false;

	state->cooldown_end_nsec = now_nsec + watcher->cooldown_nsec;
	return true;
}

static bool is_shown(struct watcher *watcher, const struct event *event, struct target *target,
		     bool match)
{
	struct match_state *state = filter_subscriber_state(&watcher->filter, target);
	bool repeated = event->kind == EVENT_TARGET && state->found;

	state->found = true;
	if (event->kind == EVENT_TRANSITION)
		return match;
	return !repeated && filter_covers(&watcher->filter, target);
}

static void show(struct watcher *watcher, struct event event, struct target *target)
{
	if (target && !watcher->printer.json)
		event.phase_name = filter_phase_name(&watcher->filter, &event, target);
	print_event(&watcher->printer, &event);
}

static void on_event(void *userdata, const struct event *given, struct target *target)
{
	struct watcher *watcher = userdata;
	struct event event = *given;
	bool match;

	watcher->status = watcher->status ?: filter_take(&watcher->filter, &event, target);
	if (watcher->status) {
		sd_event_exit(watcher->subscription.loop, watcher->status);
		return;
	}

	match = target && is_match(watcher, &event, target);
	if (match)
		event.function = filter_function(&watcher->filter, target);
	if ((!target || is_shown(watcher, &event, target, match)) &&
	    (watcher->printer.json || !watcher->hook.words))
		show(watcher, event, target);
	if (match && watcher->hook.words)
		hook_run(&watcher->hook, &event, target);
	if (!target || event.kind == EVENT_END)
		hook_cancel(&watcher->hook, target);
	if (ferror(stdout))
		sd_event_exit(watcher->subscription.loop, 0);
}

/* A hook, or a watch for a certain service, may be started at boot before the daemon. */
static bool awaits_daemon(const struct options *options)
{
	const char *const *values = options->values;

	return values[OPTION_EXEC] || values[OPTION_NAME] || values[OPTION_RULE] ||
	       values[OPTION_UNIT] || values[OPTION_FUNCTION];
}

static int prepare_hook(struct watcher *watcher, const struct options *options)
{
	if (options->values[OPTION_EXEC])
		return hook_init(&watcher->hook, options, &watcher->subscription);
	if (options->values[OPTION_TIMEOUT])
		return fail_usage("--timeout limits each run of --exec; give that, or use `wait`");
	return 0;
}

static int watch(const struct options *options)
{
	PHD_AUTO(watcher_release)
	struct watcher watcher = { .printer = printer_of_options(options, stdout, true) };
	struct subscription *subscription = &watcher.subscription;
	int status = subscription_init(subscription, on_event, &watcher);

	subscription->awaits_daemon = awaits_daemon(options);
	status = status
			 ?: filter_init(&watcher.filter, options, subscription,
					sizeof(struct match_state));
	status = status ?: options_get_delay(options, OPTION_COOLDOWN, &watcher.cooldown_nsec);
	status = status ?: prepare_hook(&watcher, options);
	status = status ?: subscription_start(subscription, options);
	if (!status && watcher.hook.words)
		status = subscription_exit_on_signals(subscription);
	status = status ?: subscription_run(subscription);

	hook_signal(&watcher.hook, subscription->exit_signal ?: SIGTERM);
	if (subscription->exit_signal)
		return command_pass_on(-subscription->exit_signal);
	return status ?: watcher.hook.failed;
}

const struct verb verb_watch = {
	.name = "watch",
	.arguments = "[PID]...",
	.summary = "Print transitions as they come, or run a command for each",
	.options = TAKES(USER) | TAKES(JSON) | TAKES(VERBOSE) | FILTER_OPTIONS | TAKES(COOLDOWN) |
		   TAKES(TIMEOUT) | TAKES(EXEC),
	.most_arguments = ANY_NUMBER,
	.run = watch,
};
