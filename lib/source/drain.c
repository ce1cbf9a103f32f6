/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "source/drain.h"

#include <sys/param.h>

/* The layouts of perf_event_open(2) */
struct PHD_BUFFER_VIEW task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct PHD_BUFFER_VIEW comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct PHD_BUFFER_VIEW lost_record {
	struct perf_event_header header;
	uint64_t id, lost;
};

struct PHD_BUFFER_VIEW mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint8_t build_id_size, reserved[3], build_id[PHD_BUILD_ID_MAX];
	uint32_t protection, flags;
	char path[];
};

/* One record on its way. Each reader returns true if `record` is to be handed over. */
struct reading {
	const struct phd_drain_listener *listener;
	void *userdata;
	struct phd_tap *tap;
	union phd_buffer_record raw;
	struct phd_record record;
};

static bool read_sample(struct reading *reading)
{
	struct phd_thread *thread = reading->tap->thread;

	reading->record.kind = PHD_RECORD_SAMPLE;
	thread->sampled = true;
	thread->samples++;
	if (!phd_group_decode(&reading->tap->group, &reading->raw, &reading->record.sample))
		return false;
	if (thread->papi && !phd_papi_fill(thread->papi, &reading->record.sample))
		thread->threads->outdated = true;
	return thread->chosen;
}

static bool read_fork(struct reading *reading)
{
	const struct task_record *fork = (const void *)&reading->raw;

	if (fork->pid == reading->record.pid)
		phd_threads_add(reading->tap->thread->threads, (pid_t)fork->tid);
	reading->listener->fork(reading->userdata, (pid_t)fork->pid, reading->record.time_nsec);
	return false;
}

/* It is in the ring of the thread that gave the name, not of the one that got it. */
static bool read_name(struct reading *reading)
{
	const struct comm_record *comm = (const void *)&reading->raw;
	struct phd_thread *thread = reading->tap->thread;
	bool exec = comm->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	phd_threads_rename(thread->threads, (pid_t)comm->tid, comm->name);
	if (comm->tid == reading->record.pid)
		reading->listener->rename(reading->userdata, comm->name);
	if (exec)
		phd_threads_exec(thread, comm->name);

	reading->record.kind = PHD_RECORD_EXEC;
	reading->record.name = comm->name;
	return exec;
}

static bool read_loss(struct reading *reading)
{
	reading->tap->thread->threads->unsure = true;
	reading->record.kind = PHD_RECORD_LOSS;
	reading->record.lost = ((const struct lost_record *)(const void *)&reading->raw)->lost;
	return true;
}

static bool read_mapping(struct reading *reading)
{
	const struct mmap2_record *mmap = (const void *)&reading->raw;
	struct phd_mapping *mapping = &reading->record.mapping;

	reading->record.kind = PHD_RECORD_MAPPING;
	*mapping = (struct phd_mapping){ mmap->start, mmap->length, mmap->offset, mmap->path };
	if (mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping->build_id_size = MIN(mmap->build_id_size, PHD_BUILD_ID_MAX);
		memcpy(mapping->build_id, mmap->build_id, mapping->build_id_size);
	}
	return true;
}

static bool read_record(struct reading *reading)
{
	switch (reading->raw.header.type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(reading);
	case PERF_RECORD_FORK:
		return read_fork(reading);
	case PERF_RECORD_COMM:
		return read_name(reading);
	case PERF_RECORD_LOST:
		return read_loss(reading);
	case PERF_RECORD_MMAP2:
		return read_mapping(reading);
	case PERF_RECORD_EXIT:
		phd_threads_exit(reading->tap->thread);
		return false;
	case PERF_RECORD_THROTTLE:
		reading->listener->throttle(reading->userdata);
		return false;
	case PERF_RECORD_UNTHROTTLE:
		reading->tap->group.throttled = true;
		return false;
	default:
		return false;
	}
}

/* No more rings have records than there are CPUs, give or take, so a plain search will do. */
static struct phd_tap **earliest(struct phd_tap **pending, uint64_t *time_nsec)
{
	struct phd_tap **found = pending;

	*time_nsec = UINT64_MAX;
	for (; *pending; pending = &(*pending)->next_pending) {
		uint64_t next_nsec = phd_group_next_nsec(&(*pending)->group);

		if (next_nsec < *time_nsec) {
			*time_nsec = next_nsec;
			found = pending;
		}
	}
	return found;
}

int phd_drain(struct phd_threads *threads, uint64_t now_nsec,
	      const struct phd_drain_listener *listener, void *userdata, struct phd_error *error)
{
	struct phd_tap *pending = phd_threads_pending(threads, now_nsec);
	struct reading reading;
	int r = 0;

	reading.listener = listener;
	reading.userdata = userdata;
	reading.record.pid = threads->context.process->pid;

	while (pending && r >= 0) {
		struct phd_tap **link = earliest(&pending, &reading.record.time_nsec);

		reading.tap = *link;
		phd_buffer_take(&reading.tap->group.buffer, &reading.raw);
		if (phd_buffer_empty(&reading.tap->group.buffer))
			*link = reading.tap->next_pending;
		if (read_record(&reading))
			r = listener->record(userdata, &reading.record, reading.tap, error);
	}
	return r;
}
