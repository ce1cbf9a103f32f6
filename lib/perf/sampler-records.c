/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>

#include "perf/open-error.h"
#include "perf/sampler-private.h"

/* A thread's name is told again after a while, since without events of its own it reports no new
 * one. It is soon at first, as threads are mostly named when they start. */
#define NAME_LEAST_NSEC (125 * PHD_MSEC)
#define NAME_MOST_NSEC (4 * PHD_SEC)

enum {
	NAMED_THREADS = 256
};

/* Threads whose ids agree in their low bits take turns in an entry. */
struct phd_named_thread {
	uint32_t tid;
	bool chosen;
	uint64_t time_nsec, lasts_nsec;
};

int phd_sampler_deliver(struct phd_sampler *sampler, struct phd_record *record,
			struct phd_error *error)
{
	const struct phd_record_sink *sink = &sampler->listener.records;

	record->pid = sampler->status.pid;
	record->time_nsec = sampler->record_nsec = MAX(sampler->record_nsec, record->time_nsec);
	return sink->take(sink->userdata, record, error);
}

int phd_sampler_mark(struct phd_sampler *sampler, enum phd_record_kind kind, uint64_t time_nsec,
		     struct phd_error *error)
{
	return phd_sampler_deliver(sampler, &(struct phd_record){ kind, .time_nsec = time_nsec },
				   error);
}

int phd_member_take_mapping(void *userdata, const struct phd_record *record,
			    struct phd_error *error)
{
	struct phd_member *member = userdata;
	struct phd_sampler *sampler = member->sampler;
	struct phd_record pooled = *record;
	int r = phd_mappings_take(&member->mappings, record, error);

	if (r < 0)
		return r;
	r = sampler->settings.group
		    ? phd_code_pool_add(&sampler->pool, &member->view, &pooled.mapping)
		    : 1;
	if (r < 0)
		return phd_error_set(error, r, "%m");

	/* One that is read from /proc must not move the time past samples that are still unread. */
	pooled.time_nsec = sampler->record_nsec;
	return r ? phd_sampler_deliver(sampler, &pooled, error) : 0;
}

int phd_member_deliver_mappings(struct phd_member *member, uint64_t now_nsec,
				struct phd_error *error)
{
	return phd_mappings_complete(&member->mappings, member->process, now_nsec,
				     &(struct phd_record_sink){ phd_member_take_mapping, member },
				     error);
}

static void set_program(struct phd_member *member, const char *name)
{
	struct phd_sampler *sampler = member->sampler;

	snprintf(member->program, sizeof(member->program), "%s", name);
	*member->title = '\0';
	if (member->process->pid == sampler->status.pid)
		phd_text_escape(sampler->name, sizeof(sampler->name), name);
}

void phd_member_take_name(struct phd_member *member, pid_t tid, const char *name)
{
	struct phd_named_thread *named = member->sampler->named;

	if (tid == member->process->pid)
		set_program(member, name);
	if (named)
		named[tid % NAMED_THREADS].tid = 0;
}

int phd_member_deliver_start(struct phd_member *member, uint64_t now_nsec, struct phd_error *error)
{
	struct phd_sampler *sampler = member->sampler;
	struct phd_record record = { PHD_RECORD_START, .time_nsec = now_nsec };
	pid_t pid = member->process->pid;
	struct phd_task task = { 0 };

	if (phd_process_task(member->process, pid, &task) == -ESRCH)
		return phd_error_set(error, -ESRCH, "PID %d has exited", pid);

	set_program(member, task.name);
	record.start =
		(struct phd_start){ task.name, &sampler->event_set.source, &sampler->settings };
	return phd_sampler_deliver(sampler, &record, error)
		       ?: phd_member_deliver_mappings(member, now_nsec, error);
}

/* A group's code stays known, unless its first process was only a wrapper for another program. Its
 * children may be found before its exec is. */
static bool starts_afresh(const struct phd_member *member, const char *name)
{
	const struct phd_sampler *sampler = member->sampler;

	if (!sampler->settings.group)
		return true;
	if (member->process->pid != sampler->status.pid || strcmp(name, member->program) == 0)
		return false;

	FOR_EACH_MEMBER(other, sampler->status.members)
		if (other != member && other->view.count)
			return false;
	return true;
}

int phd_member_take_exec(struct phd_member *member, const char *name, uint64_t time_nsec,
			 struct phd_error *error)
{
	struct phd_record record = { PHD_RECORD_EXEC, .time_nsec = time_nsec };
	struct phd_sampler *sampler = member->sampler;
	pid_t pid = member->process->pid;
	struct phd_task task = { 0 };
	bool afresh;
	int r;

	/* One that was reaped a moment ago has no name, and no more records. */
	if (!name && phd_process_task(member->process, pid, &task) == -ESRCH)
		return 0;

	record.name = name ?: task.name;
	afresh = starts_afresh(member, record.name);
	phd_member_take_name(member, pid, record.name);
	phd_member_stop_stacks(member);
	member->view.count = 0;
	phd_data_map_release(&member->data.map);
	member->data = (struct phd_member_data){ member->data.dumpable };
	phd_wait_table_release(&member->waits);
	member->needs_owner_check = true;
	r = phd_mappings_take(&member->mappings, &record, error);
	if (r >= 0 && afresh) {
		phd_code_pool_release(&sampler->pool);
		r = phd_sampler_deliver(sampler, &record, error);
	}
	member->mappings.outdated = !name;
	return r < 0 || name ? r : phd_member_deliver_mappings(member, time_nsec, error);
}

