/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The governor's event loop: the daemon's events, the checks, and signals. */
#include "cli/governor/modes.h"

#include <string.h>
#include <systemd/sd-daemon.h>

#include "cli/client/subscription.h"
#include "cli/common/loop.h"
#include "cli/common/message.h"
#include "cli/governor/governor.h"
#include "proc/clock.h"
#include "proc/process.h"

/* How often to look for policies that have come online, and whether the daemon still answers */
#define RESCAN_NSEC (2 * PHD_SEC)
#define PING_TIMEOUT_NSEC PHD_SEC

/* A timer may be this late. */
#define SLACK_NSEC PHD_MSEC

struct live {
	struct governor governor;
	struct subscription subscription;
	sd_event_source *check;
	sd_bus_slot *ping;
	bool unanswered;
};

static void live_free(struct live *live)
{
	governor_release(&live->governor);
	sd_event_source_disable_unref(live->check);
	sd_bus_slot_unref(live->ping);
	subscription_release_at(&live->subscription);
	free(live);
}

PHD_DEFINE_AUTO(struct live *, live_free)

/* There are no checks while no target is memory-bound. */
static void keep_checking(const struct live *live, uint64_t delay_nsec)
{
	if (sd_event_source_get_enabled(live->check, NULL) == 0 &&
	    governor_is_busy(&live->governor))
		loop_set_timer(live->check, delay_nsec);
	if (ferror(stdout))
		sd_event_exit(live->subscription.loop, 0);
}

static int on_check(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct live *live = userdata;
	uint64_t now_nsec = phd_now_nsec();
	int r = 0;

	keep_checking(live, CHECK_NSEC - SLACK_NSEC);
	if (live->unanswered)
		governor_restore(&live->governor, "daemon", now_nsec);
	else
		r = governor_check(&live->governor, now_nsec);
	if (r < 0)
		return sd_event_exit(live->subscription.loop,
				     fail("cannot read /proc/stat: %s", strerror(-r)));
	return 0;
}

/* A daemon that hangs keeps its name, and each target would stay in its last phase for ever. */
static int on_ping_reply(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
	struct live *live = userdata;

	live->unanswered = sd_bus_message_is_method_error(reply, NULL) > 0;
	return 0;
}

static void ping(struct live *live)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *call = NULL;
	sd_bus *bus = live->subscription.client.bus;

	live->ping = sd_bus_slot_unref(live->ping);
	if (sd_bus_message_new_method_call(bus, &call, live->subscription.owner, PHD_BUS_ROOT,
					   PHD_BUS_DRIVER ".Peer", "Ping") < 0 ||
	    sd_bus_call_async(bus, &live->ping, call, on_ping_reply, live,
			      PING_TIMEOUT_NSEC / PHD_USEC) < 0)
		live->unanswered = true;
}

static int on_rescan(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct live *live = userdata;

	if (live->governor.memory_targets)
		ping(live);
	machine_discover(&live->governor.machine);
	keep_checking(live, 0);
	loop_set_timer(source, RESCAN_NSEC);
	return 0;
}

static void on_event(void *userdata, const struct event *event, struct target *target)
{
	struct live *live = userdata;

	live->unanswered = false;
	governor_take(&live->governor, event, target, phd_now_nsec());
	keep_checking(live, 0);
}

/* A stopped governor checks nothing, so it must leave nothing lowered. */
static int on_suspend(sd_event_source *source, const struct signalfd_siginfo *signal,
		      void *userdata)
{
	struct live *live = userdata;

	governor_restore(&live->governor, "stopping", phd_now_nsec());
	raise(SIGSTOP);
	return 0;
}

static int open_loop(struct live *live)
{
	int r, status = subscription_init(&live->subscription, on_event, live);
	sd_event *loop = live->subscription.loop;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	status = status ?: subscription_exit_on_signals(&live->subscription);
	status = status ?: loop_catch(loop, SIGTSTP, on_suspend, live);
	status = status ?: loop_add_timer(loop, 0, on_check, live, &live->check);
	status = status ?: loop_add_timer(loop, 0, on_rescan, live, NULL);
	if (status)
		return status;

	/* A flood of events must not put a check off. */
	sd_event_source_set_priority(live->check, SD_EVENT_PRIORITY_IMPORTANT);
	r = sd_event_set_watchdog(loop, true);
	return r < 0 ? fail("cannot start the watchdog: %s", strerror(-r)) : 0;
}

int govern_live(const struct governor_config *config, const struct options *options)
{
	PHD_AUTO(live_free) struct live *live = need(calloc(1, sizeof(*live)));
	int status;

	phd_raise_limits();
	live->governor.machine.config = config;
	machine_discover(&live->governor.machine);
	if (!live->governor.machine.count && config->folders.cpufreq >= 0)
		return fail("no cpufreq policy in %s is online and has %s",
			    config->folders.cpufreq_path, config->attribute->file);

	status = open_loop(live) ?: subscription_start(&live->subscription, options);
	if (status)
		return status;

	sd_notify(false, "READY=1");
	status = subscription_run(&live->subscription);
	if (!governor_restore(&live->governor, "stopping", phd_now_nsec()))
		return fail(
			"some policies are still lowered; run `phasectl govern --restore` later");
	machine_await(&live->governor.machine);
	return status;
}
