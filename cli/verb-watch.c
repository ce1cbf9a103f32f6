/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "cli/bus-json.h"
#include "cli/client.h"
#include "cli/print.h"
#include "cli/verb.h"
#include "source/clock.h"

struct watcher {
	struct client client;
	const struct options *options;
	struct printer printer;
	struct json_object *targets; /* by path */
	struct json_object *wanted;  /* the PIDs still to wait for, or NULL for all */
	char owner[64];		     /* the daemon's unique name, or "" */
	bool restarted;
};

static void watcher_release_at(struct watcher *watcher)
{
	json_object_put(watcher->targets);
	json_object_put(watcher->wanted);
	client_close_at(&watcher->client);
}

static struct json_object *event_about(struct json_object *target, const char *kind)
{
	return json_event(kind, (uint32_t)json_number(target, "pid"));
}

/* For a signal that carries no time. The daemon's clock is ours. */
static struct json_object *event_now(struct json_object *target, const char *kind)
{
	struct json_object *event = event_about(target, kind);

	json_set_number(event, "time_usec", phd_now_nsec() / PHD_USEC);
	return event;
}

static void tell(const struct watcher *watcher, struct json_object *target,
		 struct json_object *event)
{
	print_event(&watcher->printer, event, json_text(target, "name"));
}

/* Takes over the reference, and tells the state that the target is found in. */
static void adopt(struct watcher *watcher, struct json_object *target)
{
	static const char *const keys[] = {
		"name", "sequence", "onset", "phase", "class", "paused"
	};
	PHD_AUTO(json_object_put) struct json_object *owned = target;
	struct json_object *event;

	if (json_get(watcher->targets, json_text(target, "path")) ||
	    (watcher->wanted && !json_get(watcher->wanted, json_text(target, "pid"))))
		return;

	event = event_about(target, "target");
	for (size_t i = 0; i < PHD_LENGTH(keys); i++)
		json_set(event, keys[i], json_object_get(json_get(target, keys[i])));
	tell(watcher, target, event);
	json_set(watcher->targets, json_text(target, "path"), PHD_TAKE(owned));
}

static void on_transition(struct watcher *watcher, struct json_object *target,
			  sd_bus_message *signal)
{
	static const char *const keys[] = { "pid",  "sequence", "onset_usec", "detected_usec",
					    "from", "to",	"class" };
	struct json_object *event = event_about(target, "transition");
	PHD_AUTO(json_object_put) struct json_object *details = NULL;
	struct json_object_iter detail;

	for (size_t i = 0; i < PHD_LENGTH(keys); i++)
		json_set(event, keys[i], bus_read_json(signal));
	details = bus_read_properties(signal);
	json_object_object_foreachC(details, detail)
		json_set(event, detail.key, json_object_get(detail.val));

	/* It may have been sent between our subscription and our first look. */
	if (json_number(event, "sequence") > json_number(target, "sequence"))
		tell(watcher, target, event);
	else
		json_object_put(event);
}

static void on_merge(struct watcher *watcher, struct json_object *target, sd_bus_message *signal)
{
	struct json_object *event = event_about(target, "merge");

	json_set(event, "gone", bus_read_json(signal));
	json_set(event, "kept", bus_read_json(signal));
	tell(watcher, target, event);
}

static void on_end(struct watcher *watcher, struct json_object *target, sd_bus_message *signal)
{
	struct json_object *event = event_now(target, "end");
	const char *reason;

	json_set(event, "reason", bus_read_json(signal));
	reason = json_text(event, "reason");
	if (watcher->wanted && strcmp(reason, "stopping") != 0 &&
	    strcmp(reason, "reconfigured") != 0)
		json_object_object_del(watcher->wanted, json_text(target, "pid"));
	tell(watcher, target, event);
	json_object_object_del(watcher->targets, sd_bus_message_get_path(signal));
}

static void on_properties(struct watcher *watcher, struct json_object *target,
			  sd_bus_message *signal)
{
	PHD_AUTO(json_object_put) struct json_object *changed = NULL;
	struct json_object *event, *paused;

	sd_bus_message_skip(signal, "s");
	changed = bus_read_properties(signal);
	paused = json_get(changed, "paused");
	if (json_get(changed, "name"))
		json_set_text(target, "name", json_text(changed, "name"));
	if (json_get(changed, "phase"))
		json_set(target, "phase", json_object_get(json_get(changed, "phase")));
	if (paused && !json_object_equal(paused, json_get(target, "paused"))) {
		json_set(target, "paused", json_object_get(paused));
		tell(watcher, target,
		     event_now(target, json_object_get_boolean(paused) ? "paused" : "resumed"));
	}
	if (!json_get(changed, "class") || json_get(changed, "sequence"))
		return;

	event = event_now(target, "class");
	json_set(event, "phase", json_object_get(json_get(target, "phase")));
	json_set_text(event, "class", json_text(changed, "class"));
	tell(watcher, target, event);
}

