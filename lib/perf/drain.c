/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/drain.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "proc/build-id.h"
#include "proc/clock.h"

enum {
	RECORDS_PER_DEADLINE_CHECK = 16
};

/* The layouts of perf_event_open(2) */
struct PHD_PERF_RING_VIEW comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct PHD_PERF_RING_VIEW mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

/* The record that is being decoded. Each read_*() function returns true if `record` is to be
 * delivered. */
struct reader {
	const struct phd_drain_listener *listener;
	struct phd_thread_table *threads;
	struct phd_thread *thread; /* that wrote it */
	const union phd_perf_ring_record *raw;
	struct phd_record record;
	struct phd_usage usage; /* that a sample or a loss stands for */
	struct phd_registers registers;
	int failure; /* of the listener */
	struct phd_error *error;
};

static void count_time(struct phd_thread *thread, uint64_t span_nsec)
{
	thread->sampled = true;
	thread->samples += MAX(1, span_nsec / PHD_MSEC);
}

/* The kernel's own count is of records of every kind. The CPU time tells how many were samples. */
static bool read_loss(struct reader *reader, const struct phd_event_group *group, uint64_t cpu_nsec)
{
	reader->threads->incomplete = true;
	reader->record.kind = PHD_RECORD_LOSS;
	reader->record.time_nsec = group->read_nsec;
	reader->usage = (struct phd_usage){ reader->thread->chosen ? cpu_nsec : 0 };
	count_time(reader->thread, cpu_nsec);
	return true;
}

static bool read_sample(struct reader *reader, struct phd_event_group *group)
{
	struct phd_thread *thread = reader->thread;
	bool useful = phd_event_group_decode(group, reader->raw, &reader->record.sample);

	reader->usage = group->sampled;
	reader->record.kind = PHD_RECORD_SAMPLE;
	count_time(thread, useful ? group->sampled.enabled_nsec : 0);
	if (!useful)
		return false;
	if (thread->papi && !phd_papi_fill(thread->papi, &reader->record.sample))
		reader->threads->outdated = true;
	return thread->chosen;
}

static bool read_fork(struct reader *reader)
{
	const struct phd_task_record *fork = (const void *)reader->raw;

	if (fork->pid == reader->record.pid)
		phd_thread_table_add(reader->threads, (pid_t)fork->tid);
	reader->failure =
		reader->listener->fork(reader->threads->userdata, (pid_t)fork->pid,
				       (pid_t)fork->tid, reader->record.time_nsec, reader->error);
	return false;
}

/* A COMM record is in the ring of the thread that set the name, not of the one that was renamed. */
static bool read_name(struct reader *reader)
{
	const struct comm_record *comm = (const void *)reader->raw;
	struct phd_thread *thread = reader->thread;
	bool exec = comm->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	phd_thread_table_rename(reader->threads, (pid_t)comm->tid, comm->name);
	if (exec)
		phd_thread_table_exec(thread, comm->name);
	else
		reader->listener->rename(reader->threads->userdata, (pid_t)comm->tid, comm->name);

	reader->record.kind = PHD_RECORD_EXEC;
	reader->record.name = comm->name;
	return exec;
}

static bool read_mapping(struct reader *reader)
{
	const struct mmap2_record *mmap = (const void *)reader->raw;
	struct phd_mapping *mapping = &reader->record.mapping;

	reader->record.kind = PHD_RECORD_MAPPING;
	*mapping = (struct phd_mapping){ mmap->start, mmap->length, mmap->offset, mmap->path };

	/* Another tool's event can set PERF_RECORD_MISC_MMAP_BUILD_ID here. The fields stay ours.
	 */
	phd_build_id_find(reader->threads->context.process,
			  (struct phd_inode){ makedev(mmap->major, mmap->minor), mmap->inode },
			  mapping);
	return true;
}

static bool read_record(struct reader *reader)
{
	switch (reader->raw->header.type) {
	case PERF_RECORD_FORK:
		return read_fork(reader);
	case PERF_RECORD_COMM:
		return read_name(reader);
	case PERF_RECORD_MMAP2:
		return read_mapping(reader);
	case PERF_RECORD_EXIT:
		reader->threads->exit_nsec = reader->record.time_nsec;
		if (!reader->thread->samples && !reader->thread->busy &&
		    reader->thread->tid != (pid_t)reader->record.pid)
			reader->threads->churn_nsec = reader->record.time_nsec;
		phd_thread_table_exit(reader->thread);
		return false;
	case PERF_RECORD_THROTTLE:
		reader->listener->throttle(reader->threads->userdata);
		return false;
	default:
		return false;
	}
}

static bool read_thread_record(struct reader *reader, struct phd_event_group *group)
{
	uint32_t type = reader->raw->header.type;

	if (type == PERF_RECORD_LOST) {
		group->lost = true;
		return read_loss(reader, group, 0);
	}
	if (type == PERF_RECORD_SAMPLE && group->lost)
		return read_loss(reader, group, phd_event_group_skip_sample(group, reader->raw));

	if (!group->lost)
		group->read_nsec = reader->record.time_nsec;
	group->throttled |= type == PERF_RECORD_UNTHROTTLE;
	reader->thread->side_band[PHD_SIDE_BAND_NAMES] += type == PERF_RECORD_COMM;
	reader->thread->side_band[PHD_SIDE_BAND_MAPPINGS] += type == PERF_RECORD_MMAP2;
	return type == PERF_RECORD_SAMPLE ? read_sample(reader, group) : read_record(reader);
}

static void deliver(struct reader *reader)
{
	reader->failure =
		reader->listener->record(reader->threads->userdata, &reader->record, &reader->usage,
					 &reader->registers, reader->error);
}

/* The kernel reports a loss only with the thread's next record, which may never come. */
static void finish_full_ring(struct reader *reader, struct phd_event_group *group)
{
	read_loss(reader, group, phd_event_group_skip_to_now(group));
	group->read_nsec = phd_now_nsec();
	group->full = false;
	deliver(reader);
}

int phd_drain(struct phd_event_group *pending, uint64_t deadline_nsec,
	      const struct phd_drain_listener *listener, struct phd_error *error)
{
	union phd_perf_ring_record raw;
	struct reader reader = { listener, .raw = &raw, .error = error };

	for (unsigned int count = 1; pending && !reader.failure; count++) {
		struct phd_event_group **link = phd_event_group_earliest(&pending), *group = *link;

		if (count % RECORDS_PER_DEADLINE_CHECK == 0 && phd_now_nsec() > deadline_nsec)
			return -EAGAIN;

		reader.thread = ((struct phd_thread_group *)group)->thread;
		reader.threads = reader.thread->threads;
		reader.record.pid = reader.threads->context.process->pid;
		reader.record.time_nsec = phd_event_group_next_nsec(group);
		reader.registers = phd_event_group_take(group, &raw);
		if (read_thread_record(&reader, group))
			deliver(&reader);
		phd_perf_ring_give_back(&group->ring);
		if (!phd_perf_ring_empty(&group->ring))
			continue;

		*link = group->next_pending;
		if (group->full && !reader.failure)
			finish_full_ring(&reader, group);
	}
	return reader.failure;
}
