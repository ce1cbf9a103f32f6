/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <sys/param.h>
#include <utlist.h>

#include "perf/open-error.h"
#include "perf/sampler-private.h"
#include "proc/clock.h"

/* Thousands of threads at a stretch would keep the loop's other samplers waiting. */
#define SLICE_NSEC (8 * PHD_MSEC)
/* A busy thread's ring holds this much of its samples, for when the reader is kept waiting. */
#define RING_NSEC (120 * PHD_MSEC)

enum {
	/* A quota of threads bounds locked memory too, whatever the rate. */
	QUOTA_RING_SIZE = 64 * 1024,
};

uint64_t phd_sampler_deadline_nsec(const struct phd_sampler *sampler)
{
	return sampler->options.shares_loop ? phd_now_nsec() + SLICE_NSEC : UINT64_MAX;
}

static void on_wake(void *userdata)
{
	struct phd_sampler *sampler = ((struct phd_member *)userdata)->sampler;

	if (!sampler->polling || phd_rate_reads_seldom(&sampler->rate))
		phd_sampler_set_timer(sampler, 0, PHD_USEC);
}

static int on_exit_of_process(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	phd_member_exit(userdata);
	return 0;
}

struct phd_member *phd_member_find(const struct phd_sampler *sampler, pid_t pid)
{
	struct phd_member *member;

	HASH_FIND(hh, sampler->by_pid, &pid, sizeof(pid), member);
	return member;
}

static void check_dumpable(struct phd_member *member, pid_t tid)
{
	int dumpable = phd_process_dumpable(member->process, tid);

	if (dumpable < 0)
		return;
	member->data.dumpable = dumpable;
	member->threads.context.options.registers =
		dumpable && member->sampler->event_set.source.memory;
}

bool phd_member_review_dumpable(struct phd_member *member, pid_t tid)
{
	struct phd_sampler *sampler = member->sampler;
	bool was_dumpable = member->data.dumpable;

	check_dumpable(member, tid);
	if (member->data.dumpable != was_dumpable && sampler->mode == PHD_RATE_MODE_CPU_WIDE)
		phd_cpu_wide_add(&sampler->cpu_wide, member->process, member->data.dumpable);
	return member->data.dumpable;
}

int phd_member_new(struct phd_sampler *sampler, struct phd_process *process,
		   struct phd_member **ret, struct phd_error *error)
{
	const struct phd_sampler_options *options = &sampler->options;
	struct phd_member *member = malloc(sizeof(*member));
	int r;

	if (!member) {
		phd_process_free(process);
		return phd_error_set(error, -ENOMEM, "%m");
	}
	process->digests = process->digests ?: sampler->digests;
	*member = (struct phd_member){
		process,
		.sampler = sampler,
		.threads = { .context = { process, &sampler->event_set, sampler->settings.threads,
					  options->owner, .loop = sampler->loop },
			     .quota = process->threads,
			     .slice_nsec = options->shares_loop ? SLICE_NSEC : 0,
			     .wake = on_wake,
			     .userdata = member },
		.mappings = { .lazy = options->lazy_mappings, .outdated = true },
	};
	DL_APPEND(sampler->status.members, member);
	HASH_ADD_KEYPTR(hh, sampler->by_pid, &process->pid, sizeof(process->pid), member);

	r = member->hh.tbl ? sd_event_add_io(sampler->loop, &member->exit, process->pidfd, EPOLLIN,
					     on_exit_of_process, member)
			   : -ENOMEM;
	if (r >= 0 && process->directory >= getdtablesize() - PHD_SPARE_DESCRIPTORS)
		r = -EMFILE;
	if (r < 0) {
		r = phd_open_error_explain(r, PHD_EVENT_GROUP_CLOCK, process, error);
		phd_member_free(member);
		return r;
	}
	check_dumpable(member, process->pid);
	*ret = member;
	return 0;
}

void phd_member_free(struct phd_member *member)
{
	struct phd_sampler *sampler = member->sampler;

	if (sampler->mode == PHD_RATE_MODE_CPU_WIDE)
		phd_cpu_wide_remove(&sampler->cpu_wide, member->process);
	if (member->hh.tbl)
		HASH_DEL(sampler->by_pid, member);
	DL_DELETE(sampler->status.members, member);
	sd_event_source_disable_unref(member->exit);
	phd_switch_meter_forget(&sampler->meter, member->process);
	phd_descendants_leave(&member->ancestor);
	phd_member_stop_stacks(member);
	phd_thread_table_close(&member->threads);
	phd_wait_table_release(&member->waits);
	phd_mappings_release(&member->mappings);
	phd_data_map_release(&member->data.map);
	free(member->view.items);
	phd_process_free(member->process);
	free(member);
}

int phd_member_open_threads(struct phd_member *member, uint64_t deadline_nsec,
			    struct phd_error *error)
{
	struct phd_event_group_options *options = &member->threads.context.options;
	const struct phd_sampler *sampler = member->sampler;

	options->period = phd_rate_period(&sampler->rate);
	options->ring_size = RING_NSEC / phd_rate_full_period_nsec(&sampler->rate) *
			     phd_event_group_sample_size(&sampler->event_set);
	if (member->threads.quota)
		options->ring_size = MIN(options->ring_size, QUOTA_RING_SIZE);
	if (phd_now_nsec() <= deadline_nsec)
		return phd_thread_table_open(&member->threads, error);

	member->threads.incomplete = member->threads.unopened = true;
	return 0;
}

