/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/watch.h"

#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "source/clock.h"
#include "source/drain.h"
#include "source/kernel-file.h"
#include "source/refusal.h"

/* Every watch reads at multiples of this, so that one wake-up serves them all. */
#define READ_NSEC (5 * PHD_MSEC)
/* A ring holds this much of a thread's samples, for when the reader is kept waiting. */
#define BUFFER_NSEC (60 * PHD_MSEC)
/* A process that seems asleep may be working where it gives no samples. */
#define RECHECK_LEAST_NSEC PHD_SEC
#define RECHECK_MOST_NSEC (10 * PHD_SEC)
/* Silence is looked into after this long, however much later it would mean idleness. */
#define SURVEY_NSEC (100 * PHD_MSEC)
/* A group that was counting for less than 1/STARVED_SHARE of this much CPU time has no counters. */
#define STARVED_NSEC (20 * PHD_MSEC)
/* Counters that were given up are tried again after this long, and then ever more seldom. */
#define REGAIN_NSEC (30 * PHD_SEC)

enum {
	STARVED_SHARE = 50,
	/* Silence means nothing until it has lasted this many sampling periods. */
	SILENT_PERIODS = 3,
	/* An exec maps its libraries in one burst. */
	MAPPINGS_BUFFER_SIZE = 32 * 1024,
	/* A quota of threads bounds locked memory too, whatever the rate. */
	QUOTA_BUFFER_SIZE = 64 * 1024,
};

struct phd_watch {
	struct phd_process *process;
	struct phd_settings settings;
	struct phd_plan plan, whole_plan;
	struct phd_watch_listener listener;
	struct phd_threads threads;
	struct phd_pace pace;
	struct phd_watch_status status;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];
	sd_event_source *timer, *exit;

	uint64_t busy_nsec; /* when it was last known to be working */
	uint64_t surveyed_nsec;
	uint64_t starved_nsec; /* CPU time without counters, since the last sample */
	uint64_t regain_nsec;  /* when to try the whole plan again, or 0 */
	uint64_t patience_nsec;
	bool newborn;
	bool seek_children, seek_mappings;
};

PHD_DEFINE_AUTO(struct phd_watch *, phd_watch_free)

static int emit(const struct phd_watch *watch, struct phd_record record, struct phd_error *error)
{
	record.pid = watch->process->pid;
	return watch->listener.records.take(watch->listener.records.userdata, &record, error);
}

static int emit_mark(const struct phd_watch *watch, enum phd_record_kind kind, uint64_t time_nsec,
		     struct phd_error *error)
{
	return emit(watch, (struct phd_record){ .kind = kind, .time_nsec = time_nsec }, error);
}

static int on_record(void *userdata, struct phd_record *record, const struct phd_tap *tap,
		     struct phd_error *error)
{
	struct phd_watch *watch = userdata;
	struct phd_sample *sample = &record->sample;

	if (record->kind == PHD_RECORD_SAMPLE) {
		phd_plan_listen(&watch->plan, sample);
		phd_pace_add_sample(&watch->pace, sample->span_nsec,
				    watch->plan.hardware ? sample->counts[0] : 0);
		watch->busy_nsec = MAX(watch->busy_nsec, sample->time_nsec);
		watch->status.asleep = watch->status.unseen = false;
		watch->starved_nsec = 0;
		watch->status.samples++;
		watch->status.usage.enabled_nsec += tap->group.sampled.enabled_nsec;
		watch->status.usage.running_nsec += tap->group.sampled.running_nsec;
	} else if (record->kind == PHD_RECORD_LOSS) {
		watch->status.lost += record->lost;
		watch->seek_children = watch->seek_mappings = true;
	}
	return watch->listener.records.take(watch->listener.records.userdata, record, error);
}

/* `time_nsec` is 0 for a child that was found in /proc. */
static void on_fork(void *userdata, pid_t pid, uint64_t time_nsec)
{
	PHD_AUTO(phd_process_free) struct phd_process *child = NULL;
	const struct phd_watch *watch = userdata;
	uint64_t age_nsec;
	struct phd_task task;

	if (!watch->settings.children || phd_process_open(pid, &child, NULL) < 0 ||
	    phd_process_task(child, pid, &task) < 0)
		return;

	/* An orphan is known by its age, since another process can have taken its PID by now. */
	age_nsec = phd_now_nsec() - time_nsec;
	if (task.parent == watch->process->pid ||
	    (time_nsec && task.start_nsec + age_nsec <= phd_clock_nsec(CLOCK_BOOTTIME)))
		watch->listener.child(watch->listener.records.userdata, PHD_TAKE(child),
				      time_nsec || watch->newborn);
}

