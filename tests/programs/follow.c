/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user of libphased that prints JSON lines: follow PID [NAME=VALUE]...
 * It consumes only when the descriptor says so. With PID 0 it follows itself, and works until its
 * first transition. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <phased/phased.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const struct phased_event *event, void *userdata)
{
	bool *working = userdata;

	if (event->kind != PHASED_EVENT_TRANSITION || event->size != sizeof(*event))
		return;

	*working = false;
	printf("{\"pid\":%d,\"sequence\":%" PRIu64 ",\"from\":%u,\"to\":%u,\"class\":\"%s\","
	       "\"first\":%d,\"forecast\":%d,\"delay\":%" PRId64 ",\"rates\":{",
	       event->pid, event->sequence, event->from, event->to, event->class_name, event->first,
	       event->forecast, (int64_t)(event->detected_nsec - event->onset_nsec));
	for (const struct phased_rate *rate = event->rates; rate->name; rate++)
		printf("\"%s\":%f%s", rate->name, rate->value, rate[1].name ? "," : "");
	puts("}}");
}

int main(int argc, char **argv)
{
	pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
	struct phased_tracker *tracker = NULL;
	struct pollfd readable = { .events = POLLIN };
	struct phased_error error;
	bool working = pid == 0;
	int r = phased_tracker_new(pid, (const char **)argv + 2, print, &working, &tracker, &error);

	setlinebuf(stdout);
	if (r == 0) {
		readable.fd = phased_tracker_fd(tracker);
		warnx("following");
	}
	while (r == 0) {
		for (volatile int i = 0; working && i < 100000; i++)
			;
		if (poll(&readable, 1, working ? 0 : -1) > 0)
			r = phased_tracker_consume(tracker, &error);
	}
	warnx("%s", error.message);
	if (tracker && phased_tracker_consume(tracker, NULL) == r)
		printf("{\"backend\":\"%s\"}\n", phased_tracker_backend(tracker));
	phased_tracker_free(tracker);
	return r != -ESRCH;
}
