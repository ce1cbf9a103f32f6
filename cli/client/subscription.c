/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/client/subscription.h"

#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "cli/common/loop.h"
#include "cli/common/message.h"
#include "proc/clock.h"

static void finish(const struct subscription *subscription, int status)
{
	int given;

	if (sd_event_get_exit_code(subscription->loop, &given) == -ENODATA)
		sd_event_exit(subscription->loop, status);
}

static void finish_if_over(const struct subscription *subscription)
{
	if (!subscription->held && subscription->pids.count && !subscription->pids.left)
		finish(subscription, 0);
}

void subscription_hold(struct subscription *subscription, bool held)
{
	subscription->held = held;
	finish_if_over(subscription);
}

/* The time is the present, for the signals that carry none. */
static struct event event_about(const struct target *target, enum event_kind kind)
{
	return (struct event){ kind,	       target->pid,   target->name,
			       phd_now_nsec(), target->phase, target->class };
}

static void emit(const struct subscription *subscription, struct target *target, struct event event)
{
	subscription->handler(subscription->userdata, &event, target);
}

static void emit_end(void *subscription, struct target *target, const char *reason)
{
	struct event event = event_about(target, EVENT_END);

	event.reason = reason;
	emit(subscription, target, event);
	finish_if_over(subscription);
}

static struct target *find_target(const struct subscription *subscription, const char *path)
{
	struct target *target;

	HASH_FIND_STR(subscription->targets, path, target);
	return target;
}

static void emit_state(const struct subscription *subscription, struct target *target)
{
	struct event event = event_about(target, EVENT_TARGET);

	event.time_nsec = target->onset_nsec;
	event.target.sequence = target->sequence;
	event.target.paused = target->paused;
	emit(subscription, target, event);
}

bool subscription_has(const struct subscription *subscription, const struct target *target)
{
	return find_target(subscription, target->path) == target;
}

void subscription_repeat(const struct subscription *subscription, struct target *target)
{
	if (target->phase_changed)
		emit(subscription, target,
		     event_of_transition(target->pid, target->name, &target->latest));
	else
		emit_state(subscription, target);
}

static void add_target(struct subscription *subscription, struct target *target)
{
	if (find_target(subscription, target->path) ||
	    !pid_filter_add_target(&subscription->pids, target))
		return;

	target_ref(target);
	HASH_ADD_STR(subscription->targets, path, target);
	need(target->hh.tbl);
	emit_state(subscription, target);
}

static void remove_targets(struct subscription *subscription)
{
	struct target *target = subscription->targets, *next;

	HASH_CLEAR(hh, subscription->targets);
	for (; target; target = next) {
		next = target->hh.next;
		target_unref(target);
	}
}

static void on_transition(struct subscription *subscription, struct target *target,
			  sd_bus_message *signal)
{
	PHD_AUTO(json_object_put) struct json_object *unknown_details = json_new_object();
	struct event event;

	if (!target_apply_transition(target, signal, unknown_details))
		return;

	event = event_of_transition(target->pid, target->name, &target->latest);
	event.unknown_details = unknown_details;
	emit(subscription, target, event);
}

static void on_merge(struct subscription *subscription, struct target *target,
		     sd_bus_message *signal)
{
	struct event event = event_about(target, EVENT_MERGE);

	if (sd_bus_message_read(signal, "uu", &event.merge.gone, &event.merge.kept) <= 0)
		return;

	target_apply_merge(target, event.merge.gone, event.merge.kept);
	emit(subscription, target, event);
}

static void on_end(struct subscription *subscription, struct target *target, sd_bus_message *signal)
{
	const char *reason = "";

	sd_bus_message_read(signal, "s", &reason);
	HASH_DEL(subscription->targets, target);
	emit_end(subscription, target, reason);
	pid_filter_end_target(&subscription->pids, target, reason);
	target_unref(target);
	finish_if_over(subscription);
}

static void on_properties(struct subscription *subscription, struct target *target,
			  sd_bus_message *signal)
{
	enum phd_class old_class = target->class;
	bool was_paused = target->paused;

	target_apply_properties(target, signal);
	if (target->paused != was_paused)
		emit(subscription, target,
		     event_about(target, target->paused ? EVENT_PAUSED : EVENT_RESUMED));
	if (target->class != old_class)
		emit(subscription, target, event_about(target, EVENT_CLASS));
}

/* Anyone can send us a signal directly, and that passes every match on a well-known name. */
static bool is_from(sd_bus_message *signal, const char *sender)
{
	return strcmp(sd_bus_message_get_sender(signal) ?: "", sender) == 0;
}

static int on_signal(sd_bus_message *signal, void *userdata, sd_bus_error *unused)
{
	static const struct {
		const char *member;
		void (*take)(struct subscription *subscription, struct target *target,
			     sd_bus_message *signal);
	} handlers[] = {
		{ "PhaseChanged", on_transition },
		{ "PhasesMerged", on_merge },
		{ "Ended", on_end },
		{ "PropertiesChanged", on_properties },
	};
	PHD_AUTO(target_unref) struct target *added = NULL;
	struct subscription *subscription = userdata;
	struct target *target = find_target(subscription, sd_bus_message_get_path(signal));

	if (!is_from(signal, subscription->owner))
		return 0;

	for (size_t i = 0; target && i < PHD_LENGTH(handlers); i++)
		if (sd_bus_message_is_signal(signal, NULL, handlers[i].member) > 0)
			handlers[i].take(subscription, target, signal);
	if (sd_bus_message_is_signal(signal, NULL, "InterfacesAdded") > 0 &&
	    (added = target_read_object(signal)))
		add_target(subscription, added);
	return 0;
}

