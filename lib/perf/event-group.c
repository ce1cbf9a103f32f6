/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "perf/event-group.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "proc/clock.h"
#include "proc/privilege.h"

/* The fields of sample_type, in the kernel's order */
struct PHD_PERF_RING_VIEW sample_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t pid, tid;
	uint64_t time_nsec;
	uint32_t cpu, reserved;
	struct phd_event_group_reading reading;
};

/* After the reading come the registers' ABI, and then their values if the thread has any. */
#define REGISTERS_SIZE ((1 + PHD_REGISTERS) * sizeof(uint64_t))

/* What sample_id_all appends to every other record */
struct record_trailer {
	uint32_t pid, tid;
	uint64_t time_nsec;
	uint32_t cpu, reserved;
};

#define LOST_RECORD_SIZE \
	(sizeof(struct perf_event_header) + 2 * sizeof(uint64_t) + sizeof(struct record_trailer))

static const struct phd_encoding task_clock = { .type = PERF_TYPE_SOFTWARE,
						{ PERF_COUNT_SW_TASK_CLOCK } };

static const struct phd_encoding dummy = { .type = PERF_TYPE_SOFTWARE, { PERF_COUNT_SW_DUMMY } };

static struct perf_event_attr describe(const struct phd_encoding *event, bool kernel)
{
	struct perf_event_attr attr = phd_encoding_attr(event);

	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.exclude_kernel |= !kernel;
	attr.exclude_hv = !kernel;
	attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	return attr;
}

static bool is_muted(const struct phd_event_group_options *options, enum phd_side_band band)
{
	return options->muted >> band & 1;
}

static void make_leader(struct perf_event_attr *attr, const struct phd_event_group_options *options)
{
	attr->disabled = true;
	attr->sample_period = options->period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_READ;
	if (options->registers) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = PHD_REGISTER_MASK;
	}
	attr->sample_id_all = attr->task = true;
	attr->comm = attr->comm_exec = !is_muted(options, PHD_SIDE_BAND_NAMES);

	/* Not build_id: on many kernels, one event that asks for it spoils the MMAP2 records of all
	 * the others, such as a profiler's. */
	attr->mmap = attr->mmap2 = !is_muted(options, PHD_SIDE_BAND_MAPPINGS);

	/* wakeup_events counts only samples, and a sleeping process's fork must wake us too. */
	attr->watermark = true;
	attr->wakeup_watermark = options->prompt;
}

static int add_event(struct phd_event_group *group, struct perf_event_attr attr, pid_t tid, int cpu,
		     const struct phd_event_group_options *options)
{
	long fd;

	attr.remove_on_exec = is_muted(options, PHD_SIDE_BAND_NAMES);
	if (!group->fd_count)
		make_leader(&attr, options);
	fd = syscall(SYS_perf_event_open, &attr, tid, cpu, group->fd_count ? group->fds[0] : -1,
		     PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;

	group->fds[group->fd_count++] = (int)fd;
	return 0;
}

int phd_event_group_open(struct phd_event_group *group, const struct phd_event_set *event_set,
			 unsigned int core, pid_t tid,
			 const struct phd_event_group_options *options, int *failed)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_SAMPLE);
	int r = 0;

	*group = (struct phd_event_group){ .events = event_set->cores[core].events,
					   .core_type = core,
					   .hybrid = event_set->core_count > 1,
					   .kernel = event_set->source.kernel,
					   .registers = options->registers,
					   .clock_offset_nsec = event_set->clock_offset_nsec };

	*failed = PHD_EVENT_GROUP_CLOCK;
	if (!event_set->hardware)
		r = add_event(group, describe(&task_clock, group->kernel), tid, -1, options);
	for (unsigned int left = group->events; left && r >= 0; left &= left - 1) {
		struct phd_encoding event =
			phd_event_set_encoding(event_set, core, __builtin_ctz(left));

		*failed = __builtin_ctz(left);
		r = add_event(group, describe(&event, group->kernel), tid, -1, options);
	}
	if (r >= 0) {
		*failed = PHD_EVENT_GROUP_RING;
		r = phd_perf_ring_map(&group->ring, group->fds[0], options->ring_size);
	}

	if (r < 0)
		phd_event_group_close(group);
	return r;
}