static int on_child_found(void *userdata, pid_t pid)
{
	on_fork(userdata, pid, 0);
	return 0;
}

static void on_rename(void *userdata, const char *name)
{
	struct phd_watch *watch = userdata;

	phd_text_escape(watch->name, sizeof(watch->name), name);
}

/* The kernel lowers its cap by itself when interrupts take too long. */
static void read_kernel_cap(void *userdata)
{
	struct phd_watch *watch = userdata;

	watch->pace.kernel_max_hz =
		MAX(1, phd_kernel_setting("perf_event_max_sample_rate", INT_MAX));
}

static int drain(struct phd_watch *watch, struct phd_error *error)
{
	static const struct phd_drain_listener listener = { on_record, on_fork, on_rename,
							    read_kernel_cap };

	return phd_drain(&watch->threads, &listener, watch, error);
}

static int open_threads(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	struct phd_group_options *options = &watch->threads.options;

	watch->pace = (struct phd_pace){ &watch->settings, watch->plan.hardware,
					 watch->plan.leader_per_nsec };
	read_kernel_cap(watch);
	phd_pace_start(&watch->pace, now_nsec);

	options->period = watch->pace.period;
	options->buffer_size = MAX(options->mappings ? MAPPINGS_BUFFER_SIZE : 0,
				   BUFFER_NSEC / phd_pace_period_nsec(&watch->pace) *
					   phd_group_sample_size(&watch->plan));
	if (watch->threads.quota)
		options->buffer_size = MIN(options->buffer_size, QUOTA_BUFFER_SIZE);
	watch->seek_children = watch->seek_mappings = true;
	watch->busy_nsec = now_nsec;
	watch->status.asleep = false;
	return phd_threads_open(&watch->threads, error);
}

/* Hands over a START or an EXEC with the name that the process has now. */
static int introduce(struct phd_watch *watch, enum phd_record_kind kind, uint64_t now_nsec,
		     struct phd_error *error)
{
	struct phd_record record = { .kind = kind, .time_nsec = now_nsec };
	struct phd_task task = { 0 };

	phd_process_task(watch->process, watch->process->pid, &task);
	on_rename(watch, task.name);
	if (kind == PHD_RECORD_START)
		record.start =
			(struct phd_start){ task.name, &watch->plan.source, &watch->settings };
	else
		record.name = task.name;
	return emit(watch, record, error);
}

/* A setuid exec closes every event without a word, and may take the process out of our reach. */
static int follow_threads(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	struct phd_threads *threads = &watch->threads;
	bool replaced = phd_threads_tidy(threads);

	if (!threads->list && threads->refused)
		return phd_error_set(error, threads->refusal_code, "%s", threads->refusal.message);
	if (!replaced)
		return 0;

	watch->seek_children = watch->seek_mappings = true;
	return introduce(watch, PHD_RECORD_EXEC, now_nsec, error);
}

/* Finds what no record told of, because it came before the attach or was lost. */
static int catch_up(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	bool mappings = watch->seek_mappings && watch->threads.options.mappings;

	if (watch->seek_children && watch->settings.children)
		phd_process_each_child(watch->process, watch->newborn, on_child_found, watch);
	watch->seek_children = watch->seek_mappings = watch->newborn = false;

	if (!mappings)
		return 0;
	return phd_process_each_mapping(watch->process, now_nsec, &watch->listener.records, error);
}

static int reopen(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	phd_threads_close(&watch->threads);
	return open_threads(watch, now_nsec, error)
		       ?: emit_mark(watch, PHD_RECORD_LOSS, now_nsec, error);
}

static int shrink(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	watch->starved_nsec = 0;
	if (!phd_plan_shrink(&watch->plan))
		return 0;

	watch->regain_nsec = now_nsec + watch->patience_nsec;
	return reopen(watch, now_nsec, error);
}

static int regain(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	watch->plan = watch->whole_plan;
	watch->regain_nsec = 0;
	return reopen(watch, now_nsec, error);
}