/* Gives CLIENT_ABSENT if there is no daemon to ask. */
static int list_if_running(const struct subscription *subscription, struct targets *targets)
{
	struct client client = subscription->client;

	client.awaits_daemon = true;
	return client_get_targets(&client, &(struct options){ 0 }, targets);
}

/* A new owner of the name invalidates every path. */
static int on_new_owner(sd_bus_message *signal, void *userdata, sd_bus_error *unused)
{
	PHD_AUTO(targets_release) struct targets targets = { 0 };
	struct subscription *subscription = userdata;
	const char *owner;

	if (!is_from(signal, PHD_BUS_DRIVER) ||
	    sd_bus_message_read(signal, "sss", NULL, NULL, &owner) <= 0 ||
	    strcmp(owner, subscription->owner) == 0)
		return 0;

	snprintf(subscription->owner, sizeof(subscription->owner), "%s", owner);
	remove_targets(subscription);
	emit(subscription, NULL, (struct event){ EVENT_DAEMON, .daemon_started = *owner });
	pid_filter_end_all(&subscription->pids, *owner);

	if (*owner && list_if_running(subscription, &targets) > 0)
		finish(subscription, EXIT_FAILURE);
	for (size_t i = 0; i < targets.count; i++)
		add_target(subscription, targets.items[i]);
	return 0;
}

static int on_disconnection(sd_bus_message *signal, void *userdata, sd_bus_error *unused)
{
	finish(userdata, fail("the bus has gone"));
	return 0;
}

static int subscribe(struct subscription *subscription)
{
	static const struct {
		const char *rule;
		sd_bus_message_handler_t take;
	} matches[] = {
		{ "type='signal',sender='" PHD_BUS_DRIVER ".Local',member='Disconnected'",
		  on_disconnection },
		{ "type='signal',sender='" PHD_BUS_DRIVER
		  "',member='NameOwnerChanged',arg0='" PHD_BUS_NAME "'",
		  on_new_owner },
		{ "type='signal',sender='" PHD_BUS_NAME "',path_namespace='" PHD_BUS_ROOT "'",
		  on_signal },
	};
	sd_bus *bus = subscription->client.bus;
	int r = sd_bus_attach_event(bus, subscription->loop, SD_EVENT_PRIORITY_NORMAL);

	for (size_t i = 0; i < PHD_LENGTH(matches) && r >= 0; i++)
		r = sd_bus_add_match(bus, NULL, matches[i].rule, matches[i].take, subscription);
	return r < 0 ? fail("cannot subscribe: %s", strerror(-r)) : 0;
}

static void find_owner(struct subscription *subscription)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const char *owner = "";

	if (sd_bus_call_method(subscription->client.bus, PHD_BUS_DRIVER, "/", PHD_BUS_DRIVER,
			       "GetNameOwner", NULL, &reply, "s", PHD_BUS_NAME) >= 0)
		sd_bus_message_read(reply, "s", &owner);
	snprintf(subscription->owner, sizeof(subscription->owner), "%s", owner);
}

int subscription_init(struct subscription *subscription, subscription_handler *handler,
		      void *userdata)
{
	*subscription = (struct subscription){ .handler = handler,
					       .userdata = userdata,
					       .pids = { emit_end, subscription } };
	return loop_new(&subscription->loop);
}

int subscription_start(struct subscription *subscription, const struct options *options)
{
	PHD_AUTO(targets_release) struct targets targets = { 0 };
	int status = client_open(&subscription->client, options) ?: subscribe(subscription);

	if (status)
		return status;

	/* The owner is read first, so that a restart during the listing is noticed. It is read
	 * again if there was none, since the listing may start the daemon. */
	find_owner(subscription);
	status = subscription->awaits_daemon && !options->argument_count
			 ? list_if_running(subscription, &targets)
			 : client_get_targets(&subscription->client, options, &targets);
	if (status == CLIENT_ABSENT) {
		say("phased is not running on the %s bus; waiting for it",
		    subscription->client.user ? "session" : "system");
		subscription->started = true;
		return 0;
	}
	status = status
			 ?: pid_filter_start(&subscription->pids, subscription->loop, options,
					     &targets);
	if (status)
		return status;
	if (!*subscription->owner)
		find_owner(subscription);

	for (size_t i = 0; i < targets.count; i++)
		add_target(subscription, targets.items[i]);
	subscription->started = true;
	return 0;
}

void subscription_release_at(struct subscription *subscription)
{
	pid_filter_release(&subscription->pids);
	remove_targets(subscription);
	client_close_at(&subscription->client);
	sd_event_unref(subscription->loop);
}

static int on_exit_signal(sd_event_source *source, const struct signalfd_siginfo *signal,
			  void *userdata)
{
	struct subscription *subscription = userdata;

	subscription->exit_signal = (int)signal->ssi_signo;
	return sd_event_exit(subscription->loop, 0);
}

int subscription_exit_on_signals(struct subscription *subscription)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction inherited;
	int status = 0;

	for (size_t i = 0; i < PHD_LENGTH(signals) && !status; i++)
		if (sigaction(signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			status = loop_catch(subscription->loop, signals[i], on_exit_signal,
					    subscription);
	return status;
}

int subscription_run(struct subscription *subscription)
{
	int r = sd_event_loop(subscription->loop);

	return r < 0 ? fail("the event loop failed: %s", strerror(-r)) : r;
}
