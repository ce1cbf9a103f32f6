/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/events/event-printer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/thread.h"
#include "base/units.h"
#include "cli/common/message.h"

#define DOMINANT_SHARE 0.3

/* For people, a new phase's line waits this long for the stacks that name it. */
#define HOLD_NSEC (100 * PHD_MSEC)

enum {
	PRELOAD_SAMPLES = 128,
	HOLD_STACKS = 16,
};

enum job_kind {
	JOB_RECORD,
	JOB_EVENT,
	JOB_SUMMARY,
	JOB_PRELOAD /* only opens the files of its samples */
};

struct job {
	enum job_kind kind;
	struct phase_samples *samples; /* to be symbolized first, or NULL */
	struct summary *summary;
	union {
		struct phd_record record;
		struct event event;
	};
	struct phd_transition transition;
	char text[]; /* the process's name, the note, or the mapping's path */
};

struct event_printer {
	struct printer printer;
	struct names names;
	bool threaded;
	struct job *held; /* a transition, or NULL */

	pthread_t thread;
	/* A pipe of pointers to jobs. When nobody reads the output it fills, and sampling then
	 * waits rather than memory growing. */
	int jobs[2];
};

/* A new phase has had only a few samples, among which any function may lead by chance. */
static const char *dominant_function(const struct functions *functions)
{
	if (!functions || functions->items[0].share <= DOMINANT_SHARE ||
	    strcmp(functions->items[0].name, NAMES_UNKNOWN) == 0)
		return NULL;
	return functions->items[0].name;
}

static void take_record(struct event_printer *queue, const struct phd_record *record)
{
	names_take(&queue->names, record);
	printer_take_record(&queue->printer, record);
}

static void run_job(struct event_printer *queue, struct job *job)
{
	PHD_AUTO(phase_names_free) struct phase_names *names = NULL;

	if (job->samples)
		names = names_of_samples(&queue->names, job->samples);
	if (job->kind == JOB_RECORD)
		take_record(queue, &job->record);
	if (job->kind == JOB_EVENT && job->event.kind == EVENT_TRANSITION && !queue->printer.json) {
		const struct functions *functions = names_of_phase(names, job->event.phase);

		job->event.function = dominant_function(functions);
		job->event.phase_name = functions ? functions->name : NULL;
	}

	flockfile(queue->printer.stream);
	if (job->kind == JOB_EVENT)
		print_event(&queue->printer, &job->event);
	if (job->kind == JOB_SUMMARY)
		print_summary(&queue->printer, job->summary, job->text, names);
	funlockfile(queue->printer.stream);

	free(job->samples);
	free(job->summary);
	free(job);
}

static void *run_thread(void *userdata)
{
	struct event_printer *queue = userdata;
	void *job;

	while (read(queue->jobs[0], &job, sizeof(job)) == sizeof(job))
		run_job(queue, job);
	return NULL;
}

struct event_printer *event_printer_new(const struct printer *printer, bool live)
{
	struct event_printer *queue = need(malloc(sizeof(*queue)));

	*queue = (struct event_printer){ *printer, .names.live = live, .jobs = { -1, -1 } };
	queue->threaded = live && pipe2(queue->jobs, O_CLOEXEC) == 0 &&
			  phd_thread_start(&queue->thread, run_thread, queue);
	return queue;
}

static struct job *job_new(enum job_kind kind, const char *text, struct phase_samples *samples)
{
	size_t size = strlen(text) + 1;
	struct job *job = need(calloc(1, sizeof(*job) + size));

	job->kind = kind;
	job->samples = samples;
	memcpy(job->text, text, size);
	return job;
}

static void submit(struct event_printer *queue, void *job)
{
	if (!queue->threaded)
		run_job(queue, job);
	else if (TEMP_FAILURE_RETRY(write(queue->jobs[1], &job, sizeof(job))) < 0)
		exit(fail("cannot queue an event: %m"));
}

/* `tracker` is that of any process, or NULL. */
static void release_held(struct event_printer *queue, const struct phd_tracker *tracker)
{
	const struct phd_history *history = tracker ? phd_tracker_history(tracker) : NULL;
	struct job *job = PHD_TAKE(queue->held);

	if (!job)
		return;
	if (history && history->pid == job->event.pid && history->stacks.pushed &&
	    phd_table_find_id(&history->table, job->event.phase)) {
		free(job->samples);
		job->samples = phase_samples_copy(tracker, &job->transition);
	}
	submit(queue, job);
}