static int regain_if_due(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	if (!watch->regain_nsec || now_nsec < watch->regain_nsec)
		return 0;

	watch->patience_nsec *= 2;
	return regain(watch, now_nsec, error);
}

/* A process that works little takes several surveys to show it. */
static bool is_starved(struct phd_watch *watch, const struct phd_usage *usage)
{
	if (usage->enabled_nsec >= STARVED_SHARE * usage->running_nsec)
		watch->starved_nsec += usage->enabled_nsec;
	else
		watch->starved_nsec = 0;
	return watch->starved_nsec > STARVED_NSEC;
}

/* No samples come from a process that is idle, but neither from one that waits for a CPU, works in
 * the kernel unseen, or has lost its counters. */
static int explain_silence(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	uint64_t least_nsec = SILENT_PERIODS * phd_pace_period_nsec(&watch->pace);
	bool overdue =
		now_nsec >= watch->busy_nsec + MAX(watch->settings.idle_after_nsec, least_nsec);
	struct phd_survey survey;

	if (!overdue &&
	    now_nsec < MAX(watch->busy_nsec, watch->surveyed_nsec) + MAX(SURVEY_NSEC, least_nsec))
		return 0;

	survey = phd_threads_survey(&watch->threads, watch->status.asleep);
	watch->surveyed_nsec = now_nsec;
	watch->status.unseen = survey.most.enabled_nsec > least_nsec;
	if (is_starved(watch, &survey.most))
		return shrink(watch, now_nsec, error);

	if (watch->status.unseen || survey.runnable)
		watch->busy_nsec = now_nsec;
	watch->status.asleep = overdue && watch->busy_nsec != now_nsec;
	return watch->status.asleep ? emit_mark(watch, PHD_RECORD_TICK, now_nsec, error) : 0;
}

static int set_timer(const struct phd_watch *watch, uint64_t time_nsec, uint64_t slack_nsec)
{
	sd_event_source_set_time(watch->timer, time_nsec / PHD_USEC);
	sd_event_source_set_time_accuracy(watch->timer, slack_nsec / PHD_USEC);
	return sd_event_source_set_enabled(watch->timer, SD_EVENT_ONESHOT);
}

static int schedule(struct phd_watch *watch, uint64_t now_nsec)
{
	uint64_t due_nsec = watch->busy_nsec + watch->settings.min_phase_nsec + READ_NSEC;
	uint64_t wait_nsec =
		MIN(MAX((now_nsec - watch->busy_nsec) / 4, RECHECK_LEAST_NSEC), RECHECK_MOST_NSEC);
	bool recheck = watch->plan.hardware || !watch->plan.source.kernel;

	if (!watch->status.asleep || !phd_threads_listen(&watch->threads))
		return set_timer(watch, (now_nsec / READ_NSEC + 1) * READ_NSEC, PHD_USEC);

	/* The idle phase is announced by the tick that finds it long enough. */
	if (due_nsec > now_nsec && (!recheck || due_nsec < now_nsec + wait_nsec))
		return set_timer(watch, due_nsec, READ_NSEC);
	if (recheck)
		return set_timer(watch, now_nsec + wait_nsec, RECHECK_LEAST_NSEC);
	return sd_event_source_set_enabled(watch->timer, SD_EVENT_OFF);
}

static int attend(struct phd_watch *watch, struct phd_error *error)
{
	int r = drain(watch, error);
	uint64_t now_nsec = phd_now_nsec();

	r = r ?: follow_threads(watch, now_nsec, error);
	r = r ?: catch_up(watch, now_nsec, error);
	r = r ?: explain_silence(watch, now_nsec, error);
	r = r ?: regain_if_due(watch, now_nsec, error);
	if (r < 0)
		return r;

	if (phd_pace_review(&watch->pace, now_nsec))
		phd_threads_set_period(&watch->threads, watch->pace.period);

	/* No record tells that the cap has been raised again. */
	if (watch->pace.limit == PHD_PACE_KERNEL && watch->pace.since_nsec == now_nsec)
		read_kernel_cap(watch);

	r = schedule(watch, now_nsec);
	return r < 0 ? phd_error_set(error, r, "cannot set a timer: %m") : 0;
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct phd_watch *watch = userdata;
	struct phd_error error;
	int r = attend(watch, &error);

	if (r < 0) {
		emit_mark(watch, PHD_RECORD_END, phd_now_nsec(), NULL);
		watch->listener.ended(watch->listener.records.userdata, r, &error);
	}
	return 0;
}

