/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program that prints its own phases.
 *
 *	cc -pthread self.c $(pkg-config --cflags --libs libphased) */
#include <err.h>
#include <phased/phased.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static atomic_bool done;

static void *work(void *unused)
{
	char text[64];

	for (int job = 0; job < 4; job++)
		for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
			for (int i = 0; i < 10000; i++)
				job % 2 ? snprintf(text, sizeof(text), "%d", i) : random();
	done = true;
	return unused;
}

static void print(const struct phased_event *event, void *stream)
{
	if (event->kind == PHASED_EVENT_TRANSITION)
		fprintf(stream, "phase %u -> %u, %s\n", event->from, event->to, event->class_name);
	else if (event->kind == PHASED_EVENT_MERGE)
		fprintf(stream, "phase %u is phase %u\n", event->from, event->to);
}

int main(void)
{
	const char *settings[] = { "min-phase=100ms", NULL };
	struct phased_tracker *tracker;
	struct phased_error error;
	pthread_t worker;

	if (phased_tracker_new(0, settings, print, stdout, &tracker, &error) < 0)
		errx(1, "%s", error.message);
	if (pthread_create(&worker, NULL, work, NULL) != 0)
		errx(1, "cannot start a thread");

	while (!done) {
		poll(&(struct pollfd){ .fd = phased_tracker_fd(tracker), .events = POLLIN }, 1,
		     100);
		if (phased_tracker_consume(tracker, &error) < 0)
			errx(1, "%s", error.message);
	}
	phased_tracker_free(tracker);
	return pthread_join(worker, NULL);
}