static bool ends_hold(const struct job *held, const struct phd_tracker *tracker,
		      const struct phd_record *record)
{
	if (record->time_nsec > held->transition.detected_nsec + HOLD_NSEC)
		return true;
	if (record->pid != held->event.pid || !tracker)
		return false;
	return record->kind == PHD_RECORD_EXEC || record->kind == PHD_RECORD_GAP ||
	       phd_history_count_stacks(phd_tracker_history(tracker)) >= HOLD_STACKS;
}

/* A container's files go with it, so those of the code that runs are opened before the summary. */
static void preload(struct event_printer *queue, const struct phd_tracker *tracker)
{
	uint64_t samples = phd_tracker_history(tracker)->ring->end;

	if (samples >= PRELOAD_SAMPLES && powerof2(samples))
		submit(queue, job_new(JOB_PRELOAD, "", phase_samples_copy(tracker, NULL)));
}

static void submit_record(struct event_printer *queue, const struct phd_record *record)
{
	bool mapping = record->kind == PHD_RECORD_MAPPING;
	bool thread = record->kind == PHD_RECORD_THREAD;
	const char *text = thread ? record->thread.program : "";
	struct job *job;

	if (!queue->threaded) {
		take_record(queue, record);
		return;
	}

	/* Of the texts that a live record points to, only a path and a program matter for names. */
	job = job_new(JOB_RECORD, mapping ? record->mapping.path : text, NULL);
	job->record =
		(struct phd_record){ record->kind, record->pid, .time_nsec = record->time_nsec };
	if (mapping) {
		job->record.mapping = record->mapping;
		job->record.mapping.path = job->text;
	}
	if (thread)
		job->record.thread = (struct phd_thread_name){ record->thread.tid,
							       record->thread.pid, "", job->text };
	submit(queue, job);
}

void event_printer_add_record(struct event_printer *queue, const struct phd_tracker *tracker,
			      const struct phd_record *record)
{
	if (queue->held && ends_hold(queue->held, tracker, record))
		release_held(queue, tracker);

	/* An END would drop the symbols, which the summary still needs. */
	if (record->kind == PHD_RECORD_TICK || record->kind == PHD_RECORD_WORK ||
	    record->kind == PHD_RECORD_BLOCKED || record->kind == PHD_RECORD_STACK ||
	    record->kind == PHD_RECORD_END)
		return;
	if (record->kind != PHD_RECORD_SAMPLE)
		submit_record(queue, record);
	else if (tracker && queue->names.live)
		preload(queue, tracker);
}

void event_printer_add_event(struct event_printer *queue, const struct phd_tracker *tracker,
			     const struct phd_event *event)
{
	struct job *job = job_new(JOB_EVENT, phd_tracker_name(tracker), NULL);

	release_held(queue, tracker);
	job->event = event_of_tracker(event, job->text);
	if (event->kind == PHD_EVENT_TRANSITION) {
		job->transition = *event->transition;
		job->event.transition = &job->transition;

		/* JSON names no function here, but a live run must open the files in time. */
		if (job->transition.to && (queue->names.live || !queue->printer.json))
			job->samples = phase_samples_copy(tracker, event->transition);
	}
	if (job->samples && !queue->printer.json && phd_tracker_settings(tracker)->stacks &&
	    phd_history_count_stacks(phd_tracker_history(tracker)) < HOLD_STACKS)
		queue->held = job;
	else
		submit(queue, job);
}

void event_printer_add_note(struct event_printer *queue, uint32_t pid, const char *text)
{
	struct job *job = job_new(JOB_EVENT, text, NULL);

	release_held(queue, NULL);
	job->event = (struct event){ EVENT_NOTE, pid, .note = job->text };
	submit(queue, job);
}

void event_printer_add_end(struct event_printer *queue, const struct phd_tracker *tracker)
{
	struct job *job =
		job_new(JOB_SUMMARY, phd_tracker_name(tracker), phase_samples_copy(tracker, NULL));

	release_held(queue, tracker);
	job->summary = summary_of_tracker(tracker);
	submit(queue, job);
	submit_record(queue,
		      &(struct phd_record){ PHD_RECORD_END, phd_tracker_history(tracker)->pid });
}

void event_printer_free(struct event_printer *queue)
{
	release_held(queue, NULL);
	close_at(&queue->jobs[1]);
	if (queue->threaded)
		pthread_join(queue->thread, NULL);
	close_at(&queue->jobs[0]);
	names_release(&queue->names);
	free(queue);
}