int phd_event_group_open_forks(struct phd_event_group *group, pid_t tid, int cpu, size_t ring_size)
{
	PHD_AUTO(phd_privilege_restore) cap_t saved = phd_privilege_raise(PHD_PRIVILEGE_SAMPLE);
	struct perf_event_attr attr = describe(&dummy, false);
	int fd, r;

	attr.read_format = 0;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr.sample_id_all = attr.task = attr.inherit = true;
	fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;

	if (group->fd_count)
		r = ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, group->fds[0]) < 0 ? -errno : 0;
	else
		r = phd_perf_ring_map(&group->ring, fd, ring_size);
	if (r < 0)
		close(fd);
	else if (!group->fd_count)
		group->fds[group->fd_count++] = fd;
	return r ?: fd;
}

void phd_event_group_close(struct phd_event_group *group)
{
	phd_perf_ring_unmap(&group->ring);
	while (group->fd_count)
		close(group->fds[--group->fd_count]);
}

void phd_event_group_enable(const struct phd_event_group *group)
{
	ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

void phd_event_group_disable(const struct phd_event_group *group)
{
	ioctl(group->fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

void phd_event_group_set_period(const struct phd_event_group *group, uint64_t period)
{
	ioctl(group->fds[0], PERF_EVENT_IOC_PERIOD, &period);
}

static size_t size_before_registers(unsigned int events)
{
	return offsetof(struct sample_record, reading.values) + events * sizeof(uint64_t);
}

size_t phd_event_group_sample_size(const struct phd_event_set *event_set)
{
	return size_before_registers(event_set->source.layout.count + !event_set->hardware) +
	       event_set->source.memory * REGISTERS_SIZE;
}

bool phd_event_group_refresh(struct phd_event_group *group, struct phd_event_group **pending)
{
	/* The kernel writes a sample after a loss only if the record of the loss fits too. */
	size_t needed = size_before_registers(group->fd_count) + group->registers * REGISTERS_SIZE +
			LOST_RECORD_SIZE;

	if (!phd_perf_ring_refresh(&group->ring))
		return false;

	group->full |= phd_perf_ring_room(&group->ring) <= needed;
	group->next_pending = *pending;
	*pending = group;
	return true;
}

/* No more rings have records than there are CPUs, give or take, so a plain search will do. */
struct phd_event_group **phd_event_group_earliest(struct phd_event_group **pending)
{
	struct phd_event_group **found = pending;
	uint64_t time_nsec = UINT64_MAX;

	for (; *pending; pending = &(*pending)->next_pending) {
		uint64_t next_nsec = phd_event_group_next_nsec(*pending);

		if (next_nsec < time_nsec) {
			time_nsec = next_nsec;
			found = pending;
		}
	}
	return found;
}

/* A sample has the same fields as the trailer, in the same order. */
uint64_t phd_event_group_next_nsec(const struct phd_event_group *group)
{
	const struct perf_event_header *header = phd_perf_ring_peek(&group->ring);
	size_t offset = offsetof(struct record_trailer, time_nsec);

	offset += header->type == PERF_RECORD_SAMPLE ? offsetof(struct sample_record, pid)
						     : header->size - sizeof(struct record_trailer);
	return phd_perf_ring_peek_word(&group->ring, offset) + group->clock_offset_nsec;
}

struct phd_registers phd_event_group_take(struct phd_event_group *group,
					  union phd_perf_ring_record *ret)
{
	struct phd_perf_ring *ring = &group->ring;
	const struct perf_event_header *header = phd_perf_ring_peek(ring);
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	size_t size = is_sample ? size_before_registers(group->fd_count) : header->size;
	struct phd_registers registers = { 0 };

	if (header->size == size + REGISTERS_SIZE)
		registers = (struct phd_registers){ (const void *)ring->data,
						    (ring->tail + size) / sizeof(uint64_t) + 1,
						    ring->mask / sizeof(uint64_t) };
	phd_perf_ring_take_part(ring, size, ret);
	return registers;
}

static uint64_t growth(uint64_t from, uint64_t to)
{
	return to - MIN(from, to);
}

static void measure(struct phd_event_group *group, const struct phd_event_group_reading *now,
		    struct phd_sample *sample)
{
	uint64_t running_nsec = growth(group->last.running_nsec, now->running_nsec);
	uint64_t enabled_nsec = growth(group->last.enabled_nsec, now->enabled_nsec);
	unsigned int member = group->fd_count - __builtin_popcount(group->events);
	bool cycles_lead = member == 0;
	double scale;

	/* On a hybrid CPU, the time that this group missed went to another one. */
	group->sampled =
		(struct phd_usage){ group->hybrid ? running_nsec : enabled_nsec, running_nsec };
	sample->span_nsec = group->sampled.enabled_nsec;
	if (sample->span_nsec > PHD_MOST_SCALE * running_nsec)
		sample->span_nsec = running_nsec;
	if (!running_nsec)
		return;

	scale = (double)sample->span_nsec / (double)running_nsec;
	sample->measured = group->events;
	for (unsigned int left = group->events; left; left &= left - 1, member++)
		sample->counts[__builtin_ctz(left)] = rint(
			scale * (double)growth(group->last.values[member], now->values[member]));

	/* Before Linux 6.16 a throttled leader stood still while its members counted on. */
	if (group->throttled && cycles_lead)
		sample->measured &= ~1U;
}

static void remember(struct phd_event_group *group, const struct phd_event_group_reading *now)
{
	memcpy(&group->last, now,
	       offsetof(struct phd_event_group_reading, values) +
		       group->fd_count * sizeof(uint64_t));
	group->accounted = (struct phd_usage){ now->enabled_nsec, now->running_nsec };
	group->stale = group->throttled = group->lost = false;
}

bool phd_event_group_decode(struct phd_event_group *group, const union phd_perf_ring_record *record,
			    struct phd_sample *ret)
{
	const struct sample_record *raw = (const void *)record;
	bool kernel = (raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
	bool stale = group->stale;

	/* An interrupt can skid into the kernel. Its counts go to the next sample. */
	if (kernel && !group->kernel)
		return false;

	*ret = (struct phd_sample){ .time_nsec = raw->time_nsec + group->clock_offset_nsec,
				    .address = raw->address,
				    .tid = raw->tid,
				    .cpu = raw->cpu,
				    .core_type = group->core_type,
				    .kernel = kernel };
	measure(group, &raw->reading, ret);
	remember(group, &raw->reading);
	return !stale;
}

static uint64_t skip(struct phd_event_group *group, const struct phd_event_group_reading *now)
{
	uint64_t cpu_nsec = group->hybrid
				    ? growth(group->accounted.running_nsec, now->running_nsec)
				    : growth(group->accounted.enabled_nsec, now->enabled_nsec);

	remember(group, now);
	return cpu_nsec;
}

uint64_t phd_event_group_skip_to_now(struct phd_event_group *group)
{
	struct phd_event_group_reading now;

	return read(group->fds[0], &now, sizeof(now)) > 0 ? skip(group, &now) : 0;
}

uint64_t phd_event_group_skip_sample(struct phd_event_group *group,
				     const union phd_perf_ring_record *record)
{
	return skip(group, &((const struct sample_record *)(const void *)record)->reading);
}

void phd_event_group_add_usage(struct phd_event_group *group, struct phd_usage *usage)
{
	struct phd_event_group_reading now;
	uint64_t enabled_nsec;

	if (read(group->fds[0], &now, sizeof(now)) <= 0)
		return;

	/* Every group is enabled wherever the thread runs, but only one took its last sample. */
	enabled_nsec = growth(group->accounted.enabled_nsec, now.enabled_nsec);
	if (group->core_type == 0 || enabled_nsec < usage->enabled_nsec)
		usage->enabled_nsec = enabled_nsec;
	usage->running_nsec += growth(group->accounted.running_nsec, now.running_nsec);
	group->accounted = (struct phd_usage){ now.enabled_nsec, now.running_nsec };
}
