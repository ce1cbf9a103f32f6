/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/watch.h"

#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "source/clock.h"
#include "source/drain.h"
#include "source/refusal.h"

/* A busy thread's ring holds this much of its samples, for when the reader is kept waiting. */
#define BUFFER_NSEC (120 * PHD_MSEC)
/* Opening thousands of threads at a stretch would keep the loop's other watches waiting. */
#define SLICE_NSEC (8 * PHD_MSEC)
/* Counters that were given up are tried again after this long, and then ever more seldom. */
#define REGAIN_NSEC (30 * PHD_SEC)

enum {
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
	struct phd_tempo tempo;
	struct phd_silence silence;
	struct phd_watch_status status;
	char name[PHD_ESCAPED_SIZE(PHD_NAME_MAX)];
	sd_event_source *timer, *exit;

	bool polling;	      /* the timer is set to read the rings soon */
	uint64_t regain_nsec; /* when to try the whole plan again, or 0 */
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
		phd_tempo_take(&watch->tempo, sample);
		phd_silence_break(&watch->silence, sample->time_nsec);
		watch->status.samples++;
		watch->status.usage.enabled_nsec +=
			MAX(tap->group.sampled.enabled_nsec, sample->span_nsec);
		watch->status.usage.running_nsec += tap->group.sampled.running_nsec;
	} else if (record->kind == PHD_RECORD_LOSS) {
		watch->status.lost += record->lost;
		watch->seek_children = watch->seek_mappings = true;
	}
	return watch->listener.records.take(watch->listener.records.userdata, record, error);
}

/* `born_nsec` is 0 for a child that was found in /proc. */
static void offer_child(const struct phd_watch *watch, pid_t pid, uint64_t born_nsec)
{
	struct phd_process *child;

	if (phd_process_open_child(watch->process, pid, born_nsec, &child) >= 0)
		watch->listener.child(watch->listener.records.userdata, child,
				      born_nsec || watch->newborn);
}

static void on_fork(void *userdata, pid_t pid, uint64_t time_nsec)
{
	struct phd_watch *watch = userdata;

	if (pid == watch->process->pid || watch->settings.children)
		phd_tempo_hurry(&watch->tempo, time_nsec);
	if (pid != watch->process->pid && watch->settings.children)
		offer_child(watch, pid, time_nsec);
}

static int on_child_found(void *userdata, pid_t pid)
{
	offer_child(userdata, pid, 0);
	return 0;
}

static void on_rename(void *userdata, const char *name)
{
	struct phd_watch *watch = userdata;

	phd_text_escape(watch->name, sizeof(watch->name), name);
}

static void on_throttle(void *userdata)
{
	phd_tempo_read_kernel_cap(&((struct phd_watch *)userdata)->tempo);
}

static int drain(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	static const struct phd_drain_listener listener = { on_record, on_fork, on_rename,
							    on_throttle };

	return phd_drain(&watch->threads, now_nsec, &listener, watch, error);
}

static int drain_all(struct phd_watch *watch, struct phd_error *error)
{
	phd_threads_rouse(&watch->threads);
	return drain(watch, phd_now_nsec(), error);
}

static int open_threads(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	struct phd_group_options *options = &watch->threads.context.options;

	phd_tempo_start(&watch->tempo, &watch->settings, &watch->plan, now_nsec);
	options->period = watch->tempo.pace.period;
	options->buffer_size = MAX(options->mappings ? MAPPINGS_BUFFER_SIZE : 0,
				   BUFFER_NSEC / phd_tempo_period_nsec(&watch->tempo) *
					   phd_group_sample_size(&watch->plan));
	if (watch->threads.quota)
		options->buffer_size = MIN(options->buffer_size, QUOTA_BUFFER_SIZE);

	watch->seek_children = watch->seek_mappings = true;
	phd_silence_break(&watch->silence, now_nsec);
	return phd_threads_open(&watch->threads, error);
}