static void on_wake(void *userdata)
{
	struct phd_watch *watch = userdata;

	if (watch->status.asleep)
		set_timer(watch, 0, PHD_USEC);
}

static int on_exit_of_process(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct phd_watch *watch = userdata;
	struct phd_error error;
	int r = phd_watch_stop(watch, &error);

	watch->listener.ended(watch->listener.records.userdata, r, &error);
	return 0;
}

static void wire(struct phd_watch *watch, sd_event *loop, const struct phd_watch_options *options)
{
	watch->settings = *options->settings;
	watch->plan = watch->whole_plan = *options->plan;
	watch->patience_nsec = REGAIN_NSEC;
	watch->newborn = options->newborn;
	watch->threads = (struct phd_threads){ .process = watch->process,
					       .plan = &watch->plan,
					       .pattern = watch->settings.threads,
					       .owner = options->owner,
					       .quota = options->threads,
					       .options.mappings = options->mappings,
					       .loop = loop,
					       .wake = on_wake,
					       .userdata = watch };
	watch->status = (struct phd_watch_status){ .name = watch->name,
						   .process = watch->process,
						   .settings = &watch->settings,
						   .plan = &watch->plan,
						   .pace = &watch->pace,
						   .threads = &watch->threads };
}

int phd_watch_new(sd_event *loop, struct phd_process *process,
		  const struct phd_watch_options *options,
		  const struct phd_watch_listener *listener, struct phd_watch **ret,
		  struct phd_error *error)
{
	PHD_AUTO(phd_watch_free) struct phd_watch *watch = calloc(1, sizeof(*watch));
	uint64_t now_nsec = phd_now_nsec();
	int r;

	if (!watch) {
		phd_process_free(process);
		return phd_error_set(error, -ENOMEM, "%m");
	}
	watch->process = process;
	watch->listener = *listener;
	wire(watch, loop, options);

	r = sd_event_add_time(loop, &watch->timer, CLOCK_MONOTONIC, 0, 1, on_timer, watch);
	if (r >= 0)
		r = sd_event_add_io(loop, &watch->exit, process->pidfd, EPOLLIN, on_exit_of_process,
				    watch);
	if (r < 0)
		return phd_refusal_explain(r, PHD_GROUP_CLOCK, process, error);

	r = open_threads(watch, now_nsec, error)
		    ?: introduce(watch, PHD_RECORD_START, now_nsec, error);
	if (r < 0)
		return r;

	*ret = PHD_TAKE(watch);
	return 0;
}

void phd_watch_free(struct phd_watch *watch)
{
	sd_event_source_disable_unref(watch->timer);
	sd_event_source_disable_unref(watch->exit);
	phd_threads_close(&watch->threads);
	phd_process_free(watch->process);
	free(watch);
}

int phd_watch_stop(struct phd_watch *watch, struct phd_error *error)
{
	return drain(watch, error) ?: emit_mark(watch, PHD_RECORD_END, phd_now_nsec(), error);
}

int phd_watch_pause(struct phd_watch *watch, struct phd_error *error)
{
	int r = drain(watch, error);

	if (r < 0)
		return r;

	phd_threads_close(&watch->threads);
	sd_event_source_set_enabled(watch->timer, SD_EVENT_OFF);
	watch->status.paused = true;
	return 0;
}

int phd_watch_resume(struct phd_watch *watch, struct phd_error *error)
{
	int r = watch->status.paused ? regain(watch, phd_now_nsec(), error) : 0;

	if (r < 0)
		return r;

	watch->status.paused = false;
	set_timer(watch, 0, PHD_USEC);
	return 0;
}

int phd_watch_configure(struct phd_watch *watch, const struct phd_settings *settings,
			struct phd_error *error)
{
	bool paused = watch->status.paused;
	int r = phd_watch_pause(watch, error);

	if (r < 0)
		return r;

	watch->settings = *settings;
	return paused ? 0 : phd_watch_resume(watch, error);
}

const struct phd_watch_status *phd_watch_status(const struct phd_watch *watch)
{
	return &watch->status;
}