/* An exec while the threads had no events can be detected only by the new name. */
int phd_sampler_resynchronise(struct phd_sampler *sampler, uint64_t now_nsec,
			      struct phd_error *error)
{
	int r = phd_sampler_mark(sampler, PHD_RECORD_LOSS, now_nsec, error);
	struct phd_task task;

	FOR_EACH_MEMBER(member, sampler->status.members) {
		member->mappings.outdated = member->needs_owner_check = true;
		member->mappings.lazy |= sampler->settings.group;
		if (r >= 0 && phd_process_task(member->process, member->process->pid, &task) == 0 &&
		    strcmp(task.name, member->program) != 0)
			r = phd_member_take_exec(member, NULL, now_nsec, error);
	}
	return r;
}

/* The kernel closes our events on an exec that gives rights, unless fs.suid_dumpable is 1. The
 * rights take effect after the EXEC record, and before the first sample of user code. A thread that
 * is exiting seems to be root's. */
static int check_owner(struct phd_member *member, pid_t tid, struct phd_error *error)
{
	uid_t owner = member->sampler->options.owner;
	struct phd_error cause;
	struct phd_task task;

	member->needs_owner_check = false;
	if (owner == PHD_ANYONE || phd_process_belongs(member->process, tid, owner))
		return 0;

	member->needs_owner_check = true;
	if (phd_process_task(member->process, tid, &task) == -ESRCH || task.exiting)
		return 0;
	phd_error_format(&cause, 0, "PID %d " PHD_FOREIGN, member->process->pid);
	return phd_member_fail(member, -EACCES, &cause, error) ?: 1;
}

static int deliver_name(struct phd_member *member, const struct phd_sample *sample,
			struct phd_named_thread *named, struct phd_error *error)
{
	const struct phd_thread *thread =
		phd_thread_table_find(&member->threads, (pid_t)sample->tid);
	struct phd_record record = { PHD_RECORD_THREAD, .time_nsec = sample->time_nsec };
	struct phd_sampler *sampler = member->sampler;
	const char *name = thread ? thread->name : member->program;
	bool open = phd_sampler_has_threads(sampler);
	struct phd_task task;

	if (!thread && phd_process_task(member->process, (pid_t)sample->tid, &task) == 0)
		name = task.name;
	if (!open && name == task.name && (pid_t)sample->tid == member->process->pid)
		set_program(member, name);

	*named = (struct phd_named_thread){
		sample->tid, open || fnmatch(sampler->settings.threads, name, 0) == 0,
		sample->time_nsec,
		named->tid == sample->tid ? MIN(2 * named->lasts_nsec, NAME_MOST_NSEC)
					  : NAME_LEAST_NSEC
	};
	record.thread = (struct phd_thread_name){ sample->tid, member->process->pid, name,
						  phd_member_title(member) };
	return named->chosen ? phd_sampler_deliver(sampler, &record, error) : 0;
}

/* Returns 1 if the thread is not chosen. */
static int name_thread(struct phd_member *member, const struct phd_sample *sample,
		       struct phd_error *error)
{
	struct phd_sampler *sampler = member->sampler;
	struct phd_named_thread *named;
	int r = 0;

	sampler->named = sampler->named ?: calloc(NAMED_THREADS, sizeof(*sampler->named));
	if (!sampler->named)
		return phd_error_set(error, -ENOMEM, "%m");

	named = &sampler->named[sample->tid % NAMED_THREADS];
	if (named->tid != sample->tid || sample->time_nsec > named->time_nsec + named->lasts_nsec)
		r = deliver_name(member, sample, named, error);
	return r ?: !named->chosen;
}

/* A pooled address cannot be corrected later, so the mappings are completed first. */
static int pool_address(struct phd_member *member, struct phd_sample *sample,
			struct phd_error *error)
{
	int r;

	member->mappings.lazy = false;
	member->mappings.missed = !phd_regions_find(&member->view, sample->address);
	r = phd_member_deliver_mappings(member, sample->time_nsec, error);
	if (!phd_code_pool_translate(&member->sampler->pool, &member->view, &sample->address) &&
	    (member->exited || phd_process_exited(member->process)))
		sample->address = PHD_POOL_UNKNOWN;
	return r;
}

/* The first sample's code must be known by its file too. */
static int note_address(struct phd_member *member, const struct phd_record *record,
			struct phd_error *error)
{
	bool was_lazy = member->mappings.lazy;
	int r = phd_mappings_take(&member->mappings, record, error);

	return r < 0 || !was_lazy ? r
				  : phd_member_deliver_mappings(member, record->time_nsec, error);
}

static int explain_sample(struct phd_member *member, struct phd_record *record,
			  struct phd_error *error)
{
	struct phd_sample *sample = &record->sample;
	int r = member->needs_owner_check && !sample->kernel
			? check_owner(member, (pid_t)sample->tid, error)
			: 0;

	r = r ?: name_thread(member, sample, error);
	if (r)
		return r;
	if (!member->sampler->settings.group)
		return note_address(member, record, error);
	return sample->kernel ? 0 : pool_address(member, sample, error);
}

int phd_sampler_deliver_sample(struct phd_sampler *sampler, struct phd_member *member,
			       struct phd_record *record, struct phd_build_place place,
			       struct phd_error *error)
{
	int r = member ? explain_sample(member, record, error)
		       : strcmp(sampler->settings.threads, "*") != 0;

	if (!record->sample.kernel && (!member || record->sample.address == PHD_POOL_UNKNOWN))
		record->sample.address = phd_code_pool_find(&sampler->pool, place);
	r = r ?: phd_sampler_deliver_stacks(sampler, member, &record->sample, error);
	return r ?: phd_sampler_deliver(sampler, record, error);
}