/* Hands over a START or an EXEC with the name that the process has now. */
static int introduce(struct phd_watch *watch, enum phd_record_kind kind, uint64_t now_nsec,
		     struct phd_error *error)
{
	struct phd_record record = { .kind = kind, .time_nsec = now_nsec };
	struct phd_task task = { 0 };

	/* One that was reaped a moment ago has no name, and nothing more to tell. */
	if (phd_process_task(watch->process, watch->process->pid, &task) == -ESRCH)
		return kind == PHD_RECORD_START ? phd_error_set(error, -ESRCH, "PID %d has exited",
								watch->process->pid)
						: 0;

	on_rename(watch, task.name);
	watch->seek_children = watch->seek_mappings = true;
	if (kind == PHD_RECORD_START)
		record.start =
			(struct phd_start){ task.name, &watch->plan.source, &watch->settings };
	else
		record.name = task.name;
	return emit(watch, record, error);
}

/* Nothing was watched for a while. All that shows of an exec in that time is the new name. */
static int admit_gap(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	char name[sizeof(watch->name)];
	struct phd_task task;
	int r = emit_mark(watch, PHD_RECORD_LOSS, now_nsec, error);

	phd_silence_break(&watch->silence, now_nsec);
	watch->threads.changed = watch->seek_children = true;
	if (r < 0 || phd_process_task(watch->process, watch->process->pid, &task) < 0 ||
	    strcmp(phd_text_escape(name, sizeof(name), task.name), watch->name) == 0)
		return r;
	return introduce(watch, PHD_RECORD_EXEC, now_nsec, error);
}

/* A setuid exec closes every event without a word, and may take the process out of our reach. */
static int follow_threads(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	struct phd_threads *threads = &watch->threads;
	bool replaced = phd_threads_tidy(threads);

	if (threads->refused && (!threads->list || watch->status.opening))
		return phd_error_set(error, threads->refusal_code, "%s", threads->refusal.message);
	if (watch->status.opening && !threads->unsure) {
		watch->status.opening = false;
		watch->listener.opened(watch->listener.records.userdata);
	}
	return replaced ? introduce(watch, PHD_RECORD_EXEC, now_nsec, error) : 0;
}

/* Finds what no record told of, because it came before the attach or was lost. */
static int catch_up(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	bool mappings = watch->seek_mappings && watch->threads.context.options.mappings;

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
	return open_threads(watch, now_nsec, error) ?: admit_gap(watch, now_nsec, error);
}

static int regain(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	watch->plan = watch->whole_plan;
	watch->regain_nsec = 0;
	return reopen(watch, now_nsec, error);
}

static int explain_silence(struct phd_watch *watch, uint64_t now_nsec, struct phd_error *error)
{
	enum phd_verdict verdict = phd_silence_judge(
		&watch->silence, &watch->threads, phd_tempo_period_nsec(&watch->tempo), now_nsec);

	if (verdict == PHD_VERDICT_STARVED && phd_plan_shrink(&watch->plan)) {
		watch->regain_nsec = now_nsec + watch->patience_nsec;
		return reopen(watch, now_nsec, error);
	}
	if (watch->regain_nsec && now_nsec >= watch->regain_nsec) {
		watch->patience_nsec *= 2;
		return regain(watch, now_nsec, error);
	}
	return verdict == PHD_VERDICT_ASLEEP ? emit_mark(watch, PHD_RECORD_TICK, now_nsec, error)
					     : 0;
}

static void set_timer(struct phd_watch *watch, uint64_t time_nsec, uint64_t slack_nsec)
{
	sd_event_source_set_time(watch->timer, time_nsec / PHD_USEC);
	sd_event_source_set_time_accuracy(watch->timer, slack_nsec / PHD_USEC);
	sd_event_source_set_enabled(watch->timer,
				    time_nsec == UINT64_MAX ? SD_EVENT_OFF : SD_EVENT_ONESHOT);
}

