/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/loop.h"

#include <string.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "proc/clock.h"

static int check(int r)
{
	return r < 0 ? fail("cannot set up the event loop: %s", strerror(-r)) : 0;
}

int loop_new(sd_event **ret)
{
	return check(sd_event_new(ret));
}

void loop_block(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

int loop_catch(sd_event *loop, int number, sd_event_signal_handler_t handler, void *userdata)
{
	loop_block(number);
	return check(sd_event_add_signal(loop, NULL, number, handler, userdata));
}

int loop_add_input(sd_event *loop, int fd, sd_event_io_handler_t handler, void *userdata,
		   sd_event_source **ret)
{
	return check(sd_event_add_io(loop, ret, fd, EPOLLIN, handler, userdata));
}

int loop_add_timer(sd_event *loop, uint64_t delay_nsec, sd_event_time_handler_t handler,
		   void *userdata, sd_event_source **ret)
{
	return check(sd_event_add_time(loop, ret, CLOCK_MONOTONIC,
				       (phd_now_nsec() + delay_nsec) / PHD_USEC,
				       PHD_MSEC / PHD_USEC, handler, userdata));
}

void loop_set_timer(sd_event_source *timer, uint64_t delay_nsec)
{
	sd_event_source_set_time(timer, (phd_now_nsec() + delay_nsec) / PHD_USEC);
	sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}