static int start_sampling(struct phd_member *member, bool waits, struct phd_error *error)
{
	struct phd_sampler *sampler = member->sampler;
	const struct phd_process *process = member->process;
	uid_t owner = sampler->options.owner;
	int r = 0;

	if (owner != PHD_ANYONE &&
	    !phd_process_belongs(process, phd_live_thread(process->pid), owner))
		return phd_error_set(error, -EACCES, "PID %d " PHD_FOREIGN, process->pid);
	if (phd_sampler_has_threads(sampler))
		return phd_member_open_threads(member, waits ? 0 : UINT64_MAX, error);
	if (sampler->mode == PHD_RATE_MODE_CPU_WIDE)
		r = phd_cpu_wide_add(&sampler->cpu_wide, process, member->data.dumpable);
	return r < 0 ? phd_error_set(error, r, "cannot sample PID %d: %m", process->pid) : 0;
}

/* Until its exec, a fork has the code of its parent. */
static int inherit_code(struct phd_member *member, const struct phd_member *parent,
			struct phd_error *error)
{
	size_t size = parent->view.count * sizeof(*parent->view.items);

	member->view = (struct phd_regions){ malloc(size), parent->view.count };
	if (!member->view.items)
		return phd_error_set(error, -ENOMEM, "%m");

	memcpy(member->view.items, parent->view.items, size);
	member->mappings.outdated = false;
	return 0;
}

/* From here on an exec comes as a record. A new process may be gone by its first sample. */
static int read_program(struct phd_member *member, const struct phd_member *parent, bool newborn,
			struct phd_error *error)
{
	pid_t pid = member->process->pid;
	struct phd_task task;

	if (phd_process_task(member->process, pid, &task) < 0)
		return phd_error_set(error, -ESRCH, "PID %d has exited", pid);

	phd_member_take_name(member, pid, task.name);
	if (newborn && task.forked && parent && parent->view.count && !parent->mappings.outdated &&
	    strcmp(member->program, parent->program) == 0)
		return inherit_code(member, parent, error);
	member->mappings.lazy &= !newborn || task.forked;
	return 0;
}

/* What a new process did before its events were opened can be most of a short life. What an older
 * one did is not the group's work. */
static void take_earlier_cpu_time(struct phd_member *member, bool newborn)
{
	struct phd_sampler *sampler = member->sampler;
	uint64_t cpu_nsec = phd_process_cpu_nsec(member->process);

	if (!newborn)
		member->cpu_nsec = cpu_nsec;
	else if (phd_sampler_has_threads(sampler) && strcmp(sampler->settings.threads, "*") == 0)
		sampler->status.usage.enabled_nsec += cpu_nsec;
}

int phd_member_join(struct phd_sampler *sampler, struct phd_process *process,
		    const struct phd_member *parent, bool newborn, struct phd_error *error)
{
	bool waits = sampler->gathering && !newborn;
	struct phd_member *member;
	int r = phd_member_new(sampler, process, &member, error);

	if (r < 0)
		return r;

	r = start_sampling(member, waits, error) ?: read_program(member, parent, newborn, error);
	if (r < 0) {
		phd_member_free(member);
		return r;
	}

	take_earlier_cpu_time(member, newborn);
	if (!waits)
		phd_member_follow_descendants(member, parent);
	phd_sampler_need_scan(sampler, newborn ? process->pid : 0);
	return 0;
}

int phd_sampler_add(struct phd_sampler *sampler, struct phd_process *process,
		    struct phd_error *error)
{
	pid_t pid = process->pid;

	assert(sampler->settings.group);
	if (phd_member_find(sampler, pid)) {
		phd_process_free(process);
		return phd_error_set(error, -EEXIST, "PID %d is in the group already", pid);
	}
	phd_sampler_set_timer(sampler, 0, PHD_USEC);
	return phd_member_join(sampler, process, NULL, false, error);
}

void phd_sampler_remove(struct phd_sampler *sampler, pid_t pid)
{
	struct phd_member *member = phd_member_find(sampler, pid);

	assert(sampler->settings.group);
	if (member)
		phd_member_free(member);
	phd_sampler_set_timer(sampler, 0, PHD_USEC);
}

int phd_member_fail(struct phd_member *member, int code, const struct phd_error *cause,
		    struct phd_error *error)
{
	struct phd_sampler *sampler = member->sampler;
	bool first = member->process->pid == sampler->status.pid;

	if (!sampler->settings.group || (first && (sampler->status.opening || !member->next) &&
					 !sampler->options.outlives_members))
		return phd_error_set(error, code, "%s", cause->message);

	member->exited = true;
	phd_sampler_leave_out(sampler, code, cause);
	return 0;
}

void phd_sampler_leave_out(struct phd_sampler *sampler, int code, const struct phd_error *cause)
{
	struct phd_sampler_listener *listener = &sampler->listener;

	if (code == -ESRCH)
		return;

	sampler->left_out = *cause;
	sampler->status.left_out = &sampler->left_out;
	if (listener->left_out)
		PHD_TAKE(listener->left_out)(listener->records.userdata, cause);
}

void phd_sampler_reap(struct phd_sampler *sampler)
{
	const struct phd_sampler_listener *listener = &sampler->listener;
	struct phd_member *member, *next;

	DL_FOREACH_SAFE(sampler->status.members, member, next) {
		pid_t pid = member->process->pid;

		if (!member->exited)
			continue;
		sampler->exit_nsec = member->threads.exit_nsec;
		phd_member_free(member);
		if (listener->left)
			listener->left(listener->records.userdata, pid);
	}
}

uint64_t phd_sampler_cpu_nsec(struct phd_sampler *sampler)
{
	FOR_EACH_MEMBER(member, sampler->status.members) {
		uint64_t cpu_nsec = MAX(phd_process_cpu_nsec(member->process), member->cpu_nsec);

		sampler->cpu_nsec += cpu_nsec - member->cpu_nsec;
		member->cpu_nsec = cpu_nsec;
	}
	return sampler->cpu_nsec;
}