static void schedule(struct phd_watch *watch, uint64_t now_nsec)
{
	bool blind = watch->plan.hardware || !watch->plan.source.kernel;
	bool gap = watch->tempo.gap_end_nsec;
	uint64_t time_nsec, slack_nsec = PHD_USEC;

	watch->polling =
		!gap && !phd_threads_settle(&watch->threads, now_nsec, watch->silence.asleep);
	if (watch->threads.unsure)
		time_nsec = 0;
	else if (watch->polling || gap)
		time_nsec = phd_tempo_next_nsec(&watch->tempo, now_nsec);
	else
		time_nsec =
			phd_silence_next_nsec(&watch->silence, phd_tempo_period_nsec(&watch->tempo),
					      blind, now_nsec, &slack_nsec);
	set_timer(watch, time_nsec, slack_nsec);
}

static int attend(struct phd_watch *watch, struct phd_error *error)
{
	const struct phd_watch_listener *listener = &watch->listener;
	uint64_t now_nsec = phd_now_nsec();
	int r = drain(watch, now_nsec, error);

	r = r ?: follow_threads(watch, now_nsec, error);
	if (r >= 0 && watch->threads.outdated)
		r = reopen(watch, now_nsec, error);
	r = r ?: catch_up(watch, now_nsec, error);
	if (r >= 0 && !watch->tempo.gap_end_nsec)
		r = explain_silence(watch, now_nsec, error);
	if (r >= 0 && phd_tempo_keep(&watch->tempo, &watch->threads,
				     listener->steady_nsec(listener->records.userdata), now_nsec))
		r = admit_gap(watch, now_nsec, error);
	if (r >= 0)
		schedule(watch, now_nsec);
	return r;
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

	if (!watch->polling || watch->tempo.stretch > 1)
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
	watch->silence.settings = &watch->settings;
	watch->threads = (struct phd_threads){
		.context = { watch->process,
			     &watch->plan,
			     watch->settings.threads,
			     options->owner,
			     { .mappings = options->mappings },
			     loop },
		.quota = options->threads,
		.slice_nsec = watch->listener.opened ? SLICE_NSEC : 0,
		.wake = on_wake,
		.userdata = watch,
	};
	watch->status = (struct phd_watch_status){ watch->name,	   watch->process, &watch->settings,
						   &watch->plan,   &watch->tempo,  &watch->silence,
						   &watch->threads };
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

	watch->status.opening = watch->threads.unsure;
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

static int on_retired_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct phd_watch *watch = userdata;

	if (phd_threads_close_slice(&watch->threads))
		phd_watch_free(watch);
	else
		set_timer(watch, phd_now_nsec(), PHD_USEC);
	return 0;
}

static int on_exit_of_loop(sd_event_source *source, void *userdata)
{
	phd_watch_free(userdata);
	return 0;
}

void phd_watch_retire(struct phd_watch *watch)
{
	sd_event *loop = watch->threads.context.loop;

	watch->timer = sd_event_source_disable_unref(watch->timer);
	watch->exit = sd_event_source_disable_unref(watch->exit);
	if (phd_threads_close_slice(&watch->threads) ||
	    sd_event_add_exit(loop, &watch->exit, on_exit_of_loop, watch) < 0 ||
	    sd_event_add_time(loop, &watch->timer, CLOCK_MONOTONIC, phd_now_nsec() / PHD_USEC, 1,
			      on_retired_timer, watch) < 0)
		phd_watch_free(watch);
}

int phd_watch_stop(struct phd_watch *watch, struct phd_error *error)
{
	return drain_all(watch, error) ?: emit_mark(watch, PHD_RECORD_END, phd_now_nsec(), error);
}

int phd_watch_pause(struct phd_watch *watch, struct phd_error *error)
{
	int r = drain_all(watch, error);

	if (r < 0)
		return r;

	phd_threads_close(&watch->threads);
	set_timer(watch, UINT64_MAX, PHD_USEC);
	watch->status.paused = true;
	if (watch->status.opening)
		watch->listener.opened(watch->listener.records.userdata);
	watch->status.opening = false;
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

void phd_watch_wake(struct phd_watch *watch)
{
	if (phd_threads_rouse(&watch->threads))
		on_wake(watch);
}

const struct phd_watch_status *phd_watch_status(const struct phd_watch *watch)
{
	return &watch->status;
}
