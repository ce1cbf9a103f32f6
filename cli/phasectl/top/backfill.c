/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/phasectl/top/backfill.h"

#include <math.h>

#include "cli/common/message.h"
#include "proc/clock.h"

/* Visits that follow each other are stored with this little between them. */
#define SEAM_SEC 0.001

/* What has been read of a past target, as its `user` */
struct past_timeline {
	struct timeline timeline;
	double end_sec;
	char phase_set[PHD_SET_NAME_SIZE]; /* "" if it was only idle */
	bool several_sets;
};

static double monotonic_sec(int64_t wall_usec)
{
	return (double)wall_usec / 1e6 - (double)phd_wall_nsec(0) / PHD_SEC;
}

static void on_visit(void *userdata, const struct past_visit *visit)
{
	struct past_timeline *past = visit->target->user;
	double start_sec = monotonic_sec(visit->start_usec);

	if (!past) {
		past = visit->target->user = need(calloc(1, sizeof(*past)));
		past->end_sec = start_sec;
	}
	if (start_sec > past->end_sec + SEAM_SEC)
		timeline_add(&past->timeline, past->end_sec, TIMELINE_UNSEEN);
	timeline_add(&past->timeline, start_sec, visit->phase);
	past->end_sec = fmax(past->end_sec, monotonic_sec(visit->end_usec));

	if (visit->phase != PHD_PHASE_IDLE) {
		past->several_sets |=
			*past->phase_set && strcmp(past->phase_set, visit->phase_set) != 0;
		snprintf(past->phase_set, sizeof(past->phase_set), "%s", visit->phase_set);
	}
}

/* An earlier target counts if it was the same process or service, and its ids mean the same. */
static bool is_past_of(const struct past_target *earlier, const struct target *target)
{
	const struct past_timeline *past = earlier->user;

	if (strcmp(earlier->path, target->path) == 0)
		return true;
	if (past->several_sets ||
	    (*past->phase_set && strcmp(past->phase_set, target->phase_set ?: "") != 0))
		return false;
	if (earlier->pid == target->pid)
		return strcmp(earlier->name, target->name) == 0;
	return *earlier->rule && strcmp(earlier->rule, target->rule) == 0 &&
	       target_is_group(target);
}

static int latest_first(const struct past_target *a, const struct past_target *b)
{
	const struct past_timeline *left = a->user, *right = b->user;

	return PHD_COMPARE(right ? right->end_sec : 0, left ? left->end_sec : 0);
}

static void fill_rows(struct backfill *backfill)
{
	HASH_SORT(backfill->reader.targets, latest_first);
	for (struct past_target *each = backfill->reader.targets; each; each = each->hh.next) {
		struct past_timeline *past = each->user;

		if (!past)
			continue;
		timeline_add(&past->timeline, past->end_sec, TIMELINE_UNSEEN);
		for (struct target *target = backfill->subscription->targets; target;
		     target = target->hh.next)
			if (is_past_of(each, target))
				timeline_prepend(&row_of(target)->timeline, &past->timeline);
	}
	backfill->on_change(backfill->userdata);
}

static void end_request(struct backfill *backfill)
{
	for (struct past_target *each = backfill->reader.targets; each; each = each->hh.next) {
		PHD_AUTO(free) struct past_timeline *past = each->user;

		if (past)
			timeline_release(&past->timeline);
	}
	history_reader_release_at(&backfill->reader);
	backfill->reader = (struct history_reader){ 0 };
	backfill->slot = sd_bus_slot_unref(backfill->slot);
}

static int on_reply(sd_bus_message *reply, void *userdata, sd_bus_error *unused);

static void request_page(struct backfill *backfill, const char *cursor)
{
	PHD_AUTO(sd_bus_message_unref) sd_bus_message *call = NULL;
	sd_bus *bus = backfill->subscription->client.bus;

	backfill->slot = sd_bus_slot_unref(backfill->slot);
	if (history_call_new(bus, backfill->subscription->owner, &backfill->request, cursor,
			     &call) < 0 ||
	    sd_bus_call_async(bus, &backfill->slot, call, on_reply, backfill, 0) < 0)
		end_request(backfill);
}

static int on_reply(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
	struct backfill *backfill = userdata;
	const char *cursor = history_read_page(&backfill->reader, reply, on_visit, NULL);

	if (cursor && *cursor) {
		request_page(backfill, cursor);
	} else {
		fill_rows(backfill);
		end_request(backfill);
	}
	return 1;
}

void backfill_extend(struct backfill *backfill, double since_sec)
{
	int64_t since_usec = phd_wall_nsec(0) / 1000 + (int64_t)(since_sec * 1e6);
	int64_t until_usec = backfill->request.since_usec ?: INT64_MAX;

	if (backfill->slot || since_usec >= until_usec || !*backfill->subscription->owner)
		return;

	backfill->request = (struct history_request){ since_usec, until_usec };
	request_page(backfill, "");
}

void backfill_reset(struct backfill *backfill)
{
	end_request(backfill);
	backfill->request = (struct history_request){ 0 };
}
