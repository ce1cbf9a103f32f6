/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <sys/param.h>

#include "base/units.h"
#include "cli/client/subscription.h"
#include "cli/common/loop.h"
#include "cli/common/options.h"
#include "cli/phasectl/command.h"
#include "cli/phasectl/top/backfill.h"
#include "cli/phasectl/top/name-lookup.h"
#include "cli/phasectl/top/view.h"
#include "proc/clock.h"

/* The screen is drawn at most this often after changes, and at least this often. */
#define BUSY_FRAME_SEC 0.1
#define QUIET_FRAME_SEC 1.0

/* How old a target's phases may be: after an event, and while their figures change without one. */
#define STALE_PHASES_SEC 0.9
#define CHANGING_PHASES_SEC 1.9

struct top {
	struct subscription subscription;
	struct rows rows;
	struct view view;
	struct name_lookup lookup;
	struct backfill backfill;
	sd_event_source *frame;
	bool changed; /* the rows have, since the last frame */
};

static void top_release_at(struct top *top)
{
	sd_event_source_unref(top->frame);
	name_lookup_release(&top->lookup);
	backfill_reset(&top->backfill);
	free(top->rows.shown);
	subscription_release_at(&top->subscription);
}

static void on_change(void *userdata)
{
	struct top *top = userdata;
	uint64_t soon_nsec = (uint64_t)(BUSY_FRAME_SEC * PHD_SEC), due_usec = 0;

	top->changed = true;
	sd_event_source_get_time(top->frame, &due_usec);
	if (due_usec * PHD_USEC > phd_now_nsec() + soon_nsec)
		loop_set_timer(top->frame, soon_nsec);
}

static int by_share(const void *left, const void *right)
{
	const struct phd_phase_summary *a = left, *b = right;

	return PHD_COMPARE(b->share, a->share);
}

/* If the call has failed, a signal that says why will follow. */
static void on_phases(void *userdata, struct target *target, const sd_bus_error *error)
{
	PHD_LIST_SORT(&target->phases, by_share);
	on_change(userdata);
}

/* Requests the phases of the rows on the screen, where those may be out of date. */
static void request_phases(struct top *top, double now_sec)
{
	const struct subscription *subscription = &top->subscription;
	unsigned int calls = 0;

	for (const struct target *target = subscription->targets; target; target = target->hh.next)
		calls += target->phases_call.slot != NULL;

	for (size_t i = top->view.first; i < top->view.first + top->view.count; i++) {
		struct row *row = top->rows.shown[i];
		bool changing = row->target->phase != PHD_PHASE_IDLE || i == top->rows.cursor;
		double age_sec = now_sec - row->phases_requested_sec;
		bool due = row->stale ? age_sec > STALE_PHASES_SEC
				      : changing && age_sec > CHANGING_PHASES_SEC;

		if (!due || row->target->phases_call.slot)
			continue;
		if (calls++ == CLIENT_CALLS_MAX ||
		    target_request_phases(row->target, subscription->client.bus,
					  subscription->owner, on_phases, top) < 0)
			return;
		row->phases_requested_sec = now_sec;
		row->stale = false;
	}
}

static void draw(struct top *top)
{
	double now_sec = (double)phd_now_nsec() / PHD_SEC, frame_sec = QUIET_FRAME_SEC;

	if (top->changed)
		rows_arrange(&top->rows);
	top->changed = false;
	view_draw(&top->view, now_sec);

	if (top->view.moving)
		frame_sec = MIN(MAX(view_cell_sec(&top->view), BUSY_FRAME_SEC), QUIET_FRAME_SEC);
	loop_set_timer(top->frame, (uint64_t)((frame_sec - fmod(now_sec, frame_sec)) * PHD_SEC));
	request_phases(top, now_sec);
	backfill_extend(&top->backfill, now_sec - view_span_sec(&top->view));
	name_lookup_start(&top->lookup, top->rows.shown + top->view.first, top->view.count,
			  now_sec);
}

static int on_frame(sd_event_source *source, uint64_t usec, void *userdata)
{
	draw(userdata);
	return 0;
}

static void on_event(void *userdata, const struct event *event, struct target *target)
{
	struct top *top = userdata;

	if (event->kind == EVENT_DAEMON)
		backfill_reset(&top->backfill);
	rows_take(&top->rows, event, target);
	on_change(top);
}

static int on_input(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct top *top = userdata;

	if (events & (EPOLLHUP | EPOLLERR) || !keys_take(&top->view))
		return sd_event_exit(top->subscription.loop, 0);

	top->changed = true;
	draw(top);
	return 0;
}

static int on_resize(sd_event_source *source, const struct signalfd_siginfo *signal, void *userdata)
{
	screen_resize();
	draw(userdata);
	return 0;
}

/* curses itself gives the terminal back for Ctrl-Z. Meanwhile it may be resized. */
static int take_terminal(struct top *top)
{
	sd_event *loop = top->subscription.loop;
	int status = subscription_exit_on_signals(&top->subscription);

	status = status ?: loop_add_input(loop, STDIN_FILENO, on_input, top, NULL);
	status = status ?: loop_catch(loop, SIGWINCH, on_resize, top);
	status = status ?: loop_catch(loop, SIGCONT, on_resize, top);
	return status ?: screen_open();
}

static int show_top(const struct options *options)
{
	PHD_AUTO(top_release) struct top top = { 0 };
	struct subscription *subscription = &top.subscription;
	int status = screen_check() ?: subscription_init(subscription, on_event, &top);

	top.rows.subscription = subscription;
	top.view.rows = &top.rows;
	top.lookup = (struct name_lookup){ subscription, on_change, &top };
	top.backfill = (struct backfill){ subscription, on_change, &top };
	status = status ?: name_lookup_init(&top.lookup);
	status = status ?: loop_add_timer(subscription->loop, 0, on_frame, &top, &top.frame);
	status = status ?: subscription_start(subscription, options);
	status = status ?: take_terminal(&top);
	status = status ?: subscription_run(subscription);
	screen_close(status);
	return subscription->exit_signal ? command_pass_on(-subscription->exit_signal) : status;
}

const struct verb verb_top = {
	.name = "top",
	.arguments = "[PID]...",
	.summary = "Show the targets live, each with its phase, rates and a timeline",
	.options = TAKES(USER),
	.most_arguments = ANY_NUMBER,
	.run = show_top,
};
