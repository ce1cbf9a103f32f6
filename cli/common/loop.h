/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The event loop of a long-running verb. Each function gives an exit status, and has printed why
 * it failed. */
#pragma once

#include <signal.h>
#include <systemd/sd-event.h>

#include "base/bus.h"

int loop_new(sd_event **ret);

void loop_block(int number);

/* Blocks the signal, and has the loop take it. */
int loop_catch(sd_event *loop, int number, sd_event_signal_handler_t handler, void *userdata);

/* With no `handler`, the loop ends when there is something to read. */
int loop_add_input(sd_event *loop, int fd, sd_event_io_handler_t handler, void *userdata,
		   sd_event_source **ret);

/* A timer that fires once, within a millisecond. With no `ret` it lasts as long as the loop. */
int loop_add_timer(sd_event *loop, uint64_t delay_nsec, sd_event_time_handler_t handler,
		   void *userdata, sd_event_source **ret);

/* Has a timer fire once more. */
void loop_set_timer(sd_event_source *timer, uint64_t delay_nsec);