static int on_signal(sd_bus_message *signal, void *userdata, sd_bus_error *unused)
{
	static const struct {
		const char *member;
		void (*take)(struct watcher *watcher, struct json_object *target,
			     sd_bus_message *signal);
	} handlers[] = {
		{ "PhaseChanged", on_transition },
		{ "PhasesMerged", on_merge },
		{ "Ended", on_end },
		{ "PropertiesChanged", on_properties },
	};
	struct watcher *watcher = userdata;
	struct json_object *target = json_get(watcher->targets, sd_bus_message_get_path(signal));

	/* Anyone can send us a signal directly, and that passes every match on a well-known name.
	 */
	if (strcmp(sd_bus_message_get_sender(signal) ?: "", watcher->owner) != 0)
		return 0;

	for (size_t i = 0; target && i < PHD_LENGTH(handlers); i++)
		if (sd_bus_message_is_signal(signal, NULL, handlers[i].member) > 0)
			handlers[i].take(watcher, target, signal);
	if (sd_bus_message_is_signal(signal, NULL, "InterfacesAdded") > 0 &&
	    (target = client_read_target(signal)))
		adopt(watcher, target);
	return 0;
}

/* A new owner of the name voids every path and phase id. */
static int on_new_owner(sd_bus_message *signal, void *userdata, sd_bus_error *unused)
{
	struct watcher *watcher = userdata;
	struct json_object *event;
	const char *owner;

	if (strcmp(sd_bus_message_get_sender(signal) ?: "", PHD_BUS_DRIVER) != 0 ||
	    sd_bus_message_read(signal, "sss", NULL, NULL, &owner) <= 0 ||
	    strcmp(owner, watcher->owner) == 0)
		return 0;

	snprintf(watcher->owner, sizeof(watcher->owner), "%s", owner);
	watcher->restarted = *owner;
	json_object_put(watcher->targets);
	watcher->targets = need(json_object_new_object());

	event = need(json_object_new_object());
	json_set_text(event, "event", "daemon");
	json_set_text(event, "state", *owner ? "started" : "stopped");
	print_event(&watcher->printer, event, "");
	return 0;
}

/* Keeps waiting only for the PIDs that are among `targets`. */
static void take_stock(struct watcher *watcher, struct json_object *targets, bool first)
{
	struct json_object *wanted =
		watcher->options->argument_count ? need(json_object_new_object()) : NULL;

	for (size_t i = 0; wanted && i < json_length(targets); i++) {
		const char *pid = json_text(json_object_array_get_idx(targets, i), "pid");

		if (first || json_get(watcher->wanted, pid))
			json_set_number(wanted, pid, 1);
	}
	json_object_put(watcher->wanted);
	watcher->wanted = wanted;

	for (size_t i = 0; i < json_length(targets); i++)
		adopt(watcher, json_object_get(json_object_array_get_idx(targets, i)));
}

static int look(struct watcher *watcher, bool first)
{
	PHD_AUTO(json_object_put) struct json_object *targets = NULL;
	const struct options all = { 0 };
	int status =
		client_get_targets(&watcher->client, first ? watcher->options : &all, &targets);

	watcher->restarted = false;
	if (!status)
		take_stock(watcher, targets, first);
	return status;
}

static void find_owner(struct watcher *watcher)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *reply = NULL;
	const char *owner = "";

	if (sd_bus_call_method(watcher->client.bus, PHD_BUS_DRIVER, "/", PHD_BUS_DRIVER,
			       "GetNameOwner", NULL, &reply, "s", PHD_BUS_NAME) >= 0)
		sd_bus_message_read(reply, "s", &owner);
	snprintf(watcher->owner, sizeof(watcher->owner), "%s", owner);
}

static int subscribe(struct watcher *watcher)
{
	int r = sd_bus_add_match(watcher->client.bus, NULL,
				 "type='signal',sender='" PHD_BUS_DRIVER
				 "',member='NameOwnerChanged',arg0='" PHD_BUS_NAME "'",
				 on_new_owner, watcher);

	if (r >= 0)
		r = sd_bus_add_match(watcher->client.bus, NULL,
				     "type='signal',sender='" PHD_BUS_NAME
				     "',path_namespace='" PHD_BUS_ROOT "'",
				     on_signal, watcher);
	return r < 0 ? fail("cannot subscribe: %s", strerror(-r)) : 0;
}

static int watch(const struct options *options)
{
	PHD_AUTO(watcher_release)
	struct watcher watcher = {
		.options = options,
		.printer = { stdout, options->values[OPTION_JSON] != NULL, true },
		.targets = need(json_object_new_object()),
	};
	int status = client_open(&watcher.client, options) ?: subscribe(&watcher) ?: look(&watcher, true);

	if (!status)
		find_owner(&watcher);
	while (!status && !ferror(stdout) &&
	       (!watcher.wanted || json_object_object_length(watcher.wanted))) {
		int r = sd_bus_process(watcher.client.bus, NULL);

		if (r == 0)
			r = sd_bus_wait(watcher.client.bus, UINT64_MAX);
		if (r < 0 && r != -EINTR)
			status = fail("the bus has gone: %s", strerror(-r));
		else if (watcher.restarted)
			look(&watcher, false);
	}
	return status;
}

const struct verb verb_watch = {
	.name = "watch",
	.arguments = "[PID]...",
	.summary = "Print transitions as they come: of all targets, or of these until they end",
	.options = TAKES(USER) | TAKES(JSON),
	.most_arguments = ANY_NUMBER,
	.run = watch,
};
