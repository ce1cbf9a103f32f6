/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>

#include "base/units.h"
#include "cli/client/subscription.h"
#include "cli/common/loop.h"
#include "cli/common/options.h"
#include "cli/events/print.h"
#include "cli/phasectl/hooks/filter.h"

#define RECHECK_NSEC (100 * PHD_MSEC)

enum {
	EXIT_ENDED = 3,
	EXIT_TIMED_OUT = 124, /* as timeout(1) has it */
	/* How much longer than --timeout a daemon that does not answer can keep us. */
	GRACE_SEC = 2,
};

struct waiter {
	struct subscription subscription;
	struct filter filter;
	struct printer printer;
	sd_event_source *recheck;
	bool over;
};

/* A target's event that meets the condition, if the target proves to be idle */
struct candidate {
	bool pending;
	struct event event;
};

static void waiter_release_at(struct waiter *waiter)
{
	sd_event_source_unref(waiter->recheck);
	subscription_release_at(&waiter->subscription);
	filter_release_at(&waiter->filter);
}

static int finish(struct waiter *waiter, int status)
{
	waiter->over = true;
	return sd_event_exit(waiter->subscription.loop, status);
}

static void succeed(struct waiter *waiter, struct event event, struct target *target)
{
	event.name = target->name;
	event.function = filter_function(&waiter->filter, target);
	print_event(&waiter->printer, &event);
	finish(waiter, 0);
}

/* Every target starts in the idle phase, however busy it is, and no signal confirms that. */
static bool is_really_idle(const char *activity)
{
	return strcmp(activity, PHD_ACTIVITY_ASLEEP) == 0 ||
	       strcmp(activity, PHD_ACTIVITY_STOPPED) == 0;
}

static int on_recheck(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct waiter *waiter = userdata;
	const struct subscription *subscription = &waiter->subscription;

	for (struct target *target = subscription->targets; target; target = target->hh.next) {
		const struct candidate *candidate =
			filter_subscriber_state(&waiter->filter, target);
		PHD_AUTO(free) char *activity = NULL;

		if (!candidate->pending)
			continue;

		/* If the call fails, a signal that says why will follow. */
		if (sd_bus_get_property_string(subscription->client.bus, subscription->owner,
					       target->path, PHD_BUS_TARGET, "Activity", NULL,
					       &activity) >= 0 &&
		    is_really_idle(activity)) {
			succeed(waiter, candidate->event, target);
			break;
		}
		loop_set_timer(source, RECHECK_NSEC);
	}
	return 0;
}

static void check_target(struct waiter *waiter, const struct event *event, struct target *target)
{
	struct candidate *candidate = filter_subscriber_state(&waiter->filter, target);

	candidate->pending = false;
	if (event->kind == EVENT_END || target->paused || !filter_holds(&waiter->filter, target))
		return;

	if (target->sequence || (event->kind == EVENT_TARGET && is_really_idle(target->activity))) {
		succeed(waiter, *event, target);
		return;
	}

	*candidate = (struct candidate){ true, *event };
	if (sd_event_source_get_enabled(waiter->recheck, NULL) == 0)
		loop_set_timer(waiter->recheck, RECHECK_NSEC);
}

static void on_event(void *userdata, const struct event *event, struct target *target)
{
	struct waiter *waiter = userdata;

	if (waiter->over)
		return;
	if (filter_take(&waiter->filter, event, target))
		finish(waiter, EXIT_FAILURE);
	else if (target)
		check_target(waiter, event, target);
}

static int on_timeout(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct waiter *waiter = userdata;

	say("the condition did not hold within %s", waiter->filter.options->values[OPTION_TIMEOUT]);
	return finish(waiter, EXIT_TIMED_OUT);
}

static void on_alarm(int number)
{
	static const char line[] = "phasectl: phased did not answer in time\n";

	(void)!write(STDERR_FILENO, line, sizeof(line) - 1);
	_exit(EXIT_TIMED_OUT);
}

static int limit_time(struct waiter *waiter, const struct options *options)
{
	uint64_t timeout_nsec = 0;
	int status = options_get_delay(options, OPTION_TIMEOUT, &timeout_nsec);

	if (status || !options->values[OPTION_TIMEOUT])
		return status;

	/* The loop stands still during a call to the daemon. */
	signal(SIGALRM, on_alarm);
	alarm(timeout_nsec / PHD_SEC + 1 + GRACE_SEC);
	return loop_add_timer(waiter->subscription.loop, timeout_nsec, on_timeout, waiter, NULL);
}

static int wait_for_condition(const struct options *options)
{
	PHD_AUTO(waiter_release)
	struct waiter waiter = { .printer = printer_of_options(options, stdout, false) };
	int status = subscription_init(&waiter.subscription, on_event, &waiter)
			     ?: filter_init(&waiter.filter, options, &waiter.subscription,
					    sizeof(struct candidate));

	status = status
			 ?: loop_add_timer(waiter.subscription.loop, RECHECK_NSEC, on_recheck,
					   &waiter, &waiter.recheck);
	status = status ?: limit_time(&waiter, options);
	status = status ?: subscription_start(&waiter.subscription, options);
	status = status ?: subscription_run(&waiter.subscription);
	alarm(0);
	if (status || waiter.over)
		return status;

	say("%s ended before the condition held",
	    options->argument_count > 1 ? "the targets" : "the target");
	return EXIT_ENDED;
}

const struct verb verb_wait = {
	.name = "wait",
	.arguments = "[PID]...",
	.summary =
		"Wait until a target is in a phase, a class or a function, or makes a transition",
	.options = TAKES(USER) | TAKES(JSON) | TAKES(VERBOSE) | FILTER_OPTIONS | TAKES(TIMEOUT),
	.most_arguments = ANY_NUMBER,
	.run = wait_for_condition,
};
