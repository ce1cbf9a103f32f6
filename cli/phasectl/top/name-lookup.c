/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/top/name-lookup.h"

#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/thread.h"
#include "cli/common/loop.h"
#include "cli/common/message.h"
#include "cli/phasectl/target-names.h"

/* Names change less as samples add up, so the interval between lookups grows with the age of
 * the newest phase. */
#define SOONEST_SEC 0.9
#define LATEST_SEC 60.0

static void finish(struct name_lookup *lookup)
{
	lookup->reply = sd_bus_message_unref(lookup->reply);
	lookup->slot = sd_bus_slot_unref(lookup->slot);
	target_unref(PHD_TAKE(lookup->target));
}

static int on_done(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct name_lookup *lookup = userdata;
	struct row *row = row_of(lookup->target);
	eventfd_t count;

	eventfd_read(fd, &count);
	pthread_join(lookup->thread, NULL);
	phase_names_free(row->names);
	row->names = PHD_TAKE(lookup->result);
	finish(lookup);
	lookup->on_change(lookup->userdata);
	return 0;
}

static void *find_names(void *userdata)
{
	struct name_lookup *lookup = userdata;

	lookup->result = names_of_reply(&lookup->names, (pid_t)lookup->target->pid, lookup->reply);
	eventfd_write(lookup->done_fd, 1);
	return NULL;
}

/* The positive result keeps the bus from reading the message again, for its matches. */
static int on_reply(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
	struct name_lookup *lookup = userdata;

	lookup->reply = sd_bus_message_ref(reply);
	if (!phd_thread_start(&lookup->thread, find_names, lookup))
		finish(lookup);
	return 1;
}

static bool is_due(const struct row *row, double now_sec)
{
	double last_sec = row->names_requested_sec;

	return (row->target->phase != PHD_PHASE_IDLE || last_sec < row->transition_sec) &&
	       now_sec >
		       last_sec + MIN(MAX(last_sec - row->new_phase_sec, SOONEST_SEC), LATEST_SEC);
}

void name_lookup_start(struct name_lookup *lookup, struct row **rows, size_t count, double now_sec)
{
	const struct subscription *subscription = lookup->subscription;
	struct row *row = NULL;

	for (size_t i = 0; i < count && !lookup->target; i++)
		if (is_due(rows[i], now_sec) &&
		    (!row || rows[i]->names_requested_sec < row->names_requested_sec))
			row = rows[i];
	if (!row || sd_bus_call_method_async(subscription->client.bus, &lookup->slot,
					     subscription->owner, row->target->path, PHD_BUS_TARGET,
					     NAMES_METHOD, on_reply, lookup, "") < 0)
		return;

	lookup->target = target_ref(row->target);
	row->names_requested_sec = now_sec;
}

int name_lookup_init(struct name_lookup *lookup)
{
	lookup->done_fd = eventfd(0, EFD_CLOEXEC);
	if (lookup->done_fd < 0)
		return fail("cannot set up the event loop: %m");

	return loop_add_input(lookup->subscription->loop, lookup->done_fd, on_done, lookup,
			      &lookup->done)
		       ?: sd_event_source_set_io_fd_own(lookup->done, true) < 0;
}

void name_lookup_release(struct name_lookup *lookup)
{
	if (lookup->reply)
		pthread_join(lookup->thread, NULL);
	finish(lookup);
	phase_names_free(lookup->result);
	names_release(&lookup->names);
	sd_event_source_unref(lookup->done);
}
